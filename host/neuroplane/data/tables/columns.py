"""The named columns of a file, before any has a role."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from neuroplane.data.names import find_name, loosely
from neuroplane.data.options import ReadOptions
from neuroplane.errors import InputError
from neuroplane.options import check

from .column import Column
from .layout import LABEL_NAMES, Layout, find_layout
from .numbers import decimal_mark
from .sources import open_sheet


@contextmanager
def naming(source: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from error


class Columns:
    """`source` and `options` are what a command needs to read them again."""

    def __init__(self, source: str, layout: Layout, options: ReadOptions) -> None:
        self.source, self.layout, self.options = source, layout, options
        decimal = options.decimal or decimal_mark(layout.body.cells[:50, :200].ravel().tolist())
        self._columns = {
            name: Column(name, layout.body, position, decimal)
            for position, name in enumerate(layout.names)
        }

    @classmethod
    def read(cls, source: str | Path, options: ReadOptions | None = None) -> "Columns":
        source, options = str(source), options or ReadOptions()
        check(options)
        with naming(source):
            return cls(source, find_layout(open_sheet(source, options), options), options)

    @property
    def title(self) -> str:
        return Path(self.source).name

    @property
    def names(self) -> list[str]:
        return self.layout.names

    def __len__(self) -> int:
        return len(self.layout.body.cells)

    def __getitem__(self, name: str) -> Column:
        return self._columns[name if name in self._columns else find_name(name, self.names)]

    def default_label(self) -> str | None:
        found = [name for wanted in LABEL_NAMES for name in self.names if loosely(name) == wanted]
        return found[0] if found else None
