import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import signal
from sklearn.metrics import r2_score

from neuroplane import NetworkClassifier, NetworkRegressor
from neuroplane.data.examples.disk_head import disk_drive, step_responses
from neuroplane.methods.models.surface import ResponseSurface

RESPONSES = ["overshoot", "settling_time", "disturbance"]


def test_the_disk_drive_matches_the_published_case():
    table = disk_drive().set_index(["Ka", "K1"])
    expected = {
        (100, 0.05): (0, 0.262, 0.0020),
        (200, 0.04): (0.00006, 0.165, 0.0010),
        (200, 0.01): (0.196, 0.263, 0.0012),
    }
    for setting, values in expected.items():
        np.testing.assert_allclose(table.loc[setting], values, rtol=0.004, atol=5e-6)
    times, denominator = np.linspace(0, 0.5, 200), [1, 1020, 20_000 + 5000 * 60 * 0.02, 5000 * 60]
    for response, numerator in zip(
        step_responses(60, 0.02, times), ([5000 * 60], [-1, -1000]), strict=True
    ):
        np.testing.assert_allclose(
            response, signal.step((numerator, denominator), T=times)[1], atol=1e-8
        )


def test_a_2_13_3_network_predicts_settings_off_the_grid():
    grid, off = disk_drive(), disk_drive(50, seed=1)
    models = (
        NetworkRegressor((13,), random_state=seed).fit(grid[["Ka", "K1"]], grid[RESPONSES])
        for seed in range(5)
    )
    scores = [r2_score(off[RESPONSES], model.predict(off[["Ka", "K1"]])) for model in models]
    assert np.median(scores) >= 0.97


@pytest.mark.parametrize("columns", [3, 12])
def test_the_baseline_is_a_full_quadratic(columns):
    rows = np.random.default_rng(0).normal(size=(220, columns))
    responses = pd.DataFrame({"y": 1 + rows[:, 0] * rows[:, 2] - rows[:, 1] ** 2})
    surface = ResponseSurface().fit(rows[:200], responses[:200])
    np.testing.assert_allclose(surface.predict(rows[200:]), responses.y[200:], atol=1e-3)


@pytest.mark.parametrize(
    ("name", "targets", "lead"),
    [
        ("energy_efficiency", "heating_load,cooling_load", -0.005),
        ("concrete_strength", "strength_mpa", 0.05),
    ],
)
def test_defaults_match_or_beat_the_quadratic(cli, data, name, targets, lead):
    result = cli("train", data / "regression" / f"{name}.csv", "--target", targets).result
    assert all(
        result["r2"][target] >= result["baseline_r2"][target] + lead
        for target in targets.split(",")
    )


@pytest.mark.parametrize("trainer", ["backprop", "drs"])
def test_both_trainers_tell_normal_from_uniform_and_stop_at_the_error_asked(cli, trainer):
    options = (
        f"--target class --hidden 10 --activation logistic --trainer {trainer} --max-error 0.01"
    )
    result = cli("train", "example:distributions", *options.split()).result
    assert result["sizes"] == [4, 10, 1] and result["accuracy"]["class"] >= 0.95
    assert result["passes"] < 1000


def test_a_saved_model_predicts_alone_in_its_targets_own_units(cli, tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {"x": random.uniform(size=200), "kind": random.choice(["ash", "oak", "elm"], 200)}
    )
    table = table.assign(
        price=5000 + 900 * table.x + 300 * (table.kind == "oak"),
        grade=np.where(table.x > 0.5, "A", "a"),
    )
    table.loc[3, "price"] = np.nan
    table.to_csv("train.csv", index=False)
    trained = cli("train", "train.csv", "--target", "price,grade", "--epochs", 300)
    assert list(trained.csv()) == ["row", "price", "grade"]
    assert trained.result["r2"]["price"] > 0.95 and trained.result["accuracy"]["grade"] > 0.9
    (tmp_path / "train.csv").unlink()
    pd.concat([table, pd.DataFrame({"x": [9], "kind": ["oak"]})])[["kind", "x"]].to_csv(
        "new.csv", index=False
    )
    subprocess.run(
        [
            sys.executable,
            "-m",
            "neuroplane",
            "predict",
            trained.folder / "model.npz",
            "new.csv",
            "--out",
            "p",
        ],
        check=True,
    )
    predicted = pd.read_csv("p/points.csv")
    pd.testing.assert_frame_equal(predicted.iloc[:200, :3], trained.csv())
    assert predicted["outside_range"].iloc[-1] == 1 and predicted["outside_range"].sum() < 6


def test_relu_networks_classify_and_regress(cli):
    quick = "--activation", "relu", "--epochs", 60
    assert cli("train", "example:digits", *quick).result["accuracy"]["class"] > 0.95
    result = cli("train", "example:disk-drive", "--target", "disturbance", *quick[:2]).result
    assert result["r2"]["disturbance"] > 0.95


@pytest.mark.parametrize("heavy", [0.2, 3, 900.5])
def test_rows_count_by_their_weights(heavy):
    """The feature says nothing, so the best prediction is the weighted mean."""
    random = np.random.default_rng(0)
    X, y = random.normal(size=(2000, 1)), np.arange(2000) % 2
    weights = np.where(y, heavy, 0.1 + heavy / 3)
    settings = {"hidden": 0, "epochs": 30, "restarts": 1, "rate": 0.01}
    for predicted in (
        NetworkRegressor(**settings).fit(X, y, sample_weight=weights).predict(X),
        NetworkClassifier(activation="relu", **settings)
        .fit(X, y, sample_weight=weights)
        .predict_proba(X)[:, 1],
    ):
        assert predicted.mean() == pytest.approx(np.average(y, weights=weights), abs=0.03)
