"""Backpropagation on the array: each tile trains its own restarts, interleaved to hide latency."""

from bisect import bisect_left
from functools import partial
from itertools import pairwise

import numpy as np

from neuroplane_hdl.geometry import RESULT_WORDS, Geometry
from neuroplane_hdl.instructions import Factor, Finish, Kind, Source, Target
from neuroplane_hdl.wire import ALL_TILES, Space
from neuroplane_reference.formats import OPERAND_MAX, WORD_MIN, Indices, Words
from neuroplane_reference.jobs import Network, NetworkJob

from ..errors import CapacityError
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
)

# A network's signals stay within +-2, so its forward sums can be longer.
_MOST_INPUTS = MOST_FULL_TERMS * (-WORD_MIN // OPERAND_MAX) - 1


def _forward(code: Assembler, sizes: tuple[int, ...]) -> tuple[list[Matrix], list[Span]]:
    layers = [code.matrix(neurons, inputs + 1) for inputs, neurons in pairwise(sizes)]
    signals = [Span(0, sizes[0], local=False), *(code.span(size) for size in sizes[1:])]
    for layer, (inputs, outputs) in zip(layers, pairwise(signals), strict=True):
        code.accumulate(Kind.DOT, layer, inputs, scalar(write=outputs, finish=Finish.TABLE))
    return layers, signals


def _one_restart(code: Assembler, sizes: tuple[int, ...], first_target: int) -> list[Matrix]:
    layers, signals = _forward(code, sizes)
    errors = [code.span(size) for size in sizes[1:]]
    targets = Span(first_target, sizes[-1], local=False)
    miss = {"source": Source.MEMORY, "subtract": 1, "factor": Factor.SLOPE, "gain": 1}
    code.elementwise(sizes[-1], scalar(signals[-1], errors[-1], targets, **miss))

    for index in reversed(range(len(layers))):
        if index:
            blame = scalar(signals[index], errors[index - 1], factor=Factor.SLOPE)
            code.transposed(layers[index], sizes[index], errors[index], blame)
        code.change(Kind.UPDATE, layers[index], signals[index], errors[index])
    return layers


def _place(
    geometry: Geometry, sizes: tuple[int, ...], row_words: int, restarts: int = 1
) -> tuple[Assembler, Indices] | None:
    if max(sizes[:-1]) > _MOST_INPUTS or max(sizes[2:], default=0) > MOST_FULL_TERMS:
        return None
    one_restart = partial(_one_restart, sizes=sizes, first_target=row_words - sizes[-1])
    return interleaved(geometry, restarts, row_words, one_restart)


def _name(sizes: tuple[int, ...]) -> str:
    return "-".join(map(str, sizes))


def _too_large(job: NetworkJob, geometry: Geometry) -> CapacityError:
    """Names the largest network of the same kind that fits: fewer columns, or else neurons."""
    inputs, *hidden, outputs = job.network.sizes

    def with_columns(count: int) -> tuple[tuple[int, ...], int]:
        if job.first_target == 0:
            return (count, *hidden, count), count
        return (count, *hidden, outputs), count + outputs

    def with_neurons(count: int) -> tuple[tuple[int, ...], int]:
        return (inputs, *(min(size, count) for size in hidden), outputs), job.rows.shape[1]

    advice = ""
    for shrunk, largest in ((with_columns, inputs), (with_neurons, max(hidden, default=0))):
        most = bisect_left(range(1, largest), True, key=lambda n: not _place(geometry, *shrunk(n)))
        if most:
            advice = f"; the largest that does is {_name(shrunk(most)[0])}"
            break
    return CapacityError(
        f"a {_name(job.network.sizes)} network does not fit this device{advice}. {NO_LIMIT}"
    )


def compile_network(job: NetworkJob, restarts: int, geometry: Geometry) -> Program:
    placed = _place(geometry, job.network.sizes, job.rows.shape[1], restarts)
    if placed is None:
        raise _too_large(job, geometry)
    code, weight_addresses = placed
    return link(code, _tables(job.network), weight_addresses)


def _tables(network: Network) -> dict[int, Words]:
    return {
        everywhere(Space.VALUE_TABLE): network.activation.values,
        everywhere(Space.SLOPE_TABLE): network.activation.slopes,
    }


def compile_response(network: Network, layer: int, geometry: Geometry) -> Program:
    """Every tile holds the same network, since the results of all tiles are merged."""
    code, sizes = Assembler(geometry), network.sizes[: layer + 1]
    layers, signals = _forward(code, sizes)
    code.elementwise(sizes[-1], scalar(signals[-1], source=Source.MEMORY, target=Target.RESULTS))
    if max(sizes) > min(_MOST_INPUTS, RESULT_WORDS) or not fits(code, sizes[0]):
        raise CapacityError(f"a {_name(sizes)} network does not fit this device. {NO_LIMIT}")
    weight_addresses = np.concatenate([addresses(each, ALL_TILES).ravel() for each in layers])
    return link(code, _tables(network), weight_addresses[None])
