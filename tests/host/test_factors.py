import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import neuroplane
from neuroplane import FactorMiner, FactorsSettings, analyse, read_table
from neuroplane.data.examples.synthetic import MARKET_FACTOR, market_best_value, street_market
from neuroplane.methods.factors import nnsom
from neuroplane.methods.factors.evidence import Evidence
from neuroplane.methods.factors.study import Study


@pytest.fixture(autouse=True)
def short_maps(monkeypatch, request):
    """The map takes most of the time, and only the paper's method reads an answer from it."""
    if "paper" not in request.node.name:
        monkeypatch.setattr(nnsom, "_MOST_STEPS", 1000)


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def mined(tmp_path):
    def mine(table, **settings):
        table.to_csv(tmp_path / "table.csv", index=False)
        roles = {} if "class" in table else {"targets": "y"}
        return analyse(read_table(tmp_path / "table.csv", **roles), FactorsSettings(**settings))

    return mine


def normal(random, rows, columns):
    return pd.DataFrame(random.normal(size=(rows, columns)).round(3)).add_prefix("x")


def with_class(random, table, chance):
    return table.assign(**{"class": np.where(random.random(len(table)) < chance, "bad", "ok")})


def mine_market(table, seed, **settings):
    return FactorMiner("occupied", random_state=seed, **settings).fit(
        table.iloc[:, :7], table["class"]
    )


@pytest.mark.parametrize("best", [0, 0.5, 0.625])
def test_the_planted_factor_and_its_best_value_are_found(best):
    for seed in range(4):
        miner = mine_market(street_market(3000, seed, best), seed, epochs=20)
        assert miner.ranking_[0] == MARKET_FACTOR
        assert miner.best_value_ == pytest.approx(market_best_value(best), abs=0.8)
        assert miner.responses_[0].shape == ("peak" if best else "falls")


def test_in_pure_noise_no_factor_is_named():
    for seed in range(20):
        table = street_market(500, seed).assign(**{"class": street_market(500, seed + 99)["class"]})
        miner = mine_market(table, seed, epochs=20)
        assert not miner.ranking_ and miner.best_value_ is None


NOISES = {
    "rare flags and a rare class": lambda r: (r.random((600, 20)) < 0.01, r.random(600) < 0.03, 1),
    "mostly zeros": lambda r: (r.random((150, 9)) < 0.04, r.random(150) * (r.random(150) < 0.1), 1),
    "a few skewed rows": lambda r: (r.lognormal(size=(20, 3)), r.lognormal(size=20), 1),
    "specimens": lambda r: (r.normal(size=(30, 6)), np.arange(30) < 15, 8),
}


@pytest.mark.parametrize("kind", NOISES)
def test_p_values_hold_where_normal_theory_fails(random, kind):
    least = []
    for _ in range(100):
        values, outcome, copies = NOISES[kind](random)
        rows, binary = np.arange(len(values)).repeat(copies), outcome.dtype == bool
        blocks, outcome = list(np.arange(values.shape[1])[:, None]), outcome[rows] * 1.0
        study = Study(values[rows] * 1.0, blocks, outcome, outcome, binary, rows)
        least.append(Evidence(study).p_values.min())
    assert np.mean(np.array(least) < 0.05) <= 0.08 and np.sort(least)[1] > 0.002


def test_a_rare_outcome_and_the_papers_own_method():
    table = street_market(best=1)
    rare = table.drop(table.index[table["class"] == "occupied"][200:])
    for hidden in ((8,), ()):
        miner = mine_market(rare, 0, hidden=hidden, epochs=20)
        assert miner.ranking_[0] == MARKET_FACTOR and miner.best_value_ > 17
    assert miner.importances_["weight"].abs().idxmax() == MARKET_FACTOR


def test_copies_do_not_hide_a_cause_and_a_bystander_comes_last(random, mined):
    x = normal(random, 800, 8)
    x[["x2", "x3"]] = 0.15 * x[["x2", "x3"]] + x[["x0"]].to_numpy() * [1, -1]
    x["x4"] += 0.9 * x.x0
    result = mined(with_class(random, x, expit(2.5 * x.x0 + 0.8 * x.x1 - 1)))
    ranking = result.record["ranking"]
    assert set(ranking[:3]) == {"x0", "x2", "x3"} and ranking[3:] == ["x1", "x4"]
    assert "moves together" in result.findings[1] and "those: x4" in " ".join(result.findings)


def test_a_rare_flag_is_found(random, mined):
    x = normal(random, 2000, 3).assign(flag=(np.arange(2000) < 9) * 1)
    result = mined(with_class(random, x, 0.01 + x.flag), epochs=20)
    assert result.record["ranking"] == ["flag"] and result.record["best_value"] == 1
    assert "9 of 9 rows" in result.findings[0]


def test_a_text_column_counts_once(random, mined):
    x = normal(random, 900, 2).assign(site=random.choice(list("pqrstu"), 900))
    result = mined(with_class(random, x, np.where(x.site == "r", 0.7, 0.2)), epochs=20)
    assert result.record["ranking"] == ["site"] and result.record["best_value"] == "r"
    assert sorted(result.frames["importances"]["factor"]) == ["site", "x0", "x1"]


def test_a_value_has_the_digits_that_tell_it_apart(random, mined):
    x = normal(random, 400, 1).assign(t=1_700_000_000 + random.integers(80_000, size=400))
    result = mined(with_class(random, x, abs(x.t - 1_700_030_000) < 8000))
    assert result.record["best_value"] == pytest.approx(1_700_030_000, abs=4000)
    assert f"at about {result.record['best_value']:.0f}." in result.findings[0]


def test_a_number_that_levels_off_rises_with_its_factor(random, cli):
    x = normal(random, 400, 4)
    table = x.assign(y=50 + 8 * np.tanh(2 * x.x0) - 2 * x.x1 + random.normal(size=400))
    table.loc[:2, "x0"], table.loc[5, "y"], table.loc[6, "y"] = -999, np.nan, -999
    table.to_csv("t.csv", index=False)
    output = cli("factors", "t.csv", "--target", "y")
    result = output.result
    assert result["ranking"] == ["x0", "x1"] and result["best_value"] == table.x0.max()
    for said in ("rises with x0", "falls with x1", "2 rows without a target"):
        assert said in output.printed
    assert 0.85 < result["r2_interval"][0] < result["r2"] < result["r2_interval"][1] < 0.99
    predicted = cli("predict", output.folder, "t.csv").csv()["y"]
    np.testing.assert_allclose(predicted, output.csv()["output"])
    assert "one target" in cli.refusal("factors", "t.csv", "--target", "y,x3")


def test_a_direction_is_that_with_other_things_equal(random, mined):
    x = normal(random, 500, 2)
    x["treated"] = np.where(x.x0 + 0.8 * random.normal(size=500) < 0, "yes", "no")
    y = 3 * x.x0 + 2 * (x.treated == "yes") + 0.5 * random.normal(size=500)
    assert y[x.treated == "yes"].mean() < y[x.treated == "no"].mean()
    said = " ".join(mined(x.assign(y=y), epochs=50).findings)
    assert "highest where treated is yes, other things being equal" in said


@pytest.mark.parametrize("causes", [2, 3])
def test_factors_that_act_only_together_have_no_best_value(random, mined, causes):
    x = normal(random, 1000, 6)
    chance = 0.1 + 0.7 * (x.iloc[:, :causes].prod(axis=1) > 0)
    record = mined(with_class(random, x, chance)).record
    assert set(record["ranking"]) == set(x.columns[:causes]) and record["best_value"] is None


def test_sixteen_designed_runs_are_enough_and_twenty_of_noise_are_not(random, mined):
    x = pd.DataFrame(itertools.product([-1, 1], repeat=4), columns=list("abcd"))
    y = 6 * x.a + 4 * x.b + 4 * x.a * x.b + 2 * x.d + random.normal(size=16)
    assert mined(x.assign(y=y)).record["ranking"] == ["a", "b", "d"]
    for rows, said in ((20, "too few rows to tell"), (400, "No factor matters")):
        result = mined(normal(random, rows, 4).rename(columns={"x3": "y"}), epochs=20)
        assert said in result.findings[0]


def test_replicates_add_no_evidence(random, mined):
    table = with_class(random, normal(random, 40, 5), 0.5).assign(specimen=range(40))
    table = table.loc[table.index.repeat(10)]
    table.iloc[:, :5] += 0.05 * random.normal(size=(400, 5))
    result = mined(table, epochs=50)
    assert "too few rows" in result.findings[0] and result.record["balanced_accuracy"] < 0.75


def test_a_wide_table_is_screened_without_flattering_its_score(random, tmp_path):
    x, noise = normal(random, 120, 600), random.normal(size=120)
    miner = FactorMiner(epochs=30).fit(x, noise)
    assert not miner.ranking_ and miner.score_.value < 0.02
    miner.fit(x, 2 * x.x7 - x.x500 + 0.5 * noise).save(tmp_path / "model.npz")
    assert miner.ranking_ == ["x7", "x500"] and miner.score_.value > 0.8
    np.testing.assert_allclose(neuroplane.load(tmp_path).predict(x), miner.levels_)


def test_breast_cancer_has_a_ranking():
    record = analyse("example:breast-cancer", FactorsSettings(epochs=30)).record
    assert record["ranking"][0] in ("worst perimeter", "worst radius", "worst area")
    assert record["shape"] == "rises" and record["balanced_accuracy"] > 0.94


@pytest.mark.parametrize(
    ("name", "ranking", "said"),
    [
        ("sentinel999", ["a"], "rises with a"),
        ("rare-flag", ["f"], "11 of 11 rows, against 1.1%"),
        ("region", ["region"], "least likely where region is east"),
        ("timestamps", ["t"], "at about 17000"),
    ],
)
def test_the_sample_answers_at_five_seeds(data, name, ranking, said):
    table = read_table(data / "cases" / "answers" / f"{name}.csv")
    for seed in range(5):
        result = analyse(table, FactorsSettings(random_state=seed))
        assert result.record["ranking"] == ranking and said in result.findings[0]


def test_related_columns_that_do_nothing_are_not_named(random, mined):
    x = normal(random, 600, 3).assign(town=random.integers(12, size=600), n=random.poisson(1, 600))
    x = x.assign(x1=x.x0 + 0.01 * x.x1, zone="z" + (x.town % 4).astype(str), y=2.5 * x.n)
    assert mined(x.assign(town="t" + x.town.astype(str))).record["ranking"] == ["n"]


def test_a_column_may_matter_by_its_gaps(random, mined):
    x = normal(random, 400, 3).assign(x1=lambda x: x.x1.mask(random.random(400) < 0.3))
    result = mined(with_class(random, x, 0.1 + 0.5 * x.x1.isna()), epochs=20)
    assert result.record["ranking"] == ["x1"] and "where x1 is missing" in result.findings[0]


def test_a_few_far_rows_do_not_turn_a_rise_into_a_fall(random, mined):
    x = normal(random, 1000, 2)
    x.loc[:2, "x0"] = 5, 5.5, 7
    table = x.assign(y=(x.x0 + random.normal(size=1000)).mask(x.x0 >= 5, -6))
    assert mined(table, epochs=30).record["shape"] == "rises"
