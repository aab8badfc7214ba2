"""Boards by the names that users type."""

from typing import TYPE_CHECKING

from neuroplane.errors import InputError, needing_extra

if TYPE_CHECKING:
    from neuroplane_boards.board import Board


def find_board(name: str) -> "Board":
    with needing_extra("boards", "a board"):
        from neuroplane_boards.catalogue import boards

        known = boards()
    if name.lower() not in known:
        raise InputError(f"there is no board {name!r}; there are {', '.join(known)}")
    return known[name.lower()]
