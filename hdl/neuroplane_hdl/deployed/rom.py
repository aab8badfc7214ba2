"""A model's image in block RAM, packed so that it fits beside the array on the smallest chip.

Most of an image is smooth tables, whose slope changes by little from one word to the next. So the
ROM holds runs, each a header and then either plain words or four such changes to a word.
"""

from itertools import groupby
from typing import Any

import numpy as np
from amaranth.hdl import Array, Const, Module, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import Out

from neuroplane_reference.formats import WORD_BITS, Words

from ..geometry import bits_for
from ..pipeline import delayed, register
from .frames import REQUESTS, Request

_HEADER = data.StructLayout({"last": 7, "slope": signed(8), "packed": 1})
_LONGEST_RUN = 1 << _HEADER["last"].width
_BANK_WORDS = 2048
_CHANGE_BITS = 4
_CHANGES = WORD_BITS // _CHANGE_BITS
# What the longest run can make of the steepest first slope.
_SLOPE = range(-128 - 8 * _CHANGES * _LONGEST_RUN, 128 + 7 * _CHANGES * _LONGEST_RUN)


def _packed_run(words: np.ndarray, start: int) -> list[int]:
    """The longest that can begin at `start`, with its header. It may be empty."""
    slopes = np.diff(words[start - 1 : start + _CHANGES * _LONGEST_RUN])
    if not len(slopes) or not -128 <= slopes[0] < 128:
        return []
    changes, half = np.diff(slopes, prepend=slopes[0]), 1 << _CHANGE_BITS - 1
    count = np.append((changes >= -half) & (changes < half), False).argmin() // _CHANGES
    if not count:
        return []
    nibbles = changes[: count * _CHANGES].reshape(count, _CHANGES) % (1 << _CHANGE_BITS)
    header = _HEADER.const({"last": int(count) - 1, "slope": int(slopes[0]), "packed": 1})
    return [header.as_bits(), *(nibbles @ (1 << _CHANGE_BITS * np.arange(_CHANGES))).tolist()]


def pack(image: Words) -> list[int]:
    words, pieces, start = image.astype(np.int64), list[Any](), 0
    while start < len(words):
        run = _packed_run(words, start) if start else []
        pieces.append(run or int(words[start]) % (1 << WORD_BITS))
        start += _CHANGES * (len(run) - 1) if run else 1
    packed = []
    for plain, group in groupby(pieces, lambda piece: isinstance(piece, int)):
        runs = list(group)
        if plain:
            cut = (runs[n : n + _LONGEST_RUN] for n in range(0, len(runs), _LONGEST_RUN))
            runs = [[_HEADER.const({"last": len(run) - 1}).as_bits(), *run] for run in cut]
        packed += [word for run in runs for word in run]
    return packed


class ImageRom(wiring.Component):
    """From its reset on, sends `image` once as a frame to load."""

    words: Out(REQUESTS)

    def __init__(self, image: Words) -> None:
        self._packed = pack(image)
        super().__init__()

    def _read(self, m: Module, address: Signal) -> tuple[Value, Value]:
        """The word at `address`, and whether it has arrived. One bank answers in a cycle."""
        banks: list[Value] = []
        for first in range(0, len(self._packed), _BANK_WORDS):
            held = self._packed[first : first + _BANK_WORDS]
            m.submodules[f"bank_{len(banks)}"] = bank = Memory(
                shape=WORD_BITS, depth=len(held), init=held
            )
            port = bank.read_port()
            m.d.comb += port.addr.eq(address)
            banks.append(port.data)
        if len(banks) == 1:
            return banks[0], Const(1)
        # A block RAM's output comes too late in the cycle to be chosen among others.
        chosen = Array(register(m, word, "read") for word in banks)[
            address[bits_for(_BANK_WORDS) :]
        ]
        return register(m, chosen, "chosen"), delayed(m, address[0], "asked", 3) == address[0]

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        words = self.words
        # The iCE40's block RAM reads as zero for 3 us after configuration, so it first waits.
        left, packed = Signal(8, init=255), Signal(reset_less=True)
        slope, value = Signal(_SLOPE, reset_less=True), Signal(WORD_BITS, reset_less=True)
        fetched, nibble = Signal(WORD_BITS, reset_less=True), Signal(range(_CHANGES))
        address, word_ends = Signal(range(max(2, len(self._packed)))), ~packed | nibble.all()
        word, settled = self._read(m, address)
        at_end = Signal()
        m.d.comb += [
            words.payload.request.eq(Request.LOAD),
            words.payload.data.eq(value),
        ]

        def fetch(then: str) -> None:
            with m.If(settled):
                m.d.sync += [
                    fetched.eq(word),
                    address.eq(address + 1),
                    at_end.eq(address == len(self._packed) - 1),
                ]
                m.next = then

        with m.FSM():
            with m.State("WAKE"):
                m.d.sync += left.eq(left - 1)
                with m.If(left == 0):
                    m.next = "FETCH_HEADER"
            with m.State("FETCH_HEADER"):
                fetch("HEADER")
            with m.State("HEADER"):
                header = _HEADER(fetched)
                m.d.sync += [left.eq(header.last), slope.eq(header.slope), packed.eq(header.packed)]
                m.next = "FETCH"
            with m.State("FETCH"):
                fetch("BEND")
            with m.State("BEND"):
                m.d.sync += slope.eq(slope + fetched[:_CHANGE_BITS].as_signed())
                m.next = "CLIMB"
            with m.State("CLIMB"):
                with m.If(packed):
                    m.d.sync += [value.eq(value + slope), fetched.eq(fetched >> _CHANGE_BITS)]
                with m.Else():
                    m.d.sync += value.eq(fetched)
                m.d.sync += [words.valid.eq(1), words.payload.last.eq(at_end & word_ends)]
                m.next = "OFFER"
            with m.State("OFFER"):
                m.d.sync += words.valid.eq(~words.ready)
                with m.If(words.ready):
                    m.d.sync += [nibble.eq(nibble + packed), left.eq(left - word_ends)]
                    with m.If(words.payload.last):
                        m.next = "DONE"
                    with m.Elif(~word_ends):
                        m.next = "BEND"
                    with m.Elif(left == 0):
                        m.next = "FETCH_HEADER"
                    with m.Else():
                        m.next = "FETCH"
            with m.State("DONE"):
                pass
        return m
