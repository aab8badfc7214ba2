"""Random models, loaded one after another into one stream core."""

from copy import deepcopy
from typing import Any

import cocotb
import numpy as np
from cocotb.simtime import get_sim_time
from cocotb.triggers import RisingEdge

from neuroplane.devices.array.compiler.deployed import Image, lay_out
from neuroplane_hdl.deployed.frames import Fault, Request
from neuroplane_hdl.geometry import Geometry
from neuroplane_reference.formats import ONE
from neuroplane_reference.grid import Grid
from neuroplane_reference.jobs import Network
from neuroplane_reference.neighbourhoods import neighbourhood
from neuroplane_reference.online import Choice, Learner, MapLearner, NetworkLearner
from neuroplane_reference.tables import LOGISTIC, RELU
from neuroplane_sim.benches.deployed import StreamDriver
from neuroplane_sim.benches.drivers import CYCLE_NS, cycles

GEOMETRY = Geometry(3, 5, 256, 256, 128, 256, transfer_words=64, compact=True)


def network(
    sizes: tuple[int, ...],
    members: int = 1,
    choices: tuple[Choice, ...] = (),
    weighted: bool = False,
    extra_bits: int = 1,
    **kind: Any,
) -> Learner:
    made = Network(sizes, **kind)
    return NetworkLearner(
        network=made,
        weights=made.initial_weights(1, members),
        choices=choices,
        weighted=weighted,
        input_range=(-11059, 11059),
        log_rate=118,
        extra_fraction_bits=extra_bits,
        seed=5,
    )


def som(grid: Grid, columns: int, shape: str = "gaussian", limit: int | None = None) -> Learner:
    near, (radius,) = neighbourhood(grid, shape, 1.5)
    return MapLearner(
        neighbourhood=near,
        weights=np.random.default_rng(2).integers(0, ONE, (grid.units, columns)).astype(np.int16),
        input_range=(-ONE, 2 * ONE),
        log_rate=135,
        inverse_squared_radius=int(radius),
        limit=limit,
    )


LEARNERS = {
    "one_input": network((1, 2, 1), choices=(Choice(0, 1),), extra_bits=0),
    "ensemble": network((5, 7, 3), 3, (Choice(0, 3),), activation=RELU, cross_entropy=True),
    "targets": network(
        (3, 6, 9),
        2,
        (Choice(1, 1, 700), Choice(2, 7)),
        True,
        3,
        activation=LOGISTIC,
        linear_output=True,
    ),
    "deep": network((40, 16, 9, 2), linear_output=True),
    "hex_map": som(Grid(5, 7, hexagonal=True), 3, limit=3_000_000),
    "one_column": som(Grid(1, 2), 1, "step", limit=0),
    "wide_torus": som(Grid(2, 3, toroidal=True), 128, "bubble"),
}


def image_of(learner: Learner) -> Image:
    layout = lay_out(learner, GEOMETRY)
    assert layout
    return layout.image


def random_rows(learner: Learner, count: int) -> Any:
    """Every fifth has any words at all, which the core must clip."""
    random = np.random.default_rng(3)
    low = 0 if isinstance(learner, MapLearner) else -ONE
    rows = random.integers(low, ONE, (count, learner.row_words))
    rows[::5] = random.integers(-32768, 32768, rows[::5].shape)
    return rows


def signed(answers: list[list[int]]) -> Any:
    return np.array(answers).astype(np.int32).tolist()


async def weights_of(core: StreamDriver, image: Image) -> Any:
    return np.array(await core.ask(Request.READ_WEIGHTS))[image.places]


@cocotb.test()
async def every_kind_of_model_equals_the_golden_model(dut: Any) -> None:
    core = await StreamDriver.booted(dut)
    for name, learner in deepcopy(LEARNERS).items():
        image, rows = image_of(learner), random_rows(learner, 30)
        assert await core.ask(Request.LOAD, image.words) == [0], name
        await has_the_stated_timing(dut, core, learner, image, name)
        core.stall(0.3)
        for part, (rate, radius) in zip(
            np.split(rows, 3), [(0, 0), (141, 900), (90, 0)], strict=True
        ):
            dut.rate.value, dut.radius.value = rate, radius
            frames = [(Request.LEARN if n % 3 else Request.PREDICT, r) for n, r in enumerate(part)]
            expected = [
                learner.learn(row, rate, radius) if kind == Request.LEARN else learner.predict(row)
                for kind, row in frames
            ]
            assert await core.exchange(frames) == signed(expected), name
        core.stall(0)
        assert (await weights_of(core, image) == learner.weights).all(), name
        assert (learner.weights != LEARNERS[name].weights).mean() > 0.3, name


async def has_the_stated_timing(
    dut: Any, core: StreamDriver, learner: Learner, image: Image, name: str
) -> None:
    async def times(side: str) -> list[int]:
        found: list[int] = []
        while len(found) < 3:
            await RisingEdge(dut.clk)
            if all(getattr(dut, f"{side}_axis_t{n}").value for n in ("valid", "ready", "last")):
                found.append(round(get_sim_time("ns") / CYCLE_NS))
        return found

    rows, measured = random_rows(learner, 3), []
    for learning in (False, True):
        watchers = [cocotb.start_soon(times(side)) for side in "sm"]
        if learning:
            assert await core.learn(rows) == signed([learner.learn(row) for row in rows]), name
        else:
            await core.predict(rows[:, : learner.inputs])
        went_in, came_out = [await watcher for watcher in watchers]
        measured += [came_out[0] - went_in[0], went_in[2] - went_in[1]]
    stated = [image.latency, image.predict_cycles, image.latency, image.learn_cycles]
    assert measured == stated, name


@cocotb.test()
async def bad_frames_are_refused_and_change_nothing(dut: Any) -> None:
    core, learner = await StreamDriver.booted(dut), deepcopy(LEARNERS["ensemble"])
    image, row = image_of(learner), random_rows(learner, 2)[1].tolist()
    core.stall(0.2)
    other_core = np.append(image.words[0] ^ 16, image.words[1:50])
    bad: list[Any] = [
        *((Request.PREDICT, words, Fault.WRONG_LENGTH) for words in (row[:1], row[:4], row[:6])),
        *((Request.LEARN, words, Fault.WRONG_LENGTH) for words in (row[:5], [*row, 0], row * 40)),
        (7, row, Fault.UNKNOWN_REQUEST),
        (Request.LOAD, other_core, Fault.WRONG_CORE),
        (Request.LOAD, image.words[:1], Fault.WRONG_LENGTH),
    ]
    assert await core.exchange(frame[:2] for frame in bad) == [frame[2] for frame in bad]
    assert await core.learn([row]) == [learner.learn(row)]
    core.stall(0)
    learnt = await core.ask(Request.READ_WEIGHTS, row)
    assert (np.array(learnt)[image.places] == learner.weights).all()

    for request, words in ((Request.WRITE_WEIGHTS, learnt[:9]), (Request.LOAD, image.words[:40])):
        assert await core.ask(request, words) == Fault.WRONG_LENGTH
        assert await core.predict([row]) == [Fault.NO_MODEL]
        assert not dut.loaded.value
    assert await core.ask(Request.LOAD, image.words) == [0]
    assert await core.ask(Request.WRITE_WEIGHTS, learnt) == [0]
    assert await core.predict([row]) == [learner.predict(row)]

    # A reset of one cycle, in the middle of learning, brings the first model back whole.
    await core.learn([row])
    await cycles(dut, 30)
    dut.rst.value = 1
    await cycles(dut)
    dut.rst.value = 0
    assert await core.ask(Request.READ_WEIGHTS) == image.weights.tolist()
