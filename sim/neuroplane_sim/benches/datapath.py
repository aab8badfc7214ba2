"""Benches of the lanes, the step encoder and the scalar unit, at one operation a cycle."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import cocotb
import numpy as np

from neuroplane_hdl.encoder import POWER
from neuroplane_hdl.instructions import (
    Change,
    Factor,
    Finish,
    Product,
    Source,
    Target,
    lane_operation,
    scalar_operation,
)
from neuroplane_hdl.timing import (
    ENCODER_LATENCY,
    SHARED_LAG,
    WRITE_ADDRESS_LAG,
    CompactStage,
    FusedStage,
    ScalarStage,
)
from neuroplane_reference import golden
from neuroplane_reference.formats import (
    DITHER_BITS,
    ERROR_GAIN_BITS,
    FRACTION_BITS,
    HALF,
    LOG_RATE_BIAS,
    MAP_MAX,
    MAX_EXTRA_FRACTION_BITS,
    ONE,
    OPERAND_MAX,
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
    output: Callable[[], Any],
    output_stage: int,
) -> list[Any]:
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
            outputs.append(output())
        await cycles(dut)
    return outputs


async def _lane(dut: Any, kind: str, operations: list[Operation]) -> list[int]:
    """Each operation's sum. Its `step`, `error`, and operands `u` and `x` go with its fields."""
    layout = lane_operation(GEOMETRY)
    stage = FusedStage if kind == "fused" else CompactStage
    stages = {str(name): 0 for name, _ in layout} | dict.fromkeys(("x", "error"), stage.OPERAND)
    stages |= {"u": stage.CHANGE, "step": stage.CHANGE, "sign": FusedStage.SIGN}
    stages["stored"] = FusedStage.SATURATE if kind == "fused" else stage.OPERAND

    def drive(fields: Operation) -> None:
        x, u, stored, error, step, sign = (
            fields.pop(name, 0) for name in ("x", "u", "stored", "error", "step", "sign")
        )
        dut[f"{kind}__operation"].value = bits(layout, **fields)
        if kind == "fused":
            exponent = max(abs(step).bit_length() - 1, 0)
            dut.fused__new_power.value = bits(POWER, exponent=exponent, nonzero=int(step != 0))
            dut.fused__new_negative.value, dut.fused__update_operand.value = sign, u
            u = step = 0
        dut[f"{kind}__operand"].value = x + u + stored
        dut[f"{kind}__new_error"].value = error + step

    operations = [{"row": row, "load": 1, **each} for row, each in enumerate(operations)]
    total = dut[f"{kind}__sum"]
    return await _pipeline(
        dut, operations, stages, drive, lambda: total.value.to_signed(), stage.SUM
    )


async def _change_and_multiply(
    dut: Any, kind: str, changes: list[Operation], products: list[Operation]
) -> list[int]:
    """In one pass on a fused lane, and on a compact one in the two that must give the same."""
    changes = [{**each, "sign": int(each["step"] < 0)} for each in changes]
    if kind == "fused":
        return await _lane(dut, kind, [a | b for a, b in zip(changes, products, strict=True)])
    if backward := products[0]["product"] == Product.BACK:
        sums = await _lane(dut, kind, products)
    await _lane(dut, kind, changes)
    return sums if backward else await _lane(dut, kind, products)


async def _start_lane(dut: Any, kind: str, weights: list[int]) -> None:
    await start(dut, dut[f"{kind}__operation"], dut[f"{kind}__previous_sum"])
    dut[f"{kind}__selected"].value = 1
    await _lane(dut, kind, [{"change": Change.STORE, "stored": weight} for weight in weights])


def _set_dither(dut: Any, kind: str, random: np.random.Generator, extra_bits: int) -> int:
    dither = int(random.integers(1 << DITHER_BITS + extra_bits))
    dut[f"{kind}__dither"].value = (2 * dither + 1) << MAX_EXTRA_FRACTION_BITS - extra_bits
    return dither


@cocotb.test()
@cocotb.parametrize(kind=["fused", "compact"])
async def lane_of_a_network(dut: Any, kind: str) -> None:
    random, count = np.random.default_rng(1), 300
    weights = np.array(extreme_words(random, count))
    await _start_lane(dut, kind, weights.tolist())
    for extra_bits in range(MAX_EXTRA_FRACTION_BITS + 1):
        for product in (Product.BACK, Product.DOT):
            dither, before = _set_dither(dut, kind, random, extra_bits), weights
            steps = golden.power_of_two_step(np.array(extreme_words(random, count)), LOG_RATE_BIAS)
            operands = np.array(extreme_words(random, count, OPERAND_MAX - 1))
            weights = golden.updated(weights, steps, operands, dither, extra_bits)
            changes = [
                {"change": Change.UPDATE, "step": step, "u": operand >> extra_bits}
                for step, operand in zip(steps.tolist(), operands.tolist(), strict=True)
            ]
            factors, backward = extreme_words(random, count), product == Product.BACK
            products = [
                {"product": product, "error" if backward else "x": factor, "clear": int(n == 0)}
                for n, factor in enumerate(factors)
            ]
            sums = await _change_and_multiply(dut, kind, changes, products)
            exact = before * factors if backward else np.cumsum(weights * factors)
            # A ring that is not cleared goes on from the previous lane's sum, which is zero here.
            assert sums == (exact + HALF * (not backward or np.arange(count) == 0)).tolist()


@cocotb.test()
@cocotb.parametrize(kind=["fused", "compact"])
async def lane_of_a_map(dut: Any, kind: str) -> None:
    random, count, sign = np.random.default_rng(6), 300, 1 if kind == "fused" else -1

    def words() -> np.ndarray:
        return np.abs(extreme_words(random, count, MAP_MAX)).clip(0, MAP_MAX)

    weights = words()
    await _start_lane(dut, kind, weights.tolist())
    for _ in range(4):
        dither, earlier, row = _set_dither(dut, kind, random, 0), words(), words()
        steps = golden.power_of_two_step(-words() * (-WORD_MIN // ONE), LOG_RATE_BIAS)
        weights = golden.updated(weights, steps, weights - earlier, dither, 0)
        changes = [
            {"change": Change.MOVE, "step": step, "u": sign * word}
            for step, word in zip(steps.tolist(), earlier.tolist(), strict=True)
        ]
        products = [
            {"product": Product.DISTANCE, "x": sign * word, "clear": int(n == 0)}
            for n, word in enumerate(row.tolist())
        ]
        sums = await _change_and_multiply(dut, kind, changes, products)
        assert sums == (np.cumsum((weights - row) ** 2) + HALF).tolist()


@cocotb.test()
async def step_encoder(dut: Any) -> None:
    random = np.random.default_rng(7)
    await start(dut)

    def drive(fields: Operation) -> None:
        dut.encoder__error.value = fields.get("error", 0)

    def outputs() -> tuple[int, Any]:
        return int(dut.encoder__negative.value), POWER.from_bits(int(dut.encoder__power.value))

    for log_rate in (0, 1, 40, *range(LOG_RATE_BIAS - 8, LOG_RATE_BIAS + 1), 156, 255):
        dut.encoder__log_rate.value = log_rate
        errors = [*range(-20, 21), *extreme_words(random, 400)]
        operations = [{"error": error} for error in [*errors, 0]]
        seen = await _pipeline(dut, operations, {"error": 0}, drive, outputs, ENCODER_LATENCY - 1)
        steps = [
            (1 - 2 * negative) * power.nonzero << power.exponent
            for (negative, _), (_, power) in pairwise(seen)
        ]
        assert steps == golden.power_of_two_step(np.array(errors), log_rate).tolist()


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
        dut,
        operations,
        stages,
        drive,
        lambda: dut.scalar__write_data.value.to_signed(),
        ScalarStage.WRITE,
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
        derivative = int(golden.derivative(TANH.derivatives, stored))
        factors = {
            Factor.ONE: 1 << FRACTION_BITS,
            Factor.DERIVATIVE: derivative,
            Factor.SHARED: shared,
            Factor.HALF: HALF,
        }
        source, factor, finish = (
            list(each)[random.integers(len(each))] for each in (sources, factors, Finish)
        )
        gain = int(factor != Factor.SHARED and random.integers(2))
        value = golden.subtract(shared, sources[source]) if subtract else sources[source]
        value = golden.multiply(value, factors[factor] << ERROR_GAIN_BITS * gain)
        finishes = {
            Finish.RECTIFY: np.maximum(value, 0),
            Finish.RELU: np.clip(value, 0, OPERAND_MAX),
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
