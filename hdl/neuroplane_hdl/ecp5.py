"""The ECP5's RAM and multiplier, instantiated because Yosys does not infer their registers."""

from typing import Any

from amaranth.hdl import Cat, ClockSignal, Const, Instance, Module, Signal, Value

from .primitives import DualPortPrimitives, Multiplier, Ram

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
        product = Signal(2 * _MULTIPLIER_BITS)
        m.d.comb += [a.eq(self.a), b.eq(self.b), self.product.eq(product)]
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
            **_pins("o_P", product),
        )
        return m


class Ecp5Primitives(DualPortPrimitives):
    def ram(self, width: int, depth: int) -> Ram:
        return Ecp5Ram(width, depth)

    def multiplier(self) -> Multiplier:
        return Ecp5Multiplier()
