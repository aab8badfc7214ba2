"""neuroplane flash"""

from neuroplane.devices.boards import find_board
from neuroplane.errors import DeviceError

from .build import built


def run(name: str, persistent: bool) -> None:
    board = find_board(name)
    from neuroplane_boards.flash import FlashError, find_loader, flash

    try:
        # Before a build, which can take a quarter of an hour.
        find_loader()
        flash(board, built(board).bitstream, persistent)
    except FlashError as error:
        raise DeviceError(str(error)) from error
    kept = "flash memory" if persistent or board.always_persistent else "SRAM, until the power goes"
    print(f"The bitstream is in the board's {kept}.")
    print("Find its port with `neuroplane devices`, then run `neuroplane selftest --device PORT`.")
