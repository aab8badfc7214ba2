"""Builds a board's bitstream with the YoWASP tools, and caches it under a hash of the design."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sysconfig
import tempfile
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from amaranth.build import ResourceError
from amaranth.build.run import BuildPlan
from amaranth.hdl import UnusedElaboratable

from .board import Board

ATTEMPTS = 6
"""How many of nextpnr's seeds a build tries."""
RECORD = Path(__file__).with_name("routed.json")

_STAGES = {"top.rpt": "synthesis", "top.tim": "place and route", "report.json": "packing"}


class BuildError(Exception):
    pass


@dataclass(frozen=True)
class Build:
    bitstream: Path
    seed: int
    fmax_mhz: float
    utilisation: dict[str, dict[str, int]]
    """For each resource, how many are `used` and `available`."""


def recorded() -> dict[str, dict[str, Any]]:
    """The figures of each board's routed design; routed.py writes them."""
    return dict(json.loads(RECORD.read_text()))


def design_hash(board: Board, build_plan: BuildPlan) -> str:
    tools = " ".join(version(package) for package in board.family.packages)
    return hashlib.sha256(build_plan.digest() + tools.encode()).hexdigest()[:16]


def build(board: Board, cache: Path, announce: Callable[[str], None] = lambda stage: None) -> Build:
    """Raises BuildError if a tool fails, or if no seed meets the clock with the family's margin."""
    announce("elaboration")
    try:
        build_plan = board.plan()
    except (ResourceError, ValueError) as error:
        # Every part that was not reached would otherwise add a warning of its own.
        warnings.simplefilter("ignore", UnusedElaboratable)
        raise BuildError(f"{board.name} cannot be built: {error}") from error
    folder = cache / f"{board.name}-{design_hash(board, build_plan)}"
    if not folder.exists():
        cache.mkdir(parents=True, exist_ok=True)
        # A failed build stays for its logs, under a name that is never taken for a good one.
        work = Path(tempfile.mkdtemp(prefix=f"{folder.name}-unfinished-", dir=cache))
        build_plan.extract(work)
        (work / "seed").write_text(str(_close_timing(board, build_plan, work, announce)))
        if folder.exists():
            shutil.rmtree(work)
        else:
            work.rename(folder)
    cells = json.loads((folder / "report.json").read_text())["utilization"]
    return Build(
        bitstream=folder / board.family.bitstream,
        seed=int((folder / "seed").read_text()),
        fmax_mhz=_fmax_mhz(folder),
        utilisation={name: cells[cell] for cell, name in board.family.resources.items()},
    )


def cached_bitstreams(board: Board, cache: Path) -> list[Path]:
    return list(cache.glob(f"{board.name}-*/{board.family.bitstream}"))


def _fmax_mhz(folder: Path) -> float:
    clocks = json.loads((folder / "report.json").read_text())["fmax"].values()
    return float(round(min(clock["achieved"] for clock in clocks), 2))


def _seeds(board: Board) -> list[int]:
    """The one that closed the recorded design comes first."""
    first = recorded().get(board.name, {}).get("seed", 1)
    return list(dict.fromkeys([first, *range(1, ATTEMPTS + 1)]))[:ATTEMPTS]


def _close_timing(
    board: Board, build_plan: BuildPlan, work: Path, announce: Callable[[str], None]
) -> int:
    """Leaves the first build that is fast enough in `work`, and returns its seed."""
    required, best = board.family.required_mhz(board.clock_hz), 0.0
    tools, log = dict(board.family.tools), work / "build.log"
    for seed in _seeds(board):
        if _run_tools(tools | {"SEED": str(seed)}, build_plan, log, announce):
            reached = _fmax_mhz(work)
        elif late := re.search(r"^ERROR: Max frequency.*: ([\d.]+) MHz", log.read_text(), re.M):
            reached = float(late[1])
        else:
            errors = re.findall(r"^ERROR: (.*)", log.read_text(), re.M)
            raise BuildError(f"the build failed: {errors[0] if errors else 'see its log'} ({log})")
        if reached >= required:
            return seed
        announce(f"seed {seed} reached {reached:.2f} MHz, and {required:.2f} is needed")
        with suppress(FileNotFoundError):
            (work / "top.tim").rename(work / f"seed-{seed}.tim")
        best = max(best, reached)
        (work / board.family.bitstream).unlink(missing_ok=True)
        # The netlist does not depend on the seed.
        tools["YOSYS"] = "true"
    raise BuildError(
        f"the build missed its clock with {ATTEMPTS} seeds: the best reached {best:.2f} MHz, and "
        f"{board.clock_hz / 1e6:g} MHz with its margin needs {required:.2f} ({log})"
    )


def _run_tools(
    variables: dict[str, str], build_plan: BuildPlan, log: Path, announce: Callable[[str], None]
) -> bool:
    """Runs the plan's script in the log's folder, and says whether it succeeded."""
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)])
    work, waiting = log.parent, dict(_STAGES)
    for name in waiting:
        (work / name).unlink(missing_ok=True)
    with (
        log.open("w") as output,
        subprocess.Popen(
            ["sh", f"{build_plan.script}.sh"],
            cwd=work,
            env={**os.environ, **variables, "PATH": path},
            stdout=output,
            stderr=subprocess.STDOUT,
        ) as process,
    ):
        while process.returncode is None:
            try:
                process.wait(1)
            except subprocess.TimeoutExpired:
                for name in [name for name in waiting if (work / name).exists()]:
                    announce(waiting.pop(name))
    return not process.returncode
