"""The whole accelerator, from the byte stream to the data memory's port."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neuroplane_reference.formats import WORD_BITS

from .array import TileArray
from .array_port import ArrayPort
from .bus import ACCESS, data_port
from .framing import ALWAYS_READY_BYTES, BYTES
from .geometry import Geometry
from .link import Link
from .pipeline import delayed, is_any, register
from .primitives import RAM_LATENCY, Primitives
from .registers import Registers
from .sequencer import Sequencer
from .timing import RUN_TAIL_CYCLES
from .wire import Space

# Long enough for the slowest of the registers and RAMs on the bus.
_ACCESS_CYCLES = RAM_LATENCY + 2


class Core(wiring.Component):
    """`rx` and `tx` carry the protocol's bytes.

    Nothing happens unless a run is `running` or a request is `serving`. `damaged` pulses for each
    frame that is dropped. `clock_hz` is only reported to the host; 0 stands for a simulation.
    """

    def __init__(self, geometry: Geometry, primitives: Primitives, clock_hz: int = 0) -> None:
        self._wire_cycles = geometry.wire_cycles
        self._link = Link(geometry, primitives)
        self._registers = Registers(geometry, clock_hz)
        self._sequencer = Sequencer(geometry, primitives)
        self._port = ArrayPort(geometry)
        self._array = TileArray(geometry, primitives)
        self._results = primitives.ram(WORD_BITS, geometry.transfer_words)
        super().__init__(
            {
                "rx": In(ALWAYS_READY_BYTES),
                "tx": Out(BYTES),
                "memory": Out(data_port(geometry)),
                "running": Out(1),
                "serving": Out(1),
                "damaged": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.link = link = self._link
        m.submodules.registers = registers = self._registers
        m.submodules.sequencer = sequencer = self._sequencer
        m.submodules.port = port = self._port
        m.submodules.array = array = self._array
        m.submodules.results = self._results
        wiring.connect(m, wiring.flipped(self.rx), link.rx)
        wiring.connect(m, link.tx, wiring.flipped(self.tx))

        running = register(m, registers.running, "run")
        issued = Mux(running, sequencer.broadcast, port.broadcast)
        finished = registers.running & sequencer.finished
        tail = Signal(range(RUN_TAIL_CYCLES + 1))
        m.d.sync += tail.eq(Mux(finished, tail + 1, 0))
        m.d.comb += [
            self.running.eq(running),
            self.serving.eq(link.serving),
            self.damaged.eq(link.damaged),
            sequencer.running.eq(running),
            sequencer.winner.eq(array.winner),
            registers.finished.eq(tail == RUN_TAIL_CYCLES),
            registers.writes.eq(link.writes),
            registers.steps_left.eq(sequencer.steps_left),
            array.broadcast.eq(register(m, issued, "issued")),
            array.selected_tiles.eq(register(m, Mux(running, -1, port.selected_tiles), "selected")),
        ]
        self._record_results(m)
        self._decode_bus(m)
        return m

    def _record_results(self, m: Module) -> None:
        results, array = self._results, self._array
        m.d.sync += [
            results.write.eq(array.result_valid & self.running),
            results.write_data.eq(array.result),
            results.address.eq(Mux(self.running, results.address + results.write, 0)),
        ]

    def _decode_bus(self, m: Module) -> None:
        bus, registers, sequencer = self._link.bus, self._registers, self._sequencer
        access, start = (
            delayed(m, wire, wire.name, self._wire_cycles)
            for wire in (bus.access.as_value(), bus.start)
        )
        access = ACCESS(access)
        for space, loader in (
            (Space.CONTROL, registers.control),
            (Space.SETTINGS, sequencer.settings),
            (Space.LANE_PROGRAM, sequencer.lane_program),
            (Space.SCALAR_PROGRAM, sequencer.scalar_program),
            (Space.SCHEDULE, sequencer.schedule),
            (Space.WINDOWS, sequencer.windows),
        ):
            m.d.comb += [loader.offset.eq(access.offset), loader.data.eq(access.data)]
            m.d.sync += loader.write.eq(start & access.write & (access.space == space))

        to_array = register(m, bus.access.space >= Space.WEIGHTS, "to_array")
        to_memory = register(m, (bus.access.space == Space.DATA) & bus.access.write, "to_memory")
        immediate = delayed(m, start & ~to_array & ~to_memory, "immediate", _ACCESS_CYCLES - 1)
        stored = self._share_memory(m, access, start & to_memory)
        with m.If(immediate):
            is_status = access.space == Space.STATUS
            m.d.sync += bus.read_data.eq(
                Mux(is_status, registers.status_word, self._results.read_data)
            )
        with m.Elif(self._array.result_valid & to_array & ~self.running):
            m.d.sync += bus.read_data.eq(self._array.result)
        m.d.comb += [
            self._port.access.eq(access),
            self._port.start.eq(start & to_array),
            registers.status_index.eq(access.offset),
            self._results.read_address.eq(access.offset),
        ]
        m.d.sync += [
            bus.done.eq(immediate | stored | self._port.done),
            bus.refused.eq(self.running & ~is_any(access.space, Space.STATUS, Space.CONTROL)),
        ]

    def _share_memory(self, m: Module, access: Any, start: Any) -> Any:
        """The host writes only between runs, so the two users never meet. Returns its `done`."""
        outer, inner = self.memory, self._sequencer.memory
        writing = Signal()
        with m.If(start):
            m.d.sync += writing.eq(1)
        with m.Elif(outer.request.ready):
            m.d.sync += writing.eq(0)
        m.d.comb += [
            outer.request.valid.eq(writing | inner.request.valid),
            outer.request.payload.write.eq(writing),
            outer.request.payload.data.eq(access.data),
            outer.request.payload.address.eq(
                Mux(writing, access.offset, inner.request.payload.address)
            ),
            inner.request.ready.eq(outer.request.ready),
            inner.response.valid.eq(outer.response.valid),
            inner.response.payload.eq(outer.response.payload),
        ]
        return writing & outer.request.ready
