"""Trains one criterion's restarts, scores every checkpoint, and keeps each class's best view."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from joblib import cpu_count

from neuroplane.data.classes import Classes
from neuroplane.data.splitting import fair_sample, subsample
from neuroplane.methods.evaluation import WIDTH, mean_squared_errors
from neuroplane.methods.progress import Progress
from neuroplane.methods.training import Trainer
from neuroplane_reference.formats import Floats, Indices, Words
from neuroplane_reference.jobs import Network, NetworkJob

from .encoder import positions
from .readability import Cloud, Separation

# Views of larger tables compete on this many rows; the winners are then judged on all.
SCORED_ROWS = 20_000
_ERROR_CELLS = 50_000
# A gap this wide, over the cloud's radius, is unlikely to be bettered by more training.
COMFORTABLE_MARGIN = 0.25


class Choice(NamedTuple):
    """Ordered by readability: the least is the best."""

    rank: tuple[int, int]
    all_strays: int
    negative_margin: float
    checkpoint: int
    restart: int


@dataclass
class History:
    """One entry for each checkpoint."""

    network: Network
    epochs: list[int] = field(default_factory=list)
    weights: list[Words] = field(default_factory=list)
    errors: list[Floats] = field(default_factory=list)
    """Mean squared error of each restart on the training rows."""
    scores: list[Indices] = field(default_factory=list)
    """Inflections (-1 for no curve) and strays, shaped (restarts, classes, 2)."""


def _separations(points: Floats, masks: list[np.ndarray]) -> list[Separation]:
    cloud = Cloud(points)
    if len(masks) == 2 and (masks[0] != masks[1]).all():
        return [cloud.separate(masks[0])] * 2
    return [cloud.separate(mask) for mask in masks]


def search(
    trainer: Trainer,
    job: NetworkJob,
    restarts: int,
    epochs: list[int],
    classes: Classes,
    judged: int,
    sums: bool,
    stop_when_clear: bool,
    title: str,
) -> tuple[History, list[Choice]]:
    """Judges the classes whose code is below `judged`. Rows coded -1 have no label."""
    history, best = History(job.network), dict[int, Choice]()
    codes = classes.codes
    labelled = np.flatnonzero(codes >= 0)
    scored = labelled[fair_sample(SCORED_ROWS, codes[labelled])] if judged else labelled[:0]
    inputs = job.rows[scored, : job.network.sizes[0]]
    masks = [codes[scored] == code for code in range(judged)]
    sample = job.rows[
        subsample(max(200, _ERROR_CELLS // job.rows.shape[1]), np.arange(len(job.rows)))
    ]

    initial = job.network.initial_weights(job.seed, restarts)
    stops = [epoch * len(job.rows) for epoch in epochs]
    with ExitStack() as cleanup:
        pool = ThreadPoolExecutor(cpu_count())
        cleanup.callback(pool.shutdown, cancel_futures=True)
        for checkpoint, weights in enumerate(
            trainer.checkpoints(job, initial, stops, title, classes)
        ):
            scores = np.empty((restarts, judged, 2), np.int64)
            for first in range(0, restarts if judged else 0, WIDTH):
                clouds = positions(job.network, weights[first : first + WIDTH], inputs, sums)
                for restart, found in enumerate(
                    pool.map(_separations, clouds, [masks] * WIDTH), first
                ):
                    at = stops[checkpoint], stops[-1]
                    trainer.report(Progress(title, job, weights[restart], *at, 0, restart, classes))
                    all_strays = sum(separation.strays for separation in found)
                    for code, each in enumerate(found):
                        scores[restart, code] = (
                            -1 if each.inflections is None else each.inflections,
                            each.strays,
                        )
                        choice = Choice(each.rank, all_strays, -each.margin, checkpoint, restart)
                        best[code] = min(choice, best.get(code, choice))
            history.epochs.append(epochs[checkpoint])
            history.weights.append(weights)
            history.errors.append(mean_squared_errors(job.network, weights, sample))
            history.scores.append(scores)
            margins = [-choice.negative_margin for choice in best.values()]
            if stop_when_clear and margins and min(margins) >= COMFORTABLE_MARGIN:
                break
    trainer.record(history.weights[-1])
    return history, list(best.values())
