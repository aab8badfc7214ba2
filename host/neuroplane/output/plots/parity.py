"""Predicted numbers against actual ones."""

import numpy as np
import pandas as pd

from neuroplane.data.tables import Table
from neuroplane.methods.models.scores import NumberScores, Scores
from neuroplane.output.pictures.scatter import label_groups

from .plot import Plot, Track, still

_MOST_TARGETS = 32


def parity_plot(
    table: Table, actual: pd.DataFrame, predicted: pd.DataFrame, scores: dict[str, Scores], how: str
) -> Plot | None:
    """The frames' index is the table's rows. None unless all targets are numbers."""
    numbers = {name: own for name, own in scores.items() if isinstance(own, NumberScores)}
    if not numbers or len(numbers) < len(scores):
        return None
    tracks = []
    for name, own in list(numbers.items())[:_MOST_TARGETS]:
        points = pd.concat([actual[name], predicted[name]], axis=1)
        points = points.reindex(range(len(table))).to_numpy(float)
        scored = np.flatnonzero(np.isfinite(points).all(axis=1))
        diagonal = np.repeat([[points[scored].min()], [points[scored].max()]], 2, axis=1)
        frames = still(points, scored[own.worst_rows].tolist(), diagonal)
        tracks.append(Track(f"{name}: predicted against actual", ("actual", how), frames))
    return Plot(
        table,
        label_groups(table),
        tracks,
        line_name="a perfect prediction",
        ring_name="making nearly all of the error",
    )
