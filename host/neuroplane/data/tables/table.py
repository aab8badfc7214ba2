"""A table as the methods need it: numeric features, and the columns that have other roles."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from neuroplane.data.names import loosely
from neuroplane.data.options import Roles
from neuroplane.options import as_tuple
from neuroplane.wording import count, listing

from .columns import Columns
from .features import NUMBER, Feature


@dataclass
class Table:
    columns: Columns
    encoding: list[Feature]
    features: pd.DataFrame
    """Numbers, with NaN for missing cells."""
    label: str | None = None
    labels: np.ndarray | None = None
    specimens: np.ndarray | None = None
    targets: pd.DataFrame = field(default_factory=pd.DataFrame)
    row_names: np.ndarray | None = None
    ignored: dict[str, str] = field(default_factory=dict)
    roles: Roles = field(default_factory=Roles)
    """As they were asked for."""

    def __len__(self) -> int:
        return len(self.features)

    def name_of(self, row: int) -> str:
        name = "" if self.row_names is None else self.row_names[row]
        return f"{name} (row {row + 1})" if name else f"row {row + 1}"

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
        """What was read and what was set aside, in a few lines."""
        read = f"Read {self.columns.source}: {count(len(self), 'row')}"
        if self.encoding:
            read += f", {count(self.features.shape[1], 'feature')}"
        lines = list(self.columns.layout.notes)
        if self.labels is not None:
            classes = [label for label in dict.fromkeys(self.labels) if label is not None]
            read += f", {count(len(classes), 'class', 'classes')} in column {self.label!r}"
            lines += _label_notes(self.labels, classes)
        if coded := [feature.column for feature in self.encoding if feature.kind != NUMBER]:
            lines.append(f"Coded as 0 or 1: {listing(coded)}.")
        if self.ignored:
            asides = [f"{name} ({reason})" for name, reason in self.ignored.items()]
            lines.append(f"Set aside: {listing(asides)}.")
        if missing := self.missing_cells:
            lines.append(f"{count(missing, 'missing cell')}, filled with training rows' medians.")
        return [f"{read}.", *lines]

    @property
    def missing_cells(self) -> int:
        firsts = np.cumsum([0, *(len(feature.names) for feature in self.encoding)])[:-1]
        return int(np.isnan(self.features.to_numpy(float)).sum(axis=0)[firsts].sum())


def _label_notes(labels: np.ndarray, classes: list[str]) -> list[str]:
    notes = []
    if unlabelled := int(pd.isna(labels).sum()):
        notes.append(f"{count(unlabelled, 'row')} without a label.")
    alike = defaultdict(list)
    for name in classes:
        alike[loosely(name).rstrip(".")].append(name)
    if twins := [" and ".join(map(repr, names)) for names in alike.values() if len(names) > 1]:
        notes.append(f"Kept as different classes, though alike: {listing(twins, 3)}.")
    return notes
