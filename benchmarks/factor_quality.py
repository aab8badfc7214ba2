"""`factors` on generated tables: factor_quality.py [planted | noise | wide]

planted  how often it names just the causes, beside a random forest's importances
noise    how often it names a factor where there is none
wide     its time against the number of columns
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator, default_rng
from scipy.special import expit
from sklearn.ensemble import RandomForestRegressor

from neuroplane import FactorsSettings, analyse, read_table

SEEDS, NOISE_RUNS = 5, 20


def normal(random: Generator, rows: int, columns: int) -> pd.DataFrame:
    return pd.DataFrame(random.normal(size=(rows, columns)).round(3)).add_prefix("x")


def with_class(random: Generator, table: pd.DataFrame, chance: Any) -> pd.DataFrame:
    return table.assign(y=np.where(random.random(len(table)) < chance, "bad", "ok"))


def with_number(random: Generator, table: pd.DataFrame, mean: Any, noise: float) -> pd.DataFrame:
    return table.assign(y=(mean + noise * random.normal(size=len(table))).round(4))


def bump(x: pd.Series, centre: float, width: float) -> Any:
    return np.exp(-(((x - centre) / width) ** 2) / 2)


def copies(random: Generator) -> pd.DataFrame:
    x = normal(random, 600, 10)
    x[["x2", "x3", "x4"]] = 0.2 * x[["x2", "x3", "x4"]] + x[["x0"]].to_numpy()
    return with_class(random, x, expit(2 * x.x0 + x.x1))


def difference(random: Generator) -> pd.DataFrame:
    x = normal(random, 400, 8)
    x["x1"] = x.x0 + 0.25 * x.x1
    return with_number(random, x, x.x1 - x.x0, 0.15)


def rare_flag(random: Generator) -> pd.DataFrame:
    x = normal(random, 3000, 12)
    x[list(x)[:6]] = (x[list(x)[:6]] > 2.6) * 1
    return with_class(random, x, 0.03 + 0.7 * x.x0)


def many_levels(random: Generator) -> pd.DataFrame:
    x, levels = normal(random, 1200, 6), random.integers(25, size=(2, 1200))
    x[["x0", "x2"]] = np.char.add("site ", levels.astype(str)).T
    return with_class(random, x, expit(random.normal(size=25)[levels[0]] + 0.5 * x.x1 - 1))


def specimens(random: Generator, effect: float) -> pd.DataFrame:
    x = normal(random, 60, 8)
    table = (
        with_class(random, x, expit(effect * x.x0)).assign(specimen=x.index).loc[x.index.repeat(6)]
    )
    table[list(x)] += 0.2 * normal(random, 360, 8).to_numpy()
    return table


def classes(rows: int, columns: int, chance: Callable[[Any], Any]) -> Callable[..., pd.DataFrame]:
    return lambda random: with_class(random, x := normal(random, rows, columns), chance(x))


def numbers(rows: int, columns: int, mean: Callable[[Any], Any]) -> Callable[..., pd.DataFrame]:
    return lambda random: with_number(random, x := normal(random, rows, columns), mean(x), 1)


# How to make the table, how many of its first columns are causes, and the shape of the first.
PLANTED: dict[str, tuple[Callable[..., pd.DataFrame], int, str]] = {
    "A peak at 0.5": (classes(1500, 10, lambda x: 0.05 + 0.5 * bump(x.x0, 0.5, 0.4)), 1, "peak"),
    "A numeric peak at 0.5": (numbers(300, 10, lambda x: 3 * bump(x.x0, 0.5, 0.6)), 1, "peak"),
    "A valley": (numbers(400, 8, lambda x: x.x0**2 + 0.5 * x.x1), 2, "valley"),
    "A step": (classes(800, 10, lambda x: 0.1 + 0.4 * (x.x0 > 0)), 1, "rises"),
    "The top 2%": (classes(3000, 10, lambda x: 0.03 + 0.5 * (x.x0 > 2.05)), 1, "rises"),
    "Strong and weak": (numbers(400, 12, lambda x: -10 * x.x0 + x.x1 + 0.3 * x.x2), 3, "falls"),
    "Exclusive or": (classes(600, 20, lambda x: 0.15 + 0.6 * (x.x0 * x.x1 > 0)), 2, "none"),
    "A product of three": (numbers(1500, 8, lambda x: 2 * x.x0 * x.x1 * x.x2), 3, "none"),
    "Correlated copies": (copies, 5, "rises"),
    "A difference of copies": (difference, 2, ""),
    "A rare flag": (rare_flag, 1, "levels"),
    "Text with 25 levels": (many_levels, 2, "levels"),
    "60 specimens": (lambda random: specimens(random, 3), 1, "rises"),
    "25 rows": (numbers(25, 4, lambda x: 2.5 * x.x0 + 1.5 * x.x1), 2, "rises"),
    "300 rows of 500 columns": (numbers(300, 500, lambda x: x.x0 + 0.6 * x.x1), 2, "rises"),
}
NOISE: dict[str, Callable[..., pd.DataFrame]] = {
    "Two classes": classes(500, 10, lambda x: 0.4),
    "A number": numbers(200, 10, lambda x: 0),
    "Rare flags, a rare class": lambda random: with_class(random, rare_flag(random), 0.02),
    "Text with 25 levels": lambda random: with_class(random, many_levels(random), 0.2),
    "60 specimens": lambda random: specimens(random, 0),
    "20 rows": numbers(20, 4, lambda x: 0),
}


def mined(table: pd.DataFrame, seed: int) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder, "table.csv"), index=False)
        wanted = None if table.y.dtype == float else "bad"
        return analyse(read_table(path, targets="y"), FactorsSettings(wanted, random_state=seed))


def forest_order(table: pd.DataFrame) -> list[str]:
    x = pd.get_dummies(table.filter(regex="^x"), prefix_sep="=")
    forest = RandomForestRegressor(50, max_features=0.33, min_samples_leaf=3, random_state=0)
    forest.fit(x, table.y if table.y.dtype == float else table.y == "bad")
    by_column = pd.Series(forest.feature_importances_).groupby(x.columns.str.split("=").str[0])
    return list(by_column.sum().sort_values(ascending=False).index)


def planted() -> None:
    print(
        "| Cause | Just the causes | Right shape | The forest has them first |\n|---|---|---|---|"
    )
    for name, (make, count, shape) in PLANTED.items():
        causes, right = {f"x{n}" for n in range(count)}, np.zeros(3, int)
        for seed in range(SEEDS):
            record = mined(table := make(default_rng(seed)), seed).record
            placed = shape != "peak" or abs((record["best_value"] or np.inf) - 0.5) < 0.2
            shaped = placed and record["shape"] in ([shape] if shape else ["rises", "falls"])
            right += [
                set(record["ranking"]) == causes,
                shaped,
                set(forest_order(table)[:count]) == causes,
            ]
        print(f"| {name} | {' | '.join(map(str, right))} |", flush=True)


def noise() -> None:
    for name, make in NOISE.items():
        results = (mined(make(default_rng(seed)), seed) for seed in range(NOISE_RUNS))
        named = sum(bool(result.record["ranking"]) for result in results)
        print(f"{name}: a ranking in {named} of {NOISE_RUNS} runs", flush=True)


def wide() -> None:
    for columns in (250, 250, 500, 1000, 2000, 4000):
        table = classes(500, columns, lambda x: expit(2 * x.x0 + x.x1))(default_rng(0))
        began = time.process_time()
        ranking = mined(table, 0).record["ranking"]
        print(f"{columns:,} columns: {time.process_time() - began:.1f} s, {ranking}", flush=True)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("planted", "noise", "wide"):
        {"planted": planted, "noise": noise, "wide": wide}[part]()
