"""docs/protocol.md against the definitions. Its small driver runs with the manual's examples."""

import re
from dataclasses import asdict
from pathlib import Path

import pytest

from neuroplane_hdl import instructions, link, wire
from neuroplane_hdl.geometry import Geometry, bits_for
from neuroplane_hdl.timing import SCALAR_LATENCY, Latencies
from neuroplane_reference.shuffle import permutations

PAGE = (Path(__file__).parents[2] / "docs" / "protocol.md").read_text()
GEOMETRIES = [
    Geometry(tiles, lanes, lane_depth=256, tile_depth=4096, row_words=64, compact=compact)
    for tiles, lanes in ((1, 8), (2, 4), (5, 16), (16, 8))
    for compact in (False, True)
]


def table(heading):
    """The cells of each row, by the name in its first."""
    section = re.search(rf"^#+ {heading}\n(.*?)^#", PAGE, re.M | re.S)[1]
    rows = re.findall(r"^\| `(\w+)` \|(.*)", section, re.M)
    return {name: [cell.strip(" `") for cell in rest.split("|")] for name, rest in rows}


def value(cell, geometry):
    return eval(cell, {"bits": bits_for, **asdict(geometry)})


@pytest.mark.parametrize(
    ("heading", "kind"),
    [
        ("Replies", wire.ReplyStatus),
        ("Spaces", wire.Space),
        *(
            (name, getattr(instructions, name))
            for name in ("Change", "Product", "Source", "Factor", "Finish", "Target", "Shared")
        ),
    ],
)
def test_values(heading, kind):
    given = {name: int(cells[0], 0) for name, cells in table(heading).items()}
    assert given == {member.name: member.value for member in kind}


@pytest.mark.parametrize(
    ("heading", "layout"),
    [("Status", wire.STATUS), ("Settings", wire.SETTINGS), ("Snapshots", wire.SNAPSHOT)],
)
def test_registers(heading, layout):
    given = {name: (16 * int(cells[0]), int(cells[1])) for name, cells in table(heading).items()}
    assert given == {name: (field.offset, field.width) for name, field in layout}


def test_packed_fields():
    for geometry in GEOMETRIES:
        for heading, layout in (
            ("Requests", link._HEADER),
            ("Offsets in the last four spaces", wire.ARRAY_ADDRESS),
            ("Lane instructions", instructions.lane_instruction(geometry)),
            ("Scalar instructions", instructions.scalar_instruction(geometry)),
        ):
            given = [(name, value(cells[0], geometry)) for name, cells in table(heading).items()]
            assert given == [(name, field.width) for name, field in layout]


def test_latencies():
    given = table("Latencies")
    memory = given.pop("memory")
    assert set(given) == {n for n in vars(Latencies) if n[0] != "_"} - {
        *("shared", "tile", "unpadded_total", "result", "access")  # which no program sees
    }
    for geometry in GEOMETRIES:
        assert value(memory[geometry.compact], geometry) == SCALAR_LATENCY
        for name, cells in given.items():
            if name != "total" or geometry.tiles > 1:
                expected = getattr(Latencies(geometry), name)
                assert value(cells[geometry.compact], geometry) == expected, (name, geometry)


def test_the_shuffle_and_the_version():
    mix, fold, rotation = re.search(r"```text\n(v = .*)\n(.*)\n.*right by (\d+)", PAGE).groups()
    rounds, turn, values = int(re.search(r"in (\d+) rounds", PAGE)[1]), int(rotation), []
    for counter in range(2048):
        names = {"v": counter, "key": 0x89ABCDEF, "mask": 2047}
        for _ in range(rounds):
            exec(f"{mix}; {fold}; key = (key >> {turn} | key << {32 - turn}) % 2**32", names)
        values.append(names["v"])
    assert values == permutations(0x89ABCDEF, 1, 2047)[0].tolist()
    assert f"This is version {wire.VERSION}." in PAGE
