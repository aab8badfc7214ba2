import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from neuroplane import BottleneckView, load, read_table
from neuroplane.data.examples import example_table
from neuroplane.data.splitting import holdout_mask, row_groups
from neuroplane.methods.views.encoder import bottleneck_network, positions
from neuroplane_reference.formats import quantise, to_float
from neuroplane_reference.golden import forward
from neuroplane_reference.jobs import Network


def test_the_files_of_a_view(cli):
    output = cli("view", "example:iris", "--criterion", "all", "--epochs", 20, "--restarts", 4)
    result, points = output.result, output.csv()
    assert list(points) == ["row", "x", "y", "held_out"]
    assert points["row"].tolist() == list(range(1, 151))
    assert 35 <= points["held_out"].sum() <= 40
    assert {"device", "seed", "rows", "features", "ignored", "weights_sha256"} <= result.keys()
    assert len({(view["criterion"], view["class"]) for view in result["views"]}) == 12
    assert (result["views"][0]["class"], result["views"][0]["verdict"]) == ("setosa", "separable")
    pictures = ("view", "classes", "criteria", "checkpoints", "errors", "columns")
    assert all(
        (output.folder / f"{name}.{kind}").exists() for name in pictures for kind in ("png", "svg")
    )

    example_table("iris").iloc[:, ::-1].assign(extra="x").to_csv("new.csv", index=False)
    placed = cli("predict", output.folder / "model.npz", "new.csv").csv()
    pd.testing.assert_frame_equal(placed[["x", "y"]], points[["x", "y"]])
    example_table("iris").iloc[:, 1:].to_csv("short.csv", index=False)
    assert "no column 'sepal length (cm)'" in cli.refusal("predict", output.folder, "short.csv")
    assert "would replace" in cli.refusal(
        "predict", output.folder, "new.csv", "--out", output.folder
    )


def test_without_labels_there_is_a_view_but_no_verdict(cli):
    (view,) = cli("view", "example:wine", "--ignore", "class", "--epochs", 5).result["views"]
    assert (view["criterion"], view["class"], view["verdict"]) == ("reconstruct", None, None)


def test_an_easy_class_stops_early_and_a_hard_one_goes_on():
    table = read_table("example:iris")
    easy, hard = (
        BottleneckView(target_class=name, holdout=0, restarts=2).fit(
            table.features.iloc[:, :2], table.labels
        )
        for name in ("setosa", "virginica")
    )
    assert easy.histories_["classes"].epochs[-1] * 8 <= hard.histories_["classes"].epochs[-1]
    assert (easy.views_[0].verdict, hard.views_[0].verdict) == ("training-only", "overlapping")


def test_held_out_rows_decide_the_verdict_and_nothing_else():
    table = read_table("example:wine")
    values, settings = table.features.to_numpy().copy(), {"epochs": 20, "restarts": 4}
    first = BottleneckView(**settings).fit(values, table.labels)
    values[first.held_out_] = (
        np.random.default_rng(0).normal(size=values[first.held_out_].shape) * 1000
    )
    second = BottleneckView(**settings).fit(values, table.labels)
    assert first.weights_sha256_ == second.weights_sha256_
    np.testing.assert_array_equal(*(m.embedding_[~first.held_out_] for m in (first, second)))
    for one, other in zip(first.views_, second.views_, strict=True):
        np.testing.assert_array_equal(one.curve.corners, other.curve.corners)
        assert (one.verdict, other.verdict) == ("separable", "training-only")


def test_twins_and_specimens_stay_on_one_side():
    values, specimens = (
        np.arange(120.0)[:, None] // 2,
        np.arange(1, 121) // 2 + 100 * (np.arange(120) // 6),
    )
    aside = holdout_mask(row_groups(values, specimens), np.arange(120) // 60, 0.3, 0)
    assert (aside.reshape(-1, 6).std(axis=1) == 0).all()
    assert aside[:60].sum() == aside[60:].sum() == 18


def test_shuffled_labels_are_never_confirmed(data):
    verdicts = Counter()
    for name, rows, runs in (
        ("mfeat_fac", 80, 35),
        ("sonar", 60, 35),
        ("iris", 150, 15),
        ("wine", 178, 15),
    ):
        table = read_table(data / "tables" / f"{name}.csv")
        for seed in range(runs):
            random = np.random.default_rng(seed)
            values = table.features.to_numpy()[random.permutation(len(table))[:rows]]
            labels = random.permutation(np.arange(rows) % 2)
            model = BottleneckView(target_class=1, epochs=64, restarts=4, random_state=seed)
            (view,) = model.fit(values, labels).views_
            verdicts[view.verdict] += 1
            verdicts.update("a column is named" for _ in view.columns)
    assert verdicts.keys() <= {"training-only", "overlapping"} and verdicts.total() == 100


def test_digit_one_is_separable(cli, data):
    command = "view", data / "tables" / "mfeat_fac.csv", "--class", "1"
    (view,) = cli(*command).result["views"]
    assert (view["inflections"], view["verdict"]) == (0, "separable")
    table = read_table(command[1])
    paper = BottleneckView("index", "1", holdout=0, coordinates="outputs", epochs=45, restarts=2)
    assert paper.fit(table.features, table.labels).views_[0].inflections == 0


def test_a_survey_reports_a_failure_and_keeps_the_rest(cli, tmp_path):
    (tmp_path / "my list").mkdir()
    example_table("wine").to_csv("my list/wine.csv", index=False)
    (tmp_path / "my list" / "list.csv").write_text(
        "file,class\nwine.csv,class_0\ngone.csv,a\nexample:iris,setosa\nwine.csv,b\n"
    )
    result = cli(
        "survey", "my list/list.csv", "--epochs", 10, "--restarts", 4, "--holdout", 0
    ).result
    assert result["no_inflections"]["classes"] == result["separated"]["index"] == 2
    assert [
        "no such file" in f["error"] or "no class 'b'" in f["error"] for f in result["failed"]
    ] == [True, True]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("view gone.csv", "no such file"),
        ("view example:iris --label kind", "no column 'kind'"),
        ("view example:iris --class rose", "no class 'rose'; there are setosa"),
        ("view example:iris --restarts 0", "restarts must be"),
        ("view example:iris --holdout 1", "holdout must be"),
        ("view example:diabetes --criterion index", "needs labels"),
        ("view example:iris --colour red", "No such option"),
        ("som example:iris --grid 3", "grid must be given as ROWSxCOLS"),
        ("som example:iris --grid 3x3 --topology hex --toroidal", "even number of rows"),
        ("project example:iris --dims 9", "only 4 independent"),
        ("train example:iris --target height", "no column 'height'"),
        ("factors example:iris", "--class"),
        ("predict kept/result.json example:iris", "not a Neuroplane model"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_results_whole(cli, tmp_path, words, cause):
    (tmp_path / "kept").mkdir()
    (tmp_path / "kept" / "result.json").write_text("earlier")
    assert cause in cli.refusal(*words.split(), "--out", "kept")
    assert [path.name for path in tmp_path.rglob("*")] == ["kept", "result.json"]
    assert (tmp_path / "kept" / "result.json").read_text() == "earlier"


def test_a_network_that_does_not_fit_is_refused(verilator, cli):
    np.save("wide.npy", np.random.default_rng(0).normal(size=(5, 1500)))
    assert "the largest that does is 511-16" in cli.refusal("view", "wide.npy", "--device", "sim")


def test_an_interrupted_job_resumes_to_the_same_bits(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("NEUROPLANE_CACHE", str(tmp_path / "cache"))
    words = ["view", "example:wine", "--class", "class_0", "--epochs", "8000", "--restarts", "2"]
    with subprocess.Popen(
        [sys.executable, "-m", "neuroplane", *words],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as job:
        while job.poll() is None and len(list(tmp_path.glob("cache/checkpoints/*"))) < 2:
            time.sleep(0.005)
        job.send_signal(signal.SIGINT)
        assert "the same command resumes" in job.stderr.read()
    assert job.returncode == 130
    resumed, whole = cli(*words), cli(*words)
    assert "Resuming" in resumed.printed and "Resuming" not in whole.printed
    assert resumed.result == whole.result


@pytest.mark.parametrize("hidden", [(), (8,)])
def test_the_largest_sums_do_not_saturate(hidden):
    network, random = bottleneck_network(6, hidden, 2), np.random.default_rng(0)
    weights = quantise(random.choice([-8, 8], network.weight_count))
    inputs = quantise(random.choice([-2.7, 2.7], (200, 6)))
    signals = to_float(inputs)
    for layer in network.layers(to_float(weights))[: len(hidden) + 1]:
        sums = signals @ layer[:, :-1].T + layer[:, -1]
        signals = np.tanh(sums)
    assert np.abs(sums).max() > 30
    expected = 1.8 * (sums - sums.min(axis=0)) / np.ptp(sums, axis=0) - 0.9
    np.testing.assert_allclose(positions(network, weights[None], inputs)[0], expected, atol=0.01)


def test_the_papers_coordinates_are_the_bottlenecks_outputs():
    table = read_table("example:iris")
    model = BottleneckView(coordinates="outputs", epochs=4, restarts=2)
    view = model.fit(table.features, table.labels).views_[0]
    expected = to_float(forward(Network(view.sizes), view.weights[None], model.inputs_, 3)[0])
    np.testing.assert_array_equal(model.embedding_, expected)
    np.testing.assert_array_equal(model.transform(table.features), expected)
    released = load(Path(__file__).with_name("saved_models") / "0.1-view.npz")
    assert released.coordinates == "outputs"
