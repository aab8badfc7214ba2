"""Compiles the simulator on first use, and caches it under a hash of its sources."""

import hashlib
import json
import logging
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import neuroplane_hdl
from neuroplane_hdl.geometry import Geometry
from neuroplane_reference import formats, sampling

_HERE = Path(__file__).parent
_POLL_SECONDS = 0.05
_log = logging.getLogger("neuroplane.sim")

# One file spares the compiler its headers again, and short functions take it far less time.
ONE_FILE = ("--output-split", "0", "--output-split-cfuncs", "1000")


class SimulatorError(Exception):
    pass


def _source_hash(*variant: object) -> str:
    """Of the source files, since elaborating the design to hash it would take seconds."""
    sources = [
        *Path(neuroplane_hdl.__file__).parent.glob("*.py"),
        *(_HERE / name for name in ("elaborate.py", "models.py", "top.py", "verilate.py")),
        _HERE / "harness.cpp",
        *(_HERE / "verilog" / f"{name}.v" for name in ("model_ram", "sdram_model")),
        Path(formats.__file__),
        Path(sampling.__file__),
    ]
    digest = hashlib.sha256(f"{variant} {os.uname().machine}".encode())
    for path in sorted(sources):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def check_verilator() -> None:
    if shutil.which("verilator") is None:
        raise SimulatorError(
            "the sim device needs Verilator, which is not on the PATH. Run the command with "
            "`pixi run`, install Verilator 5, or use --device cpu, which gives the same result"
        )
    said = subprocess.run(["verilator", "--version"], capture_output=True, check=False).stdout
    if (found := re.match(rb"Verilator ([0-4]\.\d+)", said)) is not None:
        raise SimulatorError(
            f"the sim device needs Verilator 5, and the one on the PATH is {found[1].decode()}. "
            "Run the command with `pixi run`, or use --device cpu, which gives the same result"
        )


def _unwatched() -> None:
    pass


def simulator_program(
    geometry: Geometry,
    cache: Path,
    sdram_clock_hz: int = 0,
    traced: bool = False,
    waiting: Callable[[], None] = _unwatched,
) -> Path:
    """With a clock, the data is in modelled SDRAM, and otherwise in plain RAM.

    `waiting` is called often while it compiles. An exception from it ends the compilers.
    """
    if os.name != "posix":
        raise SimulatorError("the sim device needs Linux, macOS or WSL")
    program = cache / f"simulator-{_source_hash(geometry, sdram_clock_hz, traced)}"
    if not program.exists():
        check_verilator()
        _log.info("Compiling the simulator; later runs reuse it.")
        elaborate = [sys.executable, "-m", f"{__package__}.elaborate", "top.sv"]
        with build_folder() as folder:
            work = Path(folder)
            if not _run(
                [*elaborate, json.dumps(asdict(geometry)), str(sdram_clock_hz)], work, waiting
            ):
                log = _kept_log(work, program)
                raise SimulatorError(f"Amaranth could not make this array. Its output is in {log}")
            verilog = (work / "top.sv").read_text()
        # A large or traced array takes the compiler far longer than it will ever run.
        optimisation = "-O2" if geometry.tiles <= 4 and not traced else "-Og"
        compile_program(verilog, program, optimisation, traced, waiting)
    return program


def _run(command: list[str], work: Path, waiting: Callable[[], None]) -> bool:
    """Says if it succeeded. If it is interrupted, all that it started ends, and leaves no file."""
    modules = os.pathsep.join(map(os.path.abspath, sys.path))
    with (
        (work / "log").open("wb") as log,
        subprocess.Popen(
            command,
            cwd=work,
            env=os.environ | {"TMPDIR": str(work), "PYTHONPATH": modules},
            stdout=log,
            stderr=log,
            start_new_session=True,
        ) as process,
    ):
        try:
            while True:
                with suppress(subprocess.TimeoutExpired):
                    return process.wait(_POLL_SECONDS) == 0
                waiting()
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def _kept_log(work: Path, program: Path) -> Path:
    program.parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(work / "log", program.with_suffix(".log")))


def build_folder() -> tempfile.TemporaryDirectory[str]:
    """Verilator's makefiles cannot cope with a space in their folder's name."""
    parent = "/tmp" if " " in tempfile.gettempdir() else None
    # A compiler that has just been killed may still finish making a file.
    return tempfile.TemporaryDirectory(dir=parent, ignore_cleanup_errors=True)


def compile_program(
    verilog: str,
    program: Path,
    optimisation: str = "-O2",
    traced: bool = False,
    waiting: Callable[[], None] = _unwatched,
) -> Path:
    """Links the module `top`, which has the core's ports, with the harness."""
    program.parent.mkdir(parents=True, exist_ok=True)
    with build_folder() as folder:
        work = Path(folder)
        (work / "top.sv").write_text(verilog)
        shutil.copy(_HERE / "harness.cpp", work)
        command = [
            *("verilator", "--cc", "--exe", "--build", "-j", "0", "--top-module", "top"),
            *("-O3", "--x-assign", "fast", "--x-initial", "fast", "-Wno-fatal", "-Wno-lint"),
            *("--no-timing", *ONE_FILE, "top.sv", "harness.cpp"),
            *(("--trace-fst", "--timescale", "1ns/1ns") if traced else ()),
            *("-MAKEFLAGS", f"OPT_FAST='{optimisation} -fno-tree-vectorize' OPT_GLOBAL=-O1"),
        ]
        if not (_run(command, work, waiting) and (work / "obj_dir" / "Vtop").exists()):
            log = _kept_log(work, program)
            raise SimulatorError(
                "Verilator could not compile the simulator; it needs make and a C++ compiler"
                f"{', and the headers of zlib and LZ4' if traced else ''}. Its output is in {log}"
            )
        # Renamed into place, so that a second process never starts a half-written program.
        staged = program.with_suffix(f".{os.getpid()}")
        shutil.copy(work / "obj_dir" / "Vtop", staged)
        staged.replace(program)
    return program
