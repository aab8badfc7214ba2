"""Which requests move a checkpoint's words to and from the array, or out of a snapshot."""

from dataclasses import dataclass

import numpy as np

from neuroplane_hdl import wire
from neuroplane_hdl.geometry import Geometry
from neuroplane_hdl.wire import Space
from neuroplane_reference.formats import Indices

# The link moves about this many words in the time that a request takes to turn round.
_REQUEST_WORDS = 150


@dataclass(frozen=True)
class Transfer:
    """`count` words from `address` on. Those at `offsets` are the checkpoint's words `held`."""

    address: int
    count: int
    offsets: Indices
    held: Indices


def in_weights(addresses: Indices) -> np.ndarray:
    return addresses >> wire.SPACE_SHIFT == Space.WEIGHTS


def _grouped(addresses: Indices, held: Indices, longest_strides: Indices) -> list[Transfer]:
    """In rising order. A word joins the one before it if that is within its stride."""
    order = np.argsort(addresses, kind="stable")
    addresses, held = addresses[order], held[order]
    cuts = np.flatnonzero(np.diff(addresses) > longest_strides[order][1:]) + 1
    return [
        Transfer(int(each[0]), int(each[-1] - each[0]) + 1, each - each[0], words)
        for each, words in zip(np.split(addresses, cuts), np.split(held, cuts), strict=True)
    ]


def array_transfers(addresses: Indices) -> list[Transfer]:
    """Only one lane's own weights may have gaps, which a write fills with zeros.

    Words for all tiles come later, so they can lie in those gaps.
    """
    own = in_weights(addresses) & (wire.address_field(addresses, "tile") != wire.ALL_TILES)
    offsets = wire.address_field(addresses, "offset")
    return _grouped(addresses, np.arange(len(addresses)), np.where(own, offsets, offsets > 0))


def snapshot_rows(addresses: Indices) -> int:
    return int(wire.address_field(addresses[in_weights(addresses)], "offset").max()) + 1


def snapshot_transfers(addresses: Indices, geometry: Geometry) -> list[Transfer]:
    """Counted from a snapshot's start. It holds only those words that are weights."""
    held = np.flatnonzero(in_weights(addresses))
    tile, lane, row = (
        wire.address_field(addresses[held], name) for name in ("tile", "lane", "offset")
    )
    lanes = np.where(tile == wire.ALL_TILES, 0, tile) * geometry.lanes + lane
    return _grouped(
        lanes * snapshot_rows(addresses) + row, held, np.full(len(held), _REQUEST_WORDS)
    )
