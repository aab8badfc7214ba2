"""neuroplane devices"""

import shutil

from neuroplane.devices.array.ports import likely_ports


def run() -> None:
    simulator = "" if shutil.which("verilator") else " (needs Verilator, which is not on the PATH)"
    lines = {
        "cpu": "this computer's cores",
        "sim": f"the gateware, simulated{simulator}",
        "sim:BOARD": "the same, with that board's lanes and limits",
    }
    ports = {port.name: f"probably {port.board} (USB {port.usb_id})" for port in likely_ports()}
    for name, description in (lines | ports).items():
        print(f"{name:<16} {description}")
    if not ports:
        print("No board is plugged in, to judge by the USB ids.")
