"""Whether `view` confirms what plain classifiers tell apart: view_quality.py SURVEY.csv [SEEDS]"""

import sys
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from neuroplane import BottleneckView, read_table

MOST_ROWS, FEWEST_MEMBERS, TOLD_APART = 5000, 30, 0.97
SHUFFLES, SHUFFLED_ROWS = 100, 100


def distinct_classes(values: np.ndarray, labels: np.ndarray) -> list[str]:
    """Those that either classifier tells from the rest, by 5-fold cross-validation."""
    folds = StratifiedKFold(5, shuffle=True, random_state=0)

    def accuracy(classifier: object, in_class: np.ndarray) -> float:
        pipeline = make_pipeline(StandardScaler(), classifier)
        predicted = cross_val_predict(pipeline, values, in_class, cv=folds)
        return float(balanced_accuracy_score(in_class, predicted))

    classifiers = LogisticRegression(class_weight="balanced"), SVC(class_weight="balanced")
    return [
        name
        for name, rows in Counter(labels.tolist()).items()
        if rows >= FEWEST_MEMBERS
        and any(accuracy(each, labels == name) >= TOLD_APART for each in classifiers)
    ]


warnings.simplefilter("ignore")
listing, seeds = Path(sys.argv[1]), range(int(sys.argv[2]) if len(sys.argv) > 2 else 3)
tables = {file: read_table(listing.parent / file) for file in pd.read_csv(listing)["file"]}
rows = {
    Path(file).stem: (table.features.to_numpy(), table.labels)
    for file, table in tables.items()
    if len(table) < MOST_ROWS and table.labels is not None
}

confirmed, at_walls, at_edges = [], [], []
for name, (values, labels) in rows.items():
    wanted, missed = distinct_classes(values, labels), []
    for seed in seeds:
        model = BottleneckView(random_state=seed).fit(values, labels)
        views = [view for view in model.views_ if view.class_name in wanted]
        confirmed += [view.confirmed for view in views]
        missed += [f"{view.class_name} at seed {seed}" for view in views if not view.confirmed]
        points = model.embedding_
        at_walls.append((np.abs(points) > 0.95).any(axis=1).mean())
        stretched = 2 * (points - points.min(axis=0)) / np.ptp(points, axis=0) - 1
        at_edges.append((np.abs(stretched) > 0.95).any(axis=1).mean())
    walls, edges = (max(shares[-len(seeds) :]) for shares in (at_walls, at_edges))
    print(
        f"{name}: {len(wanted)} classes; at most {walls:.1%} of the points beyond ±0.95, "
        f"or {edges:.1%} when stretched to ±1; unconfirmed: {', '.join(missed) or 'none'}",
        flush=True,
    )
print(f"confirmed: {sum(confirmed)} of {len(confirmed)}, {np.mean(confirmed):.1%}")
print(f"beyond ±0.95: {np.mean(at_walls):.1%}, or {np.mean(at_edges):.1%} when stretched")

verdicts: Counter[str | None] = Counter()
for seed in range(SHUFFLES):
    (values, labels), random = list(rows.values())[seed % len(rows)], np.random.default_rng(seed)
    kept = random.permutation(len(values))[:SHUFFLED_ROWS]
    model = BottleneckView(random_state=seed).fit(values[kept], random.permutation(labels[kept]))
    verdicts.update(view.verdict for view in model.views_)
    verdicts["with columns"] += sum(bool(view.columns) for view in model.views_)
print(f"{SHUFFLES} runs with shuffled labels: {dict(verdicts)}")
