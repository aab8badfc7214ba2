"""The ULX3S: an ECP5 with a 25 MHz clock, SDRAM and an FT231X serial port."""

from typing import Any

from amaranth.build import Attrs, Pins, Resource
from amaranth.hdl import Module
from amaranth_boards import ulx3s

from neuroplane_hdl.geometry import Geometry
from neuroplane_hdl.sdram import SDRAM_WORDS

from .board import pin
from .ecp5 import Ecp5Board
from .floorplan import FLOORPLANS
from .usb import FT231X

# The ESP32 reboots the board when its gpio0 goes low. That pin is L2 up to revision 3.0 and F1
# from 3.1.6; on the older boards F1 is the ESP32's enable, so it is only ever pulled up.
_ESP32_PINS = [
    Resource("esp32_hold", index, Pins(name, dir="oe"), Attrs(IO_TYPE="LVCMOS33", PULLMODE="UP"))
    for index, name in enumerate(("L2", "F1"))
]


class Ulx3s(Ecp5Board):
    loader_name = "ulx3s"
    usb = FT231X
    bootloader_bytes = 0x200000
    leds = (2, 1, 0)  # green, orange and red

    def connect_others(self, m: Module, platform: Any) -> None:
        platform.add_resources(_ESP32_PINS)
        for index, driven in enumerate((True, False)):
            hold = pin(m, f"esp32_{index}", "o", platform.request("esp32_hold", index, dir="-"))
            m.d.comb += [hold.o.eq(1), hold.oe.eq(driven)]


def _board(size: str, megahertz: int) -> Ulx3s:
    floorplan, platform_class = FLOORPLANS[size], getattr(ulx3s, f"ULX3S_{size}_Platform")
    geometry = Geometry(tiles=len(floorplan.tiles), data_words=SDRAM_WORDS)
    return Ulx3s(f"ulx3s-{size.lower()}", geometry, megahertz * 10**6, platform_class, floorplan)


BOARDS = [_board("12F", 130), _board("25F", 130), _board("45F", 125), _board("85F", 125)]
