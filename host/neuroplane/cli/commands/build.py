"""neuroplane build"""

import shutil
import time
from typing import TYPE_CHECKING

from neuroplane.cache import cache_folder
from neuroplane.devices.boards import find_board
from neuroplane.errors import DeviceError, needing_extra
from neuroplane.output.folder import results_folder

if TYPE_CHECKING:
    from neuroplane_boards.board import Board
    from neuroplane_boards.build import Build


def built(board: "Board") -> "Build":
    from neuroplane_boards.build import BuildError, build

    began = time.monotonic()

    def announce(stage: str) -> None:
        print(f"{time.monotonic() - began:5.0f} s  {board.name}: {stage}", flush=True)

    try:
        with needing_extra("boards", "a build"):
            return build(board, cache_folder("bitstreams"), announce)
    except BuildError as error:
        raise DeviceError(str(error)) from error


def run(name: str, out: str | None) -> None:
    board = find_board(name)
    with results_folder(out, f"build-{board.name}") as folder:
        build = built(board)
        file = board.name + build.bitstream.suffix
        shutil.copy(build.bitstream, folder.path / file)
        folder.json(
            {
                "board": board.name,
                "lanes": board.geometry.total_lanes,
                "clock_mhz": board.clock_hz / 1e6,
                "fmax_mhz": build.fmax_mhz,
                "utilisation": build.utilisation,
                "bitstream": str(build.bitstream),
            }
        )
    print(
        f"{board.geometry.total_lanes} lanes at {board.clock_hz / 1e6:g} MHz; the routed design "
        f"allows {build.fmax_mhz:g} MHz. The bitstream is {folder.path / file}."
    )
