"""Every supported board, by the name that users type."""

from .board import Board
from .ulx3s import ULX3S_85F

BOARDS: dict[str, Board] = {board.name: board for board in (ULX3S_85F,)}
