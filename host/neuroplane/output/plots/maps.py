"""A map's units, shaded by the U-matrix, with each row in its unit."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from neuroplane.data.classes import Classes
from neuroplane.data.tables import Table
from neuroplane.methods.maps.estimator import SelfOrganizingMap
from neuroplane.output.pictures.cells import borders, cell_outline, cluster_middles
from neuroplane.output.pictures.maps import winners_of
from neuroplane.output.pictures.scatter import Group, class_groups, label_groups
from neuroplane.output.pictures.style import INK
from neuroplane_reference.formats import Floats

from .plot import Backdrop, Plot, Track, still
from .projections import odd_reasons

# Row 0 goes on top, as in the pictures.
_DOWN = np.array([1, -1])
# No darker than lets the points stand out.
_GREYS = np.linspace(252, 165, 10).astype(int)
_NUMBER = {"showarrow": False, "bgcolor": "#FFFC", "borderpad": 0}


def _path(pieces: Iterable[Floats], end: str, **style: Any) -> dict[str, Any]:
    drawn = ("M" + "L".join(f"{x:.2f},{y:.2f}" for x, y in piece * _DOWN) for piece in pieces)
    return {"type": "path", "path": end.join(drawn) + end, "layer": "below", **style}


def _backdrop(model: SelfOrganizingMap) -> Backdrop:
    grid, cell, heights = model.grid_, cell_outline(model.grid_), model.u_matrix_.ravel()
    shades = np.rint((heights - heights.min()) / (np.ptp(heights) or 1) * (len(_GREYS) - 1))
    shapes = [
        _path(
            grid.coordinates[shades == shade, None] + cell,
            "Z",
            fillcolor=f"rgb({grey},{grey},{grey})",
            line={"color": "white", "width": 0.5},
        )
        for shade, grey in enumerate(_GREYS)
        if shade in shades
    ]
    note, numbers = "A darker unit lies further from its neighbours (the U-matrix).", []
    if model.clusters_.max() > 1:
        note += " Lines part the numbered clusters."
        shapes.append(_path(borders(grid, model.clusters_), "", line={"color": INK, "width": 2}))
        numbers = [
            {"x": x - 0.4, "y": 0.4 - y, "text": f"<b>{cluster}</b>", **_NUMBER}
            for cluster, (x, y) in cluster_middles(grid, model.clusters_).items()
        ]
    right, bottom = grid.coordinates.max(axis=0) + 0.6
    rows, columns = (np.arange(0, side, side // 12 + 1) for side in (grid.rows, grid.columns))
    axis = {"constrain": "domain", "showline": False, "ticks": ""}
    layout = {
        "shapes": shapes,
        "annotations": numbers,
        "xaxis": {**axis, "limits": [-0.6, right], "tickvals": columns.tolist()},
        "yaxis": {
            **axis,
            "limits": [-bottom, 0.6],
            "scaleanchor": "x",
            "tickvals": (-grid.coordinates[rows * grid.columns, 1]).tolist(),
            "ticktext": rows.tolist(),
        },
    }
    return Backdrop(cell, layout, note)


def _groups(model: SelfOrganizingMap, table: Table, points: pd.DataFrame) -> list[Group]:
    if table.labels is not None or model.clusters_.max() == 1:
        return label_groups(table)
    return class_groups(Classes.of("cluster " + points["cluster"].astype(str), len(table)))


def map_plot(model: SelfOrganizingMap, table: Table, points: pd.DataFrame) -> Plot:
    """`points` are as `predict_frame` gives them."""
    winners, odd = winners_of(model, points), odd_reasons(points)
    frames = still(model.grid_.coordinates[winners] * _DOWN, list(odd))
    return Plot(
        table,
        _groups(model, table, points),
        [Track("Each row in its unit of the map", ("unit column", "unit row"), frames)],
        ring_name="odd",
        notes=odd,
        backdrop=_backdrop(model),
    )
