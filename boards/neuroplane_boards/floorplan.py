"""Pins an ECP5's RAMs and multipliers next to the logic that they serve.

Left to itself, nextpnr puts some of them half a chip away, and those wires set the clock.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

Point = tuple[float, float]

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

    def _wanted(self, module: str) -> Point:
        found = re.search(r"\.tile_(\d+)\.(lane_\d+|for_\w+|scalar\.\w+)", module)
        if found is None:
            return next(point for name, point in self.others.items() if name in module)
        x, y = self.tiles[int(found[1])]
        middle = (len(_TILE_ORDER) - 1) / 2
        slot = _TILE_ORDER.index(found[2]) if found[2] in _TILE_ORDER else middle
        return x + (slot - middle) * _SITE_PITCH, y

    def yosys_script(self, rtlil: str) -> str:
        """Gives every block a site of its own, with the least total squared displacement."""
        lines = []
        for kind in (_RAM, _MULTIPLIER):
            blocks = [
                (module, cell)
                for module, body in re.findall(r"^module \\(\S+)\n(.*?)^end$", rtlil, re.M | re.S)
                for cell in re.findall(rf"cell \\{kind} \\(\S+)", body)
            ]
            sites = self.chip.sites(kind)
            if len(blocks) > len(sites):
                raise ValueError(f"the design has {len(blocks)} {kind} and the chip {len(sites)}")
            wanted = np.array([self._wanted(module) for module, _ in blocks])
            cost = ((wanted[:, None] - np.array(list(sites.values()))) ** 2).sum(axis=2)
            names = list(sites)
            for block, site in zip(*linear_sum_assignment(cost), strict=True):
                lines.append(f'setattr -set BEL "{names[site]}" {"/".join(blocks[block])}')
        return "\n".join(lines) + "\n"
