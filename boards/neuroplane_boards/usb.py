"""How a board's serial port is known on USB. This module needs none of the `boards` extra."""

from typing import NamedTuple


class UsbSerial(NamedTuple):
    vendor: int
    product: int
    interface: int | None = None
    """Which is the UART, on a chip that has several."""

    def __str__(self) -> str:
        return f"{self.vendor:04x}:{self.product:04x}"


FT231X = UsbSerial(0x0403, 0x6015)
FT2232H_B = UsbSerial(0x0403, 0x6010, interface=1)
