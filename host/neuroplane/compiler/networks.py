"""Backpropagation on the array: each tile trains its own restarts, interleaved to hide latency."""

from bisect import bisect_left
from itertools import pairwise

import numpy as np

from neuroplane_hdl.geometry import Geometry
from neuroplane_hdl.instructions import Factor, Finish, Kind, Source
from neuroplane_hdl.wire import Space
from neuroplane_reference.formats import OPERAND_MAX, SUM_BITS, WORD_MIN
from neuroplane_reference.jobs import NetworkJob

from ..errors import CapacityError
from .assembler import Assembler, Matrix, Span, scalar
from .program import Program, addresses, everywhere, fits, link

# The most terms of a sum that are certain to fit the accumulator, forwards and backwards.
_MOST_INPUTS = (2 ** (SUM_BITS - 1) - 1) // (-WORD_MIN * OPERAND_MAX) - 1
_MOST_NEURONS = (2 ** (SUM_BITS - 1) - 1) // (WORD_MIN * WORD_MIN)


def _one_restart(code: Assembler, sizes: tuple[int, ...], first_target: int) -> list[Matrix]:
    layers = [code.matrix(neurons, inputs + 1) for inputs, neurons in pairwise(sizes)]
    signals = [Span(0, sizes[0], local=False), *(code.span(size) for size in sizes[1:])]
    errors = [code.span(size) for size in sizes[1:]]

    for layer, (inputs, outputs) in zip(layers, pairwise(signals), strict=True):
        code.accumulate(Kind.DOT, layer, inputs, scalar(write=outputs, finish=Finish.TABLE))

    targets = Span(first_target, sizes[-1], local=False)
    miss = {"source": Source.MEMORY, "subtract": 1, "factor": Factor.SLOPE, "gain": 1}
    code.elementwise(sizes[-1], scalar(signals[-1], errors[-1], targets, **miss))

    for index in reversed(range(len(layers))):
        if index:
            blame = scalar(signals[index], errors[index - 1], factor=Factor.SLOPE)
            code.transposed(layers[index], sizes[index], errors[index], blame)
        code.change(Kind.UPDATE, layers[index], signals[index], errors[index])
    return layers


def _fits(geometry: Geometry, sizes: tuple[int, ...], row_words: int, slots: int = 1) -> bool:
    if max(sizes[:-1]) > _MOST_INPUTS or max(sizes[2:], default=0) > _MOST_NEURONS:
        return False
    code = Assembler(geometry)
    for _ in range(slots):
        _one_restart(code, sizes, row_words - sizes[-1])
    return fits(code, row_words)


def _too_large(job: NetworkJob, geometry: Geometry) -> CapacityError:
    """Names the largest network of the same kind that fits: fewer columns, or else neurons."""
    inputs, *hidden, outputs = job.network.sizes

    def with_columns(count: int) -> tuple[tuple[int, ...], int]:
        if job.first_target == 0:
            return (count, *hidden, count), count
        return (count, *hidden, outputs), count + outputs

    def with_neurons(count: int) -> tuple[tuple[int, ...], int]:
        return (inputs, *(min(size, count) for size in hidden), outputs), job.rows.shape[1]

    def name(sizes: tuple[int, ...]) -> str:
        return "-".join(map(str, sizes))

    advice = ""
    for shrunk, largest in ((with_columns, inputs), (with_neurons, max(hidden, default=0))):
        most = bisect_left(range(1, largest), True, key=lambda n: not _fits(geometry, *shrunk(n)))
        if most:
            advice = f"; the largest that does is {name(shrunk(most)[0])}"
            break
    return CapacityError(
        f"a {name(job.network.sizes)} network does not fit this device{advice}. "
        "The cpu device has no such limit"
    )


def compile_network(job: NetworkJob, restarts: int, geometry: Geometry) -> Program:
    sizes, row_words = job.network.sizes, job.rows.shape[1]
    wanted = -(-restarts // geometry.tiles)
    most = 0
    while most < wanted and _fits(geometry, sizes, row_words, most + 1):
        most += 1
    if not most:
        raise _too_large(job, geometry)
    # When the restarts need several turns on the array, make the turns equal.
    turns = -(-wanted // most)
    code = Assembler(geometry)
    slots = [_one_restart(code, sizes, job.first_target) for _ in range(-(-wanted // turns))]
    weight_addresses = [
        np.concatenate([addresses(layer, tile).ravel() for layer in layers])
        for layers in slots
        for tile in range(geometry.tiles)
    ]
    tables = {
        everywhere(Space.VALUE_TABLE): job.network.activation.values,
        everywhere(Space.SLOPE_TABLE): job.network.activation.slopes,
    }
    return link(code, tables, np.stack(weight_addresses))
