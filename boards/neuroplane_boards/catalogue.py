"""Every supported board, by the name that users type."""

from importlib import import_module
from pkgutil import iter_modules

from . import __path__
from .board import Board


def boards() -> dict[str, Board]:
    modules = (import_module(f".{module.name}", __package__) for module in iter_modules(__path__))
    return {board.name: board for module in modules for board in getattr(module, "BOARDS", ())}
