"""The sizes that a bitstream is built with, and that it reports to the host."""

from dataclasses import dataclass

from neuroplane_reference.formats import TABLE_SIZE

MAX_LANES = 16
MAX_TILES = 255


def bits_for(count: int) -> int:
    """The width of an index into `count` things."""
    return (count - 1).bit_length()


@dataclass(frozen=True)
class Geometry:
    """Depths count 16-bit words, or instructions."""

    tiles: int
    lanes: int = 8
    """In each tile."""
    lane_depth: int = 1024
    """Weights in each lane."""
    tile_depth: int = 1024
    """Signals, errors and grid positions in each tile."""
    row_words: int = 1024
    """The longest row of data, targets included."""
    program_depth: int = 1024
    data_words: int = 1 << 16
    transfer_words: int = 1024
    """The buffers for one request, and for a run's results."""
    compact: bool = False
    """For the smallest chips: updates take multiplier cycles, and there are no snapshots."""

    def __post_init__(self) -> None:
        if not (1 <= self.tiles <= MAX_TILES and 4 <= self.lanes <= MAX_LANES):
            raise ValueError(
                f"an array has 1 to {MAX_TILES} tiles of 4 to {MAX_LANES} lanes, "
                f"got {self.tiles} of {self.lanes}"
            )
        depths = (
            self.lane_depth,
            self.tile_depth,
            self.row_words,
            self.program_depth,
            self.transfer_words,
        )
        if not all(64 <= depth <= 1 << 16 and depth.bit_count() == 1 for depth in depths):
            raise ValueError(f"depths are powers of two from 64 to 65536, got {depths}")
        if self.row_words > 4096:
            raise ValueError(f"sums are proved to fit for rows of up to 4096, got {self.row_words}")
        if not self.row_words <= self.data_words <= 1 << 24:
            raise ValueError(f"data memory holds one row to 2**24 words, got {self.data_words}")

    @property
    def total_lanes(self) -> int:
        return self.tiles * self.lanes

    @property
    def wire_cycles(self) -> int:
        """The registers in a wire that may cross the chip. A single tile has no such wires."""
        return int(self.tiles > 1)

    @property
    def address_bits(self) -> int:
        """Wide enough for a tile's memory and its tables."""
        return bits_for(max(self.tile_depth, TABLE_SIZE))

    @property
    def data_bits(self) -> int:
        return bits_for(self.data_words)
