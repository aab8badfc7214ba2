"""A data memory made of RAM on the chip."""

from typing import Any

from amaranth.hdl import Array, Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In

from .bus import data_port
from .geometry import Geometry, bits_for
from .pipeline import delayed
from .primitives import RAM_LATENCY, Primitives


class BlockMemory(wiring.Component):
    """Latency: 2 cycles. Throughput: one word a cycle."""

    def __init__(self, geometry: Geometry, primitives: Primitives, banks: int = 1) -> None:
        self._banks = [primitives.table(geometry.data_words // banks) for _ in range(banks)]
        super().__init__({"port": In(data_port(geometry))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        request, response = self.port.request, self.port.response
        asked = request.payload
        chosen = asked.address[bits_for(self._banks[0].depth) :]
        for index, bank in enumerate(self._banks):
            m.submodules[f"bank_{index}"] = bank
            m.d.comb += [
                bank.address.eq(asked.address),
                bank.read_address.eq(asked.address),
                bank.write_data.eq(asked.data),
                bank.write.eq(request.valid & asked.write & (chosen == index)),
            ]
        words = Array(bank.read_data for bank in self._banks)
        m.d.comb += [
            request.ready.eq(1),
            response.payload.eq(words[delayed(m, chosen, "answering", RAM_LATENCY)]),
            response.valid.eq(delayed(m, request.valid & ~asked.write, "reading", RAM_LATENCY)),
        ]
        return m
