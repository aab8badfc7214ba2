"""The routed clock and resources of each board, tied to a hash of its design.

`python -m neuroplane_boards.routed CACHE BOARD...` builds those boards and records their figures.
"""

import hashlib
import json
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any

from .board import Board
from .build import RECORD, build, recorded


def design_digest(board: Board) -> str:
    """Of everything that the tools are given, less the lines that name Amaranth's version."""
    digest = hashlib.sha256()
    for name, content in sorted(board.plan().files.items()):
        lines = (line for line in content.splitlines() if "Amaranth" not in line)
        digest.update("\n".join([name, *lines]).encode())
    return digest.hexdigest()[:16]


def routed_figures(board: Board) -> dict[str, Any] | None:
    """None if the design is no longer the one that was routed."""
    figures = recorded().get(board.name)
    return figures if figures and figures["design"] == design_digest(board) else None


def record(board: Board, cache: Path) -> None:
    built = build(board, cache, print)
    figures = {
        "design": design_digest(board),
        "tools": {package: version(package) for package in ("amaranth", *board.family.packages)},
        "lanes": board.geometry.total_lanes,
        "clock_mhz": board.clock_hz / 1e6,
        "seed": built.seed,
        "fmax_mhz": built.fmax_mhz,
        "utilisation": built.utilisation,
    }
    RECORD.write_text(
        json.dumps(recorded() | {board.name: figures}, indent=1, sort_keys=True) + "\n"
    )


if __name__ == "__main__":
    from .catalogue import find

    for board_name in sys.argv[2:]:
        record(find(board_name), Path(sys.argv[1]))
