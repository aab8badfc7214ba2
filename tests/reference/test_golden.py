"""The compiled golden model against the same rules in plain NumPy integers."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neuroplane.devices.cpu import backprop, kohonen, shuffle
from neuroplane_reference.formats import MAP_MAX, ONE, OPERAND_MAX, WORD_MAX, WORD_MIN
from neuroplane_reference.grid import Grid
from neuroplane_reference.jobs import Network
from neuroplane_reference.neighbourhoods import SHAPES, weight
from neuroplane_reference.random_jobs import random_map_job, random_network_job
from neuroplane_reference.sampling import seeded_words
from neuroplane_reference.tables import ACTIVATIONS
from neuroplane_sim.benches import golden

seeds = st.integers(0, 1000)
words = st.integers(WORD_MIN, WORD_MAX) | st.sampled_from([WORD_MIN, WORD_MAX, -ONE, ONE])


def clipped(values):
    return np.clip(values, WORD_MIN, WORD_MAX)


def rounded(values):
    return clipped((values + 2048) >> 12)


def dither_word(job, step):
    return (2 * int(job.dithers(step, step + 1)[0]) + 1) << 12 - job.schedule.fineness


@given(st.lists(st.tuples(words, words), min_size=1, max_size=70))
def test_a_sum_is_exact_and_saturates_once(pairs):
    weights, operands = map(list, zip(*pairs, strict=True))
    assert golden.dot(weights, operands) == rounded(np.dot(weights, operands))


def test_sums_that_pass_32_bits_on_the_way_still_cancel():
    for operand in (WORD_MIN, -ONE, ONE, -2 * ONE):
        weights = [WORD_MIN] * 64 + [WORD_MAX] * 64
        assert golden.dot(weights, [operand] * 128) == rounded(np.int64(-64 * operand))


@given(
    words,
    words,
    st.integers(-OPERAND_MAX, OPERAND_MAX) | st.sampled_from([-OPERAND_MAX, OPERAND_MAX]),
    st.integers(0, 3),
    seeds,
)
def test_an_update_in_16_bit_lanes_is_the_hardwares(old, step, operand, fineness, noise):
    dither = noise % (8 << fineness)
    change = step * (operand >> fineness) + ((2 * dither + 1) << 12 - fineness) >> 16
    assert golden.updated(old, step, operand, dither, fineness) == clipped(old + change)


def plain_step(job, layers, row, step):
    network, tables = job.network, job.network.activation
    signals = [row[: network.sizes[0]]]
    for layer in layers:
        sums = rounded(layer @ np.append(signals[-1], ONE))
        linear = network.linear_output and layer is layers[-1]
        signals.append(
            sums if linear else tables.values[np.clip(sums >> 5, -512, 511) + 512].astype(int)
        )

    def slopes(outputs):
        return tables.slopes[(outputs >> 3) + 512].astype(int)

    gain = 4 * (ONE if network.linear_output else slopes(signals[-1]))
    errors = rounded(clipped(row[job.first_target :] - signals[-1]) * gain)
    for layer, inputs in zip(layers[::-1], signals[-2::-1], strict=True):
        steps = rounded(errors * int(job.rates(step, step + 1)[0]))
        if layer is not layers[0]:
            errors = rounded(rounded(errors @ layer[:, :-1]) * slopes(inputs))
        products = np.outer(steps, np.append(inputs, ONE) >> job.schedule.fineness)
        layer[:] = clipped(layer + (products + dither_word(job, step) >> 16))


@given(
    st.lists(st.integers(1, 20), min_size=2, max_size=5),
    st.sampled_from(list(ACTIVATIONS.values())),
    st.booleans(),
    st.sampled_from([0.002, 0.05, 1.9]),
    st.sampled_from([2000, WORD_MAX]),
    seeds,
)
def test_backpropagation(sizes, activation, linear, rate, limit, seed):
    job, _ = random_network_job(tuple(sizes), seed=seed, rate=rate, stage_steps=3)
    job = replace(job, network=Network(tuple(sizes), activation, linear))
    weights = seeded_words(seed, "test", 17 * job.network.weight_count, limit).reshape(17, -1)
    order, expected = shuffle.epoch_orders(seed, 50, 0)[:12], weights[16].astype(int)
    for step, row in enumerate(order, 5):
        plain_step(job, job.network.layers(expected), job.rows[row].astype(int), step)
    np.testing.assert_array_equal(backprop.train(job, weights, 5, order)[16], expected)


@given(st.integers(1, 12), st.integers(2, 12), st.sampled_from([1, 2, 7, 130, 301]), seeds)
def test_the_nearest_two_units_are_exact_and_the_lowest_wins_a_tie(rows, columns, width, seed):
    random = np.random.default_rng(seed)
    codebook = (random.integers(0, 2, (rows * columns, width)) * MAP_MAX).astype(np.int16)
    asked = (random.integers(-1, 3, (9, width)) * MAP_MAX).astype(np.int16)
    distances = ((asked[:, None].astype(int) - codebook) ** 2).sum(axis=2)
    expected = np.argsort(distances, axis=1, kind="stable")[:, :2]
    np.testing.assert_array_equal(kohonen.nearest_units(codebook, asked, 2), expected)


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
    offsets = job.rows[0] - weights.reshape(-1, 3).astype(float)
    distances = grid.squared_distance(np.arange(grid.units), int((offsets**2).sum(axis=1).argmin()))
    moved = kohonen.train(job, weights, 0, np.array([0])) - weights
    np.testing.assert_allclose(
        moved.reshape(-1, 3),
        0.3 * weight(shape, distances, radius)[:, None] * offsets,
        rtol=0.03,
        atol=1.5,
    )


@given(st.integers(1, 600), seeds, st.integers(0, 10**6))
def test_each_epoch_is_a_permutation_wherever_it_is_cut(rows, seed, epoch):
    orders = shuffle.epoch_orders(seed, rows, epoch, 3)
    assert (np.sort(orders.reshape(3, rows)) == np.arange(rows)).all()
    start, stop = epoch * rows + rows // 2, (epoch + 3) * rows - rows // 3
    pieces = [piece for _, piece in shuffle.visits(seed, rows, start, stop, 97)]
    np.testing.assert_array_equal(np.concatenate(pieces), orders[rows // 2 : 3 * rows - rows // 3])


def test_the_shuffle_mixes_a_file_that_is_sorted_by_class():
    classes = shuffle.epoch_orders(0, 2000, 0, 200).reshape(200, -1) // 200
    assert abs((classes[:, 1:] == classes[:, :-1]).mean() - 0.1) < 0.01
    assert np.bincount(classes[:, 0], minlength=10).min() >= 8


def test_a_cpu_without_avx2_gives_the_same_bits(tmp_path):
    script = """
from neuroplane import open_device
from neuroplane_reference.random_jobs import *
for job, weights in (random_network_job((5, 18, 3), rate=1.5), random_map_job(Grid(9, 9), 5)):
    print(open_device().train(job, weights, 0, 500).tolist())
"""
    generic = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    native, plain = (
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | extra)
        for extra in ({}, generic)
    )
    assert native == plain


@pytest.mark.parametrize("sizes", [(12, 3), (37, 5, 2, 4), (300, 16, 2)])
@pytest.mark.parametrize("rate", [0.02, 2])
def test_few_restarts_in_folded_lanes_get_the_bits_of_a_full_vector(sizes, rate):
    job, weights = random_network_job(sizes, 16, rate=rate)
    if rate > 1:
        weights = np.random.default_rng(0).choice(np.int16([-32768, 32767]), weights.shape)
    order = np.arange(60) % len(job.rows)
    full = backprop.train(job, weights, 0, order)
    for restarts in (1, 2, 3, 5, 8):
        folded = backprop.train(job, weights[:restarts], 0, order)
        np.testing.assert_array_equal(folded, full[:restarts])
