"""Projections, two directions at a time."""

from itertools import combinations

import numpy as np
import pandas as pd

from neuroplane.data.tables import Table
from neuroplane.methods.outliers.reasons import ranked
from neuroplane.output.pictures.projections import MOST_DIMS
from neuroplane.output.pictures.scatter import label_groups
from neuroplane_reference.formats import Floats

from .plot import Plot, Track, still


def odd_reasons(verdicts: pd.DataFrame) -> dict[int, str]:
    """Oddest first."""
    return ranked(verdicts)["reason"].to_dict() if "outlier" in verdicts else {}


def projections_plot(projected: dict[str, Floats], table: Table, verdicts: pd.DataFrame) -> Plot:
    odd = odd_reasons(verdicts)
    reaches = {method: np.median(np.abs(points)) for method, points in projected.items()}
    tracks = [
        Track(
            f"{method.upper()}, " + (f"directions {a + 1} and {b + 1}" if b else "direction 1"),
            (f"direction {a + 1}", f"direction {b + 1}"),
            still(points[:, [a, b]], list(odd)),
            reach=reaches[method],
        )
        for method, points in projected.items()
        for a, b in list(combinations(range(min(points.shape[1], MOST_DIMS)), 2)) or [(0, 0)]
    ]
    return Plot(table, label_groups(table), tracks, ring_name="odd", notes=odd)
