"""Bottleneck views, at each checkpoint."""

from functools import cache, partial

import numpy as np
import pandas as pd

from neuroplane.data.principal import principal_axes
from neuroplane.data.tables import Table
from neuroplane.methods.views.estimator import BottleneckView
from neuroplane.methods.views.view import View
from neuroplane.output.pictures.scatter import label_groups
from neuroplane.output.pictures.views import groups_of
from neuroplane_reference.formats import Floats, Indices, to_float

from .plot import Frame, Plot, Restarts, Track, still

MOST_TRACKS = 32
_AXES = "x, the bottleneck's first neuron", "y, its second neuron"


def _outline(view: View) -> Floats | None:
    corners = view.curve.near_view() if view.curve else np.empty((0, 2))
    return np.vstack([corners, corners[:1]]) if len(corners) else None


def _frames(model: BottleneckView, chosen: View, restart: int) -> list[Frame]:
    def frame(view: View) -> Frame:
        caption = f"Epoch {view.epoch:,}, restart {view.restart}"
        caption += " (chosen)" if view is chosen else " (not the view that was chosen)"
        if view.strays is not None:
            caption += f": {view.readability} in training"
        return Frame(
            lambda rows: view.place(model.inputs_[rows]),
            caption,
            _outline(view),
            model.stray_rows(view),
        )

    return [frame(view) for view in model.checkpoint_views(chosen, restart)]


def _track(model: BottleneckView, view: View) -> Track:
    history, frames = model.histories_[view.criterion], cache(partial(_frames, model, view))
    title = "The view with the least error"
    if view.verdict:
        title = f"Class “{view.class_name}”: {view.verdict}"
    return Track(
        title + f" ({view.criterion})" * (len(model.histories_) > 1),
        _AXES,
        frames(view.restart),
        history.epochs.index(view.epoch),
        str(view.class_name),
        Restarts(len(history.weights[0]), view.restart, frames),
    )


def _principal_track(model: BottleneckView, fitted: Indices) -> Track:
    mean, axes, _ = principal_axes(to_float(model.inputs_[fitted]), 2)

    def place(rows: Indices) -> Floats:
        return np.pad((to_float(model.inputs_[rows]) - mean) @ axes.T, ((0, 0), (0, 2 - len(axes))))

    names = "first principal component", "second principal component"
    return Track("PCA, for comparison", names, [Frame(place)])


def views_plot(model: BottleneckView, table: Table) -> Plot:
    tracks = [_track(model, view) for view in model.views_[:MOST_TRACKS]]
    tracks.append(_principal_track(model, np.arange(0, len(table), len(table) // 5000 + 1)))
    return Plot(
        table,
        groups_of(model),
        tracks,
        line_name="the class's curve",
        ring_name="stray" + ", or bent round" * any(view.inflections for view in model.views_),
        held_out=model.held_out_,
        leading=[name for view in model.views_ for name in view.columns[:3]],
    )


def new_rows_plot(view: View, table: Table, placed: pd.DataFrame, outside: Indices) -> Plot:
    about = f" of class “{view.class_name}”" * (view.class_name is not None)
    frames = still(placed[["x", "y"]].to_numpy(), outside.tolist(), _outline(view))
    return Plot(
        table,
        label_groups(table),
        [Track(f"The new rows in the view{about}", _AXES, frames, reach=0.9)],
        line_name="the class's curve",
        ring_name="outside the training range",
        leading=view.columns,
    )
