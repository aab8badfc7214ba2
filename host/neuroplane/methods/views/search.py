"""Trains one criterion's restarts, and shows every checkpoint to what chooses among them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from neuroplane.data.classes import Classes
from neuroplane.data.splitting import subsample
from neuroplane.methods.evaluation import mean_squared_errors
from neuroplane.methods.progress import Progress
from neuroplane.methods.training import Trainer
from neuroplane_reference.formats import Floats, Indices, Words
from neuroplane_reference.jobs import Network, NetworkJob

from .gain import first_layer_over

_ERROR_CELLS = 50_000


class Choice(NamedTuple):
    checkpoint: int
    restart: int
    overall_error: float
    """Over all classes, for each row. It decides between views that are equally readable."""


@dataclass
class History:
    """One entry for each checkpoint."""

    network: Network
    epochs: list[int] = field(default_factory=list)
    weights: list[Words] = field(default_factory=list)
    errors: list[Floats] = field(default_factory=list)
    """Mean squared error of each restart on the training rows."""
    strays: list[Indices] = field(default_factory=list)
    """Shaped (restarts, classes), if readability chose the views."""
    class_errors: list[Floats] = field(default_factory=list)
    """Each class's error on fitted rows and on validation rows, if those chose the views."""


class Chooser(Protocol):
    history: History

    def score(self, weights: Words) -> Iterator[int]:
        """Takes in the next checkpoint, and yields each restart's number as it goes."""

    @property
    def settled(self) -> bool:
        """Whether more training is unlikely to give any class a better view."""

    def choices(self) -> list[Choice]:
        """One for each class that is judged."""


@dataclass
class ByError:
    """Without labels, the view with the least error."""

    history: History
    settled = False

    def score(self, weights: Words) -> Iterator[int]:
        return iter(())

    def choices(self) -> list[Choice]:
        errors = np.array(self.history.errors)
        checkpoint, restart = divmod(int(errors.argmin()), errors.shape[1])
        return [Choice(checkpoint, restart, errors.min())]


def search(
    trainer: Trainer,
    job: NetworkJob,
    initial: Words,
    epochs: list[int],
    chooser: Chooser,
    classes: Classes,
    input_gain: int,
    stop_early: bool,
    title: str,
) -> list[Choice]:
    """Fills the chooser's history, with weights for inputs `input_gain` times the job's own."""
    history, rows = chooser.history, np.arange(len(job.rows))
    sample = job.rows[subsample(max(200, _ERROR_CELLS // job.rows.shape[1]), rows)]
    stops = [epoch * len(job.rows) for epoch in epochs]
    for checkpoint, words in enumerate(trainer.checkpoints(job, initial, stops, title, classes)):
        weights, at = words[:, : job.network.weight_count], (stops[checkpoint], stops[-1])
        history.epochs.append(epochs[checkpoint])
        history.weights.append(first_layer_over(job.network, weights, input_gain))
        history.errors.append(mean_squared_errors(job.network, weights, sample))
        for restart in chooser.score(history.weights[-1]):
            trainer.report(Progress(title, job, weights[restart], *at, 0, restart, classes))
        if stop_early and chooser.settled:
            break
    trainer.record(weights)
    return chooser.choices()
