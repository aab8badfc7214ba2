"""Compiles a design for cocotb, and runs benches on it. Set WAVES=1 for a dump of the waveforms."""

import os
from pathlib import Path

from amaranth.lib import wiring
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

from ..top import to_verilog


class Bench:
    def __init__(self, design: wiring.Component, folder: Path) -> None:
        self._folder, self._runner = folder, get_runner("verilator")
        self._waves = bool(os.environ.get("WAVES"))
        folder.mkdir(parents=True, exist_ok=True)
        source, visibility = folder / "top.sv", folder / "ports.vlt"
        source.write_text(to_verilog(design))
        # Exposing only the top module leaves Verilator free to optimise the rest.
        visibility.write_text('`verilator_config\npublic_flat_rw -module "top" -port "*"\n')
        quick = ["-MAKEFLAGS", "OPT_FAST=-O1", "--output-split", "0", "-Wno-fatal", "-Wno-lint"]
        self._runner.build(
            sources=[source],
            hdl_toplevel="top",
            build_dir=folder,
            build_args=["--no-public-flat-rw", str(visibility), "--x-initial", "unique", *quick],
            timescale=("1ns", "1ns"),
            waves=self._waves,
            log_file=folder / "build.log",
        )

    def run(self, module: str, test: str | None = None, **environment: str) -> None:
        """Raises unless the tests of `module`, or the one named, all pass."""
        results = self._runner.test(
            test_module=module,
            hdl_toplevel="top",
            test_filter=test and rf"\.{test}(/|$)",
            extra_env={"COCOTB_LOG_LEVEL": "WARNING", **environment},
            # RAM starts full of noise, as nothing may rely on its contents.
            plusargs=["+verilator+rand+reset+2", "+verilator+seed+1"],
            waves=self._waves,
            seed=1,
        )
        ran, failed = get_results(results)
        if failed or not ran:
            raise AssertionError(f"{failed} of {ran} benches failed; see {results}")
