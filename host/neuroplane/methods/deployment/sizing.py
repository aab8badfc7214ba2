"""The size of the core that a model needs, and whether a chip has room for it."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

from amaranth.hdl import Fragment, Instance

from neuroplane.devices.array.compiler.deployed import Layout, lay_out
from neuroplane.errors import CapacityError, InputError
from neuroplane.wording import count
from neuroplane_hdl.deployed.engine import Engine
from neuroplane_hdl.deployed.frames import DEPTHS, LEAST_DEPTH
from neuroplane_hdl.deployed.rom import pack
from neuroplane_hdl.ecp5 import Ecp5Primitives
from neuroplane_hdl.geometry import MAX_LANES, Geometry, bits_for
from neuroplane_hdl.ice40 import Ice40Primitives
from neuroplane_hdl.instructions import MAX_COUNT
from neuroplane_hdl.primitives import Primitives
from neuroplane_reference.online import Learner
from neuroplane_sim.models import ModelPrimitives


@dataclass(frozen=True)
class Family:
    """Limits are those of its largest chip. A block RAM holds `block_words` whatever is asked."""

    chip: str
    primitives: Primitives
    lanes: int
    most_lanes: int
    """In one tile."""
    most_tiles: int
    deepest: int
    block_words: int
    cells: dict[str, tuple[str, int]]
    """For each hard block, its plain name and how many there are."""


FAMILIES = {
    "generic": Family("the largest core", ModelPrimitives(), 8, MAX_LANES, 16, 2048, 1024, {}),
    "ecp5": Family(
        *("the largest ECP5", Ecp5Primitives(), 8, MAX_LANES, 16, 2048, 1024),
        {"MULT18X18D": ("multipliers", 156), "DP16KD": ("block_rams", 208)},
    ),
    "ice40": Family(
        *("the iCE40 UP5K", Ice40Primitives(), 4, 4, 1, 1024, 256),
        {
            "SB_MAC16": ("multipliers", 8),
            "SB_RAM40_4K": ("block_rams", 30),
            "SB_SPRAM256KA": ("single_port_rams", 4),
        },
    ),
}


def checked_geometry(*sizes: Any, **more: Any) -> Geometry:
    try:
        return Geometry(*sizes, **more)
    except ValueError as error:
        raise InputError(str(error)) from error


def _cells(fragment: Any) -> Counter[str]:
    own = Counter([fragment.type] if isinstance(fragment, Instance) else [])
    return sum((_cells(part) for part, *_ in fragment.subfragments), own)


def hard_blocks(layout: Layout, family: Family, with_rom: bool) -> dict[str, int]:
    """Empty for a family whose tools infer them."""
    if not family.cells:
        return {}
    cells = _cells(Fragment.get(Engine(layout.code.geometry, family.primitives), None))
    used = {name: cells[cell] for cell, (name, _) in family.cells.items()}
    used["block_rams"] += with_rom * -(-len(pack(layout.image.words)) // family.block_words)
    return used


def block_count(name: str, used: int) -> str:
    return f"{used} {name.replace('_port_', '-port ').replace('_', ' ').replace('rams', 'RAMs')}"


def _trimmed(layout: Layout, least: int) -> Layout:
    depths: Any = {name: max(least, 1 << bits_for(need)) for name, need in layout.needs.items()}
    return lay_out(layout.learner, replace(layout.code.geometry, **depths)) or layout


def _shortage(learner: Learner, geometry: Geometry) -> str:
    held, longest = (
        geometry.total_lanes * geometry.lane_depth,
        min(geometry.row_words, MAX_COUNT - 1),
    )
    if learner.weights.size > held:
        return f"it has {learner.weights.size:,} weights, and there is room for {held:,}"
    if learner.row_words > longest:
        return f"a row has {learner.row_words:,} words, and there is room for {longest:,}"
    return "its weights with their padding, its signals or its program outgrow their memories"


def within_chip(layout: Layout, family: Family, with_rom: bool) -> Layout:
    used = hard_blocks(layout, family, with_rom)
    for name, most in family.cells.values():
        if used[name] > most:
            raise CapacityError(
                f"it needs {block_count(name, used[name])}, and {family.chip} has {most}"
            )
    return layout


def placed(learner: Learner, geometry: Geometry) -> Layout:
    if (layout := lay_out(learner, geometry)) is None:
        raise CapacityError(_shortage(learner, geometry))
    return layout


def sized(
    learner: Learner, family: Family, with_rom: bool, tiles: int | None, lanes: int | None
) -> Layout:
    """On the fewest tiles, unless they are given.

    A core with a ROM is cut down to its model. One without keeps whole block RAMs, for others.
    """
    if (lanes or 0) > family.most_lanes or (tiles or 0) > family.most_tiles:
        most_lanes = f"{count(family.most_tiles, 'tile')} of {family.most_lanes} lanes"
        raise InputError(f"{family.chip} has room for at most {most_lanes}")
    deepest = dict.fromkeys(DEPTHS, family.deepest)
    *fewer, most = (
        checked_geometry(number, family.lanes if lanes is None else lanes, **deepest, compact=True)
        for number in (range(1, family.most_tiles + 1) if tiles is None else [tiles])
    )
    layouts = (lay_out(learner, geometry) for geometry in fewer)
    layout = next(filter(None, layouts), None) or placed(learner, most)
    least = LEAST_DEPTH if with_rom else family.block_words
    return within_chip(_trimmed(layout, least), family, with_rom)
