"""Compiles the simulator on first use, and caches it under a hash of its sources."""

import hashlib
import logging
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import neuroplane_hdl
from neuroplane_hdl.geometry import Geometry
from neuroplane_reference import formats, sampling

_HERE = Path(__file__).parent
_log = logging.getLogger("neuroplane.sim")

# One file spares the compiler its headers again, and short functions take it far less time.
ONE_FILE = ("--output-split", "0", "--output-split-cfuncs", "1000")


class SimulatorError(Exception):
    pass


def _source_hash(*variant: object) -> str:
    """Of the source files, since elaborating the design to hash it would take seconds."""
    sources = [
        *Path(neuroplane_hdl.__file__).parent.glob("*.py"),
        *(_HERE / name for name in ("harness.cpp", "models.py", "top.py", "verilate.py")),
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


def simulator_program(
    geometry: Geometry, cache: Path, sdram_clock_hz: int = 0, traced: bool = False
) -> Path:
    """With a clock, the data is in modelled SDRAM, and otherwise in plain RAM."""
    if os.name != "posix":
        raise SimulatorError("the sim device needs Linux, macOS or WSL")
    program = cache / f"simulator-{_source_hash(geometry, sdram_clock_hz, traced)}"
    if not program.exists():
        check_verilator()
        from neuroplane_hdl.core import Core

        from .models import ModelPrimitives
        from .top import ModelledSdram, WithMemory, to_verilog

        _log.info("Compiling the simulator; later runs reuse it.")
        memory = ModelledSdram(geometry, sdram_clock_hz) if sdram_clock_hz else None
        design = WithMemory(Core(geometry, ModelPrimitives()), geometry, memory)
        # A large or traced array takes the compiler far longer than it will ever run.
        compile_program(
            to_verilog(design),
            program,
            "-O2" if geometry.tiles <= 4 and not traced else "-Og",
            traced,
        )
    return program


def build_folder() -> tempfile.TemporaryDirectory[str]:
    """Verilator's makefiles cannot cope with a space in their folder's name."""
    return tempfile.TemporaryDirectory(dir="/tmp" if " " in tempfile.gettempdir() else None)


def compile_program(
    verilog: str, program: Path, optimisation: str = "-O2", traced: bool = False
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
        result = subprocess.run(command, cwd=work, capture_output=True, check=False)
        if result.returncode or not (work / "obj_dir" / "Vtop").exists():
            log = program.with_suffix(".log")
            log.write_bytes(result.stdout + result.stderr)
            raise SimulatorError(
                "Verilator could not compile the simulator; it needs make and a C++ compiler"
                f"{', and the headers of zlib and LZ4' if traced else ''}. Its output is in {log}"
            )
        # Renamed into place, so that a second process never starts a half-written program.
        staged = program.with_suffix(f".{os.getpid()}")
        shutil.copy(work / "obj_dir" / "Vtop", staged)
        staged.replace(program)
    return program
