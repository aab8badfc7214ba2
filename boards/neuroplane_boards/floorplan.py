"""Pins an ECP5's RAMs and multipliers next to the logic that they serve.

Left to itself, nextpnr puts some of them half a chip away, and those wires set the clock.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.optimize import linear_sum_assignment

Point = tuple[float, float]

TILE = "top.system.core.array.tile_"
"""The tiles' modules are called this and their number."""

_RAM, _MULTIPLIER = "DP16KD", "MULT18X18D"
# Hard blocks come in groups of four; these are their columns within a group, and their names.
_GROUPS = {
    _RAM: {0: "EBR0", 2: "EBR1", 4: "EBR2", 6: "EBR3"},
    _MULTIPLIER: {0: "MULT18_0", 1: "MULT18_1", 4: "MULT18_4", 5: "MULT18_5"},
}
_SITE_PITCH = 2.25

# A tile's parts from left to right. The ring of lanes is folded, so that no link is long.
_TILE_ORDER = (
    *("lane_6", "lane_5", "lane_7", "lane_4", "for_lanes", "scalar.values"),
    *("for_scalar", "scalar.derivatives", "lane_0", "lane_3", "lane_1", "lane_2"),
)


@dataclass(frozen=True)
class Chip:
    """Where the hard blocks are, in nextpnr's coordinates."""

    group_columns: Sequence[int]
    ram_rows: Sequence[int]
    multiplier_rows: Sequence[int]

    def sites(self, kind: str) -> dict[str, Point]:
        return {
            f"X{column + offset}/Y{row}/{name}": (column + offset, row)
            for row in (self.ram_rows if kind == _RAM else self.multiplier_rows)
            for column in self.group_columns
            for offset, name in _GROUPS[kind].items()
        }


LFE5U_25F = Chip((*range(4, 23, 9), *range(33, 61, 9)), (25, 37), (13,))
LFE5U_45F = Chip((*range(4, 32, 9), *range(42, 79, 9)), (10, 34, 58), (22, 46))
LFE5U_85F = Chip((*range(4, 59, 9), *range(69, 115, 9)), (22, 46, 70, 82), (10, 34, 58))


@dataclass(frozen=True)
class Floorplan:
    chip: Chip
    tiles: Sequence[Point]
    """The middle of each tile."""
    others: Mapping[str, Point]
    """For blocks outside the tiles, by a part of their module's name; the first match counts."""

    def _wanted(self, block: str) -> Point:
        found = re.search(r"\.tile_(\d+)\.(lane_\d+|for_\w+|scalar\.\w+)", block)
        if found is None:
            return next(point for name, point in self.others.items() if name in block)
        x, y = self.tiles[int(found[1])]
        middle = (len(_TILE_ORDER) - 1) / 2
        slot = _TILE_ORDER.index(found[2]) if found[2] in _TILE_ORDER else middle
        return x + (slot - middle) * _SITE_PITCH, y

    def _sites(self, rtlil: str) -> dict[str, str]:
        """Gives every block a site of its own, with the least total squared displacement."""
        chosen = {}
        for kind in (_RAM, _MULTIPLIER):
            blocks = [
                f"{module}.{cell}"
                for module, body in re.findall(r"^module \\(\S+)\n(.*?)^end$", rtlil, re.M | re.S)
                for cell in re.findall(rf"cell \\{kind} \\(\S+)", body)
            ]
            sites = self.chip.sites(kind)
            if len(blocks) > len(sites):
                raise ValueError(f"the design has {len(blocks)} {kind} and the chip {len(sites)}")
            wanted = np.array([self._wanted(block) for block in blocks])
            cost = ((wanted[:, None] - np.array(list(sites.values()))) ** 2).sum(axis=2)
            names = list(sites)
            for block, site in zip(*linear_sum_assignment(cost), strict=True):
                chosen[blocks[block]] = names[site]
        return chosen

    def yosys_script(self, rtlil: str) -> str:
        """Turns a netlist whose tiles all share tile 0's module into one with every block pinned.

        The copies wait in another design, since each command takes as long as its design is large.
        """
        sites, lines = self._sites(rtlil), []

        def pin(prefix: str, module: str) -> None:
            for block in [block for block in sites if block.startswith(prefix)]:
                cell = f"{module}/{block.removeprefix(prefix)}"
                lines.append(f'setattr -set BEL "{sites.pop(block)}" {cell}')

        tiles = [f"{TILE}{number}" for number in range(len(self.tiles))]
        tiles = [tile for tile in tiles if f"module \\{tile}\n" in rtlil]
        for tile in tiles:
            pin(f"{tile}.", tiles[0])
            lines.append(f"design -copy-to tiles -as {tile} {tiles[0]}")
        pin("top.", "top")
        lines += [f"chtype -set {tile} {tile.replace('.', '/', 1)}" for tile in tiles]
        lines.append(f"design -copy-from tiles {TILE}*")
        lines.append(f"select -assert-none t:{_RAM} t:{_MULTIPLIER} %u a:BEL %d")
        return "\n".join(lines) + "\n"


_SEVEN = [(17, 16), (45, 16), (72, 16), (17, 40), (72, 40), (17, 54), (72, 54)]
_FOUR_BY_FOUR = [(x, y) for y, x in product((14, 36, 56, 76), (16, 43, 82, 109))]

# Block RAM sets each size: 12 for a tile and 16 besides. The 12F keeps to its data sheet's 32.
FLOORPLANS = {
    "12F": Floorplan(LFE5U_25F, [(22, 19)], {"sequencer": (30, 37), "": (50, 37)}),
    "25F": Floorplan(
        LFE5U_25F, [(17, 19), (53, 19), (17, 30)], {"sequencer": (46, 37), "": (62, 37)}
    ),
    "45F": Floorplan(LFE5U_45F, _SEVEN, {"sequencer": (45, 34), "": (45, 58)}),
    "85F": Floorplan(LFE5U_85F, _FOUR_BY_FOUR, {"sequencer": (62, 46), "": (62, 70)}),
}
