"""Labels of any type, as numbered classes."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from neuroplane.errors import InputError
from neuroplane_reference.formats import Indices

from .names import find_name
from .tables.spellings import Categories


def natural_key(name: Any) -> list[Any]:
    """Sorts "class 2" before "class 10"."""
    parts = re.split(r"(\d{1,18})", str(name).casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


@dataclass(frozen=True)
class Classes:
    names: list[Any]
    codes: Indices
    """Each row's index into `names`, or -1 where it has no label."""

    @classmethod
    def of(cls, labels: Any, rows: int) -> "Classes":
        """Numbers are ordered by value. Words keep the order in which they first appear, so that
        their spelling cannot change a result."""
        if labels is None:
            return cls([], np.full(rows, -1))
        labels = np.asarray(labels)
        if labels.size != rows:
            raise InputError(f"there are {rows:,} rows but {labels.size:,} labels")
        codes, distinct = pd.factorize(labels.ravel())
        names = distinct.tolist()
        try:
            order = np.argsort([float(name) for name in names], kind="stable")
        except (TypeError, ValueError):
            return cls(names, codes)
        return cls([names[index] for index in order], np.append(np.argsort(order), -1)[codes])

    def find(self, wanted: Any) -> int:
        texts = [str(name) for name in self.names]
        spelt = Categories(texts).find(str(wanted)) or str(wanted)
        return texts.index(find_name(spelt, texts, "class"))

    @property
    def display_order(self) -> list[int]:
        return sorted(range(len(self.names)), key=lambda code: natural_key(self.names[code]))
