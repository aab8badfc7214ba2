"""What a board has to tell the build."""

from typing import Protocol

from amaranth.build.run import BuildPlan

from neuroplane_hdl.geometry import Geometry


class Board(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def geometry(self) -> Geometry: ...

    @property
    def clock_hz(self) -> int: ...

    def plan(self) -> BuildPlan:
        """The files that build `top.bit`, and nextpnr's `report.json`."""
        ...
