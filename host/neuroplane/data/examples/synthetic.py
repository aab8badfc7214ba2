"""Tables made of random numbers. RandomState's streams are the same in every NumPy."""

import numpy as np
import pandas as pd

MARKET_FACTOR = "street_width_m"
MARKET_BEST_SHARE = 0.625
_MARKET_RANGES = {
    "frontage_score": (0, 1),
    "intersection_distance_m": (0, 120),
    MARKET_FACTOR: (4, 20),
    "building_width_m": (3, 30),
    "gate_distance_m": (0, 600),
    "square_distance_m": (0, 500),
    "station_distance_m": (0, 800),
}
_DRAWS = 100


def cubes(rows: int = 200, seed: int = 0) -> pd.DataFrame:
    """Points in two unit cubes that lie apart in seven dimensions."""
    second = np.arange(rows) >= rows // 2
    points = np.random.RandomState(seed).uniform(size=(rows, 7)) + 1.2 * second[:, None]
    frame = pd.DataFrame(points.round(4), columns=[f"x{axis + 1}" for axis in range(7)])
    return frame.assign(**{"class": np.where(second, "second", "first")})


def distributions(rows: int = 1000, seed: int = 0) -> pd.DataFrame:
    """Four measures of the shape of 100 draws, normal or uniform, that lie within 3 sigma."""
    random, normal = np.random.RandomState(seed), np.arange(rows) % 2 == 0
    draws = np.where(
        normal[:, None], random.normal(size=(rows, _DRAWS)), random.uniform(-3, 3, (rows, _DRAWS))
    )
    while (beyond := np.abs(draws) > 3).any():
        draws[beyond] = random.normal(size=beyond.sum())
    scores = (draws - draws.mean(axis=1, keepdims=True)) / draws.std(axis=1, keepdims=True)
    measures = {
        "skewness": (scores**3).mean(axis=1),
        "kurtosis": (scores**4).mean(axis=1),
        "range_in_sigmas": np.ptp(scores, axis=1),
        "share_within_one_sigma": (np.abs(scores) < 1).mean(axis=1),
    }
    return (
        pd.DataFrame(measures).round(4).assign(**{"class": np.where(normal, "normal", "uniform")})
    )


def market_best_value(best: float) -> float:
    low, high = _MARKET_RANGES[MARKET_FACTOR]
    return low + best * (high - low)


def street_market(
    rows: int = 10_940, seed: int = 0, best: float = MARKET_BEST_SHARE
) -> pd.DataFrame:
    """Places in an invented market. Stalls favour one street width and, less so, intersections."""
    random = np.random.RandomState(seed)
    shares = pd.DataFrame(
        random.uniform(size=(rows, len(_MARKET_RANGES))), columns=list(_MARKET_RANGES)
    )
    peak = np.exp(-(((shares[MARKET_FACTOR] - best) / 0.12) ** 2) / 2)
    chance = (0.02 + 0.42 * peak) * (1.35 - 0.7 * shares["intersection_distance_m"])
    low, high = np.array(list(_MARKET_RANGES.values())).T
    outcome = np.where(random.uniform(size=rows) < chance, "occupied", "free")
    return (
        (low + shares * (high - low)).round(2).assign(**{"class": outcome, "origin": "synthetic"})
    )
