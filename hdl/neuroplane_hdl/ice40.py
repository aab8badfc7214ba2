"""The iCE40 UltraPlus's RAMs and multiplier."""

from typing import Any

from amaranth.hdl import Cat, ClockSignal, Const, Instance, Module, Mux, Signal, Value

from neuroplane_reference.formats import WORD_BITS

from .geometry import bits_for
from .pipeline import register
from .primitives import RAM_LATENCY, Multiplier, Ram, Subtractor

_BLOCK_WORDS = 256
_BLOCK_ADDRESS_PINS = 11
SINGLE_PORT_WORDS = 1 << 14

DEPTHS: dict[str, Any] = {
    "lane_depth": 512,
    "tile_depth": 256,
    "row_words": 128,
    "program_depth": 256,
    "transfer_words": 512,
    "compact": True,
}
"""Keywords of a Geometry whose four lanes fit the UP5K's 30 block RAMs."""


def _resized(value: Any, width: int) -> Any:
    return Cat(value, Const(0, width))[:width]


class Ice40Ram(Ram):
    """SB_RAM40_4K blocks abreast: 256 x 16, 512 x 8 or 1024 x 4. The first port cannot read."""

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        mode = bits_for(max(self.depth, _BLOCK_WORDS) // _BLOCK_WORDS)
        # Narrow words use every second or fourth data pin.
        pins = slice(max(0, (1 << mode) // 2 - 1), None, 1 << mode)
        width = WORD_BITS >> mode
        # Of the two cycles, one is spent on the address, which has fewer bits than the data.
        read_address = register(m, self.read_address, "waiting")
        for index, low in enumerate(range(0, self.width, width)):
            written, read = Signal(WORD_BITS), Signal(WORD_BITS)
            m.submodules[f"block_{index}"] = Instance(
                "SB_RAM40_4K",
                p_READ_MODE=mode,
                p_WRITE_MODE=mode,
                i_RCLK=ClockSignal(),
                i_RCLKE=1,
                i_RE=1,
                i_RADDR=_resized(read_address, _BLOCK_ADDRESS_PINS),
                o_RDATA=read,
                i_WCLK=ClockSignal(),
                i_WCLKE=self.write,
                i_WE=1,
                i_WADDR=_resized(self.address, _BLOCK_ADDRESS_PINS),
                i_MASK=Const(0, WORD_BITS),
                i_WDATA=written,
            )
            m.d.comb += [
                written[pins].eq(self.write_data[low : low + width]),
                self.read_data[low : low + width].eq(read[pins]),
            ]
        return m


class Ice40Table(Ram):
    """One SB_SPRAM256KA, with a copy in block RAM of the words that a second port must read."""

    def __init__(self, depth: int, second_reads: range | None) -> None:
        self._second_reads = second_reads
        super().__init__(WORD_BITS, depth)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        copied, read = self._second_reads, Signal(WORD_BITS)
        address = self.address if copied else Mux(self.write, self.address, self.read_address)
        m.submodules.block = Instance(
            "SB_SPRAM256KA",
            i_CLOCK=ClockSignal(),
            i_ADDRESS=_resized(address, bits_for(SINGLE_PORT_WORDS)),
            i_DATAIN=self.write_data,
            i_MASKWREN=Const(0b1111, 4),
            i_WREN=self.write,
            i_CHIPSELECT=1,
            i_STANDBY=0,
            i_SLEEP=0,
            i_POWEROFF=1,
            o_DATAOUT=read,
        )
        m.d.comb += (self.data if copied else self.read_data).eq(register(m, read, "registered"))
        if copied:
            m.submodules.copy = copy = Ice40Ram(WORD_BITS, len(copied))
            in_copy = self.address[len(copy.address) :] == copied.start // len(copied)
            m.d.comb += [
                copy.address.eq(self.address),
                copy.write.eq(self.write & in_copy),
                copy.write_data.eq(self.write_data),
                copy.read_address.eq(self.read_address),
                self.read_data.eq(copy.read_data),
            ]
        return m


class Ice40Multiplier(Multiplier):
    def elaborate(self, platform: Any) -> Instance:
        unused = (
            *("AHOLD", "BHOLD", "CHOLD", "DHOLD", "IRSTTOP", "IRSTBOT", "ORSTTOP", "ORSTBOT"),
            *("OLOADTOP", "OLOADBOT", "ADDSUBTOP", "ADDSUBBOT", "OHOLDTOP", "OHOLDBOT"),
        )
        whole_product = Const(0b11, 2)
        return Instance(
            "SB_MAC16",
            p_A_REG=1,
            p_B_REG=1,
            p_A_SIGNED=1,
            p_B_SIGNED=1,
            p_PIPELINE_16x16_MULT_REG2=1,
            p_TOPOUTPUT_SELECT=whole_product,
            p_BOTOUTPUT_SELECT=whole_product,
            i_CLK=ClockSignal(),
            i_CE=1,
            i_A=self.a,
            i_B=self.b,
            i_C=Const(0, WORD_BITS),
            i_D=Const(0, WORD_BITS),
            o_O=self.product,
            **dict[str, Any].fromkeys((f"i_{name}" for name in unused), 0),
        )


class Ice40Primitives:
    def ram(self, width: int, depth: int) -> Ram:
        return Ice40Ram(width, depth)

    def dual_port_ram(self, width: int, depth: int) -> Ram:
        raise ValueError("the iCE40's RAMs have one read port, so its array must be compact")

    def table(self, depth: int, second_reads: range | None = None) -> Ram:
        return Ice40Table(depth, second_reads)

    def multiplier(self) -> Multiplier:
        return Ice40Multiplier()

    def subtractor(self, width: int) -> Subtractor:
        return Subtractor(width)

    def load(self, m: Module, held: Value, value: Value, enable: Value) -> None:
        """Gates and not a clock enable, which the tools would send round a global buffer."""
        taken = enable.replicate(len(held))
        m.d.sync += held.eq(value & taken | held & ~taken)

    def delay(self, m: Module, value: Value, name: str, cycles: int) -> Value:
        """A ring in block RAM, since every flip-flop costs a whole logic cell."""
        m.submodules[f"{name}_ring"] = ring = Ice40Ram(len(value), 1 << bits_for(cycles + 1))
        m.d.sync += ring.read_address.eq(ring.read_address + 1)
        m.d.comb += [
            ring.address.eq(ring.read_address + (cycles - RAM_LATENCY)),
            ring.write.eq(1),
            ring.write_data.eq(value),
        ]
        return ring.read_data

    def less(self, left: Value, right: Value) -> Value:
        """The borrow of one carry chain, which is faster here than any further level of LUTs."""
        return (left - right)[-1]
