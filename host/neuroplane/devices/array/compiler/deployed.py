"""A deployed model on the array: one step answers a row, and may go on to learn from it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from neuroplane_hdl import wire
from neuroplane_hdl.deployed.frames import MAP_ANSWER_WORDS, MODEL_SETTINGS, core_signature
from neuroplane_hdl.geometry import Geometry
from neuroplane_hdl.instructions import (
    Product,
    Shared,
    Source,
    Target,
    lane_instruction,
    scalar_instruction,
)
from neuroplane_hdl.scalar import candidate_layout
from neuroplane_hdl.timing import SCALAR_LATENCY, START_LATENCY
from neuroplane_hdl.wire import Space
from neuroplane_reference.formats import WORD_BITS, WORD_MAX, Indices, Words
from neuroplane_reference.online import Choice, Learner, MapLearner, NetworkLearner
from neuroplane_reference.sampling import dither_key

from . import maps, networks
from .assembler import Assembler
from .layers import Deal, Plan, allocate, spread_plans, weight_addresses
from .operands import Span, Update, scalar
from .program import MOST_FULL_TERMS, constants, fits, machine_code, needs
from .scheduler import estimate_cycles, schedule_phases


@dataclass(frozen=True)
class Image:
    """`words` is the frame that loads a model. It ends with the weights as the core holds them."""

    words: Words
    weight_words: int
    places: Indices
    """Among those, of each of the learner's weights, and in their shape."""
    latency: int
    """Cycles from a row's last word going in to its answer's last word coming out."""
    predict_cycles: int
    learn_cycles: int
    """From one row to the next, if neither side stalls."""
    load_cycles: int
    """Roughly."""

    @property
    def weights(self) -> Words:
        return self.words[-self.weight_words :]


@dataclass(frozen=True)
class Layout:
    """A learner's tasks and memories. Those from `first_to_learn` on change the weights."""

    learner: Learner
    code: Assembler
    first_to_learn: int
    addresses: Indices
    loads: dict[int, Words]
    members: int
    answer_words: int

    @property
    def needs(self) -> dict[str, int]:
        results = {"transfer_words": self.members * self.answer_words + 1}
        return needs(self.code, self.learner.row_words, phases=2) | results

    @property
    def fits(self) -> bool:
        room = self.needs["transfer_words"] <= self.code.geometry.transfer_words
        return room and fits(self.code, self.learner.row_words, phases=2)

    @cached_property
    def image(self) -> Image:
        code, learner, latencies = self.code, self.learner, self.code.latencies
        geometry, is_map = code.geometry, isinstance(learner, MapLearner)
        # The answer is in by the end of the gap, and the programs can be cut short there.
        settling = latencies.tile + (1 if is_map else max(latencies.result, SCALAR_LATENCY))
        first, second = code.tasks[: self.first_to_learn], code.tasks[self.first_to_learn :]
        scheduled, early = schedule_phases(first, settling, second)
        to_answer = START_LATENCY + early + settling
        to_learn = scheduled.cycles - early - settling + latencies.tile + latencies.weight

        settings = self._settings() | {"answer_cycles": to_answer, "learn_cycles": to_learn}
        loads = self.loads | constants(code)
        weights, places = _weights(self, loads)
        records = [
            _record(Space.SETTINGS, np.frombuffer(wire.pack(MODEL_SETTINGS, settings), "<i2")),
            *_programs(machine_code(scheduled, geometry), geometry),
            *_memories(loads, code),
            _record(Space.WEIGHTS, weights.ravel(), code.rows_used),
        ]
        signature = np.array([core_signature(geometry)], "<u4").view("<i2")
        sending = self.answer_words * (self.members + 4)
        words = np.concatenate([signature, *records])
        return Image(
            words,
            weights.size,
            places,
            latency=to_answer + sending + 2,
            predict_cycles=learner.inputs + to_answer + sending + 5,
            learn_cycles=learner.row_words + to_answer + max(sending + 5, to_learn + 4),
            load_cycles=len(words) * (latencies.access + 8),
        )

    def _settings(self) -> dict[str, Any]:
        learner = self.learner
        low, high = (end % (1 << WORD_BITS) for end in learner.input_range)
        settings = {
            "last_input": learner.inputs - 1,
            "last_word": learner.row_words - 1,
            "lowest_input": low,
            "highest_input": high,
            "answer_words": self.answer_words,
            "last_member": (self.members - 1) * self.answer_words,
            "log_rate": learner.log_rate,
            "inverse_squared_radius": learner.inverse_squared_radius,
            "extra_fraction_bits": learner.extra_fraction_bits,
            "dither_key": dither_key(learner.seed, learner.steps),
        }
        if isinstance(learner, MapLearner):
            hexagonal = learner.neighbourhood.grid.hexagonal
            most = (1 << candidate_layout(self.code.geometry)["distance"].width) - 1
            limit = most if learner.limit is None else min(learner.limit, most)
            settings |= {"is_map": 1, "hexagonal": hexagonal, "limit": limit}
        return settings


def _record(space: Space, words: Words, count: int = 0, tile: int = 0, lane: int = 0) -> Words:
    target = wire.address(space, 0, tile, lane) >> WORD_BITS
    return np.append(np.array([target, (count or len(words)) - 1]).astype(np.int16), words)


def _programs(loads: dict[int, Words], geometry: Geometry) -> Iterator[Words]:
    for space, layout in (
        (Space.LANE_PROGRAM, lane_instruction(geometry)),
        (Space.SCALAR_PROGRAM, scalar_instruction(geometry)),
    ):
        instructions = loads[wire.address(space)].reshape(-1, wire.INSTRUCTION_WORDS)
        for word in range(wire.word_count(layout)):
            yield _record(space, instructions[:, word], lane=word)


def _in_space(loads: dict[int, Words], space: Space) -> Iterator[tuple[Any, Any, Any, Words]]:
    """The tile, lane, offset and words of each load."""
    for address, words in loads.items():
        if address >> wire.SPACE_SHIFT == space:
            tile, lane, offset = (
                wire.address_field(address, n) for n in ("tile", "lane", "offset")
            )
            yield slice(None) if tile == wire.ALL_TILES else tile, lane, offset, words


def _memories(loads: dict[int, Words], code: Assembler) -> Iterator[Words]:
    """Whole, so that a four-state simulator never reads an unknown word that matters."""
    memory = np.zeros((code.geometry.tiles, code.words_used), np.int16)
    for tile, _, offset, words in _in_space(loads, Space.TILE_MEMORY):
        memory[tile, offset : offset + len(words)] = words
    for tile, words in enumerate(memory):
        yield _record(Space.TILE_MEMORY, words, tile=tile)
    for space in (Space.VALUE_TABLE, Space.DERIVATIVE_TABLE):
        table = np.concatenate([words for *_, words in _in_space(loads, space)])
        yield _record(space, table, tile=wire.ALL_TILES)


def _weights(layout: Layout, loads: dict[int, Words]) -> tuple[Words, Indices]:
    """Shaped (tiles, lanes, rows), and the learner's places in them."""
    geometry, values = layout.code.geometry, layout.learner.weights
    held = np.zeros((geometry.tiles, geometry.lanes, layout.code.rows_used), np.int16)
    for tile, lane, row, words in _in_space(loads, Space.WEIGHTS):
        held[tile, lane, row : row + len(words)] = words
    addresses = layout.addresses.reshape(values.shape)
    tile, lane, row = (wire.address_field(addresses, n) for n in ("tile", "lane", "offset"))
    everywhere = tile == wire.ALL_TILES
    place = np.where(everywhere, 0, tile), lane, row
    held[place] = values
    held[:, lane[everywhere], row[everywhere]] = values[everywhere]
    return held, np.ravel_multi_index(place, held.shape)


def _constant(code: Assembler, values: list[int]) -> Span:
    span = code.span(len(values))
    for word, value in zip(span.pieces(1), values, strict=True):
        code.preset(word, [value] * code.geometry.tiles)
    return span


def _choose(code: Assembler, choice: Choice, members: list[Span]) -> None:
    """A map's search finds the least of a constant less each class's sum, with no rounding."""
    for group in Span(choice.first, choice.count).pieces(code.geometry.lanes):
        copies = code.span(group.count * len(members))
        for member, copy in zip(members, copies.pieces(group.count), strict=True):
            own = member.piece(group.address, group.count)
            code.elementwise(group.count, scalar(own, copy, source=Source.MEMORY))
        operands = copies.piece(0, copies.count + _constant(code, [choice.middle]).count)
        sums = np.tile(np.eye(group.count, dtype=int), len(members))
        sums = np.column_stack([sums, np.zeros(group.count, int)])
        if choice.count == 1:
            sums = np.vstack([[0] * copies.count + [len(members)], sums])
        # The bias keeps every sum positive, since the search compares without a sign.
        weights = np.column_stack([-sums, np.full(len(sums), WORD_MAX)])
        first = group.address - choice.first
        classes = _constant(code, list(range(first, first + len(sums))))
        compete = scalar(classes, classes, target=Target.NEAREST, clear=first == 0)
        matrix = code.constant_matrix(weights.astype(np.int16))
        code.accumulate(Product.DOT, matrix, operands, compete)
    code.put_out_winner()


def _network(learner: NetworkLearner, geometry: Geometry, plan: Plan) -> Layout:
    code, network, choices = Assembler(geometry), learner.network, learner.choices
    members = [allocate(code, network.sizes, plan) for _ in learner.weights]
    outputs = [layers[-1].outputs for layers in members]
    for layers in members:
        networks.forward(code, network, layers)
    for span in outputs:
        code.elementwise(span.count, scalar(span, source=Source.MEMORY, target=Target.RESULTS))
        # The members' results are added up, so only the last one's name the classes.
        if choices and span is not outputs[-1]:
            nothing = scalar(source=Source.SHARED, subtract=1, target=Target.RESULTS)
            code.elementwise(len(choices), nothing)
    for choice in choices:
        _choose(code, choice, outputs)

    first_to_learn, targets_end = len(code.tasks), learner.row_words - learner.weighted
    for layers in members:
        first, last = layers[0], layers[-1]
        networks.output_deltas(code, network, last, targets_end)
        if learner.weighted:
            networks.scale(code, last.errors, Shared.SAMPLE_WORD, Span(targets_end, 1, local=False))
        networks.backward(code, layers)
        code.update(first.matrix, Update(first.errors, first.operands))
    addresses = np.stack([weight_addresses(code, layers, everywhere=True) for layers in members])
    tables, words = networks.activation_tables(network), network.sizes[-1] + len(choices)
    return Layout(learner, code, first_to_learn, addresses, tables, len(members), words)


def _map(learner: MapLearner, geometry: Geometry) -> Layout:
    near = learner.neighbourhood
    maps.check_grid(near.grid)
    plan = maps.searching(geometry, near.grid.units, learner.inputs)
    code = plan.code
    code.elementwise(1, scalar(clear=1))
    first_to_learn = len(code.tasks)
    for _, span in plan.passes:
        code.elementwise(span.count, scalar(span, span, target=Target.NEAREST, **maps.PULL))
    code.move(plan.passes)
    placement, loads = maps.deal_units(near.grid, plan)
    loads |= maps.neighbourhood_tables(near)
    addresses = placement.weight_addresses
    return Layout(learner, code, first_to_learn, addresses, loads, 1, MAP_ANSWER_WORDS)


def lay_out(learner: Learner, geometry: Geometry) -> Layout | None:
    """The quickest layout that fits."""
    weights = learner.weights
    if weights.size > geometry.total_lanes * geometry.lane_depth:
        return None
    if isinstance(learner, MapLearner):
        layouts = [_map(learner, geometry)]
    else:
        assert isinstance(learner, NetworkLearner)
        sizes = learner.network.sizes
        if max(sizes[:-1]) > networks.MOST_INPUTS or max(sizes[2:], default=0) > MOST_FULL_TERMS:
            return None
        # Every tile must end with all of the outputs, for the choice of a class.
        spread = spread_plans(len(sizes) - 1) if geometry.tiles > 1 else []
        plans = [(Deal.WHOLE,) * (len(sizes) - 1), *(p for p in spread if p[-1] != Deal.NEURONS)]
        layouts = [_network(learner, geometry, plan) for plan in plans]
    layouts = [layout for layout in layouts if layout.fits]
    if len(layouts) > 1:
        layouts.sort(key=lambda layout: estimate_cycles(layout.code.tasks))
    return layouts[0] if layouts else None
