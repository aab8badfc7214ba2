"""The ECP5's hard blocks, instantiated where Yosys does not infer their registers or logic."""

from itertools import product
from typing import Any

from amaranth.hdl import Cat, ClockSignal, Const, Instance, Module, Signal, Value

from .primitives import DualPortPrimitives, Multiplier, Ram, Subtractor

_MULTIPLIER_BITS = 18
_ADDRESS_PINS = 14
_DATA_PINS = 18
# A block is 1024 x 18 or 2048 x 9. Wider words leave this many address pins unused.
_WIDTH_BY_DEPTH = {1024: 18, 2048: 9}
_SPARE_ADDRESS_PINS = {18: 4, 9: 3}


def _pins(prefix: str, value: Value) -> dict[str, Value]:
    return {f"{prefix}{bit}": value[bit] for bit in range(len(value))}


def _padded(value: Value, width: int) -> Value:
    return Cat(value, Const(0, width - len(value)))


class Ecp5Ram(Ram):
    """As many DP16KD blocks side by side as the width needs."""

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        if self.depth > max(_WIDTH_BY_DEPTH):
            raise ValueError(f"an ECP5 RAM is at most {max(_WIDTH_BY_DEPTH)} deep: {self.depth}")
        width = _WIDTH_BY_DEPTH[max(self.depth, min(_WIDTH_BY_DEPTH))]
        # At full width the two lowest address pins enable the two bytes.
        spare = Const(0b11 if width == _DATA_PINS else 0, _SPARE_ADDRESS_PINS[width])
        for index, low in enumerate(range(0, self.width, width)):
            bits = slice(low, low + width)
            first, second = Signal(_DATA_PINS), Signal(_DATA_PINS)
            ports: dict[str, Any] = {}
            for port, address, write, written, read in (
                ("A", self.address, self.write, self.write_data[bits], first),
                ("B", self.read_address, Const(0), Const(0), second),
            ):
                ports |= {
                    f"p_DATA_WIDTH_{port}": width,
                    f"p_REGMODE_{port}": "OUTREG",
                    f"p_WRITEMODE_{port}": "NORMAL",
                    f"p_CSDECODE_{port}": "0b000",
                    f"i_CLK{port}": ClockSignal(),
                    f"i_CE{port}": 1,
                    f"i_OCE{port}": 1,
                    f"i_RST{port}": 0,
                    f"i_WE{port}": write,
                    **_pins(f"i_CS{port}", Const(0, 3)),
                    **_pins(f"i_AD{port}", _padded(Cat(spare, address), _ADDRESS_PINS)),
                    **_pins(f"i_DI{port}", _padded(written, _DATA_PINS)),
                    **_pins(f"o_DO{port}", read),
                }
            m.submodules[f"block_{index}"] = Instance("DP16KD", p_GSR="DISABLED", **ports)
            m.d.comb += [self.data[bits].eq(first), self.read_data[bits].eq(second)]
        return m


class Ecp5Multiplier(Multiplier):
    def elaborate(self, platform: Any) -> Module:
        m = Module()
        a, b = Signal(_MULTIPLIER_BITS), Signal(_MULTIPLIER_BITS)
        whole = Signal(2 * _MULTIPLIER_BITS)
        m.d.comb += [a.eq(self.a), b.eq(self.b), self.product.eq(whole)]
        m.submodules.block = Instance(
            "MULT18X18D",
            p_REG_INPUTA_CLK="CLK0",
            p_REG_INPUTB_CLK="CLK0",
            p_REG_OUTPUT_CLK="CLK0",
            p_GSR="DISABLED",
            i_CLK0=ClockSignal(),
            i_CE0=1,
            i_RST0=0,
            i_SIGNEDA=1,
            i_SIGNEDB=1,
            i_SOURCEA=0,
            i_SOURCEB=0,
            **_pins("i_A", a),
            **_pins("i_B", b),
            **_pins("o_P", whole),
        )
        return m


class Ecp5Subtractor(Subtractor):
    """One LUT a bit, in the carry chain, where Yosys would put two more in front of each.

    Each half of a CCU2C hands its carry on if its LUT gives 1. Otherwise it makes a new one: what
    the LUT would give with C and D low.
    """

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        low, high = Const(0), Const(1)
        table = Cat(Const(a ^ b ^ (d & ~c), 1) for d, c, b, a in product((0, 1), repeat=4))
        halves = [
            (Const(0b1010, 16), self.carry, low, high, high),
            *(
                (table, a, self.invert, b, self.subtract)
                for a, b in zip(self.a, self.b, strict=True)
            ),
        ]
        halves += [(table, low, low, low, low)] * (len(halves) % 2)
        sums = [Signal(name=f"sum_{index}") for index in range(len(halves))]
        carry: Value = low
        for first in range(0, len(halves), 2):
            ports: dict[str, Any] = {"i_CIN": carry}
            for half, (init, *inputs) in enumerate(halves[first : first + 2]):
                ports |= {f"i_{pin}{half}": bit for pin, bit in zip("ABCD", inputs, strict=True)}
                ports |= {f"p_INIT{half}": Const.cast(init), f"p_INJECT1_{half}": "NO"}
                ports[f"o_S{half}"] = sums[first + half]
            carry = Signal(name=f"carry_{first}")
            m.submodules[f"slice_{first // 2}"] = Instance("CCU2C", o_COUT=carry, **ports)
        m.d.comb += self.result.eq(Cat(sums[1:]))
        return m


class Ecp5Primitives(DualPortPrimitives):
    def ram(self, width: int, depth: int) -> Ram:
        return Ecp5Ram(width, depth)

    def multiplier(self) -> Multiplier:
        return Ecp5Multiplier()

    def subtractor(self, width: int) -> Subtractor:
        return Ecp5Subtractor(width)
