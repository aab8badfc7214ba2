import numpy as np
import pandas as pd
import pytest

from neuroplane import read_table
from neuroplane.data.scaling import Scaling
from neuroplane.data.sentinels import sentinel_cells
from neuroplane.data.splitting import fold_numbers, row_groups

SPAN = -0.9, 0.9


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.mark.parametrize(
    ("others", "code", "missing"),
    [
        (np.linspace(-3, 3, 50), -999, True),
        (np.linspace(-3, 3, 50), 9999.9, True),
        (np.linspace(0, 90_000, 50), -99, True),
        (np.arange(50) % 5 + 1, 99, True),
        (np.linspace(200, 900, 50), 65535, True),
        (np.linspace(0, 95, 50), 99, False),
        (np.linspace(-900, 900, 50), -999, False),
        (np.linspace(-3, 3, 50), -812, False),
        (np.array([19, 29, 49, 59, 79]), 999, False),
        (np.zeros(50), 99, False),
    ],
)
@pytest.mark.parametrize("times", [1, 30])
def test_a_code_is_missing_only_where_it_has_no_place(others, code, missing, times):
    column = np.append(others, [code] * times)[:, None]
    assert sentinel_cells(column).ravel().tolist() == [False] * len(others) + [missing] * times


def test_sentinels_are_filled_in_old_and_new_rows_and_named(random, tmp_path):
    values = random.normal(size=(200, 2)).round(2)
    values[:20, 0] = -999
    scaling = Scaling.fit(values, SPAN)
    assert np.ptp(scaling.scaled(values[20:]), axis=0) == pytest.approx(1.8, abs=0.2)
    assert (scaling.words(np.array([[-999, 9999.0]])) == scaling.words(scaling.fill[None])).all()
    pd.DataFrame(values, columns=["a", "b"]).to_csv(tmp_path / "t.csv", index=False)
    said = read_table(tmp_path / "t.csv").summary()[-1]
    assert said.startswith("Taken as codes for a missing value: a = -999.0 (line 2)")


@pytest.mark.parametrize("standardise", [False, True])
@pytest.mark.parametrize("kind", ["lognormal", "left tail", "two tails", "far rows", "mostly zero"])
def test_heavy_tails_neither_flatten_the_bulk_nor_are_clipped(random, kind, standardise):
    normal = random.normal(size=1000)
    column = {
        "lognormal": np.exp(3 * normal),
        "left tail": 7 - np.exp(2 * normal),
        "two tails": random.standard_cauchy(1000),
        "far rows": np.append(normal[8:], np.linspace(200, 900, 8)),
        "mostly zero": np.exp(2 * normal) * (np.arange(1000) < 80),
    }[kind]
    values, margin = np.sort(column)[:, None], 0.9 * standardise
    scaling = Scaling.fit(values, SPAN, standardise=standardise)
    words = scaling.words(values, margin)
    assert not scaling.clipped(values, margin).any() and not scaling.outside(values).any()
    assert np.ptp(np.quantile(words[values != 0], [0.25, 0.75])) > 0.08 * np.ptp(words)
    assert (np.diff(words.ravel()) >= 0).all()
    np.testing.assert_allclose(scaling.restored(words), values, rtol=0.01, atol=0.02)


@pytest.mark.parametrize("standardise", [False, True])
def test_ordinary_columns_stay_straight_and_a_rare_flag_keeps_its_size(random, standardise):
    flag = np.arange(2000) < 3
    values = np.column_stack([random.normal(size=2000), random.exponential(size=2000), flag])
    scaling = Scaling.fit(values, SPAN, standardise=standardise)
    assert scaling.warp is None
    assert np.ptp(scaling.scaled(values), axis=0).min() > 1.6


def test_an_absurd_value_is_clipped(random):
    values = np.append(random.normal(size=99), 1e30)[:, None]
    assert Scaling.fit(values, SPAN).clipped(values, 0.9).ravel().tolist() == [False] * 99 + [True]


def test_copies_stay_together_but_equal_rows_of_a_few_categories_do_not(random):
    measured = random.normal(size=(300, 2))
    groups = row_groups(np.vstack([measured, measured[:50], *[measured[:1]] * 6]))
    assert groups.tolist() == [*range(300), *range(50), *[0] * 6]
    answers = random.integers(2, size=(300, 30)).astype(float)
    assert row_groups(np.vstack([answers, answers[:50]])).max() == 299

    levels = pd.DataFrame(random.integers(4, size=(150, 3))).astype("category")
    alike = np.repeat(random.integers(2, size=(150, 1)), 9, axis=1)
    for values in (levels, pd.get_dummies(levels), alike):
        assert row_groups(np.asarray(values, float)).max() == 149


def test_folds_keep_groups_whole_and_classes_in_proportion(random):
    groups = random.permutation(np.arange(300) // 3)
    strata = (groups < 10).astype(int)
    folds = fold_numbers(groups, strata, 5, seed=1)
    assert (pd.Series(folds).groupby(groups).nunique() == 1).all()
    assert pd.crosstab(folds, strata).to_numpy().tolist() == [[54, 6]] * 5
    assert (folds != fold_numbers(groups, strata, 5, seed=2)).any()
