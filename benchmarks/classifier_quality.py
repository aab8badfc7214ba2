"""The default classifier beside scikit-learn's, on the same outer folds.

python benchmarks/classifier_quality.py ../shared/data/survey.csv
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import balanced_accuracy_score, log_loss
from sklearn.model_selection import StratifiedKFold
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from neuroplane import NetworkClassifier, read_table

MOST_ROWS = 5000
CONTESTANTS = {
    "Neuroplane": NetworkClassifier,
    "MLP": lambda: make_pipeline(StandardScaler(), MLPClassifier(random_state=0)),
    "forest": lambda: RandomForestClassifier(random_state=0),
}


def scores(name: str, X: pd.DataFrame, y: np.ndarray) -> dict[tuple[str, str], float]:
    classes = np.unique(y)
    predicted, probabilities = np.empty_like(y), np.zeros((len(y), len(classes)))
    for seen, tested in StratifiedKFold(4, shuffle=True, random_state=0).split(X, y):
        model = CONTESTANTS[name]().fit(X.iloc[seen], y[seen])
        predicted[tested] = model.predict(X.iloc[tested])
        columns = np.searchsorted(classes, model.classes_)
        probabilities[np.ix_(tested, columns)] = model.predict_proba(X.iloc[tested])
    return {
        ("balanced accuracy", name): balanced_accuracy_score(y, predicted),
        ("log loss", name): log_loss(y, probabilities),
    }


def main(listing: Path) -> None:
    warnings.simplefilter("ignore")
    rows = {}
    for file in pd.read_csv(listing)["file"]:
        table = read_table(listing.parent / file)
        if len(table) < MOST_ROWS:
            X, y = table.features.fillna(table.features.median()), np.asarray(table.labels)
            each = (scores(name, X, y) for name in CONTESTANTS)
            rows[Path(file).stem] = {key: score for own in each for key, score in own.items()}
    frame = pd.DataFrame(rows).T.sort_index(axis=1)
    frame.loc["mean"] = frame.mean()
    print(frame.round(3).to_string())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
