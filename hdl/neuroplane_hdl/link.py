"""The device's end of the protocol: it checks a request, carries it out and replies."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from neuroplane_reference.formats import WORD_BITS

from .bus import HOST_BUS
from .framing import ALWAYS_READY_BYTES, BYTES, Deframer, Framer
from .geometry import Geometry, bits_for
from .pipeline import register
from .primitives import Primitives
from .wire import COUNT_BITS, CRC, REQUEST_HEADER, SPACE_SHIFT, Command, ReplyStatus, most_words

_HEADER = data.StructLayout(
    {
        "number": 16,
        "count": COUNT_BITS,
        "command": 16 - COUNT_BITS,
        "offset": SPACE_SHIFT,
        "space": 32 - SPACE_SHIFT,
    }
)
_HEADER_WORDS = REQUEST_HEADER.size // 2
_EMPTY_REQUEST_BYTES = REQUEST_HEADER.size + CRC.size


class _Inbox(wiring.Component):
    """Holds one intact request from `full` until `release`. Bytes that come meanwhile are lost."""

    def __init__(self, geometry: Geometry, primitives: Primitives) -> None:
        words, self._walked_bits = geometry.transfer_words, max(WORD_BITS, geometry.data_bits)
        self._buffer = primitives.ram(WORD_BITS, words)
        super().__init__(
            {
                "line": In(ALWAYS_READY_BYTES),
                "full": Out(1),
                "release": In(1),
                "header": Out(_HEADER),
                "advance": In(1),  # to the next word, and the next address in the header
                "length": Out(range(2 * words + 1)),
                "word": Out(WORD_BITS),
                "damaged": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.deframer = deframer = Deframer()
        m.submodules.buffer = buffer = self._buffer
        wiring.connect(m, wiring.flipped(self.line), deframer.line)
        m.d.comb += self.word.eq(buffer.read_data)
        walked = self.header.offset[: self._walked_bits]
        with m.If(~self.full):
            m.d.sync += buffer.read_address.eq(_HEADER_WORDS)
        with m.Elif(self.advance):
            m.d.sync += [
                buffer.read_address.eq(buffer.read_address + 1),
                walked.eq(walked + 1),
                self.header.count.eq(self.header.count - 1),
            ]

        # One cycle late, to line up with `ended`.
        arrived = register(m, deframer.message.valid, "arrived")
        byte = register(m, deframer.message.payload, "byte")
        received, spoiled = Signal.like(self.length), Signal()
        in_header = Signal(init=1)
        m.d.sync += [buffer.write.eq(0), self.damaged.eq(0)]
        with m.If(arrived & (self.full | received[-1])):
            m.d.sync += spoiled.eq(1)
        with m.Elif(arrived):
            m.d.sync += [
                received.eq(received + 1),
                buffer.write_data.eq(Cat(buffer.write_data[8:], byte)),
                buffer.address.eq(received[1:]),
                buffer.write.eq(received[0]),
            ]
            with m.If(in_header):
                m.d.sync += [
                    self.header.eq(Cat(self.header.as_value()[8:], byte)),
                    in_header.eq(
                        received[: bits_for(REQUEST_HEADER.size)] != REQUEST_HEADER.size - 1
                    ),
                ]
        with m.If(self.release):
            m.d.sync += self.full.eq(0)
        with m.If(deframer.ended):
            m.d.sync += [received.eq(0), spoiled.eq(0), in_header.eq(1)]
            with m.If(deframer.intact & ~spoiled & ~in_header):
                m.d.sync += [self.full.eq(1), self.length.eq(received)]
            with m.Else():
                m.d.sync += self.damaged.eq(received.any() | spoiled)
        return m


class Link(wiring.Component):
    """Turns requests into accesses on `bus`. Throughput: a word in about twelve cycles.

    Nothing is done before a whole request has passed its CRC. Writes are numbered in turn by
    `writes`: the latest is acknowledged again without being done again, and any other is refused.
    """

    rx: In(ALWAYS_READY_BYTES)
    tx: Out(BYTES)
    bus: Out(HOST_BUS)
    writes: Out(16)
    serving: Out(1)
    damaged: Out(1)

    def __init__(self, geometry: Geometry, primitives: Primitives) -> None:
        self._inbox = _Inbox(geometry, primitives)
        self._most_words = most_words(geometry.transfer_words)
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.inbox = inbox = self._inbox
        m.submodules.framer = framer = Framer()
        wiring.connect(m, wiring.flipped(self.rx), inbox.line)
        wiring.connect(m, framer.line, wiring.flipped(self.tx))
        header, access, reply = inbox.header, self.bus.access, framer.message
        status, accepted, any_written, settling = Signal(2), Signal(), Signal(), Signal(3)

        is_write = register(m, header.command == Command.WRITE, "is_write")
        is_read = register(m, header.command == Command.READ, "is_read")
        short_enough = register(m, header.count <= self._most_words, "short_enough")
        payload_bytes = Mux(is_write, 2 * header.count[: bits_for(self._most_words)], 0)
        expected = register(m, _EMPTY_REQUEST_BYTES + payload_bytes, "expected")
        complete = register(m, inbox.length == expected, "complete")
        well_formed = register(m, (is_read | is_write) & short_enough & complete, "well_formed")
        lateness = (self.writes - header.number)[: len(self.writes)]
        recent, repeated = register(m, lateness[1:] == 0, "recent"), register(m, lateness[0], "odd")
        finished = register(m, ~accepted | ~header.count.any(), "finished")
        m.d.comb += [
            self.serving.eq(inbox.full),
            self.damaged.eq(inbox.damaged),
            access.offset.eq(header.offset),
            access.space.eq(header.space),
            access.write.eq(is_write),
            access.data.eq(inbox.word),
        ]
        m.d.sync += [
            self.bus.start.eq(0),
            inbox.release.eq(0),
            inbox.advance.eq(0),
            settling.eq(settling >> 1),
        ]

        def pause(then: str) -> None:
            """Lets the registered flags above, and the inbox's RAM, catch up."""
            m.d.sync += settling.eq(-1)
            m.next = then

        def answer(result: ReplyStatus) -> None:
            m.d.sync += status.eq(result - ReplyStatus.DONE)

        def send(byte: Any, then: str, last: Any = 0) -> None:
            m.d.comb += [
                reply.valid.eq(~settling[0]),
                reply.payload.byte.eq(byte),
                reply.payload.last.eq(last),
            ]
            with m.If(reply.ready & ~settling[0]):
                m.next = then

        with m.FSM():
            with m.State("IDLE"), m.If(inbox.full & ~inbox.release):
                m.d.sync += accepted.eq(0)
                pause("JUDGE")
            with m.State("JUDGE"), m.If(~settling[0]):
                answer(ReplyStatus.DONE)
                with m.If(~well_formed):
                    answer(ReplyStatus.MALFORMED)
                with m.Elif(is_write & (~recent | (repeated & ~any_written))):
                    answer(ReplyStatus.OUT_OF_TURN)
                with m.Elif(is_write & repeated):
                    pass
                with m.Elif(self.bus.refused):
                    answer(ReplyStatus.BUSY)
                with m.Else():
                    m.d.sync += [
                        accepted.eq(1),
                        self.writes.eq(self.writes + is_write),
                        any_written.eq(any_written | is_write),
                    ]
                pause("BEGIN")
            with m.State("BEGIN"), m.If(~settling[0]):
                # A write is acknowledged when it is done; a read's words follow the header.
                with m.If(is_write & ~finished):
                    m.d.sync += self.bus.start.eq(1)
                    m.next = "AWAIT"
                with m.Else():
                    m.next = "NUMBER_LOW"
            with m.State("NUMBER_LOW"):
                send(header.number[:8], "NUMBER_HIGH")
            with m.State("NUMBER_HIGH"):
                send(header.number[8:], "STATUS")
            with m.State("STATUS"):
                send(ReplyStatus.DONE | status, "CONTINUE", last=finished)
            with m.State("CONTINUE"):
                with m.If(finished):
                    m.d.sync += inbox.release.eq(1)
                    m.next = "IDLE"
                with m.Else():
                    m.d.sync += self.bus.start.eq(1)
                    m.next = "AWAIT"
            with m.State("AWAIT"), m.If(self.bus.done):
                m.d.sync += inbox.advance.eq(1)
                with m.If(is_write):
                    pause("BEGIN")
                with m.Else():
                    pause("LOW_BYTE")
            with m.State("LOW_BYTE"):
                send(self.bus.read_data[:8], "HIGH_BYTE")
            with m.State("HIGH_BYTE"):
                send(self.bus.read_data[8:], "CONTINUE", last=finished)
        return m
