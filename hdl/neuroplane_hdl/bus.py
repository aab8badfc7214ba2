"""The two ports through which words move: the host's bus, and the data memory."""

from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from neuroplane_reference.formats import WORD_BITS

from .geometry import Geometry
from .wire import SPACE_SHIFT

ACCESS = data.StructLayout({"offset": SPACE_SHIFT, "space": 4, "write": 1, "data": WORD_BITS})

HOST_BUS = wiring.Signature(
    {
        # One word at a time: `access` is steady from before the `start` pulse until `done` pulses.
        "access": Out(ACCESS),
        "start": Out(1),
        "done": In(1),
        # Steady from `done` until the next `start`.
        "read_data": In(WORD_BITS),
        # Whether the access would disturb a run; valid two cycles after `access`.
        "refused": In(1),
    }
)

# Write-only view of the bus, for a memory that takes a word in any cycle.
LOADER = wiring.Signature({"offset": Out(SPACE_SHIFT), "data": Out(WORD_BITS), "write": Out(1)})


def data_request(geometry: Geometry) -> data.StructLayout:
    return data.StructLayout({"address": geometry.data_bits, "write": 1, "data": WORD_BITS})


def data_port(geometry: Geometry) -> wiring.Signature:
    """Each read is answered in order, any number of cycles later."""
    return wiring.Signature(
        {
            "request": Out(stream.Signature(data_request(geometry))),
            "response": In(wiring.Signature({"payload": Out(WORD_BITS), "valid": Out(1)})),
        }
    )
