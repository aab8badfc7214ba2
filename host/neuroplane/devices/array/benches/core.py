"""Every kind of job on the core, against the golden model."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any
from unittest.mock import patch

import cocotb
import numpy as np
from cocotb.task import bridge

from neuroplane_hdl.geometry import Geometry
from neuroplane_reference import golden
from neuroplane_reference.formats import MAP_MAX, OPERAND_MAX, WORD_MAX, WORD_MIN, Words
from neuroplane_reference.grid import Grid
from neuroplane_reference.jobs import MapJob, NetworkJob
from neuroplane_reference.random_jobs import (
    TestJob,
    as_score_job,
    random_hebbian_job,
    random_map_job,
    random_network_job,
    with_weights_and_folds,
)
from neuroplane_reference.sampling import seeded_words
from neuroplane_reference.tables import RELU, TANH

from ..compiler import networks
from ..compiler.layers import Plan, spread_plans
from ..compiler.program import Placement, interleaved
from ..driver import ArrayDevice
from . import connect


async def agree(device: ArrayDevice, test_job: TestJob, steps: int, first: int = 11) -> Words:
    job, weights = test_job
    expected = golden.train(job, weights, first, first + steps)
    trained = await bridge(device.train)(job, weights, first, first + steps)
    np.testing.assert_array_equal(trained, expected)
    assert (expected != weights).mean() > 0.3
    return expected


async def scores_agree(device: ArrayDevice, test_job: TestJob) -> None:
    job, weights = as_score_job(test_job)
    expected = golden.train(job, weights, 30, 80)
    np.testing.assert_array_equal(await bridge(device.train)(job, weights, 30, 80), expected)
    assert (expected[:, -1] > WORD_MIN).all() and (expected[:, -1] < WORD_MAX).all()


def only_plan(plan: Plan) -> Any:
    """Takes the choice from the compiler."""

    def placements(
        geometry: Geometry, sizes: Any, restarts: int, row_words: int, step: Callable[..., Any]
    ) -> Iterator[Placement | None]:
        yield interleaved(geometry, restarts, row_words, partial(step, plan=plan), spread=True)

    return patch.object(networks, "_placements", placements)


@cocotb.test()
async def random_networks(dut: Any) -> None:
    device = await connect(dut)
    random = np.random.default_rng(device.geometry.total_lanes)
    for seed in range(3):
        sizes = tuple(random.integers(1, 22, random.integers(2, 5)).tolist())
        await agree(device, random_network_job(sizes, int(random.integers(1, 4)), seed=seed), 1000)


@cocotb.test()
async def one_input_and_layers_wider_than_a_tile(dut: Any) -> None:
    await agree(await connect(dut), random_network_job((1, 19, 11, 1), restarts=2), 2000)


@cocotb.test()
async def many_inputs(dut: Any) -> None:
    await agree(await connect(dut), random_network_job((216, 5, 2), rows=12), 2000)


@cocotb.test()
async def saturating_values(dut: Any) -> None:
    job, weights = random_network_job((6, 10, 9, 3), restarts=2, rate=1.9)
    rows = np.sign(job.rows) * np.int16(OPERAND_MAX)
    rows[:, -1] *= 4
    weights = seeded_words(0, "large", weights.size, WORD_MAX).reshape(weights.shape)
    weights[1] //= 16
    job = replace(job, rows=rows)
    await agree(await connect(dut), (job, weights), 2000, first=0)
    # A weight leaves its rail again, so the whole run is searched for both rails.
    extremes = set()
    for step in range(2000):
        weights = golden.train(job, weights, step, step + 1)
        extremes |= {weights.min(), weights.max()}
    assert {WORD_MIN, WORD_MAX} <= extremes


@cocotb.test()
async def relu_cross_entropy_row_weights_and_folds(dut: Any) -> None:
    device = await connect(dut)
    kinds: list[tuple[int, dict[str, Any]]] = [
        (1, {"activation": RELU, "cross_entropy": True}),
        (4, {"activation": RELU, "linear_output": True}),
        (2, {"activation": TANH, "cross_entropy": True}),
    ]
    for restarts, outputs in kinds:
        job, weights = with_weights_and_folds(random_network_job((21, 17, 10), restarts, rate=0.05))
        assert isinstance(job, NetworkJob)
        await agree(device, (replace(job, network=replace(job.network, **outputs)), weights), 300)


@cocotb.test()
async def every_way_to_deal_a_network_over_the_tiles(dut: Any) -> None:
    device = await connect(dut)
    for sizes in ((9, 11), (5, 7, 10), (4, 13, 8, 7), (3, 2, 11, 6, 2)):
        for plan in spread_plans(len(sizes) - 1) if device.geometry.tiles > 1 else ():
            job, _ = test_job = with_weights_and_folds(random_network_job(sizes, restarts=2))
            assert isinstance(job, NetworkJob)
            with only_plan(plan):
                trained = await agree(device, test_job, 150)
                inputs = job.rows[:, : sizes[0]]
                outputs = await bridge(device.forward)(job.network, trained[0], inputs, len(plan))
                await scores_agree(device, random_network_job(sizes, restarts=2))
            np.testing.assert_array_equal(outputs, golden.forward(job.network, trained, inputs)[0])


@cocotb.test()
async def scores(dut: Any) -> None:
    await scores_agree(
        await connect(dut), with_weights_and_folds(random_network_job((6, 9, 10), restarts=5))
    )


@cocotb.test()
async def checkpoints_that_are_read_while_training_goes_on(dut: Any) -> None:
    device, stops = await connect(dut), [3, 4, 9, 60, 200]
    for job, weights in (random_network_job((5, 9, 2), restarts=2), random_map_job(Grid(5, 4), 3)):
        checkpoints = await bridge(list)(device.checkpoints(job, weights, 3, stops))
        np.testing.assert_array_equal(
            checkpoints, [golden.train(job, weights, 3, n) for n in stops]
        )


@cocotb.test()
async def maps(dut: Any) -> None:
    device = await connect(dut)
    for test_job in (
        random_map_job(Grid(5, 7), 3),
        random_map_job(Grid(4, 5, hexagonal=True, toroidal=True), 1, "bubble", (2.5, 0.5)),
        random_map_job(Grid(11, 5, hexagonal=True), 9, "step", (1.45, 1.45)),
        random_map_job(Grid(1, 3), 140, rows=9),
    ):
        await agree(device, test_job, 600)


@cocotb.test()
async def tied_winners(dut: Any) -> None:
    """With few distinct values, most searches tie across lanes, passes and tiles."""
    device, grid = await connect(dut), Grid(7, 7)
    job, weights = random_map_job(grid, 2, "bubble", (0.5, 0.5))
    assert isinstance(job, MapJob)
    coarse = np.int16(MAP_MAX // 2)
    job = replace(job, rows=job.rows // 1400 * coarse)
    codebook = job.codebook(weights) // 2100 * np.int16(MAP_MAX)
    weights = job.checkpoint(codebook)
    exact = ((job.rows[:, None].astype(int) - codebook) ** 2).sum(axis=2).argmin(axis=1)
    np.testing.assert_array_equal(await bridge(device.winners)(grid, codebook, job.rows), exact)
    trained = await bridge(device.train)(job, weights, 0, 200)
    np.testing.assert_array_equal(trained, golden.train(job, weights, 0, 200))


@cocotb.test()
async def hebbian_learning(dut: Any) -> None:
    device = await connect(dut)
    for test_job in (
        random_hebbian_job(5, 1, power=1, restarts=3),
        random_hebbian_job(10, 4, power=4, lateral_steps=3),
        random_hebbian_job(11, 9, power=2, lateral_steps=2),
    ):
        await agree(device, test_job, 700)


@cocotb.test()
async def small_network(dut: Any) -> None:
    await agree(await connect(dut), random_network_job((3, 9, 2), restarts=2, rows=20), 2000)
