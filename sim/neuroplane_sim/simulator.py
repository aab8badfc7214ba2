"""A simulated board behind a pseudo-terminal, where any serial driver can reach it."""

import os
import subprocess
from pathlib import Path
from typing import Self

from neuroplane_hdl.geometry import Geometry

from .trace import Trace

# Few lanes compile and run fast; deep ones hold as many weights as 128 lanes of a board.
DEFAULT_GEOMETRY = Geometry(
    tiles=1, lane_depth=16384, tile_depth=16384, program_depth=8192, data_words=1 << 22
)


class Simulator:
    """Runs a compiled `program` until it is closed. `port` names its serial port."""

    def __init__(self, program: Path, trace: Trace | None = None) -> None:
        import tty

        board_end, self._host_end = os.openpty()
        tty.setraw(self._host_end)
        self.port = os.ttyname(self._host_end)
        arguments = [str(trace.file), str(trace.cycles)] if trace else []
        # In a session of its own, Ctrl-C reaches only the host, as it would with a board.
        self._process = subprocess.Popen(
            [program, *arguments], stdin=board_end, stdout=board_end, start_new_session=True
        )
        os.close(board_end)

    def wait(self) -> None:
        self._process.wait()

    def close(self) -> None:
        # Not killed, since waveforms have to be finished.
        self._process.terminate()
        self._process.wait()
        os.close(self._host_end)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
