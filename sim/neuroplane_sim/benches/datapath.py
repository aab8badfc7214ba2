"""Benches of the lane and the scalar unit, at one operation a cycle."""

from typing import Any

import cocotb
import numpy as np

from neuroplane_hdl.instructions import (
    Factor,
    Finish,
    Source,
    Target,
    scalar_operation,
)
from neuroplane_hdl.lane import CONTROL_STAGES, Multiplicand, lane_control
from neuroplane_hdl.timing import SHARED_LAG, WRITE_ADDRESS_LAG, LaneStage, ScalarStage
from neuroplane_reference import golden
from neuroplane_reference.formats import (
    DERIVATIVE_SHIFT,
    DITHER_BITS,
    ERROR_GAIN_BITS,
    FRACTION_BITS,
    MAX_EXTRA_FRACTION_BITS,
    OPERAND_MAX,
    TABLE_SIZE,
    WORD_MAX,
    WORD_MIN,
)
from neuroplane_reference.random_jobs import extreme_words
from neuroplane_reference.tables import TANH

from .drivers import cycles, start
from .parts import GEOMETRY, bits

Operation = dict[str, Any]


async def _pipeline(
    dut: Any,
    operations: list[Operation],
    stages: dict[str, int],
    drive: Any,
    output: Any,
    output_stage: int,
) -> list[int]:
    """Presents each field of each operation at its stage, and gives each operation's output."""
    outputs = []
    for cycle in range(len(operations) + 20):
        live = {name: cycle - stage for name, stage in stages.items()}
        drive(
            {
                n: operations[at][n]
                for n, at in live.items()
                if 0 <= at < len(operations) and n in operations[at]
            }
        )
        if 0 <= cycle - output_stage < len(operations):
            outputs.append(output.value.to_signed())
        await cycles(dut)
    return outputs


async def _lane(dut: Any, operations: list[Operation]) -> list[int]:
    def drive(fields: Operation) -> None:
        dut.lane__operand.value = fields.pop("operand", 0)
        dut.lane__new_error.value = fields.pop("error", 0)
        dut.lane__control.value = bits(lane_control(GEOMETRY), **fields)

    stages = {**CONTROL_STAGES, "operand": LaneStage.OPERAND, "error": CONTROL_STAGES["load"]}
    return await _pipeline(dut, operations, stages, drive, dut.lane__sum, LaneStage.SUM)


def _dot(operands: list[int]) -> list[Operation]:
    return [
        {
            "read_row": row,
            "operand": operand,
            "multiplicand": Multiplicand.WEIGHT,
            "clear": int(row == 0),
        }
        for row, operand in enumerate(operands)
    ]


@cocotb.test()
async def lane(dut: Any) -> None:
    random = np.random.default_rng(1)
    await start(dut, dut.lane__control, dut.lane__previous_sum, dut.lane__dither)
    dut.lane__selected.value = 1
    weights = extreme_words(random, 200)
    store = {"store": 1, "clear": 1, "write": 1}
    await _lane(
        dut, [{**store, "write_row": row, "operand": weight} for row, weight in enumerate(weights)]
    )

    for extra_bits in range(MAX_EXTRA_FRACTION_BITS + 1):
        steps, operands = (
            extreme_words(random, 200),
            extreme_words(random, 200, OPERAND_MAX - 1),
        )
        dither = int(random.integers(1 << DITHER_BITS + extra_bits))
        dut.lane__dither.value = (2 * dither + 1) << MAX_EXTRA_FRACTION_BITS - extra_bits
        update = {
            "multiplicand": Multiplicand.ERROR,
            **dict.fromkeys(("load", "keep_weight", "dithered", "clear", "write"), 1),
        }
        await _lane(
            dut,
            [
                {
                    **update,
                    "read_row": row,
                    "write_row": row,
                    "error": step,
                    "operand": operand >> extra_bits,
                }
                for row, (step, operand) in enumerate(zip(steps, operands, strict=True))
            ],
        )
        weights = [
            int(golden.updated(*each, dither, extra_bits))
            for each in zip(weights, steps, operands, strict=True)
        ]
        one = {"operand": 1 << FRACTION_BITS, "multiplicand": Multiplicand.WEIGHT, "clear": 1}
        read = await _lane(dut, [{**one, "read_row": row} for row in range(200)])
        assert [total >> FRACTION_BITS for total in read] == weights

        for limit in (40, WORD_MAX):
            operands = extreme_words(random, 200, limit)
            for terms, total in enumerate(await _lane(dut, _dot(operands)), 1):
                rounded = np.clip(total >> FRACTION_BITS, WORD_MIN, WORD_MAX)
                assert (
                    rounded
                    == golden.dot(np.array([weights[:terms]]), np.array(operands[:terms]))[0]
                )


async def _scalar(dut: Any, operations: list[Operation]) -> list[int]:
    layout = scalar_operation(GEOMETRY)

    def drive(fields: Operation) -> None:
        dut.scalar__stored.value = fields.pop("stored", 0)
        dut.scalar__sums__0.value = fields.pop("sum", 0)
        dut.scalar__operation.value = bits(layout, **fields)

    lags = {
        "shared": SHARED_LAG,
        "write_address": WRITE_ADDRESS_LAG,
        "stored": ScalarStage.STORED,
        "sum": ScalarStage.SUM,
    }
    stages = {str(name): 0 for name, _ in layout} | lags
    return await _pipeline(
        dut, operations, stages, drive, dut.scalar__write_data, ScalarStage.WRITE
    )


@cocotb.test()
async def scalar_unit(dut: Any) -> None:
    random = np.random.default_rng(2)
    await start(dut, dut.scalar__operation, dut.scalar__winner)
    dut.scalar__selected.value = 1
    for target, table in (
        (Target.VALUE_TABLE, TANH.values),
        (Target.DERIVATIVE_TABLE, TANH.derivatives),
    ):
        load = {"source": Source.SHARED, "target": target}
        await _scalar(
            dut, [{**load, "write_address": n, "shared": int(word)} for n, word in enumerate(table)]
        )

    operations, expected = [], []
    for total, shared in zip(extreme_words(random, 3000), extreme_words(random, 3000), strict=True):
        stored, subtract = int(random.integers(-4096, 4096)), int(random.integers(2))
        total <<= int(random.integers(8, 16))
        sources = {
            Source.SUM: int(np.clip(total >> FRACTION_BITS, WORD_MIN, WORD_MAX)),
            Source.MEMORY: stored,
            Source.SHARED: shared,
        }
        derivative = int(TANH.derivatives[(stored >> DERIVATIVE_SHIFT) + TABLE_SIZE // 2])
        factors = {
            Factor.ONE: 1 << FRACTION_BITS,
            Factor.DERIVATIVE: derivative,
            Factor.SHARED: shared,
        }
        source, factor, finish = (
            list(each)[random.integers(3)] for each in (sources, factors, Finish)
        )
        gain = int(factor != Factor.SHARED and random.integers(2))
        value = golden.subtract(shared, sources[source]) if subtract else sources[source]
        value = golden.multiply(value, factors[factor] << ERROR_GAIN_BITS * gain)
        finishes = {
            Finish.RECTIFY: np.maximum(value, 0),
            Finish.TABLE: golden.look_up(TANH.values, value),
        }
        expected.append(int(finishes.get(finish, value)))
        function = {
            "source": source,
            "factor": factor,
            "finish": finish,
            "gain": gain,
            "subtract": subtract,
        }
        operations.append({**function, "sum": total, "stored": stored, "shared": shared})
    assert await _scalar(dut, operations) == expected
