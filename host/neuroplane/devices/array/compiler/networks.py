"""Backpropagation on the array: each tile trains its own restarts, interleaved to hide latency."""

from bisect import bisect_left
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from neuroplane.errors import CapacityError
from neuroplane_hdl.geometry import Geometry
from neuroplane_hdl.instructions import Factor, Finish, Opcode, Source, Target
from neuroplane_hdl.wire import ALL_TILES, Space
from neuroplane_reference.formats import OPERAND_MAX, WORD_MIN, Indices, Words
from neuroplane_reference.jobs import Network, NetworkJob, ScoreJob

from .assembler import Assembler, Matrix, Span, scalar
from .program import (
    MOST_FULL_TERMS,
    NO_LIMIT,
    Program,
    addresses,
    everywhere,
    fits,
    interleaved,
    link,
    places,
)

# A network's signals stay within +-2, so its forward sums can be longer.
_MOST_INPUTS = MOST_FULL_TERMS * (-WORD_MIN // OPERAND_MAX) - 1

Sizes = tuple[int, ...]


def _forward(code: Assembler, sizes: Sizes, linear: bool) -> tuple[list[Matrix], list[Span]]:
    layers = [code.matrix(neurons, inputs + 1) for inputs, neurons in pairwise(sizes)]
    signals = [Span(0, sizes[0], local=False), *(code.span(size) for size in sizes[1:])]
    for layer, (inputs, outputs) in zip(layers, pairwise(signals), strict=True):
        finish = Finish.PLAIN if linear and layer is layers[-1] else Finish.TABLE
        code.accumulate(Opcode.DOT, layer, inputs, scalar(write=outputs, finish=finish))
    return layers, signals


def _residuals(code: Assembler, outputs: Span, row_words: int, factor: Any) -> Span:
    """(target - output) * factor, in the format of errors."""
    errors = code.span(outputs.count)
    targets = Span(row_words - outputs.count, outputs.count, local=False)
    residual = scalar(
        outputs, errors, targets, source=Source.MEMORY, subtract=1, factor=factor, gain=1
    )
    for first in range(0, outputs.count, code.geometry.lanes):
        count = min(code.geometry.lanes, outputs.count - first)
        code.elementwise(count, residual.piece(first, count))
    return errors


def _learn(code: Assembler, sizes: Sizes, linear: bool, row_words: int) -> Indices:
    layers, signals = _forward(code, sizes, linear)
    errors = _residuals(code, signals[-1], row_words, Factor.ONE if linear else Factor.DERIVATIVE)
    for layer, inputs in zip(layers[::-1], signals[-2::-1], strict=True):
        below = errors
        if layer is not layers[0]:
            below = code.span(inputs.count)
            delta = scalar(inputs, below, factor=Factor.DERIVATIVE)
            code.transposed(layer, inputs.count, errors, delta)
        code.change(Opcode.UPDATE, layer, inputs, errors)
        errors = below
    return places(layers)


def _score(code: Assembler, sizes: Sizes, linear: bool, row_words: int) -> Indices:
    """Updating a square matrix by the residuals on both sides sums their squares diagonally."""
    layers, signals = _forward(code, sizes, linear)
    residuals = _residuals(code, signals[-1], row_words, Factor.ONE)
    accumulators = code.matrix(sizes[-1], sizes[-1])
    code.change(Opcode.UPDATE, accumulators, residuals, residuals)
    return np.concatenate([places(layers), addresses(accumulators).diagonal()])


def _place(
    job: NetworkJob, geometry: Geometry, sizes: Sizes, row_words: int, restarts: int = 1
) -> tuple[Assembler, Indices] | None:
    if max(sizes[:-1]) > _MOST_INPUTS or max(sizes[2:], default=0) > MOST_FULL_TERMS:
        return None
    step = _score if isinstance(job, ScoreJob) else _learn
    one_restart = partial(step, sizes=sizes, linear=job.network.linear_output, row_words=row_words)
    return interleaved(geometry, restarts, row_words, one_restart)


def _name(sizes: Sizes) -> str:
    return "-".join(map(str, sizes))


def _too_large(job: NetworkJob, geometry: Geometry) -> CapacityError:
    """Names the largest network of the same kind that fits: fewer columns, or else neurons."""
    inputs, *hidden, outputs = job.network.sizes

    def with_columns(count: int) -> tuple[Sizes, int]:
        if job.first_target == 0:
            return (count, *hidden, count), count
        return (count, *hidden, outputs), count + outputs

    def with_neurons(count: int) -> tuple[Sizes, int]:
        return (inputs, *(min(size, count) for size in hidden), outputs), job.rows.shape[1]

    advice = ""
    for shrunk, largest in ((with_columns, inputs), (with_neurons, max(hidden, default=0))):
        most = bisect_left(
            range(1, largest), True, key=lambda n: not _place(job, geometry, *shrunk(n))
        )
        if most:
            advice = f"; the largest that does is {_name(shrunk(most)[0])}"
            break
    return CapacityError(
        f"a {_name(job.network.sizes)} network does not fit this device{advice}. {NO_LIMIT}"
    )


def compile_network(job: NetworkJob, restarts: int, geometry: Geometry) -> Program:
    placed = _place(job, geometry, job.network.sizes, job.rows.shape[1], restarts)
    if placed is None:
        raise _too_large(job, geometry)
    code, weight_addresses = placed
    return link(code, _tables(job.network), weight_addresses)


def _tables(network: Network) -> dict[int, Words]:
    return {
        everywhere(Space.VALUE_TABLE): network.activation.values,
        everywhere(Space.DERIVATIVE_TABLE): network.activation.derivatives,
    }


def compile_forward(network: Network, layer: int, geometry: Geometry) -> Program:
    """Every tile holds the same network, since the results of all tiles are merged."""
    code, sizes = Assembler(geometry), network.sizes[: layer + 1]
    layers, signals = _forward(code, sizes, network.linear_output and sizes == network.sizes)
    code.elementwise(sizes[-1], scalar(signals[-1], source=Source.MEMORY, target=Target.RESULTS))
    if max(sizes) > min(_MOST_INPUTS, geometry.transfer_words) or not fits(code, sizes[0]):
        raise CapacityError(f"a {_name(sizes)} network does not fit this device. {NO_LIMIT}")
    weight_addresses = places(layers, ALL_TILES)
    return link(code, _tables(network), weight_addresses[None])
