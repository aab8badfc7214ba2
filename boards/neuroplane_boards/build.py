"""Builds a board's bitstream with the YoWASP tools, and caches it under a hash of the design."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sysconfig
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from amaranth.build.run import BuildPlan

from .board import Board

_STAGES = {"top.rpt": "synthesis", "top.tim": "place and route", "report.json": "packing"}


class BuildError(Exception):
    pass


@dataclass(frozen=True)
class Build:
    bitstream: Path
    fmax_mhz: float
    utilisation: dict[str, dict[str, int]]
    """For each resource, how many are `used` and `available`."""


def design_hash(board: Board, build_plan: BuildPlan) -> str:
    tools = " ".join(version(package) for package in board.family.packages)
    return hashlib.sha256(build_plan.digest() + tools.encode()).hexdigest()[:16]


def build(board: Board, cache: Path, announce: Callable[[str], None] = lambda stage: None) -> Build:
    """Raises BuildError if a tool fails or the design misses its clock."""
    announce("elaboration")
    build_plan = board.plan()
    folder = cache / f"{board.name}-{design_hash(board, build_plan)}"
    if not folder.exists():
        cache.mkdir(parents=True, exist_ok=True)
        # A failed build stays for its logs, under a name that is never taken for a good one.
        work = Path(tempfile.mkdtemp(prefix=f"{folder.name}-unfinished-", dir=cache))
        build_plan.extract(work)
        _run_tools(board.family.tools, build_plan, work, announce)
        if folder.exists():
            shutil.rmtree(work)
        else:
            work.rename(folder)
    report = json.loads((folder / "report.json").read_text())
    return Build(
        bitstream=folder / board.family.bitstream,
        fmax_mhz=round(min(clock["achieved"] for clock in report["fmax"].values()), 2),
        utilisation={
            name: report["utilization"][cell] for cell, name in board.family.resources.items()
        },
    )


def _run_tools(
    tools: dict[str, str], build_plan: BuildPlan, work: Path, announce: Callable[[str], None]
) -> None:
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)])
    log = work / "build.log"
    waiting = dict(_STAGES)
    with (
        log.open("w") as output,
        subprocess.Popen(
            ["sh", f"{build_plan.script}.sh"],
            cwd=work,
            env={**os.environ, **tools, "PATH": path},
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
    if process.returncode:
        errors = re.findall(r"^ERROR: (.*)", log.read_text(), re.MULTILINE)
        raise BuildError(f"the build failed: {errors[0] if errors else 'see its log'} ({log})")
