"""A file or an example, and how it is to be read."""

from dataclasses import dataclass, field
from pathlib import Path

from neuroplane.data.options import ReadOptions
from neuroplane.data.tables.sources import EXAMPLE_PREFIX, options_for, sheet_names


@dataclass(frozen=True)
class Source:
    path: str
    options: ReadOptions = field(default_factory=ReadOptions)
    sheets: tuple[str, ...] = ()
    """Those that hold anything, if it is a workbook."""

    @classmethod
    def at(cls, path: str | Path, options: ReadOptions | None = None) -> "Source":
        """Slow for a large workbook."""
        return cls(str(path), options or ReadOptions(), sheet_names(Path(path)))

    @property
    def title(self) -> str:
        return Path(self.path).name

    @property
    def is_example(self) -> bool:
        return self.path.startswith(EXAMPLE_PREFIX)

    @property
    def offered(self) -> list[str]:
        """The options that make a difference to its format."""
        return [name for name in options_for(self.path) if name != "sheet" or len(self.sheets) > 1]
