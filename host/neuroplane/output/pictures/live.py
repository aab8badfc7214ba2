"""Quick pictures of training under way."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure

from neuroplane.data.classes import Classes
from neuroplane.data.splitting import subsample
from neuroplane.methods.evaluation import activations
from neuroplane.methods.maps import measures
from neuroplane.methods.progress import Progress
from neuroplane.methods.views.encoder import positions
from neuroplane_reference.formats import Floats, Indices, Words, to_float
from neuroplane_reference.jobs import HebbianJob, Job, MapJob, NetworkJob

from .cells import draw_cells
from .key import Key, stroke
from .scatter import class_groups, class_key, draw_points
from .style import ACCENT, COLOURS, DPI, MUTED

_ROWS, _BINS = 1500, 30
_INCHES = 4.5


class _Drawn(NamedTuple):
    key: Callable[[], Figure]
    error: float
    error_name: str = "mean squared error"


def _panel() -> tuple[Figure, Axes]:
    """Of one size whatever its labels, so that the picture stands still from frame to frame."""
    figure = Figure((_INCHES, 4.15), DPI)
    ax = figure.add_axes((0.18, 0.11, 0.8, 0.82))
    ax.locator_params(nbins=4)
    return figure, ax


def _key(key: Key) -> Figure:
    figure = Figure(dpi=DPI)
    figure.set_size_inches(_INCHES, key.below(figure, _INCHES - 0.2, (0.1, 0.05)) + 0.15)
    return figure


def _map_key() -> Figure:
    figure = Figure((_INCHES, 0.45))
    ax = figure.add_axes((0.3, 0.6, 0.55, 0.25))
    bar = figure.colorbar(ScalarMappable(cmap="Greys"), ax, location="bottom")
    bar.set_ticks([0, 1], labels=["like its neighbours", "unlike them"])
    return figure


def _scatter(ax: Axes, progress: Progress, points: Floats, shown: Indices) -> Key:
    rows = len(progress.job.rows)
    groups = class_groups(progress.classes or Classes.of(None, rows))
    draw_points(ax, points, groups, shown)
    return class_key(groups, shown)


def _map(ax: Axes, job: MapJob, weights: Words, rows: Words) -> _Drawn:
    grid, codebook = job.neighbourhood.grid, job.codebook(weights)
    draw_cells(ax, grid, array=measures.u_matrix(grid, codebook), cmap="Greys")
    return _Drawn(_map_key, measures.errors(grid, codebook, rows)[0], "quantisation error")


def _projection(ax: Axes, progress: Progress, job: HebbianJob, shown: Indices) -> _Drawn:
    directions = to_float(progress.weights).reshape(job.outputs, -1)
    rows, second = to_float(job.rows[shown]), 1 % job.outputs
    outputs = rows @ directions.T
    key = _scatter(ax, progress, outputs[:, [0, second]], shown)
    ax.set(xlabel="direction 1", ylabel=f"direction {second + 1}")
    residual = ((rows - outputs @ directions) ** 2).mean()
    return _Drawn(partial(_key, key), residual, "mean squared residual")


def _class_outputs(ax: Axes, outputs: Floats, targets: Floats) -> Key:
    """The two heaps move apart as the classes are learnt."""
    high = targets > (targets.min() + targets.max()) / 2
    heaps = (("should be low", COLOURS[0], ~high), ("should be high", ACCENT, high))
    edges = np.histogram_bin_edges(np.concatenate([outputs, targets]), _BINS)
    for _, colour, own in heaps:
        shares = 100 * np.histogram(outputs[own], edges)[0] / max(1, int(own.sum()))
        ax.stairs(shares, edges, color=colour, linewidth=1.5)
    ax.set(xlabel="output of a class's neuron", ylabel="% of the outputs")
    return Key([(name, stroke(colour, 1.5)) for name, colour, _ in heaps])


def _network(ax: Axes, progress: Progress, job: NetworkJob, shown: Indices) -> _Drawn:
    rows, weights = job.rows[shown], progress.weights[None]
    inputs, targets = rows[:, : job.network.sizes[0]], to_float(rows[:, job.first_target :])
    outputs = activations(job.network, weights, inputs)[0]
    if progress.classes is not None:
        key = _scatter(ax, progress, positions(job.network, weights, inputs)[0], shown)
        ax.set(xlabel="x of the bottleneck", ylabel="y of the bottleneck")
    elif job.network.linear_output:
        # Beside a number there may be classes, whose neurons have two targets each.
        first = int(np.argmax([len(np.unique(column)) > 2 for column in targets.T]))
        key = _scatter(ax, progress, np.column_stack([targets[:, first], outputs[:, first]]), shown)
        ax.axline((0, 0), slope=1, color=MUTED, linewidth=1)
        key.entries.append(("a perfect fit", stroke(MUTED)))
        which = "first target" if targets.shape[1] > 1 else "target"
        ax.set(xlabel=f"actual {which}, scaled", ylabel="predicted, scaled")
    else:
        key = _class_outputs(ax, outputs, targets)
    return _Drawn(partial(_key, key), ((outputs - targets) ** 2).mean())


def _draw(ax: Axes, progress: Progress, shown: Indices) -> _Drawn:
    job = progress.job
    if isinstance(job, MapJob):
        return _map(ax, job, progress.weights, job.rows[shown])
    if isinstance(job, HebbianJob):
        return _projection(ax, progress, job, shown)
    assert isinstance(job, NetworkJob)
    return _network(ax, progress, job, shown)


class LivePictures:
    """What one restart makes of a sample of the rows, its key, and the job's error so far."""

    def __init__(self) -> None:
        self._job: Job | None = None
        self._shown: Indices = np.arange(0)
        self._errors: dict[float, float] = {}

    def changed(self, progress: Progress) -> dict[str, Figure]:
        """Of `live`, `key` and `curve`, those that differ from the call before."""
        job, (figure, ax) = progress.job, _panel()
        if is_new := job is not self._job:
            self._job, self._errors = job, {}
            self._shown = subsample(_ROWS, np.arange(len(job.rows)))
        drawn, epoch = _draw(ax, progress, self._shown), progress.step / len(job.rows)
        restart = f", restart {progress.restart}" * (not isinstance(job, MapJob))
        ax.set_title(f"{progress.title}{restart}, epoch {epoch:,.1f}".removesuffix(".0"))
        figures = {"live": figure} | ({"key": drawn.key()} if is_new else {})
        # A checkpoint's restarts are shown in turn, and the curve keeps to the first.
        if progress.restart == 0 or not self._errors:
            self._errors[epoch] = drawn.error
            figures["curve"] = self._curve(drawn.error_name)
        return figures

    def _curve(self, name: str) -> Figure:
        figure, ax = _panel()
        epochs, errors = list(self._errors), list(self._errors.values())
        ax.plot(epochs, errors, ".-", color=COLOURS[0], markersize=4)
        ax.set(xlim=(0, 1.03 * epochs[-1] or 1), ylim=(0, 1.1 * max(errors) or 1))
        ax.set(xlabel="epoch", ylabel=name, title="Error while it trains")
        return figure
