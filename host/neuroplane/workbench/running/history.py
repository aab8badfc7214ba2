"""The runs that have finished. The latest are held in memory, and the files of all stay."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from neuroplane.methods.catalogue import Method
from neuroplane.methods.result import Result
from neuroplane.options import options_of
from neuroplane.output.folder import Folder

from .exploration import Exploration

MOST_HELD, _MOST_CELLS = 8, 20_000_000


@dataclass(frozen=True)
class SavedModel:
    path: Path
    title: str


@dataclass(frozen=True)
class Order:
    """What a run was started with."""

    number: int
    method: Method
    table_title: str
    revision: int
    edited: bool
    device: str
    searched: SavedModel | None
    began: datetime = field(default_factory=datetime.now)

    @property
    def table(self) -> str:
        return self.table_title + " (edited)" * self.edited

    @property
    def name(self) -> str:
        return f"Run {self.number}: {self.method.title}"


@dataclass(eq=False)
class Finished:
    order: Order
    folder: Folder | None
    result: Result | None
    exploration: Exploration | None
    """For circle segments. These three leave memory together."""
    warnings: list[str]
    table_line: str
    ended: datetime = field(default_factory=datetime.now)

    def __post_init__(self) -> None:
        assert self.result is not None and self.folder is not None
        self.path = self.folder.path
        self.findings, self.command = self.result.findings, self.result.command
        self.settings = _changed_settings(self.result)
        self.model: SavedModel | None = None
        if self.result.model is not None:
            order = self.order
            title = f"from run {order.number} ({order.method.title}) on {order.table}"
            self.model = SavedModel(self.path / "model.npz", title)


def _changed_settings(result: Result) -> list[str]:
    said = [f"Task {task}"] if (task := result.table.roles.task) else []
    for option in options_of(result.settings):
        words = option.argv(value := getattr(result.settings, option.name))
        if option.name != "model" and words != option.argv(option.default):
            shown = ", ".join(words[1::2]) if option.kind else "yes" if value else "no"
            said.append(f"{option.label} {shown}")
    return said


def release_oldest(finished: list[Finished]) -> None:
    """The newest is held however large it is."""
    cells = 0
    for age, each in enumerate(reversed(finished)):
        cells += each.result.table.features.size if each.result else 0
        if age and (age >= MOST_HELD or cells > _MOST_CELLS):
            each.folder = each.result = each.exploration = None
