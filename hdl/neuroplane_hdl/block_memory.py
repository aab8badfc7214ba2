"""A data memory made of block RAM."""

from typing import Any

from amaranth.hdl import Module, Mux
from amaranth.lib import wiring
from amaranth.lib.wiring import In

from neuroplane_reference.formats import WORD_BITS

from .bus import data_port
from .geometry import Geometry, bits_for
from .pipeline import delayed, register
from .primitives import RAM_LATENCY, Primitives


class BlockMemory(wiring.Component):
    """Banks in a chain, so that no wire crosses the chip. Throughput: one word a cycle.

    Latency: 4 cycles, and one more for each bank.
    """

    def __init__(self, geometry: Geometry, primitives: Primitives, bank_words: int = 4096) -> None:
        self._bank_words = min(bank_words, geometry.data_words)
        banks = geometry.data_words // self._bank_words
        self._banks = [primitives.ram(WORD_BITS, self._bank_words) for _ in range(banks)]
        super().__init__({"port": In(data_port(geometry))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        request, response = self.port.request, self.port.response
        payload = register(m, request.payload, "payload")
        valid = register(m, request.valid, "valid")
        reading = valid & ~payload.write
        word: Any = 0
        for index, bank in enumerate(self._banks):
            m.submodules[f"bank_{index}"] = bank
            addressed = valid & (payload.address[bits_for(self._bank_words) :] == index)
            write = register(m, addressed & payload.write, f"write_{index}")
            answering = delayed(m, addressed, f"answering_{index}", 1 + RAM_LATENCY)
            payload = register(m, payload, f"payload_{index}")
            valid = register(m, valid, f"valid_{index}")
            m.d.comb += [
                bank.address.eq(payload.address),
                bank.write_data.eq(payload.data),
                bank.write.eq(write),
            ]
            word = register(m, Mux(answering, bank.data, word), f"word_{index}")
        m.d.comb += [
            request.ready.eq(1),
            response.payload.eq(word),
            response.valid.eq(delayed(m, reading, "reading", len(self._banks) + 1 + RAM_LATENCY)),
        ]
        return m
