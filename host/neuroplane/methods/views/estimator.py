"""The bottleneck view as a scikit-learn transformer."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from neuroplane.data.classes import Classes
from neuroplane.data.scaling import Scaling
from neuroplane.data.splitting import fair_sample, fold_numbers, holdout_mask, row_groups
from neuroplane.devices import using
from neuroplane.errors import InputError
from neuroplane.methods.estimator import Estimator, with_parameters
from neuroplane.methods.evaluation import activations
from neuroplane.methods.progress import in_parts
from neuroplane.methods.settings import LAYERS
from neuroplane.methods.training import Trainer, doubling_epochs, saturation_notes
from neuroplane.wording import count
from neuroplane_reference.formats import Floats, Indices, to_float
from neuroplane_reference.jobs import NetworkJob, backprop_schedule

from .by_readability import ByReadability, Sample
from .by_validation import FOLDS, ByValidation, quiet_start
from .criteria import INPUT_LIMIT, SUPERVISED, training_rows
from .defaults import (
    CHECKPOINTS,
    VALIDATED_CHECKPOINTS,
    default_epochs,
    default_rate,
    default_restarts,
)
from .encoder import BOTTLENECK, bottleneck_network, first_half, frame_around, framed
from .gain import input_gain
from .judging import Judge
from .readability import MAX_INFLECTIONS, Cloud
from .search import ByError, Choice, Chooser, History, search
from .settings import CRITERIA, ViewSettings
from .verdicts import TOO_FEW_ROWS
from .view import View

# Views of larger tables compete on this many rows; the winners are then judged on all.
SCORED_ROWS = 20_000
MAX_JUDGED_CLASSES = 200


@with_parameters
class BottleneckView(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator, ViewSettings):
    """Trains networks with a two-neuron layer, and keeps the best view of each class.

    Without `epochs`, training stops once more of it is unlikely to help any class.
    After `fit`: `views_` (best first), `embedding_`, `held_out_` and `histories_`.
    """

    clip_margin = 0.9
    saved_attributes = ("scaling_", "views_")
    _n_features_out = BOTTLENECK

    def fit(
        self, X: Any, y: Any = None, groups: Any = None, columns: Sequence[str] | None = None
    ) -> Self:
        """Rows that share a value of `groups`, such as a specimen, are held out together.

        `columns` names the column that each feature came from, where one was made into several.
        """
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
        trained = np.flatnonzero(~self.held_out_)
        self._sampled = trained[fair_sample(SCORED_ROWS, codes[trained])]
        scaling = Scaling.fit(values[trained], (-INPUT_LIMIT, INPUT_LIMIT))
        self._gain = input_gain(scaling.words(values[self._sampled]))
        self.scaling_ = replace(scaling, span=(-INPUT_LIMIT * self._gain, INPUT_LIMIT * self._gain))
        self.inputs_ = self.scaling_.words(values, self.clip_margin)
        self.classes_seen_, self.judged_, self._codes = classes, judged, codes

        self.histories_: dict[str, History] = {}
        with self._trainer() as trainer:
            jobs = {criterion: self._job(criterion, groups) for criterion in criteria}
            for job in jobs.values():
                trainer.device.check(job)
            chosen = [
                (self._unscored_view(criterion, *choice[:2]), code, choice.overall_error)
                for criterion, job in in_parts(jobs.items())
                for code, choice in enumerate(self._search(trainer, criterion, job))
            ]

        self._strays: dict[View, Indices] = {}
        if judged:
            self.views_ = self._ranked(chosen, groups, columns)
        else:
            self.views_ = [view for view, *_ in chosen]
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
        view = self._unscored_view(criterion, checkpoint, restart)
        if class_name is None:
            return view
        rows = self._scored
        in_class = self._codes[rows] == self.judged_.index(class_name)
        found = Cloud(view.place(self.inputs_[rows])).separate(
            in_class, for_new_rows=bool(self.holdout)
        )
        return replace(
            view, class_name=class_name, inflections=found.inflections, strays=found.strays
        )

    def class_views(self) -> list[View]:
        """The first of `views_` for each class."""
        first: dict[Any, View] = {}
        for view in self.views_:
            first.setdefault(view.class_name, view)
        return list(first.values())

    def stray_rows(self, view: View) -> Indices:
        """For one of `views_`: its `strays`, and the held-out rows on its curve's wrong side."""
        return self._strays.get(view, np.empty(0, np.int64))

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

    @property
    def _scored(self) -> Indices:
        return np.asarray(self._sampled[self._codes[self._sampled] >= 0])

    def _rows_for(self, criterion: str) -> Indices:
        usable = (self._codes >= 0) | (criterion not in SUPERVISED)
        return np.flatnonzero(usable & ~self.held_out_)

    def _gain_left_out(self, criterion: str) -> int:
        """Only a network that learns the classes needs sharp boundaries."""
        return 1 if criterion in SUPERVISED else self._gain

    def _job(self, criterion: str, groups: Indices) -> NetworkJob:
        rows, one_class = self._rows_for(criterion), self.target_class is not None
        inputs = self.inputs_[rows] // self._gain_left_out(criterion)
        words, outputs = training_rows(criterion, inputs, self._codes[rows], one_class, self.seed_)
        network = bottleneck_network(self.n_features_in_, LAYERS.normalised(self.hidden), outputs)
        schedule = backprop_schedule(self.rate or default_rate(network))
        job = NetworkJob(rows=words, schedule=schedule, seed=self.seed_, network=network)
        # A network that never sees the labels cannot memorise them, so it needs no validation.
        if not self.holdout or criterion not in SUPERVISED:
            return job
        folds = fold_numbers(groups[rows], self.classes_seen_.codes[rows], FOLDS, self.seed_)
        return replace(job, row_folds=folds.astype(np.int16))

    def _search(self, trainer: Trainer, criterion: str, job: NetworkJob) -> list[Choice]:
        rows, scored, judged = self._rows_for(criterion), self._scored, self.judged_
        sums, restarts = self.coordinates == "sums", self.restarts or default_restarts(job)
        sample = Sample(self.inputs_[scored], self._codes[scored], len(judged), sums)
        history = self.histories_[criterion] = History(job.network)
        initial = job.network.initial_weights(job.seed, restarts)
        chooser: Chooser = ByReadability(history, sample) if judged else ByError(history)
        if job.row_folds is not None:
            skipped = np.arange(restarts) % max(int(job.row_folds.max()) + 1, 2)
            initial = np.column_stack([quiet_start(job.network, initial), skipped.astype(np.int16)])
            at = np.searchsorted(rows, scored)
            targets = job.rows[at, job.first_target :]
            chooser = ByValidation(history, sample, targets, job.row_folds[at] == skipped[:, None])
        last = default_epochs(job, criterion, bool(judged)) if self.epochs is None else self.epochs
        names = judged if len(judged) != 1 else [*judged, "the rest"]
        return search(
            trainer,
            job,
            initial,
            doubling_epochs(last, CHECKPOINTS if job.row_folds is None else VALIDATED_CHECKPOINTS),
            chooser,
            Classes(names, self._codes[rows]),
            input_gain=self._gain_left_out(criterion),
            stop_early=self.epochs is None,
            title=f"Training ({criterion})",
        )

    def _unscored_view(self, criterion: str, checkpoint: int, restart: int) -> View:
        history = self.histories_[criterion]
        sizes, weights, frame = history.network.sizes, history.weights[checkpoint][restart], None
        if self.coordinates == "sums":
            half = first_half(sizes, weights[None], sums=True)
            frame = frame_around(activations(*half, self.inputs_[self._sampled])[0])
        return View(criterion, restart, history.epochs[checkpoint], sizes, weights, frame)

    def _ranked(
        self, chosen: list[tuple[View, int, float]], groups: Indices, columns: Sequence[str] | None
    ) -> list[View]:
        """Judges each view for the class that has its code."""
        names = self._feature_names
        columns = names if columns is None else list(columns)
        if len(columns) != len(names):
            raise InputError(f"there are {len(names):,} features but {len(columns):,} columns")
        judge = Judge(
            inputs=self.inputs_,
            input_names=[names[at] for at in self.scaling_.order],
            input_columns=[columns[at] for at in self.scaling_.order],
            codes=self._codes,
            groups=groups,
            held_out=self.held_out_,
            holds_out=bool(self.holdout),
            verdicts_given=len(chosen),
        )
        orders = {}
        for unjudged, code, overall_error in chosen:
            view, strays = judge(replace(unjudged, class_name=self.judged_[code]), code)
            self._strays[view], orders[view] = strays, _order(view, overall_error)
        return sorted(orders, key=orders.__getitem__)


def _order(view: View, overall_error: float) -> tuple[Any, ...]:
    """The confirmed come first. Held-out rows have no other say, lest they flatter the leader."""
    inflections = MAX_INFLECTIONS + 1 if view.inflections is None else view.inflections
    standing = not view.confirmed, view.verdict == TOO_FEW_ROWS
    return *standing, inflections, view.strays, overall_error, -(view.margin or 0)
