"""Devices train jobs. All of them give the same bits."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from neuroplane.cache import cache_folder
from neuroplane.errors import DeviceError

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
    "open_device",
    "simulate_board",
    "start_simulator",
    "using",
]

# A busy machine can keep the simulator waiting far longer than any board takes.
_SIMULATOR_WAITS = {"patience": 60.0, "first_wait": 20.0}


def start_simulator(geometry: "Geometry | None" = None, sdram_clock_hz: int = 0) -> "Simulator":
    from neuroplane_sim.simulator import DEFAULT_GEOMETRY, Simulator
    from neuroplane_sim.verilate import SimulatorError, simulator_program

    try:
        return Simulator(
            simulator_program(
                geometry or DEFAULT_GEOMETRY, cache_folder("simulators"), sdram_clock_hz
            )
        )
    except SimulatorError as error:
        raise DeviceError(str(error)) from error


def _open_pool(names: Sequence[str]) -> Device:
    from .pool import DevicePool

    with ExitStack() as opened:
        members = [opened.enter_context(open_device(name)) for name in names]
        opened.pop_all()
    return DevicePool(members)


def open_device(name: str | Sequence[str] = "cpu", geometry: "Geometry | None" = None) -> Device:
    """`name` is cpu, sim, sim:BOARD, a serial port or a pyserial URL.

    Several share a job's restarts. `geometry` sizes `sim`.
    """
    if not isinstance(name, str):
        return open_device(name[0], geometry) if len(name) == 1 else _open_pool(name)
    name = name.lower() if name.lower() in ("cpu", "sim") else name
    if name == "cpu":
        from .cpu.device import CpuDevice

        return CpuDevice()

    if name == "sim":
        return attach_simulator(start_simulator(geometry))
    if name.lower().startswith("sim:"):
        return simulate_board(find_board(name.partition(":")[2]))
    return _attach(name, name, ExitStack())


def simulate_board(board: "Board") -> "ArrayDevice":
    """The board's own array and, if it has SDRAM, its controller and a model of the chip."""
    simulator = start_simulator(board.geometry, board.clock_hz if board.has_sdram else 0)
    return attach_simulator(simulator, f"sim:{board.name}")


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
