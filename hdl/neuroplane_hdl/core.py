"""The whole accelerator, from the byte stream to the data memory's port."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neuroplane_reference.formats import WORD_BITS

from .arbiter import Arbiter
from .array import TileArray
from .array_port import ArrayPort
from .bus import ACCESS, data_port
from .framing import ALWAYS_READY_BYTES, BYTES
from .geometry import Geometry
from .link import Link
from .pipeline import delayed, register
from .primitives import RAM_LATENCY, Primitives
from .registers import Registers
from .sequencer import Sequencer
from .snapshot import Snapshot
from .timing import RUN_TAIL_CYCLES
from .wire import Space

# Long enough for the slowest of the registers and RAMs on the bus.
_ACCESS_CYCLES = RAM_LATENCY + 2


class Core(wiring.Component):
    """`rx` and `tx` carry the protocol's bytes.

    Nothing happens unless a run or a snapshot is `running` or a request is `serving`. `damaged`
    pulses for each frame that is dropped. `clock_hz` is only reported to the host; 0 stands for a
    simulation.
    """

    def __init__(self, geometry: Geometry, primitives: Primitives, clock_hz: int = 0) -> None:
        self._wire_cycles = geometry.wire_cycles
        self._link = Link(geometry, primitives)
        self._registers = Registers(geometry, clock_hz)
        self._sequencer = Sequencer(geometry, primitives)
        self._port = ArrayPort(geometry)
        self._arbiter = Arbiter(geometry)
        self._snapshot = None if geometry.compact else Snapshot(geometry)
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
        m.submodules.arbiter = self._arbiter
        m.submodules.results = self._results
        wiring.connect(m, wiring.flipped(self.rx), link.rx)
        wiring.connect(m, link.tx, wiring.flipped(self.tx))
        wiring.connect(m, sequencer.memory, self._arbiter.fetcher)
        wiring.connect(m, self._arbiter.memory, wiring.flipped(self.memory))

        running = register(m, registers.running, "run")
        issued = Mux(running, sequencer.broadcast, port.broadcast)
        finished = registers.running & sequencer.finished
        tail = Signal(range(RUN_TAIL_CYCLES + 1))
        m.d.sync += tail.eq(Mux(finished, tail + 1, 0))
        m.d.comb += [
            self.running.eq(running | registers.copying),
            self.serving.eq(link.serving),
            self.damaged.eq(link.damaged),
            sequencer.running.eq(running),
            sequencer.nearest.eq(array.nearest),
            sequencer.total.eq(array.total),
            array.winner.eq(sequencer.winner),
            registers.winner.eq(sequencer.winner),
            registers.finished.eq(tail == RUN_TAIL_CYCLES),
            registers.writes.eq(link.writes),
            registers.steps_left.eq(sequencer.steps_left),
            array.broadcast.eq(register(m, issued, "issued")),
            array.selected_tiles.eq(register(m, Mux(running, -1, port.selected_tiles), "selected")),
        ]
        self._record_results(m, running)
        self._decode_bus(m, running)
        return m

    def _record_results(self, m: Module, running: Value) -> None:
        results, array = self._results, self._array
        m.d.sync += [
            results.write.eq(array.result_valid & running),
            results.write_data.eq(array.result),
            results.address.eq(Mux(running, results.address + results.write, 0)),
        ]

    def _decode_bus(self, m: Module, running: Value) -> None:
        bus, registers, sequencer = self._link.bus, self._registers, self._sequencer
        snapshot, copying = self._snapshot, registers.copying
        access, start = (
            delayed(m, wire, wire.name, self._wire_cycles)
            for wire in (bus.access.as_value(), bus.start)
        )
        access = ACCESS(access)
        loaders = {
            Space.CONTROL: registers.control,
            Space.SETTINGS: sequencer.settings,
            Space.LANE_PROGRAM: sequencer.lane_program,
            Space.SCALAR_PROGRAM: sequencer.scalar_program,
            Space.SCHEDULE: sequencer.schedule,
            **({Space.SNAPSHOT: snapshot.loader} if snapshot else {}),
        }
        for space, loader in loaders.items():
            m.d.comb += [loader.offset.eq(access.offset), loader.data.eq(access.data)]
            m.d.sync += loader.write.eq(start & access.write & (access.space == space))

        to_array = register(m, bus.access.space >= Space.WEIGHTS, "to_array")
        to_memory = (bus.access.space == Space.DATA) & (bus.access.write | bool(snapshot))
        to_memory = register(m, to_memory, "to_memory")
        immediate = delayed(m, start & ~to_array & ~to_memory, "immediate", _ACCESS_CYCLES - 1)
        self._start_accesses(m, access, start & to_array, start & to_memory)
        is_status = access.space == Space.STATUS
        with m.If(immediate):
            m.d.sync += bus.read_data.eq(
                Mux(is_status, registers.status_word, self._results.read_data)
            )
        with m.Elif(self._array.result_valid & to_array & ~running):
            m.d.sync += bus.read_data.eq(self._array.result)
        allowed = is_status | (access.space == Space.CONTROL)
        memory_done = self._arbiter.done
        if snapshot:
            memory_done = register(m, memory_done & ~copying, "memory_done")
            answer = register(m, self.memory.response.payload, "answer")
            with m.If(memory_done):
                m.d.sync += bus.read_data.eq(answer)
            allowed |= (access.space == Space.DATA) & ~access.write
        m.d.comb += [
            registers.status_index.eq(access.offset),
            self._results.read_address.eq(access.offset),
        ]
        m.d.sync += [
            bus.done.eq(immediate | ((memory_done | self._port.done) & ~copying)),
            bus.refused.eq(running & ~allowed | copying & ~is_status),
        ]

    def _start_accesses(self, m: Module, access: Any, to_array: Value, to_memory: Value) -> None:
        """The array and the data memory serve the link or, while there is one, the snapshot."""
        port, arbiter, snapshot = self._port, self._arbiter, self._snapshot
        request = Signal.like(arbiter.request)
        m.d.comb += [
            request.address.eq(access.offset),
            request.write.eq(access.write if snapshot else 1),
            request.data.eq(access.data),
        ]
        if snapshot:
            m.submodules.snapshot = snapshot
            with m.If(self._array.result_valid):
                m.d.sync += snapshot.word.eq(self._array.result)
            m.d.comb += [
                snapshot.read_done.eq(port.done),
                snapshot.store_done.eq(arbiter.done),
                self._registers.copying.eq(snapshot.copying),
            ]
            access = register(m, Mux(snapshot.copying, snapshot.access, access), "array_access")
            request = register(m, Mux(snapshot.copying, snapshot.request, request), "request")
            to_array = register(m, to_array | snapshot.read, "array_start")
            to_memory = register(m, to_memory | snapshot.store, "memory_start")
        m.d.comb += [
            port.access.eq(access),
            port.start.eq(to_array),
            arbiter.request.eq(request),
            arbiter.start.eq(to_memory),
        ]
