"""A network's layers in the array's memories: within one tile, or dealt over all of them.

A layer that is dealt by neurons leaves each tile with its share of the outputs. The next is then
dealt by inputs, and the tree adds its partial sums, which gives every tile all of its outputs.
"""

from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise

import numpy as np

from neuroplane_hdl.wire import ALL_TILES
from neuroplane_reference.formats import ONE, Indices

from .assembler import Assembler
from .operands import Matrix, Span


class Deal(Enum):
    WHOLE = auto()
    NEURONS = auto()
    INPUTS = auto()


Plan = tuple[Deal, ...]


def spread_plans(layers: int) -> list[Plan]:
    """Layers go in pairs, from the first or the second. One left at the end goes either way."""
    plans = []
    for whole in range(min(2, layers)):
        pairs, odd = divmod(layers - whole, 2)
        paired = (Deal.WHOLE,) * whole + (Deal.NEURONS, Deal.INPUTS) * pairs
        plans += [(*paired, Deal.WHOLE), (*paired, Deal.NEURONS)] if odd else [paired]
    return [plan for plan in plans if Deal.NEURONS in plan]


@dataclass(frozen=True)
class Layer:
    """`inputs` and `neurons` count those of the whole layer, and the spans are one tile's."""

    deal: Deal
    inputs: int
    neurons: int
    matrix: Matrix
    operands: Span
    outputs: Span
    errors: Span

    def shares(self) -> list[Span]:
        """When it is dealt by neurons: those of each tile that has any."""
        return Span(0, self.neurons).pieces(self.outputs.count)

    def padding(self, tiles: int) -> list[tuple[range, Span]]:
        """The outputs that stand for no neuron, and the tiles in which they do not."""
        full, rest = divmod(self.neurons, self.outputs.count)
        if self.deal != Deal.NEURONS:
            return []
        groups = [
            (range(full + 1, tiles), self.outputs.piece(0, rest)),
            (range(full, tiles), self.outputs.piece(rest, self.outputs.count - rest)),
        ]
        return [(where, span) for where, span in groups if where and span.count]

    def addresses(self, tiles: int, home: int) -> Indices:
        """Of its weights in the golden model's order. A whole layer is in the tile `home`."""
        if self.deal == Deal.WHOLE:
            return self.matrix.addresses(home).ravel()
        parts = [self.matrix.addresses(tile) for tile in range(tiles)]
        if self.deal == Deal.NEURONS:
            return np.vstack(parts)[: self.neurons].ravel()
        weights = np.hstack([part[:, :-1] for part in parts])[:, : self.inputs]
        return np.column_stack([weights, parts[0][:, -1]]).ravel()


def allocate(code: Assembler, sizes: tuple[int, ...], plan: Plan) -> list[Layer]:
    tiles, layers, operands = code.geometry.tiles, [], Span(0, sizes[0], local=False)
    for deal, (inputs, neurons) in zip(plan, pairwise(sizes), strict=True):
        share = -(-neurons // tiles) if deal == Deal.NEURONS else neurons
        matrix = code.matrix(share, operands.count + 1)
        if deal == Deal.INPUTS:
            # The bias's operand is a word after the inputs: one in the first tile alone.
            code.preset(code.span(1), [ONE] + [0] * (tiles - 1))
            # Padding's weights start at zero, and stay there because its outputs are zero.
            if operands.count * tiles > inputs:
                code.matrices[matrix] = np.zeros((neurons, matrix.columns), np.int16)
            operands = operands.piece(0, operands.count + 1)
        errors, outputs = code.span(share), code.span(share)
        layers.append(Layer(deal, inputs, neurons, matrix, operands, outputs, errors))
        operands = outputs
    return layers


def weight_addresses(code: Assembler, layers: list[Layer], everywhere: bool = False) -> Indices:
    """In the first tile, unless the network is spread or is wanted `everywhere`."""
    home = ALL_TILES if everywhere or any(layer.deal != Deal.WHOLE for layer in layers) else 0
    return np.concatenate([layer.addresses(code.geometry.tiles, home) for layer in layers])
