"""Loads a bitstream onto a board with openFPGALoader."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from .board import Board

Bootloader = Literal["keep", "overwrite"]

# Enough to tell two bitstreams apart, and a few seconds over a slow cable.
_SAMPLE_BYTES = 1 << 15
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
# On an iCE40, the loader exits with 0 after any failure to write, verify or start.
_FAILURE = re.compile(r"\bfail|\berror\b|flash overflow", re.IGNORECASE)
_ADVICE = {
    r"permission|usb_open\(\) failed|access denied": (
        "it lacks permission for the USB device. Install its udev rules "
        "(99-openfpgaloader.rules), join the group plugdev, and plug the board in again"
    ),
    r"cannot find board": "this version does not know the board; install a newer one",
    r"not found|no device found": (
        "it finds no board. Check the cable; on a ULX3S it belongs in the socket US1"
    ),
    r"verification failed": (
        "the flash does not hold what was written. Check the cable and the power, and try again"
    ),
    r"CDONE\s+FAIL": "the FPGA did not start. Check that the board is the one that you named",
    r"write en|wait: error|read id failed|failed to read flash": (
        "the flash does not answer. Check the cable and the power, and try again"
    ),
}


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


def _protection_advice(board: Board, offset: int) -> str:
    if not board.bootloader_bytes:
        return "the flash is write-protected, and is left so. See the board's manual"
    if offset:
        return (
            "the flash is write-protected behind its bootloader too, and is left so. "
            "Write the bitstream through the bootloader, as the board's manual says"
        )
    return (
        "the start of the flash is write-protected, as a bootloader's is, and is left so. "
        f"`--bootloader keep` writes behind it, at {board.bootloader_bytes:#x}"
    )


def _run_loader(board: Board, options: list[str], file: Path, offset: int = 0) -> None:
    command = [find_loader(), "-b", board.loader_name, *board.loader_options, *options]
    result = subprocess.run(
        [*command, *(["-o", str(offset)] if offset else []), str(file)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    said = _COLOUR.sub("", result.stdout).replace(str(file), "the file")
    complaints = [line for line in said.splitlines() if _FAILURE.search(line)]
    if not (result.returncode or complaints):
        return
    advice = {"block protection is set": _protection_advice(board, offset), **_ADVICE}
    cause = next(
        (text for sign, text in advice.items() if re.search(sign, said, re.IGNORECASE)),
        "check that the board is the one that you named",
    )
    quoted = " ".join((" ".join(complaints) or said).split())[-300:]
    raise FlashError(f"openFPGALoader failed: {cause} ({quoted})")


def _may_hold_a_bootloader(board: Board, ours: Iterable[Path]) -> bool:
    """Protection is no guide: some flash chips have none, and old loaders lift it unasked."""
    with tempfile.TemporaryDirectory() as folder:
        dump = Path(folder) / "start.bin"
        dump.touch()
        _run_loader(board, ["--dump-flash", "--file-size", str(_SAMPLE_BYTES)], dump)
        start = dump.read_bytes()
    if len(start) < _SAMPLE_BYTES:
        return True
    start = start.strip(b"\xff")
    return bool(start) and not any(start in bitstream.read_bytes() for bitstream in ours)


def flash(
    board: Board,
    bitstream: Path,
    persistent: bool,
    bootloader: Bootloader | None = None,
    earlier: Iterable[Path] = (),
) -> int | None:
    """Returns the bitstream's offset in the flash, or None if it lasts until the power goes.

    Where there may be a bootloader, only a blank flash, `bitstream` or an `earlier` one is
    overwritten without `bootloader`. Write protection is never lifted.
    """
    if not (persistent or board.always_persistent):
        _run_loader(board, [], bitstream)
        return None
    offset, guarded = 0, board.bootloader_bytes and bootloader != "overwrite"
    if guarded and _may_hold_a_bootloader(board, [bitstream, *earlier]):
        if bootloader is None:
            raise FlashError(
                "nothing was written: the flash starts with something that may be a bootloader. "
                f"`--bootloader keep` writes behind it, at {board.bootloader_bytes:#x}, and "
                "`--bootloader overwrite` replaces it"
            )
        offset = board.bootloader_bytes
    options = ["--verify"] if board.always_persistent else ["-f", "--verify"]
    _run_loader(board, options, bitstream, offset)
    return offset
