"""neuroplane flash"""

import shlex
from typing import TYPE_CHECKING

from neuroplane.cache import cache_folder
from neuroplane.devices.boards import find_board
from neuroplane.errors import DeviceError, InputError

from .build import built

if TYPE_CHECKING:
    from neuroplane_boards.flash import Bootloader


def run(name: str, persistent: bool, bootloader: "Bootloader | None") -> None:
    board = find_board(name)
    if bootloader and not board.bootloader_bytes:
        raise InputError(f"--bootloader is for boards that may have one, and {board.name} has none")
    if bootloader and not (persistent or board.always_persistent):
        raise InputError("--bootloader goes with --persistent; without that, no flash is written")
    from neuroplane_boards.build import cached_bitstreams
    from neuroplane_boards.flash import FlashError, find_loader, flash

    try:
        # Before a build, which can take a quarter of an hour.
        find_loader()
        earlier = cached_bitstreams(board, cache_folder("bitstreams"))
        offset = flash(board, built(board).bitstream, persistent, bootloader, earlier)
    except FlashError as error:
        raise DeviceError(str(error)) from error
    if offset is None:
        print("The bitstream is in the board's SRAM, until the power goes.")
    elif offset:
        print(f"The bitstream is in the board's flash at {offset:#x}. Only a bootloader starts it.")
    else:
        print("The bitstream is in the board's flash memory.")
    print(
        f"Find its port with `neuroplane devices {shlex.quote(name)}`, "
        "then run `neuroplane selftest --device PORT`."
    )
