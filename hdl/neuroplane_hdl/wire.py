"""The wire format and the address map. docs/protocol.md describes them in words."""

import struct
import zlib
from collections.abc import Mapping
from enum import IntEnum
from typing import Any

from amaranth.lib import data

from neuroplane_reference.formats import WORD_BITS

MAGIC = 0x504E
VERSION = 2
BAUD = 3_000_000

# SLIP framing (RFC 1055).
END, ESCAPE, ESCAPED_END, ESCAPED_ESCAPE = 0xC0, 0xDB, 0xDC, 0xDD

REQUEST_HEADER = struct.Struct("<HHI")
"""Number; command in the top four bits, over the count of words; address."""
COUNT_BITS = 12
REPLY_HEADER = struct.Struct("<HB")
"""The request's number, and the status."""
CRC = struct.Struct("<I")
NUMBERS = 1 << 16


def most_words(transfer_words: int) -> int:
    """In one request. The device's buffer holds its header and CRC too."""
    return min(transfer_words, 1 << COUNT_BITS) - 8


class Command(IntEnum):
    READ = 1
    WRITE = 2


class ReplyStatus(IntEnum):
    DONE = 0x80
    MALFORMED = 0x81
    BUSY = 0x82
    OUT_OF_TURN = 0x83


SPACE_SHIFT = 28


class Space(IntEnum):
    STATUS = 0
    CONTROL = 1
    SETTINGS = 2
    LANE_PROGRAM = 3
    SCALAR_PROGRAM = 4
    SCHEDULE = 5
    DATA = 6
    RESULTS = 7
    SNAPSHOT = 8
    # The rest are inside the tiles.
    WEIGHTS = 12
    TILE_MEMORY = 13
    VALUE_TABLE = 14
    DERIVATIVE_TABLE = 15


ARRAY_ADDRESS = data.StructLayout({"offset": 16, "lane": 4, "tile": 8})
ALL_TILES = 0xFF

INSTRUCTION_WORDS = 8


def address(space: Space, offset: int = 0, tile: int = 0, lane: int = 0) -> int:
    in_array = tile << ARRAY_ADDRESS["tile"].offset | lane << ARRAY_ADDRESS["lane"].offset
    return space << SPACE_SHIFT | in_array | offset


def address_field(addresses: Any, name: str) -> Any:
    """The tile, lane or offset of one address, or of an array of them."""
    field = ARRAY_ADDRESS[name]
    return addresses >> field.offset & (1 << field.width) - 1


STATUS = data.StructLayout(
    {
        "magic": 16,
        "version": 16,
        "tiles": 16,
        "lanes": 16,
        "lane_depth": 32,
        "tile_depth": 32,
        "row_words": 32,
        "program_depth": 32,
        "data_words": 32,
        "transfer_words": 32,
        "compact": 16,
        "winner": 16,  # the position that the latest run ended with
        "clock_hz": 32,  # 0 in the simulator
        "writes": 16,  # the number that the next write must carry
        "running": 16,
        "copying": 16,  # a snapshot is under way
        "steps_left": 32,
        "cycles": 48,  # of the latest run
    }
)

SETTINGS = data.StructLayout(
    {
        "steps": 32,
        "step_cycles": 32,
        "rows": 32,
        "row_words": 16,
        "shuffled": 16,
        "shuffle_mask": 32,
        "shuffle_counter": 32,
        "shuffle_key": 32,
        "dither_key": 32,
        "extra_fraction_bits": 16,
        "stage": 16,
        "last_stage": 16,
        "stage_steps": 32,
        "stage_steps_left": 32,
        "frozen": 16,  # a bit for each of the first two steps: it changes no weight
        "winner": 16,
    }
)

SNAPSHOT = data.StructLayout({"address": 32, "last_row": 16})

MIN_STEP_CYCLES = 24


def word_count(layout: data.Layout) -> int:
    return -(-layout.size // WORD_BITS)


def pack(layout: data.StructLayout, fields: Mapping[str, Any], words: int | None = None) -> bytes:
    """Unlike `layout.const`, refuses a value that its field would cut short."""
    bits = 0
    for name, given in fields.items():
        field, value = layout[name], int(getattr(given, "value", given))
        if not 0 <= value < 1 << field.width:
            raise ValueError(f"{name} has {field.width} bits, got {value}")
        bits |= value << field.offset
    return bits.to_bytes(2 * (words or word_count(layout)), "little")


def unpack(layout: data.StructLayout, payload: bytes) -> dict[str, int]:
    bits = int.from_bytes(payload, "little")
    return {str(name): bits >> field.offset & ((1 << field.width) - 1) for name, field in layout}


_END, _ESCAPE = bytes([END]), bytes([ESCAPE])
_END_PAIR, _ESCAPE_PAIR = bytes([ESCAPE, ESCAPED_END]), bytes([ESCAPE, ESCAPED_ESCAPE])


def frame(message: bytes) -> bytes:
    """The leading END cuts off whatever noise came before."""
    checked = message + CRC.pack(zlib.crc32(message))
    return _END + checked.replace(_ESCAPE, _ESCAPE_PAIR).replace(_END, _END_PAIR) + _END


def request(number: int, command: int, place: int, count: int, payload: bytes = b"") -> bytes:
    return frame(REQUEST_HEADER.pack(number, command << COUNT_BITS | count, place) + payload)


def unframe(between_ends: bytes) -> bytes | None:
    """The message, or None if it is damaged."""
    checked = between_ends.replace(_END_PAIR, _END).replace(_ESCAPE_PAIR, _ESCAPE)
    message, crc = checked[: -CRC.size], checked[-CRC.size :]
    return message if message and crc == CRC.pack(zlib.crc32(message)) else None
