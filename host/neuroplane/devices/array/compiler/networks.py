"""Backpropagation on the array.

A step opens with the backward pass of the sample before, which updates each layer on its way. The
first layer's update then goes with this sample's forward pass. Restarts are interleaved to hide
the latency, each within one tile or, if that is quicker or they do not fit, over all tiles.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from neuroplane.errors import CapacityError
from neuroplane_hdl import wire
from neuroplane_hdl.geometry import Geometry
from neuroplane_hdl.instructions import Factor, Finish, Product, Shared, Source, Target
from neuroplane_hdl.wire import Space
from neuroplane_reference.formats import ONE, OPERAND_MAX, WORD_MIN, Indices, Words
from neuroplane_reference.jobs import Network, NetworkJob, ScoreJob

from .assembler import Assembler
from .layers import Deal, Layer, Plan, allocate, spread_plans, weight_addresses
from .operands import Scalar, Span, Update, scalar
from .program import (
    MOST_FULL_TERMS,
    NO_LIMIT,
    Placement,
    Program,
    everywhere,
    interleaved,
    link,
    schedule_load,
)
from .scheduler import estimate_cycles

# A network's signals stay within +-2, so its forward sums can be longer.
MOST_INPUTS = MOST_FULL_TERMS * (-WORD_MIN // OPERAND_MAX) - 1

Sizes = tuple[int, ...]


def zero(span: Span) -> Scalar:
    return scalar(write=span, source=Source.SHARED, subtract=1)


def _finish(network: Network, is_output: bool) -> dict[str, Any]:
    if is_output and network.linear_output:
        return {}
    if is_output and network.cross_entropy:
        return {"finish": Finish.TABLE, "factor": Factor.HALF}
    return {"finish": Finish.RELU if network.activation.rectified else Finish.TABLE}


def forward(code: Assembler, network: Network, layers: list[Layer], learning: bool = False) -> None:
    for depth, layer in enumerate(layers, 1):
        finish = scalar(write=layer.outputs, **_finish(network, depth == len(network.sizes) - 1))
        update = Update(layer.errors, layer.operands) if learning and depth == 1 else None
        over_tiles = layer.deal == Deal.INPUTS
        code.accumulate(Product.DOT, layer.matrix, layer.operands, finish, update, over_tiles)
        if layer is not layers[-1]:
            for tiles, span in layer.padding(code.geometry.tiles):
                code.in_tiles(tiles, span.count, zero(span))


def _residuals(code: Assembler, layer: Layer, row_words: int, **function: Any) -> None:
    """The last layer's errors become (target - output) * factor."""
    targets = Span(row_words - layer.neurons, layer.neurons, local=False)
    function |= {"source": Source.MEMORY, "subtract": 1}
    if layer.deal != Deal.NEURONS:
        code.elementwise(layer.neurons, scalar(layer.outputs, layer.errors, targets, **function))
        return
    # Each tile has other targets, and they take turns. Padding keeps its errors of zero.
    code.preset(layer.errors, [0] * code.geometry.tiles)
    for tile, share in enumerate(layer.shares()):
        own = targets.piece(share.address, share.count)
        residual = scalar(layer.outputs, layer.errors, own, **function)
        code.in_tiles(range(tile, tile + 1), share.count, residual)


def scale(code: Assembler, span: Span, shared: Any, sample: Span | None = None) -> None:
    scaled = scalar(span, span, sample, source=Source.MEMORY, factor=Factor.SHARED, shared=shared)
    code.elementwise(span.count, scaled)


def output_deltas(code: Assembler, network: Network, layer: Layer, row_words: int) -> None:
    factor = Factor.HALF if network.cross_entropy else Factor.DERIVATIVE
    _residuals(
        code, layer, row_words, gain=1, factor=Factor.ONE if network.linear_output else factor
    )


def backward(code: Assembler, layers: list[Layer]) -> None:
    """From the last layer's errors to the first's. It updates all layers but the first."""
    for layer, below in pairwise(layers[::-1]):
        delta = scalar(below.outputs, below.errors, factor=Factor.DERIVATIVE)
        columns, over_tiles = below.outputs.count, layer.deal == Deal.NEURONS
        code.transposed(layer.matrix, columns, layer.errors, delta, layer.operands, over_tiles)


def _word_address(span: Span, plan: Plan) -> int:
    tile = wire.ALL_TILES if Deal.NEURONS in plan else 0
    return wire.address(Space.TILE_MEMORY, span.address, tile)


def _skip_fold(code: Assembler, plan: Plan, job: NetworkJob, errors: Span, fold: Span) -> Indices:
    """Clears the errors of a row in the restart's own fold. Gives the address of that, if any."""
    if job.row_folds is None:
        return np.arange(0)
    skipped = code.span(1)
    other_fold = scalar(skipped, sample=fold, source=Source.MEMORY, subtract=1)
    code.where_zero(other_fold, errors.count, zero(errors))
    return np.array([_word_address(skipped, plan)])


def _learn(
    code: Assembler, plan: Plan, job: NetworkJob, network: Network, row_words: int
) -> Indices:
    layers = allocate(code, network.sizes, plan)
    backward(code, layers)
    forward(code, network, layers, learning=True)
    output_deltas(code, network, layers[-1], row_words)
    errors, addresses = layers[-1].errors, weight_addresses(code, layers)
    extra = Span(row_words, 1, local=False)
    if job.row_weights is not None:
        scale(code, errors, Shared.SAMPLE_WORD, extra)
        extra = extra.piece(1, 1)
    return np.append(addresses, _skip_fold(code, plan, job, errors, extra))


def _score(
    code: Assembler, plan: Plan, job: NetworkJob, network: Network, row_words: int
) -> Indices:
    """The sum of the squares is the distance from zero, and two weights of one add it up."""
    zeros = code.constant_matrix(np.zeros((1, network.sizes[-1]), np.int16))
    ones = code.constant_matrix(np.full((1, 2), ONE, np.int16))
    layers = allocate(code, network.sizes, plan)
    forward(code, network, layers)
    _residuals(code, layers[-1], row_words)
    errors, terms = layers[-1].errors, code.span(2)
    squares, accumulator = terms.pieces(1)
    scale(code, errors, Shared.SCHEDULE)
    skipped = _skip_fold(code, plan, job, errors, Span(row_words, 1, local=False))
    origin, over_tiles = replace(zeros, columns=errors.count), plan[-1] == Deal.NEURONS
    code.accumulate(Product.DISTANCE, origin, errors, scalar(write=squares), over_tiles=over_tiles)
    code.accumulate(Product.DOT, ones, terms, scalar(write=accumulator))
    return np.hstack([weight_addresses(code, layers), skipped, _word_address(accumulator, plan)])


def _infer(code: Assembler, plan: Plan, network: Network) -> Indices:
    """Every tile holds the same whole layers, since the results of all tiles are merged."""
    layers = allocate(code, network.sizes[: len(plan) + 1], plan)
    forward(code, network, layers)
    last = layers[-1]
    put_out = scalar(last.outputs, source=Source.MEMORY, target=Target.RESULTS)
    if last.deal == Deal.NEURONS:
        for tile, share in enumerate(last.shares()):
            code.in_tiles(range(tile, tile + 1), share.count, put_out)
    else:
        code.elementwise(last.neurons, put_out)
    return weight_addresses(code, layers, everywhere=True)


def _placements(
    geometry: Geometry, sizes: Sizes, restarts: int, row_words: int, step: Callable[..., Indices]
) -> Iterator[Placement]:
    """Those that fit and may be the quickest."""
    if max(sizes[:-1]) > MOST_INPUTS:
        return
    whole = (Deal.WHOLE,) * (len(sizes) - 1)
    if within := interleaved(geometry, restarts, row_words, partial(step, plan=whole)):
        yield within
    if geometry.tiles > 1 and (restarts < geometry.tiles or not within):
        for plan in spread_plans(len(whole)):
            if spread := interleaved(geometry, restarts, row_words, partial(step, plan=plan), True):
                yield spread


def _extra_columns(job: NetworkJob) -> list[Words]:
    return [words for words in (job.row_weights, job.row_folds) if words is not None]


def _training(
    job: NetworkJob, geometry: Geometry, sizes: Sizes, row_words: int, restarts: int = 1
) -> Iterator[Placement]:
    scoring = isinstance(job, ScoreJob)
    if max(sizes[-1:] if scoring else sizes[2:], default=0) > MOST_FULL_TERMS:
        return iter(())
    network = replace(job.network, sizes=sizes)
    step = partial(_score if scoring else _learn, job=job, network=network, row_words=row_words)
    return _placements(geometry, sizes, restarts, row_words + len(_extra_columns(job)), step)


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
            range(1, largest), True, key=lambda n: not any(_training(job, geometry, *shrunk(n)))
        )
        if most:
            advice = f"; the largest that does is {_name(shrunk(most)[0])}"
            break
    return CapacityError(
        f"a {_name(job.network.sizes)} network does not fit this device{advice}. {NO_LIMIT}"
    )


def activation_tables(network: Network) -> dict[int, Words]:
    return {
        everywhere(Space.VALUE_TABLE): network.activation.values,
        everywhere(Space.DERIVATIVE_TABLE): network.activation.derivatives,
    }


def compile_network(job: NetworkJob, restarts: int, geometry: Geometry) -> Program:
    def cycles(placement: Placement) -> int:
        turns = -(-restarts // len(placement.weight_addresses))
        return turns * estimate_cycles(placement.code.tasks)

    placements = list(_training(job, geometry, job.network.sizes, job.rows.shape[1], restarts))
    if not placements:
        raise _too_large(job, geometry)
    return link(
        min(placements, key=cycles) if len(placements) > 1 else placements[0],
        activation_tables(job.network) | schedule_load(job.schedule.log_rates, job.schedule.rates),
        lateness=0 if isinstance(job, ScoreJob) else 1,
        extra_columns=_extra_columns(job),
    )


def compile_forward(network: Network, layer: int, geometry: Geometry) -> Program:
    """The link takes far longer than the array does, so the first placement that fits will do."""
    sizes = network.sizes[: layer + 1]
    placement = next(
        _placements(geometry, sizes, 1, sizes[0], partial(_infer, network=network)), None
    )
    if placement is None or sizes[-1] > geometry.transfer_words:
        raise CapacityError(f"a {_name(sizes)} network does not fit this device. {NO_LIMIT}")
    return link(
        Placement(placement.code, placement.weight_addresses[:1]), activation_tables(network)
    )
