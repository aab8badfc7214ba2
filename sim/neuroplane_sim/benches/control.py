"""Benches of the sequencer's parts."""

from collections import deque
from typing import Any

import cocotb
import numpy as np

from neuroplane_hdl import wire
from neuroplane_hdl.instructions import lane_instruction
from neuroplane_hdl.samples import rows_ahead
from neuroplane_hdl.settings import SETTING_WRITE
from neuroplane_hdl.timing import START_LATENCY
from neuroplane_reference import sampling, shuffle
from neuroplane_reference.formats import DITHER_BITS, MAX_EXTRA_FRACTION_BITS
from neuroplane_reference.jobs import Schedule

from .drivers import CYCLE_NS, cycles, start
from .parts import GEOMETRY, bits

_TIMEOUT: dict[str, Any] = {"timeout_time": 500_000 * CYCLE_NS, "timeout_unit": "ns"}


async def _restart(dut: Any, port: Any, **settings: int) -> None:
    dut.rst.value = 1
    await cycles(dut, 2)
    for index, word in enumerate(np.frombuffer(wire.pack(wire.SETTINGS, settings), "<u2").tolist()):
        port.value = bits(SETTING_WRITE, strobes=1 << index, data=word)
        await cycles(dut)
    port.value = 0
    await cycles(dut, 2)
    dut.rst.value = 0


def _order(seed: int, rows: int, step: int) -> dict[str, int]:
    return {
        "rows": rows,
        "shuffled": 1,
        "shuffle_mask": sampling.shuffle_mask(rows),
        "shuffle_counter": shuffle.counter_at(seed, rows, step),
        "shuffle_key": sampling.shuffle_key(seed, step // rows),
    }


@cocotb.test(**_TIMEOUT)
@cocotb.parametrize(rows=[1, 2, 5, 64, 65, 100_003])
async def shuffler(dut: Any, rows: int) -> None:
    await start(dut, dut.shuffler__settings)
    first = max(0, 3 * rows - 40)
    await _restart(dut, dut.shuffler__settings, **_order(7, rows, first))
    dut.shuffler__rows__ready.value = 1
    for expected in shuffle.sample_order(7, rows, first, first + 150).tolist():
        await cycles(dut)
        while not dut.shuffler__rows__valid.value:
            await cycles(dut)
        assert dut.shuffler__rows__payload.value == expected


@cocotb.test(**_TIMEOUT)
@cocotb.parametrize(width=[1, 13, 218])
async def fetcher(dut: Any, width: int) -> None:
    """The memory stalls at random, and answers each read with the low bits of its address."""
    random = np.random.default_rng(width)
    await start(
        dut, dut.fetcher__settings, dut.fetcher__advance, dut.fetcher__memory__response__valid
    )
    await _restart(dut, dut.fetcher__settings, row_words=width, **_order(3, 3000, 0))
    pending: deque[int] = deque()
    filled: deque[list[int]] = deque()
    words: list[int] = []
    for row in shuffle.sample_order(3, 3000, 0, 12):
        busy_cycles = int(random.integers(2, 3 * width + 80))
        while busy_cycles > 0:
            answering, ready = bool(pending) and random.random() < 0.7, random.random() < 0.7
            dut.fetcher__memory__response__valid.value = answering
            dut.fetcher__memory__response__payload.value = pending.popleft() if answering else 0
            dut.fetcher__memory__request__ready.value = ready
            if ready and dut.fetcher__memory__request__valid.value:
                pending.append(int(dut.fetcher__memory__request__payload.value) & 0xFFFF)
            if dut.fetcher__rows__write.value:
                assert dut.fetcher__rows__column.value == len(words)
                assert len(filled) < rows_ahead(GEOMETRY)
                words.append(int(dut.fetcher__rows__data.value))
                if dut.fetcher__rows__last.value:
                    filled.append(words)
                    words = []
            busy_cycles -= int(dut.fetcher__ready.value)
            dut.fetcher__advance.value = busy_cycles == 0
            await cycles(dut)
        assert filled.popleft() == ((row * width + np.arange(width)) & 0xFFFF).tolist()


@cocotb.test(**_TIMEOUT)
@cocotb.parametrize(extra_bits=range(MAX_EXTRA_FRACTION_BITS + 1))
async def stepper(dut: Any, extra_bits: int) -> None:
    first, steps, period = 5, 30, wire.MIN_STEP_CYCLES + extra_bits
    schedule = Schedule(np.zeros(6, np.int16), np.zeros(6, np.int16), stage_steps=4)
    await start(dut, dut.stepper__settings)
    dut.stepper__sample_ready.value = 1
    position = {"stage": 1, "stage_steps_left": 3, "dither_key": sampling.dither_key(9, first)}
    fixed = {
        "steps": steps,
        "step_cycles": period,
        "last_stage": 5,
        "stage_steps": 4,
        "frozen": 0b11,
    }
    await _restart(dut, dut.stepper__settings, extra_fraction_bits=extra_bits, **position, **fixed)
    while not dut.stepper__start.value:
        await cycles(dut)
    dithers = sampling.dithers(9, first, first + steps, DITHER_BITS + extra_bits).tolist()
    stages = schedule.stages(first, first + steps + 1).tolist()
    for step, dither in enumerate(dithers):
        assert dut.stepper__start.value
        await cycles(dut, START_LATENCY)
        assert dut.stepper__advance.value and dut.stepper__stage.value == stages[step]
        await cycles(dut)
        assert dut.stepper__stage.value == stages[step + 1]
        assert dut.stepper__learning.value == (step >= 2)
        assert dut.stepper__dither.value == (2 * dither + 1) << MAX_EXTRA_FRACTION_BITS - extra_bits
        await cycles(dut, period - START_LATENCY - 1)
    assert dut.stepper__finished.value and not dut.stepper__start.value


@cocotb.test(**_TIMEOUT)
async def issuer(dut: Any) -> None:
    layout = lane_instruction(GEOMETRY)
    program = [(0, 3), (1, 3), (3, 3), (5, 9), (1020, 1020), (2, 4)]
    await start(dut, dut.issuer__running, dut.issuer__start, dut.issuer__loader__write)
    expected: list[tuple[int, int, bool, bool] | None] = []
    for slot, (count, period) in enumerate(program):
        fields = {"count": count, "period": period, "row": slot, "last": slot == len(program) - 1}
        for index, word in enumerate(np.frombuffer(wire.pack(layout, fields), "<u2").tolist()):
            dut.issuer__loader__offset.value = slot * wire.INSTRUCTION_WORDS + index
            dut.issuer__loader__data.value = word
            for level in (1, 0):
                dut.issuer__loader__write.value = level
                await cycles(dut)
        expected += [
            (slot, n, n == 0, n == count - 1) if n < count else None for n in range(period)
        ]

    dut.issuer__running.value = 1
    for _ in range(2):
        await cycles(dut, 4)
        for level in (1, 0):
            dut.issuer__start.value = level
            await cycles(dut)
        for wanted in [*expected, *[None] * 1100]:
            row = layout.from_bits(int(dut.issuer__instruction.value)).row
            seen = (
                row,
                *(
                    int(port.value)
                    for port in (dut.issuer__index, dut.issuer__first, dut.issuer__final)
                ),
            )
            assert (seen if dut.issuer__active.value else None) == wanted
            await cycles(dut)
