"""The golden model against worked examples and, for single steps, the float64 equations."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neuroplane_reference import equations, golden, shuffle
from neuroplane_reference.formats import ONE, WORD_MAX, WORD_MIN, to_float
from neuroplane_reference.grid import Grid
from neuroplane_reference.jobs import Schedule, ScoreJob
from neuroplane_reference.neighbourhoods import SHAPES, weight
from neuroplane_reference.random_jobs import random_hebbian_job, random_map_job, random_network_job

seeds = st.integers(0, 1000)
# A power of two is 0.69 to 1.39 times the exact step, and a rate is rounded by up to 6%.
STEP_ERROR = 0.48


def first_row(job):
    return job.rows[shuffle.sample_order(job.seed, len(job.rows), 0, 1)[0]]


def test_it_needs_only_numpy():
    script = "import sys, neuroplane_reference.golden; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numba", "neuroplane", "neuroplane_hdl"} & set(loaded)


def test_a_sum_is_exact_and_saturates_once():
    weights = np.array([[WORD_MIN] * 64 + [WORD_MAX] * 64, [WORD_MAX] * 128, [WORD_MIN] * 128])
    assert golden.dot(weights, np.full(128, 2 * ONE)).tolist() == [-128, WORD_MAX, WORD_MIN]


@pytest.mark.parametrize("extra_bits", range(4))
def test_dithered_updates_are_unbiased(extra_bits):
    dithers = range(8 << extra_bits)
    for step in (-1000, -24, 6, 1000):
        mean = np.mean([golden.updated(0, step, ONE, dither, extra_bits) for dither in dithers])
        assert mean == pytest.approx(step / 16 / 2**extra_bits, abs=0.5 / len(dithers))


@pytest.mark.parametrize("rate", [30, 100, 1311, 4096])
def test_steps_are_powers_of_two_that_equal_rate_times_error_on_average(rate):
    errors = np.geomspace(2**10, 2**14, 4000, endpoint=False).astype(np.int64)
    log_rate = int(Schedule(np.int16([rate]), np.int16([0])).log_rates[0])
    steps = golden.power_of_two_step(errors, log_rate)
    assert (np.bitwise_count(steps) == 1).all()
    np.testing.assert_array_equal(golden.power_of_two_step(-errors, log_rate), -steps)
    ratios = steps / (errors * rate / ONE)
    assert np.abs(ratios - 1).max() < STEP_ERROR
    assert ratios.mean() == pytest.approx(1, abs=0.07)


@given(st.lists(st.integers(1, 12), min_size=2, max_size=5), seeds)
def test_one_step_of_a_network_follows_the_gradient(sizes, seed):
    job, weights = random_network_job(tuple(sizes), seed=seed, rate=0.01)
    row = to_float(first_row(job))
    layers = job.network.layers(to_float(weights[0]))
    descent = equations.descent(layers, row[: sizes[0]], row[job.first_target :])
    moved = (golden.train(job, weights, 0, 1) - weights)[0]
    expected = 0.01 * ONE * np.concatenate([layer.ravel() for layer in descent])
    np.testing.assert_allclose(moved, expected, rtol=STEP_ERROR, atol=1.5)


def test_a_row_counts_by_its_weight_and_not_at_all_in_a_skipped_fold():
    job, weights = random_network_job((5, 2), rows=1)
    plain = golden.train(job, weights, 0, 1) - weights
    weighted = replace(job, row_weights=np.int16([ONE // 2]), row_folds=np.int16([3]))
    start = np.column_stack([weights.repeat(2, axis=0), np.int16([2, 3])])
    kept, skipped = golden.train(weighted, start, 0, 1) - start
    assert np.abs(plain).max() > 20 and not skipped.any()
    np.testing.assert_allclose(kept, np.append(plain / 2, 0), atol=1)


def test_an_accumulator_sums_squared_residuals():
    job, weights = random_network_job((5, 4, 2))
    schedule = Schedule(np.int16([ONE // 4]), np.int16([0]))
    scoring = ScoreJob(rows=job.rows, schedule=schedule, seed=0, network=job.network)
    scored = golden.train(scoring, np.pad(weights, ((0, 0), (0, 1))), 0, len(job.rows))
    rows = to_float(job.rows)
    layers = job.network.layers(to_float(weights[0]))
    residuals = rows[:, 5:] - equations.forward(layers, rows[:, :5])[-1]
    np.testing.assert_array_equal(scored[:, :-1], weights)
    assert to_float(scored[0, -1]) == pytest.approx(((residuals / 4) ** 2).sum(), rel=0.01)


@given(
    st.sampled_from([2, 4, 10]),
    st.integers(2, 9),
    st.booleans(),
    st.booleans(),
    st.sampled_from(SHAPES),
    seeds,
)
def test_one_step_of_a_map_moves_each_unit_by_its_neighbourhood(
    rows, columns, hexagonal, toroidal, shape, seed
):
    grid, radius = Grid(rows, columns, hexagonal, toroidal), (0.6, 1.45, 2.1, 3.3)[seed % 4]
    job, weights = random_map_job(grid, 3, shape, (radius, radius), seed=seed)
    offsets = first_row(job) - job.codebook(weights).astype(float)
    distances = grid.squared_distance(np.arange(grid.units), int((offsets**2).sum(axis=1).argmin()))
    moved = golden.train(job, weights, 0, 1) - weights
    np.testing.assert_allclose(
        job.codebook(moved),
        0.3 * weight(shape, distances, radius)[:, None] * offsets,
        rtol=STEP_ERROR + 0.03,
        atol=1.5,
    )


def test_a_maps_next_winner_is_found_before_the_move():
    job, weights = random_map_job(Grid(4, 5), 3)
    for step, row in enumerate(shuffle.sample_order(job.seed, len(job.rows), 1, 40)):
        expected = golden.nearest_units(job.codebook(weights), job.rows[[row]]).item()
        weights = golden.train(job, weights, step, step + 1)
        assert tuple(weights[0, -2:]) == divmod(expected, 5)


def test_the_lowest_unit_wins_a_tie():
    codebook = np.int16([[9, 9], [0, 2], [2, 0], [0, 2]])
    nearest = golden.nearest_units(codebook, np.int16([[1, 1], [2, 0]]), 2)
    assert nearest.tolist() == [[1, 2], [2, 1]]


@given(st.sampled_from([(1, 0), (4, 0), (4, 3)]), st.sampled_from([1.5, 2, 3]), seeds)
def test_one_step_of_hebbian_learning_follows_the_rule(shape, power, seed):
    outputs, lateral_steps = shape
    job, weights = random_hebbian_job(6, outputs, power, lateral_steps, seed=seed)
    job = replace(job, rows=job.rows[:1])
    exact = to_float(weights).reshape(outputs, 6)
    equations.train_hebbian(exact, to_float(job.rows), [0], [0.002], power, 0.05, lateral_steps)
    moved = golden.train(job, weights, 0, 1) - weights
    np.testing.assert_allclose(
        moved, exact.reshape(1, -1) * ONE - weights, rtol=STEP_ERROR + 0.03, atol=1.5
    )


@given(st.integers(1, 600), seeds, st.integers(0, 10**6))
def test_each_epoch_is_a_permutation_wherever_it_is_cut(rows, seed, epoch):
    order = shuffle.sample_order(seed, rows, epoch * rows, (epoch + 3) * rows)
    assert (np.sort(order.reshape(3, rows)) == np.arange(rows)).all()
    start, stop = epoch * rows + rows // 2, (epoch + 3) * rows - rows // 3
    pieces = [piece for _, piece in shuffle.visits(seed, rows, start, stop, 97)]
    np.testing.assert_array_equal(np.concatenate(pieces), order[rows // 2 : 3 * rows - rows // 3])


def test_the_shuffle_mixes_a_file_that_is_sorted_by_class():
    classes = shuffle.sample_order(0, 2000, 0, 200 * 2000).reshape(200, -1) // 200
    assert abs((classes[:, 1:] == classes[:, :-1]).mean() - 0.1) < 0.01
    assert np.bincount(classes[:, 0], minlength=10).min() >= 8
