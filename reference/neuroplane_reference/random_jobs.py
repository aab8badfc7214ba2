"""Jobs on random data, for checking a device against the golden model and for timing it."""

from dataclasses import replace

import numpy as np

from .formats import MAP_MAX, ONE, WORD_MAX, WORD_MIN, Words
from .grid import Grid
from .jobs import (
    HebbianJob,
    Job,
    MapJob,
    Network,
    NetworkJob,
    Schedule,
    ScoreJob,
    backprop_schedule,
    lateral_layer,
    map_schedule,
    power_law,
)
from .neighbourhoods import neighbourhood
from .sampling import seeded_words

TestJob = tuple[Job, Words]
"""A job, and the weights to start it from."""

_FALL = np.linspace(1, 0.2, 16)


def _words(seed: int, purpose: str, rows: int, columns: int, limit: int) -> Words:
    return seeded_words(seed, purpose, rows * columns, limit).reshape(rows, columns)


def extreme_words(random: np.random.Generator, count: int, limit: int = WORD_MAX) -> list[int]:
    """Words of every size, a quarter of them at or beside zero and the ends of the range."""
    sizes = random.integers(-limit - 1, limit + 1, count) >> random.integers(0, 10, count)
    edges = random.choice([max(WORD_MIN, -limit - 1), -limit, -1, 0, 1, limit], count)
    return np.where(random.random(count) < 0.25, edges, sizes).tolist()


def random_network_job(
    sizes: tuple[int, ...],
    restarts: int = 1,
    rows: int = 50,
    seed: int = 0,
    rate: float = 0.02,
    stage_steps: int = 37,
) -> TestJob:
    network = Network(sizes)
    data = _words(seed, "rows", rows, sizes[0] + sizes[-1], ONE * 9 // 10)
    schedule = backprop_schedule(rate * _FALL, stage_steps)
    return NetworkJob(
        rows=data, schedule=schedule, seed=seed, network=network
    ), network.initial_weights(seed, restarts)


def with_weights_and_folds(test_job: TestJob, folds: int = 3) -> TestJob:
    """A network's job, with rows that weigh 0 to 2 and restarts that skip the folds in turn."""
    job, weights = test_job
    assert isinstance(job, NetworkJob)
    draws = _words(job.seed, "weights and folds", 2, len(job.rows), ONE) + np.int16(ONE)
    skipped = np.arange(len(weights), dtype=np.int16) % np.int16(folds)
    weighted = replace(job, row_weights=draws[0], row_folds=draws[1] % np.int16(folds))
    return weighted, np.column_stack([weights, skipped])


def as_score_job(test_job: TestJob) -> TestJob:
    """Scores a network job's weights, at a scale that falls."""
    job, weights = test_job
    assert isinstance(job, NetworkJob)
    rates = np.rint(ONE / 8 * _FALL).astype(np.int16)
    schedule = Schedule(rates, rates, job.schedule.stage_steps)
    score = ScoreJob(
        rows=job.rows,
        schedule=schedule,
        seed=job.seed,
        network=job.network,
        row_folds=job.row_folds,
    )
    return score, np.column_stack([weights, np.full(len(weights), WORD_MIN, np.int16)])


def random_map_job(
    grid: Grid,
    columns: int,
    shape: str = "gaussian",
    radii: tuple[float, float] = (3, 0.7),
    rows: int = 50,
    seed: int = 0,
    stage_steps: int = 37,
) -> TestJob:
    half = np.int16(MAP_MAX // 2)
    near, inverses = neighbourhood(grid, shape, np.geomspace(*radii, len(_FALL)))
    schedule = map_schedule(0.3 * _FALL, inverses, stage_steps)
    data = _words(seed, "rows", rows, columns, int(half)) + half
    job = MapJob(rows=data, schedule=schedule, seed=seed, neighbourhood=near)
    return job, job.checkpoint(_words(seed, "weights", grid.units, columns, int(half)) + half)


def random_hebbian_job(
    columns: int,
    outputs: int,
    power: float = 1.5,
    lateral_steps: int = 0,
    restarts: int = 1,
    seed: int = 0,
) -> TestJob:
    table, scale = power_law(power)
    job = HebbianJob(
        rows=_words(seed, "rows", 50, columns, 2 * ONE),
        schedule=Schedule.of_rates(0.002 * scale * _FALL, 37),
        seed=seed,
        outputs=outputs,
        power_table=table,
        lateral=lateral_layer(outputs, 0.05),
        lateral_steps=lateral_steps,
    )
    return job, _words(seed, "weights", restarts, outputs * columns, ONE // 4)
