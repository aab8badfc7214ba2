"""With defaults, `train` and `predict` give answers that hold on other rows."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, r2_score, recall_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from neuroplane import (
    InputError,
    NetworkClassifier,
    NetworkRegressor,
    PredictSettings,
    TrainSettings,
    analyse,
    read_table,
)
from neuroplane.methods.models.baselines import choose_model, logistic_regression
from neuroplane.methods.models.outputs import Output
from neuroplane.methods.models.scores import share_right


@pytest.fixture
def random():
    return np.random.default_rng(1)


@pytest.fixture
def train(tmp_path):
    def run(frame, target="y", **settings):
        frame.to_csv(tmp_path / "t.csv", index=False)
        result = analyse(read_table(tmp_path / "t.csv", targets=target), TrainSettings(**settings))
        result.model.save(tmp_path / "model.npz")
        return result

    return run


@pytest.fixture
def predict(tmp_path):
    def run(frame, **form):
        frame.to_csv(tmp_path / "new.csv", index=False, **form)
        return analyse(tmp_path / "new.csv", PredictSettings(tmp_path))

    return run


def normal(random, rows, names="abc"):
    return pd.DataFrame(random.normal(size=(rows, len(names))).round(3), columns=list(names))


def test_the_interval_is_wilsons_and_widens_for_groups():
    right = np.arange(60) < 48
    score = share_right("accuracy", right, np.arange(60))
    assert (score.low, score.high) == pytest.approx(
        binomtest(48, 60).proportion_ci(method="wilson")
    )
    score = share_right("accuracy", right, np.arange(60) // 3)
    assert (score.low, score.high) == pytest.approx(
        binomtest(16, 20).proportion_ci(method="wilson")
    )


def test_every_row_is_tested_and_the_scores_are_those_of_the_rows(train, random):
    frame = normal(random, 240)
    frame["y"] = np.array(["x", "y", "z"])[np.digitize(frame.a + frame.b**2 / 2, [0, 1.5])]
    result = train(frame, epochs=20)
    rows, record = result.frames["predictions"], result.record
    assert rows.fold.value_counts().tolist() == [30] * 8
    sides = rows["actual y"], rows["predicted y"]
    assert record["balanced_accuracy"]["y"] == pytest.approx(balanced_accuracy_score(*sides))
    assert [*record["recall"]["y"].values()] == pytest.approx(recall_score(*sides, average=None))
    low, high = record["balanced_accuracy_interval"]["y"]
    assert record["baseline_balanced_accuracy"]["y"] < low < record["balanced_accuracy"]["y"] < high


@pytest.mark.parametrize("twins", ["copies", "specimens"])
def test_rows_that_belong_together_do_not_vouch_for_each_other(train, random, twins):
    frame = normal(random, 50, "abcdefghijkl").assign(y=random.choice(["p", "q"], 50))
    frame = frame.loc[frame.index.repeat(3)]
    if twins == "specimens":
        frame.iloc[:, :12] += random.normal(0, 0.01, (150, 12))
        frame["specimen"] = [f"s{n}" for n in frame.index]
    result = train(frame)
    assert (result.frames["predictions"].fold.to_numpy().reshape(-1, 3).std(axis=1) == 0).all()
    assert result.record["accuracy"]["y"] < 0.7
    assert any("better than by guessing" in line for line in result.findings)


def test_a_fold_has_no_say_in_the_choice_that_it_judges():
    """Each model is perfect on one fold, so choosing by that fold would give no error at all."""
    folds, actual = np.repeat([0, 1], 4), np.zeros((8, 1))
    held_out = np.array([folds + 5.0, folds, 1 - folds])[..., None]
    assert (choose_model(actual, held_out, folds)[1] == 1).all()


def test_a_table_of_a_few_categories_is_learnt(train, random):
    frame = pd.DataFrame({"dose": random.choice(["low", "mid", "high"], 600)})
    frame["ward"] = random.choice(["east", "west"], 600)
    truth = (frame.dose == "mid") ^ (frame.ward == "east")
    frame["y"] = np.where(truth ^ (random.uniform(size=600) < 0.1), "well", "ill")
    record = train(frame).record
    assert record["accuracy"]["y"] > 0.86 and record["epoch"] > 0


def test_a_rare_class_is_found_and_its_probabilities_are_real(train, predict, random):
    frame = normal(random, 12_000)
    chances = expit(2 * frame.a - 5.3)
    frame["y"] = np.where(random.uniform(size=len(frame)) < chances, "fault", "ok")
    train(frame[:3000])
    result = predict(frame[3000:])
    points = result.frames["points"]
    assert min(result.record["recall"]["y"].values()) > 0.7
    assert points.probability_fault.mean() == pytest.approx(chances[3000:].mean(), rel=0.3)
    np.testing.assert_allclose(points.probability_fault + points.probability_ok, 1)


def test_a_designed_experiment_gets_its_response_surface(train, predict, random):
    frame = pd.DataFrame(product([10, 30], [1, 2], [0, 5], [7, 9]), columns=list("abcd"))

    def truth(rows):
        return rows.a / 2 + 6 * rows.b + 0.8 * (rows.a - 20) * (rows.b - 1.5) - 2 * rows.d

    frame["y"] = truth(frame) + random.normal(0, 0.3, 16)
    result = train(frame)
    assert result.record["model"] == "quadratic" and result.record["r2"]["y"] > 0.98
    assert set(list(result.record["terms"]["y"])[:4]) == {"a", "b", "a × b", "d"}
    between = pd.DataFrame(random.uniform(frame.min(), frame.max(), (20, 5)), columns=list(frame))
    assert predict(between.assign(y=truth(between))).record["r2"]["y"] > 0.99
    assert train(frame, hidden=4).record["model"] == "network"


def test_a_network_is_never_left_untrained(random):
    X, y = random.normal(size=(16, 4)), random.normal(size=16)
    assert NetworkRegressor(max_error=100).fit(X, y).epoch_ > 0
    with pytest.raises(InputError, match="untrained"):
        NetworkRegressor(epochs=0).fit(X, y)


def test_a_sentinel_target_is_named_and_left_out(train, random):
    frame = normal(random, 200).eval("y = a * b")
    frame.loc[7, "y"] = -9999
    result = train(frame, epochs=100)
    assert result.record["r2"]["y"] > 0.9 and "y = -9999.0 (line 9)" in result.table.summary()[-1]
    model = NetworkRegressor(epochs=100).fit(frame[list("abc")], frame.y)
    assert model.score(frame[list("abc")][8:], frame.y[8:]) > 0.9


@pytest.mark.parametrize("column", ["a", "y"])
def test_one_mistyped_value_does_not_hide_a_good_model(train, random, column):
    frame = normal(random, 300).eval("y = a + b / 10")
    frame.loc[5, column] = 12345.6
    result = train(frame)
    others = result.frames["predictions"].drop(5)
    assert r2_score(others["actual y"], others["predicted y"]) > 0.95
    said = " ".join(result.findings)
    assert "by its mean" not in said and (result.record["r2"]["y"] > 0.9 or "row 6" in said)


def test_networks_predict_both_the_bulk_and_true_far_rows(random):
    x = np.append(random.normal(size=600), random.uniform(200, 900, 12))[:, None]
    model, asked = NetworkRegressor(epochs=200).fit(x, 2 * x[:, 0]), np.array([-1, 0.5, 300, 800])
    np.testing.assert_allclose(model.predict(asked[:, None]), 2 * asked, rtol=0.1, atol=0.1)


def test_a_heavy_tailed_target_keeps_its_mean(random):
    X = random.normal(size=(3000, 2))
    model = NetworkRegressor(epochs=10).fit(X, np.exp(1.5 * X[:, 0] + random.normal(size=3000)))
    means = np.exp(1.5 * X[:, 0] + 0.5)
    assert np.median(model.predict(X) / means) == pytest.approx(1, abs=0.2)
    assert r2_score(np.log(means), np.log(np.abs(model.predict(X)))) > 0.9


def test_predict_scores_what_true_values_the_file_has(train, predict, random):
    frame = normal(random, 200).eval("y = 100 * a")
    frame["kind"] = np.where(frame.b > 0, "Upper", "Lower")
    train(frame, ["y", "kind"], epochs=30)
    new = frame[:40].assign(kind=["other", None, *frame.kind[2:40].str.upper()])
    result = predict(new, sep=";", decimal=",")
    points = result.frames["points"]
    assert result.record["r2"]["y"] == pytest.approx(r2_score(new.y, points.y))
    assert result.record["accuracy"]["kind"] == (points.kind == frame.kind[:40])[2:].sum() / 39
    assert "r2" not in predict(new[list("abc")]).record
    result = predict(new.assign(y="pending"))
    assert len(result.predicted) == 40 and any("y is not scored" in s for s in result.findings)


def test_folds_train_to_the_same_bits_on_the_array(sim, random):
    X, y = random.normal(size=(44, 3)), np.arange(44) < 4
    fits = [NetworkClassifier(8, epochs=3, folds=3, restarts=4, device=d) for d in ("cpu", sim)]
    ours, theirs = (model.fit(X, y) for model in fits)
    assert ours.weights_sha256_ == theirs.weights_sha256_
    np.testing.assert_array_equal(ours.predict_proba(X), theirs.predict_proba(X))


@pytest.mark.parametrize(
    ("name", "targets", "key", "least"),
    [
        ("categorical", ["survived"], "accuracy", 0.88),
        ("factorial", ["finish"], "r2", 0.9),
        ("ccd", ["conversion", "activity"], "r2", 0.94),
        ("rare", ["class"], "balanced_accuracy", 0.72),
        ("target-sentinel", ["y"], "r2", 0.99),
        ("far-rows", ["y"], "r2", 0.99),
    ],
)
def test_known_cases_at_five_seeds(data, name, targets, key, least):
    table = read_table(data / "cases" / "answers" / f"{name}.csv", targets=targets)
    for seed in range(5):
        assert min(analyse(table, TrainSettings(random_state=seed)).record[key].values()) >= least


def test_the_baseline_agrees_with_scikit_learns_logistic_regression(random):
    scaled, folds = random.normal(0, 0.5, (300, 6)), np.arange(300) % 3
    labels = (scaled[:, :3] + random.normal(0, 0.3, (300, 3))).argmax(axis=1)
    ours = logistic_regression(Output("y", -1, 1, np.arange(3)), scaled, labels, folds)
    theirs = cross_val_predict(LogisticRegression(), 2 * scaled, labels, cv=PredefinedSplit(folds))
    assert (ours == theirs).mean() > 0.99
