"""Each kernel of the cpu device against the golden model."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import njit

from neuroplane.devices.cpu import WIDTH, CpuDevice, forward, nearest_units, sparse
from neuroplane.devices.cpu import vectors as v
from neuroplane.devices.cpu.arithmetic import power_of_two_step
from neuroplane.devices.cpu.layout import ACROSS_RESTARTS, ALONG_LAYERS, Layout, choose_layout
from neuroplane.devices.cpu.shuffle import permutations
from neuroplane_reference import golden, shuffle
from neuroplane_reference.formats import MAP_MAX, ONE, OPERAND_MAX, WORD_MAX, WORD_MIN
from neuroplane_reference.grid import Grid
from neuroplane_reference.jobs import Network, Schedule, ScoreJob
from neuroplane_reference.neighbourhoods import SHAPES
from neuroplane_reference.random_jobs import (
    extreme_words,
    random_hebbian_job,
    random_map_job,
    random_network_job,
    with_weights_and_folds,
)
from neuroplane_reference.tables import ACTIVATIONS

seeds = st.integers(0, 1000)
starts = st.integers(0, 60) | st.integers(0, 10**9)
restarts = st.sampled_from([1, 2, 5, WIDTH, WIDTH + 1])
layer_sizes = st.integers(1, 20) | st.sampled_from([32, 33, 70, 150])
networks = st.builds(
    lambda sizes, kind: Network(tuple(sizes), ACTIVATIONS[kind[0]], **kind[1]),
    st.lists(layer_sizes, min_size=2, max_size=5),
    st.sampled_from(
        [
            *((name, {}) for name in ("tanh", "logistic")),
            *((name, {"linear_output": True}) for name in ACTIVATIONS),
            *((name, {"cross_entropy": True}) for name in ("tanh", "relu")),
        ]
    ),
)
ranges = st.sampled_from(["ordinary", "extreme", "rails"])


@pytest.fixture(
    scope="module",
    params=[ACROSS_RESTARTS, Layout(1, 16), Layout(1, 32)],
    ids=["across", "along-16", "along-32"],
)
def layout(request):
    """Vectors of 32 words run along a layer only with AVX-512, but any CPU can be made to."""
    return request.param


@pytest.fixture(scope="module")
def device(layout):
    with CpuDevice(layout=layout) as opened:
        yield opened


def spread(words, how, seed, limit=WORD_MAX):
    """`words` as they are, or others of their shape that make sums and updates saturate."""
    random, low = np.random.default_rng(seed), WORD_MIN if limit == WORD_MAX else -limit
    if how == "extreme":
        extremes = np.reshape(extreme_words(random, words.size, limit), words.shape)
        return extremes.clip(low).astype(np.int16)
    return random.choice(np.int16([low, limit]), words.shape) if how == "rails" else words


def network_job(network, count, rate, weight_range, row_range, seed):
    job, weights = random_network_job(network.sizes, count, seed=seed, rate=rate, stage_steps=3)
    inputs, targets = np.hsplit(job.rows, [network.sizes[0]])
    rows = [spread(inputs, row_range, seed, OPERAND_MAX), spread(targets, row_range, seed)]
    return replace(job, network=network, rows=np.hstack(rows)), spread(weights, weight_range, seed)


@njit
def take_steps(memory, log_rate):
    for at in range(len(memory)):
        v.store(memory, at, power_of_two_step(v.load(memory, at), log_rate))


def agree(cpu, job, weights, start, steps):
    np.testing.assert_array_equal(
        cpu.train(job, weights, start, start + steps),
        golden.train(job, weights, start, start + steps),
    )


@given(networks, restarts, st.sampled_from([0.002, 0.05, 0.1, 1.9]), ranges, ranges, starts, seeds)
def test_backpropagation(device, network, count, rate, weight_range, row_range, start, seed):
    agree(device, *network_job(network, count, rate, weight_range, row_range, seed), start, 12)


@given(networks, restarts, ranges, starts, seeds)
def test_row_weights_and_folds(device, network, count, how, start, seed):
    test_job = with_weights_and_folds(network_job(network, count, 0.05, "ordinary", how, seed))
    agree(device, *test_job, start, 12)


@given(
    st.sampled_from([(640, 5, 2), (657, 40, 3), (784, 33, 7, 10)]),
    st.sampled_from([0.0005, 0.02, 0.06, 0.1, 1.9]),
    ranges,
    ranges,
    starts,
    seeds,
)
def test_relus_with_long_rows(device, sizes, rate, weight_range, row_range, start, seed):
    network = Network(sizes, ACTIVATIONS["relu"], cross_entropy=True)
    assert sparse.suits(network, Layout(1, 32))
    job, weights = network_job(network, 1, rate, weight_range, row_range, seed)
    # Small weights keep the neurons off their rails, so that many steps are near the idle limit.
    agree(device, job, weights >> seed % 3 * 4, start, 20)


def test_every_error_at_every_rate_gives_the_golden_step():
    errors = np.arange(WORD_MIN, WORD_MAX + 1).astype(np.int16)
    for log_rate in range(256):
        steps = errors.copy()
        take_steps(steps.view(ACROSS_RESTARTS.dtype), log_rate)
        expected = golden.power_of_two_step(errors.astype(np.int64), log_rate)
        np.testing.assert_array_equal(steps, expected)


@given(networks, restarts, ranges, ranges, seeds)
def test_the_forward_pass_to_every_layer(layout, network, count, weight_range, row_range, seed):
    job, weights = network_job(network, count, 0.02, weight_range, "ordinary", seed)
    inputs = spread(job.rows[: seed % 40, : network.sizes[0]], row_range, seed)
    for layer in (None, *range(1, len(network.sizes))):
        np.testing.assert_array_equal(
            forward(network, weights, inputs, layer, layout),
            golden.forward(network, weights, inputs, layer),
        )


def test_sums_that_pass_32_bits_on_the_way_still_cancel(layout):
    network = Network((128, 1), linear_output=True)
    weights = np.int16([[WORD_MIN] * 64 + [WORD_MAX] * 64 + [0]])
    inputs = np.int16([WORD_MIN, -ONE, ONE, -2 * ONE])[:, None].repeat(128, axis=1)
    assert forward(network, weights, inputs, None, layout).ravel().tolist() == [512, 64, -64, 128]


@pytest.mark.parametrize("sizes", [(40_000, 2), (40_000, 2, 40_000)])
def test_the_longest_layers(device, sizes):
    """One restart's sums pass 2**43 on their way back to near zero, and another's stay there."""
    network = Network(sizes, linear_output=True)
    job, weights = random_network_job(sizes, 3, rows=2, rate=0.002)
    for layer in network.layers(weights):
        terms = layer if layer.shape[1] == 2 else layer.swapaxes(1, 2)
        terms[:2, :, :20_000], terms[0, :, 20_000:40_000] = WORD_MAX, -WORD_MAX
    weights[:2, sizes[0]] = weights[:2, 2 * sizes[0] + 1] = 0
    rows = np.full_like(job.rows, WORD_MIN)
    rows[:, : sizes[0]] = OPERAND_MAX
    agree(device, replace(job, network=network, rows=rows), weights, 0, 3)
    inputs = np.full((1, sizes[0]), WORD_MIN, np.int16)
    np.testing.assert_array_equal(
        device.forward(network, weights[0], inputs, 1),
        golden.forward(network, weights, inputs, 1)[0],
    )


def test_the_longest_rows_of_maps_and_projections(cpu):
    agree(cpu, *random_hebbian_job(40_000, 2), 0, 3)
    agree(cpu, *random_map_job(Grid(2, 3), 40_000, rows=4), 0, 5)
    codebook = np.zeros((3, 40_000), np.int16)
    codebook[0], codebook[2, -1] = MAP_MAX, 1
    rows = np.int16([[-MAP_MAX], [2 * MAP_MAX]]).repeat(40_000, axis=1)
    assert nearest_units(codebook, rows, 3).tolist() == [[1, 2, 0], [0, 2, 1]]


@pytest.mark.parametrize("rate", [0.004, 0.03, 0.2, 1.9])
@pytest.mark.parametrize("sign", [1, -1])
def test_sums_stay_exact_while_weights_grow_from_zero_to_their_rail(device, rate, sign):
    """The target is out of reach, so the weights keep growing, unless a sum wraps."""
    job, weights = random_network_job((400, 1), rate=rate, stage_steps=10**6)
    rows = np.int16([[OPERAND_MAX] * 400 + [sign * 5 * ONE // 2]])
    job = replace(job, network=Network((400, 1), cross_entropy=True), rows=rows)
    agree(device, job, np.zeros_like(weights), 0, round(5 / rate))


def test_few_restarts_run_along_layers_and_many_side_by_side():
    narrow = (13, 16, 8, 2, 8, 16, 13)
    assert choose_layout(narrow, 1) == choose_layout((784, 128, 10), 5) == ALONG_LAYERS
    assert choose_layout(narrow, 2 * WIDTH) == ACROSS_RESTARTS


@given(networks, restarts, ranges, ranges, st.integers(0, 150), seeds, st.booleans())
def test_scoring(cpu, network, count, weight_range, row_range, start, seed, folded):
    job, weights = network_job(network, count, 0.02, weight_range, row_range, seed)
    if folded:
        job, weights = with_weights_and_folds((job, weights))
    rates = (WORD_MAX >> np.arange(13)).astype(np.int16)
    schedule = Schedule(rates, rates, 10)
    job = ScoreJob(
        rows=job.rows, schedule=schedule, seed=seed, network=network, row_folds=job.row_folds
    )
    accumulators = np.full((count, 1), WORD_MIN, np.int16)
    agree(cpu, job, np.hstack([weights, accumulators]), start, 20)


@given(st.integers(1, 14), st.integers(2, 14), st.sampled_from([1, 2, 7, 130, 301]), seeds)
def test_the_nearest_two_units_with_many_ties(rows, columns, width, seed):
    random = np.random.default_rng(seed)
    codebook = (random.integers(0, 2, (rows * columns, width)) * MAP_MAX).astype(np.int16)
    asked = (random.integers(-1, 3, (9, width)) * MAP_MAX).astype(np.int16)
    np.testing.assert_array_equal(
        nearest_units(codebook, asked, 2), golden.nearest_units(codebook, asked, 2)
    )


@given(
    st.builds(Grid, st.sampled_from([2, 4, 14]), st.integers(1, 19), st.booleans(), st.booleans()),
    st.sampled_from([1, 2, 7, 16, 64, 131]),
    st.sampled_from(SHAPES),
    st.sampled_from([(0.3, 0.3), (1.45, 1.45), (9, 0.7)]),
    st.booleans(),
    starts,
    seeds,
)
def test_maps(cpu, grid, columns, shape, radii, corners, start, seed):
    job, weights = random_map_job(grid, columns, shape, radii, seed=seed, stage_steps=4)
    if corners:
        rows, weights = (
            (w > MAP_MAX // 2) * np.int16(MAP_MAX) for w in (job.rows, job.codebook(weights))
        )
        job = replace(job, rows=rows)
        weights = job.checkpoint(weights, start)
    agree(cpu, job, weights, start, 30)


@given(
    layer_sizes,
    st.integers(1, 9),
    st.sampled_from([1, 1.5, 4]),
    st.integers(0, 3),
    restarts,
    ranges,
    starts,
    seeds,
)
def test_hebbian_learning(device, columns, outputs, power, lateral_steps, count, how, start, seed):
    job, weights = random_hebbian_job(columns, outputs, power, lateral_steps, count, seed)
    agree(
        device,
        replace(job, rows=spread(job.rows, how, seed)),
        spread(weights, how, seed),
        start,
        20,
    )


@pytest.mark.parametrize(
    "test_job",
    [random_network_job((5, 9, 2), 3), random_map_job(Grid(5, 6), 3), random_hebbian_job(5, 2)],
)
def test_a_run_is_the_same_in_pieces_of_any_length(device, test_job, monkeypatch):
    for most in (1, 7, 50):
        monkeypatch.setattr("neuroplane.devices.cpu.device._MOST_STEPS_AT_A_TIME", most)
        agree(device, *test_job, 43, 120)


@given(st.integers(0, 2**32 - 1), st.integers(0, 5), st.integers(0, 14))
def test_the_shuffle(key, epochs, bits):
    np.testing.assert_array_equal(
        permutations(key, epochs, 2**bits - 1), shuffle.permutations(key, epochs, 2**bits - 1)
    )
