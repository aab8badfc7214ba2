"""What Start would work on: the table as it stands, and the models that could search it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from neuroplane.data.names import loosely
from neuroplane.data.tables import Table
from neuroplane.errors import InputError
from neuroplane.methods.storage import Model
from neuroplane.wording import listing
from neuroplane.workbench.editing.draft import Draft

from .history import SavedModel
from .run import message_of


@lru_cache(maxsize=256)
def _columns_of(path: Path) -> tuple[list[str], list[str]]:
    """The columns that a model reads, and the numbers that it predicts."""
    model = Model.load(path)
    return [each.column for each in model.encoding], list(getattr(model.estimator, "ranges_", []))


def _absent(wanted: Sequence[str], present: Sequence[str]) -> str:
    known = set(map(loosely, present))
    return listing([name for name in wanted if loosely(name) not in known], 3)


def _misfit(model: SavedModel, table: Table) -> str | None:
    try:
        inputs, predicted = _columns_of(model.path)
    except InputError:
        return "its file cannot be read"
    if not predicted:
        return "it predicts no numbers"
    if absent := _absent(inputs, [feature.column for feature in table.encoding]):
        return f"the table's features lack {absent}"
    if absent := _absent(list(table.targets), predicted):
        return f"it does not predict {absent}"
    return None


@dataclass(frozen=True)
class Outlook:
    table: Table | None = None
    error: str = ""
    """Why there is no table."""
    misfits: dict[SavedModel, str | None] = field(default_factory=dict)
    """For each model, the preferred one first: why it cannot search this table."""

    @classmethod
    def of(cls, draft: Draft, models: Sequence[SavedModel]) -> "Outlook":
        """It takes seconds on a large table."""
        try:
            table = draft.table()
        except Exception as error:
            return cls(error=message_of(error))
        return cls(table, misfits={model: _misfit(model, table) for model in models})

    @property
    def fitting(self) -> list[SavedModel]:
        return [model for model, misfit in self.misfits.items() if misfit is None]
