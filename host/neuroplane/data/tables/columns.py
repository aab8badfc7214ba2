"""The named columns of a file, before any has a role."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from neuroplane.data.names import find_name, loosely
from neuroplane.data.options import ReadOptions
from neuroplane.errors import InputError
from neuroplane.options import check

from .column import Column
from .layout import Layout, find_layout
from .numbers import decimal_mark
from .profile import LABEL_NAMES
from .reading import Reading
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
        self.stated_decimal = options.decimal or layout.body.decimal
        cells = layout.body.cells[:, :200]
        sample = cells[:: len(cells) // 200 + 1] if cells.shape[1] < 50 else cells[:50]
        self.decimal = self.stated_decimal or decimal_mark(sample.ravel().tolist())
        self._columns = {
            name: Column(name, layout.body, position, self.decimal)
            for position, name in enumerate(layout.names)
        }

    @classmethod
    def read(
        cls, source: str | Path, options: ReadOptions | None = None, like: Reading | None = None
    ) -> "Columns":
        source, options = str(source), options or ReadOptions()
        check(options)
        with naming(source):
            return cls(
                source, find_layout(open_sheet(source, options, like), options, like), options
            )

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

    def called(self, *names: str) -> str | None:
        """The column with the first of these names that any has."""
        return next((own for name in names for own in self.names if loosely(own) == name), None)

    def default_label(self) -> str | None:
        return self.layout.label or self.called(*LABEL_NAMES)
