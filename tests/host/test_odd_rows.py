from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from neuroplane import PredictSettings, Projection, SelfOrganizingMap, analyse

TABLES = {
    "normal": lambda r: r.normal(size=(1100, 5)),
    "wide": lambda r: r.normal(size=(1100, 120)),
    "skewed": lambda r: r.lognormal(size=(1100, 4)),
    "one column": lambda r: r.normal(size=(1100, 1)),
    "counts": lambda r: r.poisson(0.3, (1100, 4)),
    "a loose minority": lambda r: (
        r.normal(size=(1100, 3)) + (np.arange(1100) % 8 == 0)[:, None] * r.normal(30, 5, (1100, 3))
    ),
}


@pytest.mark.parametrize("reduce", [None, "pca"])
@pytest.mark.parametrize("kind", TABLES)
def test_few_good_new_rows_pass_the_limit(kind, reduce):
    """With a unit for each training row, whose own distances are then next to nothing."""
    rates = []
    for seed in range(3):
        values = TABLES[kind](np.random.default_rng(seed))
        model = SelfOrganizingMap((12, 12), radius=(4, 0.3), epochs=60, reduce=reduce, clusters=1)
        rates.append(model.fit(values[:100]).outliers(values)["outlier"].mean())
    assert np.mean(rates) < 0.05


@pytest.mark.parametrize("far", [12, 1e9])
@pytest.mark.parametrize(
    "model",
    [
        SelfOrganizingMap(epochs=60, clusters=1),
        SelfOrganizingMap(epochs=60, clusters=1, reduce=Projection("pca", 2)),
        Projection("pca", 2),
    ],
    ids=["map", "map of a projection", "projection"],
)
def test_odd_training_rows_are_flagged_and_do_not_hide_new_ones(model, far):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 5)), columns=list("abcde"))
    table.loc[[0, 1, 2, 3, 200], "c"] = far
    table.loc[201, "c"] = 9
    verdicts = model.fit(table[:200]).outliers(table)
    assert set(verdicts.nlargest(6, "oddness").index) == {0, 1, 2, 3, 200, 201}
    assert verdicts["outlier"][201] and verdicts["outlier"].mean() < 0.05
    assert verdicts["reason"][201].startswith("c is 9 (expected ")


def test_a_row_that_only_leaves_the_projection_is_flagged():
    random = np.random.default_rng(0)
    values = random.normal(size=(201, 2)).repeat(3, axis=1) + random.normal(0, 0.03, (201, 6))
    values[200, :2] += [0.4, -0.4]
    model = SelfOrganizingMap(epochs=60, clusters=1, reduce=Projection("pca", 2)).fit(values[:200])
    row = model.predict_frame(values[200:]).iloc[0]
    assert row["outlier"] and row["distance"] < model.limit_


def test_a_plain_maps_limit_is_one_on_the_squared_distance_in_words():
    values = np.random.default_rng(0).normal(size=(1200, 4))
    model = SelfOrganizingMap(epochs=30, clusters=1).fit(values[:200])
    new = values * 2
    squares = (model.words_of(new).astype(int) - model.words_[model.predict(new)]) ** 2
    flags = model.outliers(new)["outlier"]
    assert 0.1 < flags.mean() < 0.9
    np.testing.assert_array_equal(flags, squares.sum(axis=1) > model.squared_limit_)


def test_one_wild_cell_among_many_columns_is_odd():
    values = np.random.default_rng(0).normal(size=(61, 400))
    values[60, 17] = 500
    verdicts = SelfOrganizingMap(epochs=10, clusters=1).fit(values[:60]).outliers(values[60:])
    assert verdicts["reason"][0].startswith("column 18 is 500 ")


def test_som_and_predict_name_the_same_rows_and_say_why(cli):
    random = np.random.default_rng(0)
    size = random.uniform(10, 20, 150)
    table = pd.DataFrame({"name": [f"part {n}" for n in range(150)], "size": size.round(2)})
    table["mass"] = (3 * size + random.normal(0, 0.5, 150)).round(2)
    table.loc[[40, 90], ["size", "mass"]] = [[11, 58], [19.5, np.nan]]
    table.to_csv("parts.csv", index=False)
    mapped = cli("som", "parts.csv", "--epochs", 100)
    odd = mapped.csv("odd_rows")
    assert odd["name"][:2].tolist() == ["part 40", "part 90"]
    assert "mass is 58 (expected " in odd["reason"][0] and "mass is missing" in odd["reason"][1]
    assert "most of all part 40 (row 41)" in mapped.printed
    assert mapped.result["odd_rows"] == odd["row"].tolist()
    points = analyse("parts.csv", PredictSettings(mapped.folder)).frames["points"]
    assert set(points["row"][points["outlier"] == 1]) == set(odd["row"])
    assert (points["outlier"] == (points["distance"] > mapped.result["distance_limit"])).all()


def test_without_a_limit_no_row_is_called_good_or_odd():
    values = np.random.default_rng(0).normal(size=(6, 2))
    model = SelfOrganizingMap(epochs=5).fit(values)
    assert "It takes 10 training rows" in model.describe_predictions(model.predict_frame(values))
    released = PredictSettings(Path(__file__).with_name("saved_models") / "0.1-som.npz")
    assert "has no limit for odd rows" in analyse("example:iris", released).findings[0]
