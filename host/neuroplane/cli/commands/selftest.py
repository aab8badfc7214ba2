"""neuroplane selftest"""

import platform
from collections.abc import Sequence
from importlib.metadata import version

from neuroplane.devices import is_simulated, open_device, wanted_trace
from neuroplane.devices.array.driver import ArrayDevice
from neuroplane.devices.array.ports import likely_ports
from neuroplane.devices.selftest import selftest
from neuroplane.errors import InputError


def run(devices: Sequence[str], trace: str | None, trace_cycles: int | None) -> int:
    if not devices:
        # Other hardware has the same USB chips, so no port is written to unless it is named.
        ports = ", ".join(port.name for port in likely_ports()) or "none is plugged in"
        raise InputError(f"name what to test with --device: sim, or a board's port ({ports})")
    failures, waves = 0, wanted_trace(trace, trace_cycles, devices)
    for name in devices:
        with open_device(name, trace=waves if is_simulated(name) else None) as device:
            if not isinstance(device, ArrayDevice):
                raise InputError(
                    "the cpu device has no link or memories to check; test sim or a board's port"
                )
            clock = f"{device.clock_hz / 1e6:g} MHz" if device.clock_hz else "simulated"
            print(
                f"Neuroplane {version('neuroplane')}, Python {platform.python_version()}, "
                f"{platform.platform()}"
            )
            print(f"Device {name}, {clock}: {device.geometry}")
            for check in selftest(device):
                print(
                    f"  {'ok  ' if check.passed else 'FAIL'}  {check.name:<25} {check.detail}",
                    flush=True,
                )
                failures += not check.passed
            print(f"  {device.link.requests:,} requests, {device.link.retries:,} repeated")
    print(f"{failures} checks failed." if failures else "All checks passed.")
    return int(failures > 0)
