"""Devices train jobs. All of them give the same bits."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from neuroplane import stopping
from neuroplane.cache import cache_folder
from neuroplane.errors import DeviceError, InputError
from neuroplane_sim.trace import DEFAULT_CYCLES, Trace

from .base import Device
from .boards import find_board

if TYPE_CHECKING:
    from neuroplane_boards.board import Board
    from neuroplane_hdl.geometry import Geometry
    from neuroplane_sim.simulator import Simulator

    from .array.driver import ArrayDevice

__all__ = [
    "Device",
    "attach_simulator",
    "is_simulated",
    "open_device",
    "simulate_board",
    "start_simulator",
    "using",
    "wanted_trace",
]

_log = logging.getLogger("neuroplane.device")

# A busy machine can keep the simulator waiting far longer than any board takes.
_SIMULATOR_WAITS = {"patience": 60.0, "first_wait": 20.0}


def is_simulated(name: str) -> bool:
    return name.partition(":")[0].lower() == "sim"


def wanted_trace(
    file: str | Path | Trace | None, cycles: int | None = None, devices: Sequence[str] = ("sim",)
) -> Trace | None:
    """Checks a request for waveforms, before anything is compiled for it."""
    if file is None:
        if cycles is not None:
            raise InputError("--trace-cycles goes with --trace")
        return None
    if isinstance(file, Trace):
        cycles, file = file.cycles, file.file
    path = Path(file).expanduser()
    if sum(map(is_simulated, devices)) != 1:
        raise InputError("--trace needs exactly one --device that is sim or sim:BOARD")
    if path.suffix.lower() != ".fst":
        raise InputError(f"--trace writes a file whose name ends in .fst, got {file}")
    if (
        not path.parent.is_dir()
        or path.is_dir()
        or not os.access(path if path.exists() else path.parent, os.W_OK)
    ):
        raise InputError(f"cannot write waveforms to {file}")
    return Trace(path.absolute(), cycles or DEFAULT_CYCLES)


def start_simulator(
    geometry: "Geometry | None" = None, sdram_clock_hz: int = 0, trace: Trace | None = None
) -> "Simulator":
    from neuroplane_sim.simulator import DEFAULT_GEOMETRY, Simulator
    from neuroplane_sim.verilate import SimulatorError, simulator_program

    try:
        program = simulator_program(
            geometry or DEFAULT_GEOMETRY,
            cache_folder("simulators"),
            sdram_clock_hz,
            bool(trace),
            stopping.check,
        )
    except SimulatorError as error:
        raise DeviceError(str(error)) from error
    if trace:
        _log.info(
            f"Tracing to {trace.file}: the first {trace.cycles:,} cycles of runs, "
            "and as many of requests."
        )
    return Simulator(program, trace)


def _open_pool(names: Sequence[str], trace: Trace | None) -> Device:
    from .pool import DevicePool

    with ExitStack() as opened:
        members = [
            opened.enter_context(open_device(name, trace=trace if is_simulated(name) else None))
            for name in names
        ]
        opened.pop_all()
    return DevicePool(members)


def open_device(
    name: str | Sequence[str] = "cpu",
    geometry: "Geometry | None" = None,
    trace: str | Path | Trace | None = None,
) -> Device:
    """`name` is cpu, sim, sim:BOARD, a serial port or a pyserial URL.

    Several share a job's restarts. `geometry` sizes `sim`, and `trace` is a file for its
    waveforms, which is complete once the device is closed.
    """
    trace = wanted_trace(trace, devices=[name] if isinstance(name, str) else name)
    if not isinstance(name, str):
        return open_device(name[0], geometry, trace) if len(name) == 1 else _open_pool(name, trace)
    name = name.lower() if name.lower() in ("cpu", "sim") else name
    if name == "cpu":
        from .cpu.device import CpuDevice

        return CpuDevice()

    if name == "sim":
        return attach_simulator(start_simulator(geometry, trace=trace))
    if name.lower().startswith("sim:"):
        board = find_board(typed := name.partition(":")[2])
        # The name must open the same device again.
        return simulate_board(board, trace, None if typed.lower() == board.name else typed)
    return _attach(name, name, ExitStack())


def simulate_board(
    board: "Board", trace: Trace | None = None, file: str | None = None
) -> "ArrayDevice":
    """The board's own array and, if it has SDRAM, its controller and a model of the chip."""
    simulator = start_simulator(board.geometry, board.clock_hz if board.has_sdram else 0, trace)
    return attach_simulator(simulator, f"sim:{file or board.name}")


def attach_simulator(simulator: "Simulator", name: str = "sim") -> "ArrayDevice":
    """The device closes the simulator when it is closed itself."""
    resources = ExitStack()
    resources.enter_context(simulator)
    return _attach(simulator.port, name, resources, **_SIMULATOR_WAITS)


def _attach(port: str, name: str, resources: ExitStack, **waits: float) -> "ArrayDevice":
    from .array.driver import ArrayDevice
    from .array.link import Link, open_port

    with resources:
        link = Link(open_port(port), name, **waits)
        resources.callback(link.close)
        device = ArrayDevice(link, name)
        device.resources = resources.pop_all()
        return device


@contextmanager
def using(device: str | Sequence[str] | Device) -> Iterator[Device]:
    """Opens a device that is named, and leaves one that is already open to its owner."""
    if isinstance(device, Device):
        yield device
    else:
        with open_device(device) as opened:
            yield opened
