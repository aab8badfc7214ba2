"""Frames on the byte stream: SLIP escapes and a CRC-32. wire.frame is the software form."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.crc.catalog import CRC32_ISO_HDLC
from amaranth.lib.wiring import In, Out

from .pipeline import register
from .wire import CRC, END, ESCAPE, ESCAPED_END, ESCAPED_ESCAPE

BYTES = stream.Signature(8)
ALWAYS_READY_BYTES = wiring.Signature({"payload": Out(8), "valid": Out(1)})
MESSAGE = stream.Signature(data.StructLayout({"byte": 8, "last": 1}))


class Deframer(wiring.Component):
    """Undoes the escapes. Throughput: one byte a cycle.

    `message` includes the CRC's bytes. `ended` pulses after them, and `intact` says if they match.
    """

    line: In(ALWAYS_READY_BYTES)
    message: Out(ALWAYS_READY_BYTES)
    ended: Out(1)
    intact: Out(1)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.crc = crc = CRC32_ISO_HDLC(8).create()
        byte = self.line.payload
        escaped = Signal()
        m.d.sync += [self.message.valid.eq(0), crc.start.eq(0)]
        with m.If(self.line.valid):
            m.d.sync += [
                escaped.eq(byte == ESCAPE),
                crc.start.eq(byte == END),
                self.message.valid.eq((byte != END) & (byte != ESCAPE)),
                self.message.payload.eq(Mux(escaped, Mux(byte == ESCAPED_END, END, ESCAPE), byte)),
            ]
        m.d.comb += [crc.data.eq(self.message.payload), crc.valid.eq(self.message.valid)]
        m.d.sync += [self.ended.eq(crc.start), self.intact.eq(crc.match_detected)]
        return m


class Framer(wiring.Component):
    """Wraps each message in END bytes, with its CRC. Throughput: one byte in three cycles."""

    message: In(MESSAGE)
    line: Out(BYTES)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.crc = crc = CRC32_ISO_HDLC(8).create()
        byte, out = Signal(8), self.line
        body_done, crc_bytes_sent = Signal(), Signal(range(CRC.size + 1))
        is_end, is_escape = (
            register(m, byte == END, "is_end"),
            register(m, byte == ESCAPE, "is_esc"),
        )
        m.d.comb += crc.data.eq(byte)
        m.d.sync += [crc.valid.eq(0), crc.start.eq(0)]
        with m.If(out.ready):
            m.d.sync += out.valid.eq(0)

        def send(value: Any, then: str) -> None:
            with m.If(~out.valid):
                m.d.sync += [out.payload.eq(value), out.valid.eq(1)]
                m.next = then

        with m.FSM():
            with m.State("IDLE"):
                m.d.sync += [crc.start.eq(1), body_done.eq(0), crc_bytes_sent.eq(0)]
                with m.If(self.message.valid):
                    send(END, "NEXT")
            with m.State("NEXT"):
                with m.If(~body_done):
                    m.d.comb += self.message.ready.eq(1)
                    with m.If(self.message.valid):
                        m.d.sync += [
                            byte.eq(self.message.payload.byte),
                            body_done.eq(self.message.payload.last),
                            crc.valid.eq(1),
                        ]
                        m.next = "CLASSIFY"
                with m.Elif(crc_bytes_sent == CRC.size):
                    send(END, "IDLE")
                with m.Else():
                    m.d.sync += [
                        byte.eq(crc.crc.word_select(crc_bytes_sent[:2], 8)),
                        crc_bytes_sent.eq(crc_bytes_sent + 1),
                    ]
                    m.next = "CLASSIFY"
            with m.State("CLASSIFY"):
                m.next = "SEND"
            with m.State("SEND"):
                with m.If(is_end | is_escape):
                    send(ESCAPE, "SEND_ESCAPED")
                with m.Else():
                    send(byte, "NEXT")
            with m.State("SEND_ESCAPED"):
                send(Mux(is_end, ESCAPED_END, ESCAPED_ESCAPE), "NEXT")
        return m
