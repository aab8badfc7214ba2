"""A table as the methods need it: numeric features, and the columns that have other roles."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from neuroplane.data.options import Roles
from neuroplane.options import as_tuple

from .columns import Columns
from .features import NUMBER, Feature
from .reading import Reading
from .summary import origin, remarks


@dataclass
class Table:
    columns: Columns
    encoding: list[Feature]
    features: pd.DataFrame
    """Numbers, with NaN for missing cells."""
    label: str | None = None
    labels: np.ndarray | None = None
    specimen: str | None = None
    specimens: np.ndarray | None = None
    targets: pd.DataFrame = field(default_factory=pd.DataFrame)
    named_by: str | None = None
    """The column with the rows' names or ids."""
    ignored: dict[str, str] = field(default_factory=dict)
    roles: Roles = field(default_factory=Roles)
    """As they were asked for."""
    for_model: object = None
    """The saved model whose encoding this is, for new rows."""
    fills_gaps: bool = True
    """Whether the method that it was read for does."""

    def __len__(self) -> int:
        return len(self.features)

    @property
    def row_names(self) -> np.ndarray | None:
        return None if self.named_by is None else self.columns[self.named_by].cells

    def name_of(self, row: int) -> str:
        name = "" if self.row_names is None else self.row_names[row]
        return f"{name} (row {row + 1})" if name else f"row {row + 1}"

    @property
    def reading(self) -> Reading:
        return replace(
            self.columns.layout.body.reading,
            features=tuple(feature.column for feature in self.encoding),
            numeric=tuple(feature.column for feature in self.encoding if feature.kind == NUMBER),
            row_names=self.named_by,
        )

    def roles_among(self, fields: Sequence[str]) -> Roles:
        """Roles that give the same features with only those `fields`; other columns are ignored."""
        roles = self.roles
        unused = [name for name in ("label", "specimen", "targets") if name not in fields]
        spare = [each for name in unused for each in as_tuple(getattr(roles, name)) if each]
        roles = replace(roles, ignore=(*as_tuple(roles.ignore), *spare))
        # Only the targets kept a column called class from being the label.
        default = self.columns.default_label()
        if "targets" in unused and default in [feature.column for feature in self.encoding]:
            roles = replace(roles, keep=tuple(dict.fromkeys((*as_tuple(roles.keep), default))))
        return Roles(**{name: getattr(roles, name) for name in fields})

    def summary(self) -> list[str]:
        """What was read, how, and what was set aside, in a few lines."""
        return [*origin(self), *remarks(self)]

    @property
    def missing(self) -> np.ndarray:
        """Shaped (rows, len(encoding))."""
        firsts = np.cumsum([0, *(len(feature.names) for feature in self.encoding)])[:-1]
        return np.asarray(np.isnan(self.features.to_numpy(float))[:, firsts])

    @property
    def missing_cells(self) -> int:
        return int(self.missing.sum())
