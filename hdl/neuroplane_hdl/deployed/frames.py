"""What goes into a deployed core and what comes out. docs/core.md describes it in words."""

from amaranth.lib import data, enum, stream

from neuroplane_reference.formats import WORD_BITS

from ..geometry import Geometry, bits_for
from ..wire import ARRAY_ADDRESS

ANSWER_BITS = 32
IMAGE_VERSION = 1


class Request(enum.Enum, shape=3):  # type: ignore[call-arg]
    PREDICT = 0
    LEARN = 1
    READ_WEIGHTS = 2
    WRITE_WEIGHTS = 3
    LOAD = 4


class Fault(enum.Enum, shape=3):  # type: ignore[call-arg]
    """The one word that answers a frame which is refused."""

    NONE = 0
    NO_MODEL = 1
    WRONG_LENGTH = 2
    WRONG_CORE = 3
    UNKNOWN_REQUEST = 4


REQUESTS = stream.Signature(data.StructLayout({"data": WORD_BITS, "last": 1, "request": Request}))
"""A frame's first word says what is requested."""
ANSWERS = stream.Signature(data.StructLayout({"data": ANSWER_BITS, "last": 1, "fault": 1}))
"""Every frame of requests gets one frame of answers."""

# An image is the core's signature and then records: a target, the last offset, and the words.
# The last record is for the weights, and holds that many for each lane of each tile in turn.
TARGET = data.StructLayout(
    {"lane": ARRAY_ADDRESS["lane"].width, "tile": ARRAY_ADDRESS["tile"].width, "space": 4}
)
"""For a program, `lane` says which word of each instruction the record holds."""

DEPTHS = ("lane_depth", "tile_depth", "row_words", "program_depth", "transfer_words")
_SIGNATURE = data.StructLayout(
    {"version": 4, "last_lane": 4, "tiles": 8, **dict.fromkeys(DEPTHS, 3)}
)
LEAST_DEPTH = 64

MODEL_SETTINGS = data.StructLayout(
    {
        "last_input": 16,
        "last_word": 16,  # of a row to learn from
        "lowest_input": 16,
        "highest_input": 16,
        "is_map": 16,
        "hexagonal": 16,
        "answer_cycles": 32,
        "learn_cycles": 32,  # after those
        "answer_words": 16,
        "last_member": 16,  # the address of the last member's results
        "limit": 48,
        "log_rate": 16,
        "inverse_squared_radius": 16,
        "extra_fraction_bits": 16,
        "dither_key": 32,
    }
)
MAP_ANSWER_WORDS = 4


def core_signature(geometry: Geometry) -> int:
    """An image fits only a core with the signature that it was compiled for."""
    depths = {name: bits_for(getattr(geometry, name) // LEAST_DEPTH) for name in DEPTHS}
    fields = {"version": IMAGE_VERSION, "last_lane": geometry.lanes - 1, "tiles": geometry.tiles}
    return int(_SIGNATURE.const(fields | depths).as_bits())
