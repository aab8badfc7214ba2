import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import neuroplane
from neuroplane import (
    BottleneckView,
    FactorMiner,
    NetworkClassifier,
    NetworkRegressor,
    Projection,
    SelfOrganizingMap,
)
from neuroplane.data.examples import example_table

IRIS = example_table("iris")
X, Y = IRIS.iloc[:, :4], IRIS["class"]
SAVED = Path(__file__).with_name("saved_models")


@parametrize_with_checks(
    [
        BottleneckView(epochs=2, restarts=2),
        SelfOrganizingMap((3, 4), epochs=5),
        Projection(epochs=5, restarts=2),
        NetworkRegressor(epochs=40, restarts=2),
        NetworkClassifier(epochs=40, restarts=2),
        FactorMiner(epochs=2, restarts=2),
    ],
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_a_pipeline_in_a_grid_search():
    pipeline = make_pipeline(BottleneckView(restarts=2, holdout=0), KNeighborsClassifier())
    search = GridSearchCV(pipeline, {"bottleneckview__epochs": [0, 20]}, cv=3).fit(X, Y)
    assert search.best_score_ > 0.9


@pytest.mark.parametrize("by_name", [True, False])
def test_an_estimator_pickles_after_a_run_on_the_simulator(sim, by_name):
    model = NetworkClassifier(epochs=3, restarts=1, device="sim" if by_name else sim).fit(X, Y)
    copy = pickle.loads(pickle.dumps(model))
    assert copy.device == "sim" and copy.cycles_ > 0
    np.testing.assert_array_equal(
        copy.set_params(device="cpu").predict_proba(X[X.columns[::-1]]), model.predict_proba(X)
    )


def test_partial_fit_goes_on_learning():
    classifier, order = NetworkClassifier(), np.random.default_rng(0).permutation(150)
    for _ in range(40):
        for batch in np.split(order, 3):
            classifier.partial_fit(X.iloc[batch], Y.iloc[batch], classes=Y.unique())
    assert classifier.score(X, Y) > 0.9
    som = SelfOrganizingMap((5, 5), radius=(0.5, 0.5), epochs=0).partial_fit(X)
    before = som.quantization_error(X)
    for _ in range(10):
        som.partial_fit(X)
    assert som.quantization_error(X) < 0.8 * before


def test_partial_fit_takes_floats_as_labels():
    labels, classifier = pd.factorize(Y)[0] + 1.0, NetworkClassifier()
    for _ in range(60):
        classifier.partial_fit(X, labels, classes=[1.0, 2.0, 3.0])
    assert classifier.score(X, labels) > 0.9


def test_one_number_is_one_hidden_layer():
    width = X.iloc[:, 3]
    assert NetworkRegressor(8, epochs=1).fit(X, width).sizes_ == (4, 8, 1)
    assert NetworkRegressor(0, epochs=1).fit(X, width).sizes_ == (4, 1)
    assert BottleneckView(hidden=5, epochs=1).fit(X).views_[0].sizes == (4, 5, 2, 5, 4)


def test_random_state_works_as_in_scikit_learn(tmp_path):
    def fitted(random_state):
        return SelfOrganizingMap(reduce="mlhl", epochs=2, random_state=random_state).fit(X)

    assert fitted(None).weights_sha256_ != fitted(None).weights_sha256_
    first, second = (fitted(np.random.RandomState(5)) for _ in range(2))
    assert first.weights_sha256_ == second.weights_sha256_ == fitted(first.seed_).weights_sha256_
    first.save(tmp_path / "model.npz")
    assert neuroplane.load(tmp_path).random_state == first.seed_


def test_a_saved_factor_miner_predicts_the_outcome(tmp_path):
    FactorMiner("setosa", epochs=20).fit(X, Y).save(tmp_path / "model.npz")
    predicted = neuroplane.load(tmp_path).predict(X[X.columns[::-1]])
    assert ((predicted == "setosa") == (Y == "setosa")).all()


def test_a_few_cases_name_no_factor(cli):
    IRIS.iloc[44:100].to_csv("few.csv", index=False)
    result = cli("factors", "few.csv", "--epochs", 5).result
    assert result["ranking"] == [] and "too few rows to tell" in result["findings"][0]


def test_a_loaded_view_draws_its_curve_and_any_rows(tmp_path):
    BottleneckView(epochs=5, restarts=2).fit(X, Y).save(tmp_path / "model.npz")
    loaded, axes = neuroplane.load(tmp_path), Figure().subplots(1, 2)
    assert len(loaded.plot(axes[0]).patches) == 1
    drawn = np.vstack([line.get_xydata() for line in loaded.plot(axes[1], X=X, y=Y).lines])
    assert sorted(drawn.tolist()) == sorted(loaded.transform(X).tolist())
    with pytest.raises(neuroplane.InputError, match="a saved model keeps none"):
        neuroplane.load(SAVED / "0.1-train.npz").plot()


def test_every_estimator_draws_on_the_axes_it_is_given():
    axes = Figure().subplots(1, 6)
    drawn = [
        BottleneckView(epochs=2).fit(X, Y).plot(axes[0]),
        SelfOrganizingMap(epochs=2).fit(X).plot(ax=axes[1]),
        Projection(epochs=2).fit(X).plot(X, Y, ax=axes[2]),
        NetworkClassifier(epochs=2).fit(X, Y).plot(axes[3]),
        FactorMiner("setosa", epochs=2).fit(X, Y).plot(axes[4]),
        neuroplane.circle_segments(X, X.columns[0], [f"{X.columns[1]}<3"], ax=axes[5]),
    ]
    assert drawn == list(axes) and all(ax.has_data() for ax in axes)


@pytest.mark.parametrize("path", sorted(SAVED.glob("*.npz")), ids=lambda path: path.stem)
def test_a_released_model_still_gives_its_answers(cli, path):
    """Each file was saved by the release in its name. They are never made again."""
    expected = pd.read_csv(path.with_suffix(".csv"))
    pd.testing.assert_frame_equal(
        cli("predict", path, "example:iris")
        .csv()
        .iloc[::15, : expected.shape[1]]
        .reset_index(drop=True),
        expected,
    )


def test_a_model_from_a_later_version_is_refused(tmp_path):
    np.savez(tmp_path / "model.npz", format=99, model="{}")
    with pytest.raises(neuroplane.InputError, match="format 99"):
        neuroplane.load(tmp_path)
