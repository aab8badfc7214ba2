"""Finds the serial ports that may be boards, by their USB ids alone. It opens none of them."""

from typing import NamedTuple

from serial.tools import list_ports

_FT231X, _FT2232H = (0x0403, 0x6015), (0x0403, 0x6010)


class Port(NamedTuple):
    name: str
    board: str
    usb_id: str


def likely_ports() -> list[Port]:
    boards = {_FT231X: "a ULX3S", _FT2232H: "an iCEBreaker"}
    return [
        Port(port.device, boards[port.vid, port.pid], f"{port.vid:04x}:{port.pid:04x}")
        for port in sorted(list_ports.comports(), key=lambda port: port.device)
        if (port.vid, port.pid) in boards
        # The FT2232H's first channel programs the board; the second is its UART.
        and not ((port.vid, port.pid) == _FT2232H and (port.location or "").endswith(".0"))
    ]
