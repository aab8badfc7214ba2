"""How often `train`'s 95% intervals cover the score that its model has on fresh rows.

python benchmarks/interval_coverage.py [TABLES]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.metrics import accuracy_score, balanced_accuracy_score

from neuroplane import TrainSettings, analyse

FRESH_ROWS = 10_000
MEASURES = {"accuracy": accuracy_score, "balanced_accuracy": balanced_accuracy_score}


def trial(seed: int, file: Path) -> dict[str, float]:
    """A table of 60 to 1,000 rows, 4 to 20 columns and 2 to 4 classes of unequal size."""
    random = np.random.default_rng(seed)
    rows, columns = int(60 * (1000 / 60) ** random.uniform()), random.integers(4, 21)
    classes = random.integers(2, 5)
    values, labels = make_classification(
        rows + FRESH_ROWS,
        columns,
        n_informative=random.integers(3, min(columns, 8) + 1),
        n_redundant=0,
        n_classes=classes,
        n_clusters_per_class=random.integers(1, 3),
        weights=random.dirichlet(np.full(classes, 4)),
        flip_y=random.uniform(0, 0.1),
        class_sep=random.uniform(0.5, 2),
        random_state=seed,
    )
    frame, names = pd.DataFrame(values).add_prefix("x"), np.array(list("abcd"))[labels]
    frame[:rows].assign(**{"class": names[:rows]}).to_csv(file, index=False)
    result = analyse(file, TrainSettings(random_state=seed))
    predicted, outcome = result.estimator.predict(frame[rows:]), {}
    for key, measure in MEASURES.items():
        low, high = result.record[f"{key}_interval"]["class"]
        fresh = measure(names[rows:], predicted)
        outcome |= {
            f"{key}: covered": low <= fresh <= high,
            f"{key}: below the interval": fresh < low,
            f"{key}: reported less fresh": result.record[key]["class"] - fresh,
        }
    return outcome


def main(tables: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        trials = [trial(seed, Path(folder) / "table.csv") for seed in range(tables)]
    print(pd.DataFrame(trials).mean().round(3).to_string())


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
