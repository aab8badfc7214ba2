"""Behavioural RAMs and multipliers: any depth, and quick to simulate."""

from typing import Any

from amaranth.hdl import ClockSignal, Instance, Module
from amaranth.lib.memory import Memory

from neuroplane_hdl.pipeline import register
from neuroplane_hdl.primitives import DualPortPrimitives, Multiplier, Ram


class _ModelRam(Ram):
    def elaborate(self, platform: Any) -> Instance:
        # Amaranth's own memory would spell out an initial value for each of millions of words.
        return Instance(
            "model_ram",
            p_WIDTH=self.width,
            p_ADDRESS_BITS=len(self.address),
            i_clk=ClockSignal(),
            i_address=self.address,
            i_write=self.write,
            i_write_data=self.write_data,
            o_data=self.data,
            i_read_address=self.read_address,
            o_read_data=self.read_data,
        )


class _AmaranthRam(Ram):
    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.words = words = Memory(shape=self.width, depth=self.depth, init=[])
        port = words.write_port()
        m.d.comb += [
            port.addr.eq(self.address),
            port.data.eq(self.write_data),
            port.en.eq(self.write),
        ]
        for address, data in ((self.address, self.data), (self.read_address, self.read_data)):
            read = words.read_port()
            m.d.comb += [read.addr.eq(address), data.eq(register(m, read.data, "held"))]
        return m


class _ModelMultiplier(Multiplier):
    def elaborate(self, platform: Any) -> Module:
        m = Module()
        product = register(m, self.a, "held_a") * register(m, self.b, "held_b")
        m.d.comb += self.product.eq(register(m, product, "held_product"))
        return m


class ModelPrimitives(DualPortPrimitives):
    def ram(self, width: int, depth: int) -> Ram:
        return _ModelRam(width, depth)

    def multiplier(self) -> Multiplier:
        return _ModelMultiplier()


class AmaranthPrimitives(ModelPrimitives):
    """With no Verilog in them, for Amaranth's own simulator and for any of its platforms."""

    def ram(self, width: int, depth: int) -> Ram:
        return _AmaranthRam(width, depth)
