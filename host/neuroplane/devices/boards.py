"""Boards by the names, or the files, that users type."""

from typing import TYPE_CHECKING

from neuroplane.errors import InputError, needing_extra

if TYPE_CHECKING:
    from neuroplane_boards.board import Board


def find_board(name: str) -> "Board":
    with needing_extra("boards", "a board"):
        from neuroplane_boards.catalogue import BoardError, find

        try:
            return find(name)
        except BoardError as error:
            raise InputError(str(error)) from error
