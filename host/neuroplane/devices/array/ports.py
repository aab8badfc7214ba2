"""Finds the serial ports that may be boards, by their USB ids alone. It opens none of them."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from serial.tools import list_ports

from neuroplane_boards.usb import FT231X, FT2232H_B, UsbSerial

SUPPORTED = {FT231X: "a ULX3S", FT2232H_B: "an iCEBreaker"}


class Port(NamedTuple):
    name: str
    board: str
    usb_id: str


def _matches(port: Any, usb: UsbSerial) -> bool:
    """Not every system says which interface a port is."""
    interface = re.search(r":\w+\.(\d+)$", port.location or "")
    other = interface and usb.interface not in (None, int(interface[1]))
    return (port.vid, port.pid) == (usb.vendor, usb.product) and not other


def likely_ports(boards: Mapping[UsbSerial, str] = SUPPORTED) -> list[Port]:
    return [
        Port(port.device, board, str(usb))
        for port in sorted(list_ports.comports(), key=lambda port: port.device)
        for usb, board in boards.items()
        if _matches(port, usb)
    ]
