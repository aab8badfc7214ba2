"""Exported folders, checked without a simulator: ONNX, the C header, sizes, refusals, imports."""

import ctypes
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest

from neuroplane import (
    BottleneckView,
    Deployment,
    InputError,
    NetworkClassifier,
    ReadOptions,
    SelfOrganizingMap,
    load,
)
from neuroplane.methods.deployment.targets import Classes
from neuroplane.methods.models.estimators import NetworkModel
from neuroplane.methods.storage import Model
from neuroplane.output.deployment import writer
from neuroplane.output.deployment.words import hex_lines

SAVED = Path(__file__).parent / "saved_models"
AWKWARD = ['a "b" */ ??/ \\', "größe | <b>x</b>\n", "rows", "{{ 1 }} %s"]


def table(rows=300, seed=0):
    """A plain column, a heavy tail, a large offset and a constant; with gaps and sentinels."""
    random = np.random.default_rng(seed)
    z = random.normal(size=(rows, 3))
    values = np.column_stack([z[:, 0], np.exp(2 * z[:, 1]), 1.7e9 + 50 * z[:, 2], np.ones(rows)])
    values[::17, 0], values[5::40, 1], values[3::50, 0] = np.nan, -999, 999.9
    targets = pd.DataFrame(
        {
            "size": 40 + 3 * z[:, 0] - z[:, 2],
            "cost": np.exp(2.5 * z[:, 1]),
            "grade": np.array(AWKWARD[:3])[np.digitize(z[:, 0] + z[:, 1], [-0.7, 0.7])],
            "fails": np.where(z[:, 0] > 1.5, "yes", "no"),
        }
    )
    return pd.DataFrame(values, columns=AWKWARD), targets


def spectra(rows=60, seed=0):
    random, axis = np.random.default_rng(seed), np.arange(400, 560, 4)
    peaks = random.uniform(440, 520, (rows, 1))
    values = random.uniform(1, 3, (rows, 1)) * np.exp(
        -(((axis - peaks) / 25) ** 2)
    ) + random.random((rows, 1))
    values += random.normal(0, 0.01, values.shape)
    values[1, :2] = values[2, 10:13] = values[3, -1] = np.nan
    return pd.DataFrame(values, columns=axis.astype(str)), pd.DataFrame({"peak": peaks[:, 0]})


def network(**options):
    return NetworkModel(hidden=6, folds=2, restarts=2, epochs=30, **options)


KINDS = {
    "all targets": (network(), table, ["size", "cost", "grade", "fails"]),
    "classes": (network(), table, ["grade"]),
    "rare class": (network(), table, ["fails"]),
    "logistic": (network(activation="logistic"), table, ["fails", "grade"]),
    "tanh": (network(activation="tanh"), table, ["grade"]),
    "spectra": (network(), spectra, ["peak"]),
    "view": (BottleneckView(epochs=40, restarts=2), table, "fails"),
    "map": (SelfOrganizingMap((4, 5), epochs=10), table, None),
    "map of spectra": (SelfOrganizingMap((3, 3), epochs=10), spectra, None),
}
FORMAT_1 = ["train", "regression", "view", "som"]


class Case:
    def __init__(self, name, folder):
        if name in KINDS:
            estimator, make, columns = KINDS[name]
            (values, targets), (self.values, others) = make(), make(seed=1)
            model = estimator.fit(values, columns and targets[columns])
            self.targets = others[columns] if isinstance(columns, list) else None
        else:
            model, self.targets = SAVED / f"0.1-{name}.npz", None
            saved = Model.load(model)
            self.values = saved.read("example:iris", ReadOptions()).features.copy()
            self.values.iloc[::9, 1] = np.nan
        self.deployment = deployment = Deployment.of(model, "wishbone")
        with pytest.MonkeyPatch.context() as patch:
            # The gateware's tests look at the Verilog, which takes seconds to write.
            patch.setattr(writer, "_verilog", lambda *_: "")
            self.folder = deployment.write(folder)
        self.model, golden = load(self.folder), deployment.golden()
        self.predicted = self.model.predict_frame(self.values)
        self.answers = np.array([golden.predict(row) for row in deployment.rows(self.values)])

    def probabilities(self, index):
        output, levels = self.model.by_target(self.model.levels(self.values))[index]
        return output.probabilities(levels)


@pytest.fixture(scope="module", params=[*KINDS, *FORMAT_1])
def case(request, tmp_path_factory):
    return Case(request.param, tmp_path_factory.mktemp("exported"))


def test_the_golden_core_answers_as_predict_does(case):
    found = case.deployment.decode(case.answers)
    shared = [name for name in found if name in case.predicted]
    assert len(shared) >= min(len(list(case.predicted)), 4)
    if "outlier" in shared and case.model.subspace_ is not None:
        assert (found["outlier"] <= case.predicted[shared.pop()]).all()
    pd.testing.assert_frame_equal(
        found[shared], case.predicted[shared], check_dtype=False, check_exact=True
    )


def test_onnxruntime_agrees_with_predict(case):
    targets = case.deployment.deployed.targets
    assert (case.folder / "model.onnx").exists() == bool(targets)
    if not targets:
        return
    session = onnxruntime.InferenceSession(case.folder / "model.onnx")
    dtype = np.float64 if "double" in session.get_inputs()[0].type else np.float32
    outputs = iter(session.run(None, {"rows": np.asarray(case.values, dtype)}))
    for index, target in enumerate(targets):
        found, predicted = next(outputs), case.predicted[target.name].to_numpy()
        if isinstance(target, Classes):
            assert np.abs(next(outputs) - case.probabilities(index)).max() < 0.03
            assert (found == predicted.astype(str)).mean() >= 0.99
        else:
            # In levels, where a table's step is 1/128.
            bent = (
                (lambda v, t=target: np.arcsinh((v - t.centre) / t.spread))
                if target.spread
                else np.asarray
            )
            assert np.abs(bent(found) - bent(predicted)).max() / target.scale < 0.02


WRAPPERS = """
#include "neuroplane_model.h"
#define M (&neuroplane_model)
void scale(const double *values, int16_t *row) { neuroplane_scale(M, values, row); }
void set(int t, double value, int16_t *row) {
  if (M->target[t].classes) neuroplane_set_class(M, t, (int)value, row);
  else neuroplane_set_number(M, t, value, row);
}
double number(int t, const int32_t *a) { return neuroplane_number(M, t, a); }
const char *name(int t, const int32_t *a) {
  return M->target[t].class_names[neuroplane_class(M, t, a)];
}
void probabilities(int t, const int32_t *a, double *p) { neuroplane_probabilities(M, t, a, p); }
double on_class_side(const int32_t *a) { return neuroplane_on_class_side(M, a); }
double cluster(const int32_t *a) { return neuroplane_cluster(M, a); }
double distance(const int32_t *a) { return neuroplane_distance(a); }
"""


def test_the_header_scales_and_decodes_as_python_does(case):
    if shutil.which("cc") is None:
        pytest.skip("there is no C compiler on the PATH")
    example = re.search(r"```c\n(.*?)```", (case.folder / "README.md").read_text(), re.S)[1]
    (case.folder / "wrappers.c").write_text(WRAPPERS + example)
    strict = (
        "cc -std=c99 -pedantic -Wall -Wextra -Werror -shared -fPIC wrappers.c -o wrappers.so -lm"
    )
    subprocess.run(strict.split(), cwd=case.folder, check=True)
    library = ctypes.CDLL(case.folder / "wrappers.so")

    def each(function, *columns, returns=ctypes.c_double):
        (function := getattr(library, function)).restype = returns
        return [
            function(*(c if np.isscalar(c) else c[n].ctypes for c in columns))
            for n in range(len(answers))
        ]

    expected, answers = (
        case.deployment.rows(case.values, case.targets),
        case.answers.astype(np.int32),
    )
    rows = np.zeros(expected.shape, np.int16)
    each("scale", np.array(case.values, float, order="C"), rows)
    for index, target in enumerate(case.deployment.deployed.targets):
        predicted = case.predicted[target.name]
        if isinstance(target, Classes):
            names = each("name", index, answers, returns=ctypes.c_char_p)
            assert [name.decode() for name in names] == predicted.astype(str).tolist()
            each("probabilities", index, answers, found := np.zeros((len(rows), len(target.names))))
            np.testing.assert_allclose(found, case.probabilities(index), atol=1e-12)
        else:
            np.testing.assert_allclose(each("number", index, answers), predicted, 1e-9, 1e-9)
        for row, value in zip(
            rows, [] if case.targets is None else case.targets[target.name], strict=False
        ):
            number = target.names.index(value) if isinstance(target, Classes) else value
            library.set(index, ctypes.c_double(number), row.ctypes)
    np.testing.assert_array_equal(rows, expected)
    for name in {"on_class_side", "cluster", "distance"} & set(case.predicted):
        np.testing.assert_allclose(each(name, answers), case.predicted[name])


def test_the_readme_gives_each_columns_word(case):
    inputs, values = case.deployment.deployed.inputs, np.array(case.values, float)
    if inputs.spectra:
        values = (values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, keepdims=True)
    readme = (case.folder / "README.md").read_text()
    formulas = re.findall(r"^\| \d+ \| .* \| (\S+ × .*x [-+] .*) \|$", readme, re.M)
    assert len(formulas) == len(inputs.columns) and "<b>" not in readme
    usable = (np.abs(np.abs(values) - 999.5) > 1).all(axis=1)
    words = [
        eval(f.replace("×", "*"), {"asinh": np.arcsinh, "x": x})
        for f, x in zip(formulas, values.T, strict=True)
    ]
    difference = np.clip(np.transpose(words), *inputs.limits) - case.deployment.rows(case.values)
    assert np.abs(difference[usable]).max() < 0.51


def test_learnt_weights_come_back_as_a_model(case, cli, tmp_path):
    deployment, golden = case.deployment, case.deployment.golden()
    targets = (
        case.targets
        if case.targets is not None
        else case.predicted.iloc[::-1, : len(deployment.deployed.targets)]
    )
    for row in deployment.rows(case.values, targets)[:40]:
        golden.learn(row)
    words = deployment.image.weights.copy()
    words[deployment.image.places] = golden.weights
    words.astype("<i2").tofile(tmp_path / "learnt.bin")
    imported = cli("import", case.folder, tmp_path / "learnt.bin")
    assert imported.result["changed"]
    found = deployment.decode([golden.predict(row) for row in deployment.rows(case.values)])
    predicted = load(imported.folder).predict_frame(case.values)
    shared = [name for name in list(found)[:4] if name != "on_class_side"]
    pd.testing.assert_frame_equal(found[shared], predicted[shared], check_dtype=False, atol=5e-3)


def test_a_view_whose_last_layer_has_grown_keeps_its_places():
    values, targets = table()
    deployment = Deployment.of(BottleneckView(epochs=40, restarts=2).fit(values, targets["fails"]))
    golden, words = deployment.golden(), deployment.image.weights.copy()
    last = golden.network.layers(golden.weights)[-1]
    last[0, 0] = np.sign(last[0, 0]) * 3000 + last[0, 0]
    words[deployment.image.places] = golden.weights
    learnt = deployment.learnt(words)
    assert (learnt.views_[0].frame != deployment.model.views_[0].frame).any()
    found = deployment.decode([golden.predict(row) for row in deployment.rows(values)])
    np.testing.assert_allclose(learnt.transform(values), found[["x", "y"]], atol=0.01)


@pytest.fixture(scope="module")
def ensemble(tmp_path_factory):
    values, targets = table()
    path = tmp_path_factory.mktemp("model") / "ensemble.npz"
    NetworkClassifier(epochs=5).fit(values, targets["grade"]).save(path)
    return path


def test_an_ensemble_too_large_for_the_chip_deploys_as_one_member_and_says_so(ensemble, cli):
    exported = cli("export", ensemble, "--family", "ice40")
    for text in (exported.printed, exported.text("README.md")):
        assert "does not fit the iCE40 UP5K" in text and "one member of its 16" in text
    np.testing.assert_array_equal(load(exported.folder).ensemble_, [load(ensemble).weights_])
    verilog, blocks = exported.text("neuroplane_core.sv"), exported.result["hard_blocks"]
    assert verilog.count("SB_MAC16 ") == blocks["multipliers"] == 5
    assert verilog.count("SB_RAM40_4K ") < blocks["block_rams"] <= 30

    whole = Deployment.of(ensemble, family="ecp5")
    assert (len(whole.model.ensemble_), whole.notes) == (16, ())
    assert len(Deployment.of(ensemble, one_member=True).model.ensemble_) == 1


def test_another_model_fits_an_earlier_core_and_replaces_its_folder_whole(cli, tmp_path):
    first = cli("export", SAVED / "0.1-view.npz", "--bus", "wishbone", "--lanes", "5")
    second = cli("export", SAVED / "0.1-som.npz", "--core", first.folder, "--prefix", "other")
    assert first.text("neuroplane_core.sv") == second.text("neuroplane_core.sv")
    assert "OTHER_INPUTS" in second.text("neuroplane_model.h")

    assert "which this command reads" in cli.refusal("export", first.folder, "--out", first.folder)
    Deployment.of(second.folder).write(first.folder)
    assert not (first.folder / "model.onnx").exists()

    analysis = cli("som", "example:iris", "--epochs", "1").folder
    assert "holds a model" in cli.refusal("export", second.folder, "--out", analysis)
    assert (analysis / "report.html").exists()


def test_what_cannot_be_deployed_is_refused_with_the_reason(cli, tmp_path):
    x = np.random.default_rng(0).random((80, 2))
    pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": x @ [1, 2]}).to_csv("plane.csv", index=False)
    surface = cli("train", "plane.csv", "--target", "y").folder
    SelfOrganizingMap((50, 50), epochs=1).fit(x).save("large.npz")
    NetworkClassifier(epochs=1).fit(np.tile(x, 7), np.arange(80) % 3).save("wide.npz")
    som = SAVED / "0.1-som.npz"
    for words, reason in [
        ([surface], "linear or quadratic"),
        ([SAVED / "0.1-project.npz"], "a projection"),
        ([SAVED / "0.1-reduced_som.npz"], "--reduce"),
        (["large.npz", "--family", "ice40"], "it has 5,000 weights, and there is room for 4,096"),
        (["wide.npz", "--family", "ice40"], "--hidden, or on fewer columns; or use --bus wishbone"),
        ([som, "--family", "ice40", "--lanes", "8"], "at most 1 tile of 4 lanes"),
        ([som, "--tiles", "0"], "1 to 255 tiles"),
        ([som, "--prefix", "a-b"], "a name in C"),
        ([som, "--core", tmp_path], "not a folder that `export MODEL` wrote"),
        ([som, "--data-words", "4096"], "without a model"),
        (["--bus", "stream"], "--bus needs a MODEL"),
        (["nothing.npz"], "no such file"),
    ]:
        assert reason in cli.refusal("export", *words, "--out", "refused")
    assert not (tmp_path / "refused").exists()


def test_bad_weights_are_refused(cli, tmp_path):
    exported = cli("export", SAVED / "0.1-som.npz")
    good = exported.text("weights.hex")
    assert cli("import", exported.folder, exported.folder / "weights.hex").result["changed"] == 0
    for text, reason in [
        (good + "0000\n", "words of weights, got"),
        ("", "got 0"),
        ("12, -40, 7", "four hexadecimal digits"),
        (hex_lines(np.full(len(good.split()), -5, np.int16)), "not a map's weights"),
    ]:
        (tmp_path / "learnt.hex").write_text(text)
        assert reason in cli.refusal("import", exported.folder, "learnt.hex")
    with pytest.raises(InputError, match="rate must be above 0"):
        Deployment.load(exported.folder).rate_code(0)
