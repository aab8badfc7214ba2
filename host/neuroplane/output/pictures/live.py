"""A quick picture of training under way."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuroplane.data.classes import Classes
from neuroplane.methods.evaluation import activations
from neuroplane.methods.maps import measures
from neuroplane.methods.progress import Progress
from neuroplane.methods.views.encoder import positions
from neuroplane_reference.formats import to_float
from neuroplane_reference.jobs import HebbianJob, MapJob, NetworkJob

from .cells import draw_cells
from .scatter import add_legend, class_groups, draw_points
from .style import COLOURS, bare, panels

_ROWS = 1500


def _draw(progress: Progress, ax: Axes) -> tuple[float, str]:
    """Gives the error, and its name."""
    job, weights = progress.job, progress.weights
    shown = np.arange(0, len(job.rows), len(job.rows) // _ROWS + 1)
    rows = job.rows[shown]
    groups = class_groups(progress.classes or Classes.of(None, len(job.rows)))
    if isinstance(job, MapJob):
        grid, codebook = job.neighbourhood.grid, job.codebook(weights)
        draw_cells(ax, grid, ticks=False, array=measures.u_matrix(grid, codebook), cmap="Greys")
        return measures.errors(grid, codebook, rows)[0], "quantisation error"
    if isinstance(job, HebbianJob):
        directions = to_float(weights).reshape(job.outputs, -1)
        outputs = to_float(rows) @ directions.T
        draw_points(ax, outputs[:, [0, 1 % job.outputs]], groups, shown)
        return float(((to_float(rows) - outputs @ directions) ** 2).mean()), "mean squared residual"

    assert isinstance(job, NetworkJob)
    inputs, targets = rows[:, : job.network.sizes[0]], to_float(rows[:, job.first_target :])
    outputs = activations(job.network, weights[None], inputs)[0]
    if progress.classes is None:
        draw_points(ax, np.column_stack([targets[:, 0], outputs[:, 0]]), groups, shown)
        ax.set(xlabel="actual", ylabel="predicted")
    else:
        draw_points(ax, positions(job.network, weights[None], inputs)[0], groups, shown)
        if len(groups) <= len(COLOURS):
            add_legend(ax, groups)
    return float(((outputs - targets) ** 2).mean()), "mean squared error"


def live_figure(progress: Progress, errors: dict[float, float]) -> Figure:
    """Adds this moment's error to `errors`, which holds the job's so far by epoch."""
    figure, (picture, curve) = panels(
        2, 2, (3.7, 3.7), (1.75, 0.4), left=-1.4, right=-1.55, bottom=0.1
    )
    epoch = progress.step / len(progress.job.rows)
    error, name = _draw(progress, picture)
    errors.setdefault(epoch, error)
    bare(picture)
    picture.set_title(f"{progress.title}: restart {progress.restart}, epoch {epoch:,.1f}")
    curve.plot(list(errors), list(errors.values()), ".-", color=COLOURS[0], markersize=3)
    curve.locator_params(nbins=4)
    curve.set(title=name.capitalize(), xlabel="epoch", ylim=(0, None))
    return figure
