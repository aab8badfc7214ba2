"""The host's end of the protocol, on any pyserial port."""

import time
from contextlib import suppress
from typing import Any

import numpy as np
import serial

from neuroplane_hdl import wire
from neuroplane_hdl.wire import Command, Outcome
from neuroplane_reference.formats import Words

from ..errors import DeviceError

_POLL_SECONDS = 0.02
_ATTEMPTS = 5


def open_port(name: str) -> Any:
    try:
        port = serial.serial_for_url(
            name, wire.BAUD, timeout=_POLL_SECONDS, write_timeout=5, exclusive=True
        )
    except (serial.SerialException, ValueError) as error:
        raise DeviceError(
            f"cannot open the port {name}: {error}. A device is cpu, sim, a serial port or a "
            "pyserial URL"
        ) from error
    # FTDI chips hold a short reply for 16 ms unless asked not to; other ports have no such mode.
    with suppress(AttributeError, NotImplementedError, ValueError):
        port.set_low_latency_mode(True)
    return port


class Link:
    """One request at a time, sent again under the same number until it is answered."""

    def __init__(self, port: Any, name: str, patience: float = 0.5) -> None:
        self._port, self._name, self._patience = port, name, patience
        self._sequence = 0
        self._received = b""

    def read(self, address: int, count: int) -> Words:
        pieces = [
            self._request(Command.READ, address + first, min(wire.MAX_WORDS, count - first))
            for first in range(0, count, wire.MAX_WORDS)
        ]
        return np.frombuffer(b"".join(pieces), "<i2")

    def write(self, address: int, words: Words) -> None:
        words = words.ravel().astype("<i2", copy=False)
        for first in range(0, len(words), wire.MAX_WORDS):
            piece = words[first : first + wire.MAX_WORDS]
            self._request(Command.WRITE, address + first, len(piece), piece.tobytes())

    def close(self) -> None:
        self._port.close()

    def _request(self, command: Command, address: int, count: int, payload: bytes = b"") -> bytes:
        self._sequence = (self._sequence + 1) % 256
        header = wire.REQUEST_HEADER.pack(self._sequence, command, count, address)
        frame = wire.frame(header + payload)
        expected = 2 * count if command == Command.READ else 0
        try:
            for _ in range(_ATTEMPTS):
                self._port.write(frame)
                if (reply := self._await_reply(expected)) is not None:
                    return reply
        except (serial.SerialException, OSError) as error:
            raise DeviceError(f"the connection to {self._name} broke: {error}") from error
        raise DeviceError(
            f"{self._name} does not answer. Check the cable, and that the board holds "
            "Neuroplane's bitstream"
        )

    def _await_reply(self, expected: int) -> bytes | None:
        deadline = time.monotonic() + self._patience
        while time.monotonic() < deadline:
            self._received += self._port.read(max(1, self._port.in_waiting))
            *frames, self._received = self._received.split(bytes([wire.END]))
            for message in filter(None, map(wire.unframe, frames)):
                header, body = message[: wire.REPLY_HEADER.size], message[wire.REPLY_HEADER.size :]
                if header == wire.REPLY_HEADER.pack(self._sequence, Outcome.DONE):
                    if len(body) == expected:
                        return body
                elif header == wire.REPLY_HEADER.pack(self._sequence, Outcome.BUSY):
                    raise DeviceError(f"{self._name} is busy with a run that another program began")
                elif header == wire.REPLY_HEADER.pack(self._sequence, Outcome.MALFORMED):
                    raise DeviceError(f"{self._name} did not understand a request")
        return None
