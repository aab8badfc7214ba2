"""Loads a bitstream onto a board with openFPGALoader."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from .board import Board


class FlashError(Exception):
    pass


def find_loader() -> str:
    loader = shutil.which(os.environ.get("OPENFPGALOADER", "openFPGALoader"))
    if loader is None:
        raise FlashError(
            "flashing needs openFPGALoader, which is not on the PATH. Install it with "
            "`apt install openfpgaloader` or `brew install openfpgaloader`"
        )
    return loader


def flash(board: Board, bitstream: Path, persistent: bool) -> None:
    """Without `persistent`, the design lasts until the power goes."""
    options = ["-f"] if persistent and not board.always_persistent else []
    command = [find_loader(), "-b", board.loader_name, *options, str(bitstream)]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if not result.returncode:
        return
    output = " ".join((result.stdout + result.stderr).split())[-300:]
    if re.search(r"permission|usb_open\(\) failed|access denied", output, re.IGNORECASE):
        advice = (
            "it lacks permission for the USB device. Install its udev rules "
            "(99-openfpgaloader.rules), join the group plugdev, and plug the board in again"
        )
    elif "not found" in output:
        advice = "it finds no board. Check the cable; on a ULX3S it belongs in the socket US1"
    else:
        advice = "check that the board is the one that you named"
    raise FlashError(f"openFPGALoader failed: {advice} ({output})")
