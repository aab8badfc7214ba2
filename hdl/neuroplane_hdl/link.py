"""The device's end of the protocol: it checks a request, carries it out and replies."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from neuroplane_reference.formats import WORD_BITS

from .bus import HOST_BUS
from .framing import BYTES, UNSTOPPABLE_BYTES, Deframer, Framer
from .geometry import bits_for
from .pipeline import register
from .primitives import Primitives
from .wire import CHECK, MAX_WORDS, REQUEST_HEADER, SPACE_SHIFT, Command, Outcome

_HEADER = data.StructLayout(
    {"sequence": 8, "command": 8, "count": 16, "offset": SPACE_SHIFT, "space": 32 - SPACE_SHIFT}
)
_HEADER_WORDS = REQUEST_HEADER.size // 2
_EMPTY_REQUEST_BYTES = REQUEST_HEADER.size + CHECK.size
_BUFFER_WORDS = 1 << bits_for(MAX_WORDS + _EMPTY_REQUEST_BYTES // 2)


class _Inbox(wiring.Component):
    """Holds one intact request from `full` until `release`. Bytes that come meanwhile are lost."""

    line: In(UNSTOPPABLE_BYTES)
    full: Out(1)
    release: In(1)
    header: Out(_HEADER)
    length: Out(range(2 * _BUFFER_WORDS + 1))
    read_address: In(range(_BUFFER_WORDS))
    read_data: Out(WORD_BITS)
    damaged: Out(1)

    def __init__(self, primitives: Primitives) -> None:
        self._buffer = primitives.ram(WORD_BITS, _BUFFER_WORDS)
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.deframer = deframer = Deframer()
        m.submodules.buffer = buffer = self._buffer
        wiring.connect(m, wiring.flipped(self.line), deframer.line)
        m.d.comb += [buffer.read_address.eq(self.read_address), self.read_data.eq(buffer.read_data)]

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
    """Turns requests into accesses on `bus`. Throughput: a word in about ten cycles.

    Nothing is done before a whole request has passed its check, and a write that repeats the
    previous request's sequence number is acknowledged without being done again.
    """

    rx: In(UNSTOPPABLE_BYTES)
    tx: Out(BYTES)
    bus: Out(HOST_BUS)
    serving: Out(1)
    damaged: Out(1)

    def __init__(self, primitives: Primitives) -> None:
        self._inbox = _Inbox(primitives)
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.inbox = inbox = self._inbox
        m.submodules.framer = framer = Framer()
        wiring.connect(m, wiring.flipped(self.rx), inbox.line)
        wiring.connect(m, framer.line, wiring.flipped(self.tx))
        header, access, reply = inbox.header, self.bus.access, framer.message

        words_left = Signal(range(MAX_WORDS + 1))
        outcome, word = Signal(8), Signal(WORD_BITS)
        done_sequence, any_done = Signal(8), Signal()
        settling = Signal(3)

        is_write = register(m, header.command == Command.WRITE, "is_write")
        is_read = register(m, header.command == Command.READ, "is_read")
        short_enough = register(m, header.count <= MAX_WORDS, "short_enough")
        payload_bytes = Mux(is_write, 2 * header.count[: len(words_left)], 0)
        expected = register(m, _EMPTY_REQUEST_BYTES + payload_bytes, "expected")
        complete = register(m, inbox.length == expected, "complete")
        repeated = register(m, any_done & (header.sequence == done_sequence), "repeated")
        finished = register(m, ~words_left.any(), "finished")
        m.d.comb += [self.serving.eq(inbox.full), self.damaged.eq(inbox.damaged)]
        m.d.sync += [self.bus.start.eq(0), inbox.release.eq(0), settling.eq(settling >> 1)]

        def pause(then: str) -> None:
            """Lets the registered flags above, and the inbox's RAM, catch up."""
            m.d.sync += settling.eq(-1)
            m.next = then

        def send(byte: Any, then: str, last: Any = 0) -> None:
            m.d.comb += [
                reply.valid.eq(1),
                reply.payload.byte.eq(byte),
                reply.payload.last.eq(last),
            ]
            with m.If(reply.ready):
                m.next = then

        with m.FSM():
            with m.State("IDLE"), m.If(inbox.full & ~inbox.release):
                m.d.sync += [
                    access.offset.eq(header.offset),
                    access.space.eq(header.space),
                    access.write.eq(header.command == Command.WRITE),
                    inbox.read_address.eq(_HEADER_WORDS),
                ]
                pause("JUDGE")
            with m.State("JUDGE"), m.If(~settling[0]):
                m.d.sync += [words_left.eq(0), outcome.eq(Outcome.DONE)]
                with m.If(~((is_read | is_write) & short_enough & complete)):
                    m.d.sync += outcome.eq(Outcome.MALFORMED)
                with m.Elif(is_write & repeated):
                    pass
                with m.Elif(self.bus.refused):
                    m.d.sync += outcome.eq(Outcome.BUSY)
                with m.Else():
                    m.d.sync += [
                        words_left.eq(header.count),
                        done_sequence.eq(header.sequence),
                        any_done.eq(1),
                    ]
                pause("BEGIN")
            with m.State("BEGIN"), m.If(~settling[0]):
                # A write is acknowledged when it is done; a read's words follow the header.
                with m.If(is_write & ~finished):
                    m.next = "ACCESS"
                with m.Else():
                    m.next = "SEQUENCE"
            with m.State("SEQUENCE"):
                send(header.sequence, "OUTCOME")
            with m.State("OUTCOME"):
                send(outcome, "CONTINUE", last=finished)
            with m.State("CONTINUE"):
                with m.If(finished):
                    m.d.sync += inbox.release.eq(1)
                    m.next = "IDLE"
                with m.Else():
                    m.next = "ACCESS"
            with m.State("ACCESS"):
                m.d.sync += [
                    access.data.eq(inbox.read_data),
                    inbox.read_address.eq(inbox.read_address + 1),
                    words_left.eq(words_left - 1),
                    self.bus.start.eq(1),
                ]
                m.next = "AWAIT"
            with m.State("AWAIT"), m.If(self.bus.done):
                m.d.sync += word.eq(self.bus.read_data)
                m.next = "STEP"
            with m.State("STEP"):
                m.d.sync += access.offset.eq(access.offset + 1)
                with m.If(is_write):
                    m.next = "BEGIN"
                with m.Else():
                    m.next = "LOW_BYTE"
            with m.State("LOW_BYTE"):
                send(word[:8], "HIGH_BYTE")
            with m.State("HIGH_BYTE"):
                send(word[8:], "CONTINUE", last=finished)
        return m
