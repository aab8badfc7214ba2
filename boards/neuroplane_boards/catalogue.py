"""Boards by what users type: the name of a supported one, or a Python file of their own."""

import re
import sys
import traceback
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from pkgutil import iter_modules

from . import __path__
from .board import Board


class BoardError(Exception):
    pass


def boards() -> dict[str, Board]:
    modules = (import_module(f".{module.name}", __package__) for module in iter_modules(__path__))
    return {board.name: board for module in modules for board in getattr(module, "BOARDS", ())}


def _boards_in(file: Path) -> dict[str, Board]:
    if not file.is_file():
        raise BoardError(f"there is no board file {file}")
    spec = spec_from_file_location(f"{__package__}_file", file)
    assert spec and spec.loader
    sys.modules[spec.name] = module = module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == spec.origin]
        raise BoardError(f"{file}{''.join(lines[-1:])}: {type(error).__name__}: {error}") from error
    found = getattr(module, "BOARDS", None)
    if not (isinstance(found, list | tuple) and found and all(isinstance(b, Board) for b in found)):
        raise BoardError(f"{file} must set BOARDS to a list of boards")
    for board in found:
        # The name becomes part of file names.
        if not re.fullmatch(r"\w[\w.-]*", str(board.name)):
            raise BoardError(f"{file}: a name has letters, digits and ._-, got {board.name!r}")
        for needed in ("family", "loader_name"):
            if not hasattr(board, needed):
                raise BoardError(f"{file}: {type(board).__name__} must set {needed}")
    return {board.name.lower(): board for board in found}


def find(typed: str) -> Board:
    """`typed` is NAME, FILE.py or, if the file has several boards, FILE.py:NAME. A file is run."""
    if (parts := re.fullmatch(r"(.*\.py)(?::(.*))?", typed, re.S)) is None:
        known, name, others = boards(), typed, ", or your own as FILE.py"
    else:
        known, name, others = _boards_in(Path(parts[1]).expanduser()), parts[2], ""
        if name is None and len(known) > 1:
            raise BoardError(f"{typed} has {', '.join(known)}; name one, as {typed}:NAME")
        name = name or next(iter(known))
    if name.lower() not in known:
        raise BoardError(f"there is no board {name!r}; there are {', '.join(known)}{others}")
    return known[name.lower()]
