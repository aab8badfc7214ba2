"""Behavioural RAMs and multipliers: any depth, and quick to simulate."""

from typing import Any

from amaranth.hdl import ClockSignal, Instance, Module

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
