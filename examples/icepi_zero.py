"""The Icepi Zero, revision 1.3: an ECP5 25F with a 50 MHz clock, 32 MB of SDRAM and an FT231X."""

from amaranth_boards.icepi_zero import IcepiZero1_3Platform

from neuroplane_boards.ecp5 import Ecp5Board
from neuroplane_boards.floorplan import FLOORPLANS
from neuroplane_boards.usb import UsbSerial
from neuroplane_hdl.geometry import Geometry
from neuroplane_hdl.sdram import SDRAM_WORDS


class IcepiZero(Ecp5Board):
    loader_name = "icepi-zero"
    usb = UsbSerial(0x0403, 0x6015)


floorplan = FLOORPLANS["25F"]
geometry = Geometry(tiles=len(floorplan.tiles), data_words=SDRAM_WORDS)
BOARDS = [IcepiZero("icepi-zero", geometry, 130_000_000, IcepiZero1_3Platform, floorplan)]
