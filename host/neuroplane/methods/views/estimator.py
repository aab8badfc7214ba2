"""The bottleneck view as a scikit-learn transformer."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from neuroplane.data.classes import Classes
from neuroplane.data.scaling import Scaling
from neuroplane.data.splitting import holdout_mask, row_groups
from neuroplane.devices import using
from neuroplane.errors import InputError
from neuroplane.methods.estimator import Estimator, with_parameters
from neuroplane.methods.evaluation import activations
from neuroplane.methods.settings import LAYERS
from neuroplane.methods.training import doubling_epochs, saturation_notes
from neuroplane.wording import count
from neuroplane_reference.formats import Floats, Indices, to_float
from neuroplane_reference.jobs import NetworkJob, backprop_schedule

from .criteria import INPUT_LIMIT, SUPERVISED, training_rows
from .defaults import CHECKPOINTS, default_epochs, default_rate, default_restarts
from .encoder import BOTTLENECK, bottleneck_network, first_half, frame_around, framed
from .readability import MAX_INFLECTIONS, Cloud
from .search import History, search
from .settings import CRITERIA, ViewSettings
from .verdicts import HoldoutScore, verdict
from .view import View

MAX_JUDGED_CLASSES = 200


@with_parameters
class BottleneckView(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator, ViewSettings):
    """Trains networks with a two-neuron layer, and keeps the most readable view for each class.

    Without `epochs`, training stops once every class is clearly apart.
    After `fit`: `views_` (best first), `embedding_`, `held_out_` and `histories_`.
    """

    clip_margin = 0.9
    saved_attributes = ("scaling_", "views_")
    _n_features_out = BOTTLENECK

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Rows that share a value of `groups`, such as a specimen, are held out together."""
        values = self._begin_fit(X)
        classes = Classes.of(y, len(values))
        criteria = self._checked_criteria(classes)
        codes, judged = self._judged(classes)

        groups = row_groups(values, groups)
        self.held_out_ = np.zeros(len(values), bool)
        if judged:
            self.held_out_ = holdout_mask(groups, classes.codes, self.holdout, self.seed_) & (
                codes >= 0
            )
        self.scaling_ = Scaling.fit(values[~self.held_out_], (-INPUT_LIMIT, INPUT_LIMIT))
        self.inputs_ = self.scaling_.words(values, self.clip_margin)
        self.classes_seen_, self.judged_, self._codes = classes, judged, codes

        names = judged if len(judged) != 1 else [*judged, "the rest"]
        self.histories_: dict[str, History] = {}
        found: list[tuple[Any, int, View]] = []
        with self._trainer() as trainer:
            rows = {c: ~self.held_out_ & ((codes >= 0) | (c not in SUPERVISED)) for c in criteria}
            jobs = {criterion: self._job(criterion, rows[criterion]) for criterion in criteria}
            for job in jobs.values():
                trainer.device.check(job)
            for criterion, job in jobs.items():
                last = self.epochs
                last = default_epochs(job, criterion, bool(judged)) if last is None else last
                history, choices = search(
                    trainer,
                    job,
                    self.restarts or default_restarts(job),
                    doubling_epochs(last, CHECKPOINTS),
                    Classes(names, codes[rows[criterion]]),
                    len(judged),
                    sums=self.coordinates == "sums",
                    stop_when_clear=self.epochs is None,
                    title=f"Training ({criterion})",
                )
                self.histories_[criterion] = history
                for code, choice in enumerate(choices):
                    view = self.view_at(criterion, choice.checkpoint, choice.restart, judged[code])
                    found.append((choice.all_strays, code, view))
                if not judged:
                    least = np.unravel_index(np.argmin(history.errors), np.shape(history.errors))
                    found.append((0, 0, self.view_at(criterion, int(least[0]), int(least[1]))))

        if judged:
            found = [
                (tie, code, self._judge(view, code, groups, len(found)))
                for tie, code, view in found
            ]
            found.sort(key=lambda entry: _order(entry[2], entry[0]))
        self.views_ = [view for *_, view in found]
        self.embedding_ = self.views_[0].place(self.inputs_)
        self.notes_ += saturation_notes(self.views_[0].weights)
        return self

    def transform(self, X: Any, view: int = 0) -> Floats:
        """Each row's position, within ±1, in one of `views_`."""
        values, encoder = self._new_values(X), self.views_[view].encoder
        inputs = self.scaling_.words(values, self.clip_margin)
        with using(self.device) as device:
            layer = len(encoder.network.sizes) - 1
            outputs = device.forward(encoder.network, encoder.weights, inputs, layer)
        return framed(to_float(outputs), encoder.frame)

    def predict_frame(self, X: Any) -> pd.DataFrame:
        """Each row's position in the best view, and its side of that view's curve."""
        points, curve = self.transform(X), self.views_[0].curve
        placed = pd.DataFrame(points, columns=["x", "y"])
        if curve is not None:
            placed["on_class_side"] = curve.on_class_side(points).astype(int)
        return placed

    def describe_predictions(self, predicted: pd.DataFrame) -> str:
        sentence = f"Placed {count(len(predicted), 'row')} in the view."
        if "on_class_side" in predicted:
            sentence += (
                f" {predicted['on_class_side'].sum():,} fall on the side of class "
                f"“{self.views_[0].class_name}”."
            )
        return sentence

    def checkpoint_views(self, chosen: View, restart: int | None = None) -> list[View]:
        """Its restart, or another, at every checkpoint. `chosen` itself stands in its place."""
        restart = chosen.restart if restart is None else restart
        return [
            chosen
            if (epoch, restart) == (chosen.epoch, chosen.restart)
            else self.view_at(chosen.criterion, checkpoint, restart, chosen.class_name)
            for checkpoint, epoch in enumerate(self.histories_[chosen.criterion].epochs)
        ]

    def view_at(
        self, criterion: str, checkpoint: int, restart: int, class_name: Any = None
    ) -> View:
        """Any view that training passed through, with its score for a class but no verdict."""
        history = self.histories_[criterion]
        weights = history.weights[checkpoint][restart]
        view = View(criterion, restart, history.epochs[checkpoint], history.network.sizes, weights)
        if self.coordinates == "sums":
            half = first_half(view.sizes, weights[None], sums=True)
            sums = activations(*half, self.inputs_[~self.held_out_])[0]
            view = replace(view, frame=frame_around(sums))
        if class_name is None:
            return view
        scores = history.scores[checkpoint][restart, self.judged_.index(class_name)].tolist()
        inflections = None if scores[0] < 0 else scores[0]
        return replace(view, class_name=class_name, inflections=inflections, strays=scores[1])

    def wrong_side(self, view: View) -> Indices:
        """The fitted rows, held out or not, that lie on the wrong side of a view's curve."""
        if view.curve is None:
            return np.empty(0, np.int64)
        in_class = self._codes == self.judged_.index(view.class_name)
        wrong = view.curve.on_class_side(view.place(self.inputs_)) != in_class
        return np.flatnonzero(wrong & (self._codes >= 0))

    def plot(self, ax: Any = None, view: int = 0, X: Any = None, y: Any = None) -> Any:
        """Draws the curve of one of `views_`, with the fitted rows or else those of `X` by class.

        A saved model keeps no rows. Returns the axes.
        """
        from neuroplane.output.pictures.views import draw_new_rows, draw_view

        check_is_fitted(self)
        if X is None and hasattr(self, "inputs_"):
            return draw_view(self, self.views_[view], ax)
        points = np.empty((0, BOTTLENECK)) if X is None else self.transform(X, view)
        return draw_new_rows(self.views_[view], points, y, ax)

    def _checked_criteria(self, classes: Classes) -> tuple[str, ...]:
        supervised = len(classes.names) > 1
        if not supervised and (self.criterion in SUPERVISED or self.target_class is not None):
            raise InputError(
                "this view needs labels of at least two classes, and there are "
                f"{len(classes.names)}. "
                "Name their column with --label, or use the criterion reconstruct"
            )
        if self.criterion == "all":
            return tuple(c for c in CRITERIA if supervised or c not in SUPERVISED)
        return (self.criterion or ("classes" if supervised else "reconstruct"),)

    def _judged(self, classes: Classes) -> tuple[Indices, list[Any]]:
        """The code that each row trains towards, and the names of the codes to judge."""
        if self.target_class is not None:
            wanted = classes.find(self.target_class)
            return np.where(classes.codes < 0, -1, classes.codes != wanted), [classes.names[wanted]]
        if len(classes.names) > MAX_JUDGED_CLASSES:
            raise InputError(
                f"the labels have {len(classes.names):,} different values, and at most "
                f"{MAX_JUDGED_CLASSES} classes are judged at once. Choose one with --class"
            )
        return classes.codes, classes.names if len(classes.names) > 1 else []

    def _job(self, criterion: str, rows: np.ndarray) -> NetworkJob:
        one_class = self.target_class is not None
        words, outputs = training_rows(
            criterion, self.inputs_[rows], self._codes[rows], one_class, self.seed_
        )
        network = bottleneck_network(self.n_features_in_, LAYERS.normalised(self.hidden), outputs)
        schedule = backprop_schedule(self.rate or default_rate(network))
        return NetworkJob(rows=words, schedule=schedule, seed=self.seed_, network=network)

    def _judge(self, view: View, code: int, groups: Indices, verdicts_given: int) -> View:
        points, in_class, held = view.place(self.inputs_), self._codes == code, self.held_out_
        trained = ~held & (self._codes >= 0)
        separation = Cloud(points[trained]).separate(in_class[trained])
        curve = separation.curve()
        on_class_side = curve.on_class_side(points)
        score = (
            HoldoutScore.of(in_class[held], on_class_side[held], groups[held])
            if self.holdout
            else None
        )
        # Run through the middle of its gap, a curve can win back a stray.
        missed = int((on_class_side != in_class)[trained].sum())
        return replace(
            view,
            inflections=separation.inflections,
            strays=missed or separation.strays,
            margin=float(separation.margin),
            curve=curve,
            holdout_score=score,
            verdict=verdict(separation.inflections is not None, score, verdicts_given),
        )


def _order(view: View, all_strays: int) -> tuple[Any, ...]:
    """By the training rows alone, like every other choice."""
    inflections = MAX_INFLECTIONS + 1 if view.inflections is None else view.inflections
    return inflections, view.strays, all_strays, -(view.margin or 0)
