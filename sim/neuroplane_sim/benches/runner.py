"""Compiles a design for cocotb, and runs benches on it."""

import os
import re
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from unittest.mock import patch
from xml.etree import ElementTree

from amaranth.lib import wiring
from cocotb_tools.runner import get_runner

from ..top import to_verilog
from ..verilate import ONE_FILE, SimulatorError, check_verilator

WAVES = "dump.fst"


def bench_names(modules: Iterable[str]) -> list[str]:
    members = (member for module in modules for member in vars(import_module(module)).items())
    return [name for name, member in members if hasattr(member, "generate_tests")]


class Bench:
    """`folder` has no space in its path. With `waves`, or WAVES=1, a run leaves WAVES there.

    `design` is a component, or else files of Verilog whose top module is `top`.
    """

    def __init__(
        self,
        design: wiring.Component | list[Path],
        folder: Path,
        waves: bool = False,
        top: str = "top",
    ) -> None:
        check_verilator()
        self._folder, self._top, self._runner = folder.absolute(), top, get_runner("verilator")
        self._waves = waves or bool(os.environ.get("WAVES"))
        folder.mkdir(parents=True, exist_ok=True)
        source, visibility, log = folder / "top.sv", folder / "ports.vlt", folder / "build.log"
        if not isinstance(design, list):
            source.write_text(to_verilog(design))
        # Exposing only the top module leaves Verilator free to optimise the rest.
        visibility.write_text(f'`verilator_config\npublic_flat_rw -module "{top}" -port "*"\n')
        options = ["--no-public-flat-rw", str(visibility), "--x-initial", "unique"]
        options += [*ONE_FILE, "-Wno-fatal", "-Wno-lint"]
        # Most of a cycle's time goes on Verilator's own library, which a compiler cache keeps.
        # A run with waveforms is short, and its code would take minutes to optimise.
        self._runner.env["MAKEFLAGS"] = f"OPT_GLOBAL=-O2 OPT_FAST=-O{int(not self._waves)}"
        try:
            self._runner.build(
                sources=design if isinstance(design, list) else [source],
                hdl_toplevel=top,
                build_dir=folder,
                build_args=[*options, "--trace-fst"] if self._waves else options,
                timescale=("1ns", "1ns"),
                waves=self._waves,
                log_file=log,
            )
        except subprocess.CalledProcessError as error:
            causes = [line for line in log.read_text().splitlines() if "error" in line.lower()]
            raise SimulatorError(
                "the bench did not compile; cocotb needs Verilator 5.036 or later, make and a C++ "
                f"compiler ({''.join(causes[:1])})"
            ) from error

    def outcomes(
        self, module: str | Path, test: str | None = None, **environment: str
    ) -> dict[str, bool]:
        """Whether each test of `module`, a name or a file, passed. Empty if none could run."""
        results, search = self._folder / "results.xml", sys.path
        if isinstance(module, Path):
            search = [str(module.absolute().parent), *search]
            module = module.stem
        # Left to itself, cocotb rewrites the assertions of NumPy and every other library too.
        rewritten = " ".join(f"{name.rpartition('.')[2]}.py" for name in module.split(","))
        quiet = {"COCOTB_LOG_LEVEL": "WARNING", "GPI_LOG_LEVEL": "ERROR"}
        settings = {**quiet, "COCOTB_REWRITE_ASSERTION_FILES": rewritten}
        # A failure ends cocotb's runner like that; the results say more.
        with suppress(SystemExit), patch.object(sys, "path", search):
            self._runner.test(
                test_module=module,
                hdl_toplevel=self._top,
                test_filter=test and rf"\.{re.escape(test)}(/|$)",
                extra_env=settings | environment,
                # RAM starts full of noise, as nothing may rely on its contents.
                plusargs=["+verilator+rand+reset+2", "+verilator+seed+1"],
                waves=self._waves,
                seed=1,
                results_xml=str(results),
            )
        cases = ElementTree.parse(results).iter("testcase") if results.exists() else ()
        return {
            case.attrib["name"]: case.find("failure") is None and case.find("error") is None
            for case in cases
            if case.find("skipped") is None
        }

    def run(self, module: str, test: str | None = None, **environment: str) -> None:
        """Raises unless the tests of `module`, or the one named, all pass."""
        outcomes = self.outcomes(module, test, **environment)
        if not (outcomes and all(outcomes.values())):
            raise AssertionError(f"the benches of {module} did not all pass: {outcomes}")
