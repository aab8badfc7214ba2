"""Two ways to train a network. Each gives (passes over the rows, weights of every restart)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from neuroplane.data.splitting import subsample
from neuroplane.errors import InputError
from neuroplane.methods.progress import Progress
from neuroplane.methods.training import Trainer
from neuroplane_reference.formats import (
    ONE,
    WORD_MAX,
    WORD_MIN,
    Floats,
    Indices,
    Words,
    quantise,
)
from neuroplane_reference.jobs import Network, NetworkJob, Schedule, ScoreJob, backprop_schedule
from neuroplane_reference.sampling import seeded_words

Checkpoints = Iterator[tuple[int, Words]]

# An error accumulator has 16 bits, which sets how many rows a search can score.
SEARCHED_ROWS = 8192
_SCALES = 24
_FULL_SCALE = WORD_MAX - WORD_MIN
_FIRST_STEP, _LEAST_STEP, _LARGEST_STEP = 0.15, 0.002, 1.0
_RUN_OF_SUCCESSES, _RUN_OF_FAILURES = 3, 5


@dataclass(frozen=True)
class Rows:
    words: Words
    """Inputs, then targets."""
    shares: Floats
    """Each row's share of a full step."""
    folds: Indices

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, chosen: np.ndarray) -> "Rows":
        return Rows(self.words[chosen], self.shares[chosen], self.folds[chosen])


def checkpoint_passes(last: int, count: int) -> list[int]:
    """Passes that double at first and come at even distances later."""
    even = np.linspace(0, last, count // 2 + 1).round().astype(int)
    return sorted({*even.tolist(), *(-(-int(even[1]) // 2**n) for n in range(1, count // 2))} - {0})


def _with_folds(weights: Words, skipped: Indices) -> Words:
    return np.column_stack([weights, skipped.astype(np.int16)]) if skipped.any() else weights


def backpropagation(
    trainer: Trainer,
    network: Network,
    rows: Rows,
    weights: Words,
    skipped: Indices,
    seed: int,
    stops: list[int],
    rates: Floats,
) -> Checkpoints:
    """All folds side by side. `rates` are spread evenly over the run."""
    job = NetworkJob(
        rows=rows.words,
        schedule=backprop_schedule(rates, max(1, -(-stops[-1] * len(rows) // len(rates)))),
        seed=seed,
        network=network,
        row_weights=None if (rows.shares == 1).all() else quantise(rows.shares),
        row_folds=rows.folds.astype(np.int16) if skipped.any() else None,
    )
    first = _with_folds(weights, skipped)
    reached = trainer.checkpoints(job, first, [n * len(rows) for n in stops], "Training")
    for passes, words in zip(stops, reached, strict=True):
        yield passes, words[:, : network.weight_count]


class _Scorer:
    """Squared errors from the device. Each of its stages is a scale, half the one before."""

    def __init__(
        self, trainer: Trainer, network: Network, rows: Rows, skipped: Indices, seed: int
    ) -> None:
        rows = rows[subsample(SEARCHED_ROWS, np.arange(len(rows)), seed)]
        rates = np.rint(WORD_MAX * np.sqrt(0.5 ** np.arange(_SCALES))).astype(np.int16)
        self.job = ScoreJob(
            rows=rows.words,
            schedule=Schedule(rates, rates, len(rows)),
            seed=seed,
            network=network,
            row_folds=rows.folds.astype(np.int16) if skipped.any() else None,
        )
        self._device, self._skipped = trainer.device, skipped
        # The finest that holds a residual of 1 at every output. A much coarser one rounds to zero.
        holds = rates.astype(float) ** 2 / ONE * len(rows) * network.sizes[-1] <= _FULL_SCALE
        self._scale = int(holds.argmax()) if holds.any() else _SCALES - 1

    def __call__(self, candidates: Words) -> np.ndarray:
        """For each candidate, in units of the present scale."""
        job = self.job
        candidates = _with_folds(candidates, np.resize(self._skipped, len(candidates)))
        accumulators = np.full((len(candidates), 1), WORD_MIN, np.int16)
        start = self._scale * len(job.rows)
        scored = self._device.train(
            job, np.hstack([candidates, accumulators]), start, start + len(job.rows)
        )
        return scored[:, -1].astype(np.int64) - WORD_MIN

    def refine(self, errors: np.ndarray) -> bool:
        """Moves towards the scale at which `errors` fill half the range. Says if it is new."""
        finer = max(0, int(_FULL_SCALE // 2 // max(1, errors.max())).bit_length() - 1)
        change = 1 if errors.max() == _FULL_SCALE else -min(finer, 3)
        before, self._scale = self._scale, int(np.clip(self._scale + change, 0, _SCALES - 1))
        return self._scale != before


def random_search(
    trainer: Trainer,
    network: Network,
    rows: Rows,
    weights: Words,
    skipped: Indices,
    seed: int,
    stops: list[int],
) -> Checkpoints:
    """Solis and Wets's form. Both of an iteration's candidates are scored at once: two passes."""
    if (rows.shares != 1).any():
        raise InputError("directed random search takes only small whole numbers as weights")
    score, restarts = _Scorer(trainer, network, rows, skipped, seed), len(weights)
    bias, size = np.zeros(weights.shape), np.full(restarts, _FIRST_STEP)
    run = np.zeros(restarts, np.int64)
    errors, passes, due = score(weights), 1, stops
    with trainer.progress_bar(stops[-1], "Searching") as bar:
        while due:
            if score.refine(errors):
                errors, passes = score(weights), passes + 1
            # Drawn restart by restart, so that each follows the same path in any company.
            draws = [
                seeded_words(seed, f"search/{passes}/{n}", weights.shape[1], ONE)
                for n in range(restarts)
            ]
            step = size[:, None] * np.stack(draws) / ONE
            candidates = np.stack(
                [quantise(weights / ONE + sign * (bias + step)) for sign in (1, -1)]
            )
            tried = score(candidates.reshape(2 * restarts, -1)).reshape(2, restarts)
            better = tried < errors
            forward, backward = better[0, :, None], (better[1] & ~better[0])[:, None]
            weights = np.select([forward, backward], list(candidates), weights)
            errors = np.select(list(better), list(tried), errors)
            bias = np.select(
                [forward, backward], [0.2 * bias + 0.4 * step, bias - 0.4 * step], bias / 2
            )

            run = np.where(better.any(axis=0), np.maximum(run, 0) + 1, np.minimum(run, 0) - 1)
            change = np.select([run >= _RUN_OF_SUCCESSES, run <= -_RUN_OF_FAILURES], [2, 0.5], 1)
            run[change != 1] = 0
            # A search whose steps have shrunk to nothing starts wide again.
            size = np.where(
                size * change < _LEAST_STEP, _FIRST_STEP, np.minimum(size * change, _LARGEST_STEP)
            )
            passes += 2
            bar.update(2)
            done, last, samples = (
                n * len(score.job.rows) for n in (passes, stops[-1], 2 * restarts)
            )
            trainer.report(Progress("Searching", score.job, weights[0], done, last, samples))
            if passes >= due[0]:
                due = [stop for stop in due if stop > passes]
                yield passes, weights
