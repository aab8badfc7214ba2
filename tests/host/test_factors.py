import pytest

from neuroplane import FactorMiner
from neuroplane.data.examples.synthetic import MARKET_FACTOR, market_best_value, street_market


def mine(table, seed, **settings):
    return FactorMiner("occupied", random_state=seed, **settings).fit(
        table.iloc[:, :7], table["class"]
    )


@pytest.mark.parametrize("best", [0, 0.5, 0.625])
def test_the_planted_factor_and_its_best_value_are_found(best):
    miners = [mine(street_market(3000, seed, best), seed, epochs=60) for seed in range(10)]
    right = [
        m.ranking_[:1] == [MARKET_FACTOR] and abs(m.best_value_ - market_best_value(best)) <= 1.6
        for m in miners
    ]
    assert sum(right) >= 9


def test_in_pure_noise_no_factor_is_named():
    tables = (
        street_market(3000, seed).assign(**{"class": street_market(3000, seed + 99)["class"]})
        for seed in range(20)
    )
    miners = [mine(table, seed, epochs=60) for seed, table in enumerate(tables)]
    assert sum(not m.ranking_ and m.best_value_ is None for m in miners) >= 19


def test_a_rare_outcome_and_the_papers_own_method():
    table = street_market(best=1)
    rare = table.drop(table.index[table["class"] == "occupied"][200:])
    for hidden in ((8,), ()):
        miner = mine(rare, 0, hidden=hidden, epochs=20)
        assert miner.ranking_[0] == MARKET_FACTOR and miner.best_value_ > 17
