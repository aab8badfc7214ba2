"""The host's end of the protocol, on any pyserial port."""

import errno
import secrets
import time
from contextlib import suppress
from typing import Any

import numpy as np
import serial

from neuroplane import stopping
from neuroplane.errors import DeviceError
from neuroplane_hdl import wire
from neuroplane_hdl.wire import Command, ReplyStatus, Space
from neuroplane_reference.formats import Words

_POLL_SECONDS = 0.005
_LONGEST_WAIT_FACTOR = 6
_BITS_PER_BYTE = 10
_SMALLEST_BUFFER = 64
# A serial chip's small buffer overflows while the host stalls, and then only short replies survive.
_FAILURES_TO_SHORTEN, _SUCCESSES_TO_LENGTHEN = 2, 64
_SHORTEST_READ = wire.most_words(_SMALLEST_BUFFER)
_LONGEST_FRAME = 4 << wire.COUNT_BITS


def open_port(name: str) -> Any:
    try:
        port = serial.serial_for_url(
            name, wire.BAUD, timeout=_POLL_SECONDS, write_timeout=2, exclusive=True
        )
    except (serial.SerialException, ValueError) as error:
        raise DeviceError(f"cannot open the port {name}: {_advice(error)}") from error
    # FTDI chips hold a short reply for 16 ms unless asked not to; other ports have no such mode.
    with suppress(AttributeError, NotImplementedError, ValueError):
        port.set_low_latency_mode(True)
    return port


def _advice(error: Exception) -> str:
    code = getattr(error, "errno", None)
    if code in (errno.EAGAIN, errno.EBUSY):
        return "it is in use by another program"
    if code == errno.EACCES:
        return "permission is denied. On Linux, join the group that owns it, usually dialout"
    cause = "there is no such port" if code == errno.ENOENT else str(error)
    return (
        f"{cause}. A device is cpu, sim, sim:BOARD, a pyserial URL, or a port that "
        "`neuroplane devices` lists"
    )


class Link:
    """One request at a time, sent again under the same number until it is answered.

    It waits `first_wait` seconds, then longer, and gives up after `patience`.
    `retries` counts the repeats. Reads that keep failing are halved, and later grow again.
    """

    def __init__(
        self, port: Any, name: str, patience: float = 3.0, first_wait: float = 0.04
    ) -> None:
        self._port, self.name, self._patience = port, name, patience
        self._first_wait = first_wait
        self._most_words = self._read_words = _SHORTEST_READ
        self._successes = 0
        # Random, so that no reply left over from an earlier program can pass for a new one.
        self._reads = secrets.randbelow(wire.NUMBERS)
        self._writes = 0
        self._received = b""
        self._answered = False
        self.retries = self.bytes_moved = self.requests = 0

    def greet(self) -> dict[str, int]:
        """Checks the device's version, learns its state and returns it. Call this first."""
        magic, version = self.read(wire.address(Space.STATUS), 2).view("<u2").tolist()
        if (magic, version) != (wire.MAGIC, wire.VERSION):
            raise DeviceError(
                f"the bitstream on {self.name} is of another version: it speaks protocol "
                f"{version}, "
                f"and this program {wire.VERSION}. Run `neuroplane flash BOARD`"
            )
        status = self.status()
        self._writes = status["writes"]
        self._most_words = wire.most_words(max(status["transfer_words"], _SMALLEST_BUFFER))
        self._read_words = self._most_words
        return status

    def status(self) -> dict[str, int]:
        words = self.read(wire.address(Space.STATUS), wire.word_count(wire.STATUS))
        return wire.unpack(wire.STATUS, words.tobytes())

    def read(self, address: int, count: int) -> Words:
        got = bytearray()
        while (first := len(got) // 2) < count:
            self._reads = (self._reads + 1) % wire.NUMBERS
            words = min(self._read_words, count - first)
            got += self._request(self._reads, Command.READ, address + first, words)
            self._successes += words == self._read_words
            if self._successes == _SUCCESSES_TO_LENGTHEN:
                self._successes, self._read_words = 0, min(2 * self._read_words, self._most_words)
        return np.frombuffer(bytes(got), "<i2")

    def write(self, address: int, words: Words) -> None:
        words = words.ravel().astype("<i2", copy=False)
        for first in range(0, len(words), self._most_words):
            piece = words[first : first + self._most_words]
            self._request(self._writes, Command.WRITE, address + first, len(piece), piece.tobytes())
            self._writes = (self._writes + 1) % wire.NUMBERS

    def write_fields(self, space: Space, layout: Any, fields: dict[str, int]) -> None:
        self.write(wire.address(space), np.frombuffer(wire.pack(layout, fields), "<i2"))

    def confirm(self) -> None:
        """A device that has been reset still answers reads, but refuses even a write of nothing."""
        self._request(self._writes, Command.WRITE, wire.address(Space.CONTROL), 0)
        self._writes = (self._writes + 1) % wire.NUMBERS

    def close(self) -> None:
        self._port.close()

    def _request(
        self, number: int, command: Command, address: int, count: int, payload: bytes = b""
    ) -> bytes:
        """A read may give fewer words than `count`."""
        give_up, wait, failures = time.monotonic() + self._patience, self._first_wait, 0
        try:
            while time.monotonic() < give_up:
                stopping.check()
                frame = wire.request(number, command, address, count, payload)
                expected = 2 * count if command == Command.READ else 0
                on_the_wire = (len(frame) + expected) * _BITS_PER_BYTE / wire.BAUD
                self._port.write(frame)
                if (reply := self._await_reply(number, expected, on_the_wire + wait)) is not None:
                    self.requests += 1
                    self.bytes_moved += len(frame) + len(
                        wire.frame(bytes(wire.REPLY_HEADER.size) + reply)
                    )
                    return reply
                self.retries += 1
                failures += 1
                if failures >= _FAILURES_TO_SHORTEN and expected > 2 * _SHORTEST_READ:
                    self._read_words = count = max(count // 2, _SHORTEST_READ)
                    self._successes = 0
                wait = min(1.5 * wait, _LONGEST_WAIT_FACTOR * self._first_wait)
        except (serial.SerialException, OSError) as error:
            raise DeviceError(
                f"the connection to {self.name} broke; is its cable in? ({error})"
            ) from error
        if self._answered:
            raise DeviceError(f"{self.name} has stopped answering. Check its cable and its power")
        raise DeviceError(
            f"{self.name} does not answer. Check that it is the board's port, and load the "
            "bitstream with `neuroplane flash BOARD`"
        )

    def _await_reply(self, number: int, expected: int, seconds: float) -> bytes | None:
        refusals = {
            ReplyStatus.BUSY: "is busy with a run that another program began",
            ReplyStatus.MALFORMED: "did not understand a request",
            ReplyStatus.OUT_OF_TURN: "has been reset, or is in use by another program",
        }
        deadline = time.monotonic() + seconds
        while True:
            late = time.monotonic() > deadline
            self._received += self._port.read(max(1, self._port.in_waiting))
            *frames, rest = self._received.split(bytes([wire.END]))
            self._received = rest[-_LONGEST_FRAME:]
            for message in filter(None, map(wire.unframe, frames)):
                header, body = message[: wire.REPLY_HEADER.size], message[wire.REPLY_HEADER.size :]
                if (
                    header == wire.REPLY_HEADER.pack(number, ReplyStatus.DONE)
                    and len(body) == expected
                ):
                    self._answered = True
                    return body
                for refusal, meaning in refusals.items():
                    if message == wire.REPLY_HEADER.pack(number, refusal):
                        raise DeviceError(f"{self.name} {meaning}")
            if late:
                return None
