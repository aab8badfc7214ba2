"""neuroplane devices"""

import shutil

from neuroplane.devices.array.ports import SUPPORTED, likely_ports
from neuroplane.devices.boards import find_board
from neuroplane.errors import InputError


def run(name: str | None) -> None:
    sought = SUPPORTED
    if name is not None:
        board = find_board(name)
        if board.usb is None:
            raise InputError(f"{board.name} gives no USB ids; set `usb` in its class")
        sought = {board.usb: board.name}
    simulator = "" if shutil.which("verilator") else " (needs Verilator, which is not on the PATH)"
    lines = {
        "cpu": "this computer's cores",
        "sim": f"the gateware, simulated{simulator}",
        "sim:BOARD": "the same, with that board's lanes and limits",
    }
    ports = {
        port.name: f"probably {port.board} (USB {port.usb_id})" for port in likely_ports(sought)
    }
    for device, description in (lines | ports).items():
        print(f"{device:<16} {description}")
    if not ports:
        print(f"No {name or 'board'} is plugged in, to judge by the USB ids.")
