"""What an analysis gives: everything in memory, and nothing drawn or written yet."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from neuroplane.data.names import distinct
from neuroplane.data.tables import Table
from neuroplane.data.tables.features import NUMBER
from neuroplane.data.tables.summary import name_cells
from neuroplane.options import argv

from .catalogue import Method, method_of
from .storage import Model, model_file


class Detail(str):
    """A finding that a report folds away, because its table says the same or few will need it."""


def numbered(columns: Mapping[str, Any] | pd.DataFrame, table: Table | None) -> pd.DataFrame:
    """With what joins each line to the input: its row's number first, and any name last."""
    frame = pd.DataFrame(columns, copy=True)
    frame.insert(0, "row", np.arange(len(frame)) + 1, allow_duplicates=True)
    if table is not None and table.row_names is not None:
        frame.insert(frame.shape[1], "name", table.row_names.astype(object), allow_duplicates=True)
    return frame.set_axis(distinct(list(frame)), axis=1)


@dataclass(eq=False)
class Result:
    table: Table
    settings: Any
    findings: list[str]
    """The answer, in plain sentences."""
    values: dict[str, Any]
    """The method's own keys of result.json."""
    frames: dict[str, pd.DataFrame]
    """By the name of their CSV file."""
    estimator: Any
    model: Model | None
    """What model.npz holds."""
    device: str = field(default="cpu", init=False)
    cycles: int | None = field(default=None, init=False)
    notes: list[str] = field(init=False)

    def __post_init__(self) -> None:
        self.notes = [*getattr(self.estimator, "notes_", []), *self._clipping()]
        if getattr(self.estimator, "normalisation_", None) == "spectra":
            advice = " If its height matters, train with --normalise columns."
            self.notes.append(
                "Each row was normalised as a spectrum, to a mean of 0 and a deviation of 1."
                + advice * hasattr(self.settings, "normalise")
            )
        self.findings = self.findings + self.notes

    def _clipping(self) -> list[str]:
        if self.estimator is None:
            return []
        features = self.table.features
        clipped = self.estimator.clipped_cells(self.estimator.as_fitted(features))
        numbers = [feature.column for feature in self.table.encoding if feature.kind == NUMBER]
        clipped = clipped[:, features.columns.get_indexer(numbers)]
        if not clipped.any():
            return []
        cells = name_cells(self.table, numbers, clipped)
        return [f"Clipped, as too far beyond the range of the training rows: {cells}."]

    @property
    def inputs(self) -> list[str | Path]:
        """The files that were read."""
        model = getattr(self.settings, "model", None)
        return [self.table.columns.source, *([model_file(model)] if model else [])]

    @property
    def method(self) -> Method:
        return method_of(self.settings)

    @property
    def record(self) -> dict[str, Any]:
        """All of result.json."""
        return {
            "device": self.device,
            "seed": (self.settings if self.estimator is None else self.estimator).random_state,
            "rows": len(self.table),
            "features": list(self.table.features.columns),
            "ignored": self.table.ignored,
            "missing_cells": self.table.missing_cells,
            "weights_sha256": getattr(self.estimator, "weights_sha256_", None),
            **({} if self.cycles is None else {"cycles": self.cycles}),
            "notes": self.notes,
            **self.values,
            "findings": self.findings,
        }

    @property
    def command(self) -> str:
        """The command line that gives this result again."""
        columns = self.table.columns
        devices = [] if self.device == "cpu" else self.device.split(",")
        return shlex.join(
            [
                *("neuroplane", self.method.command, *argv(self.settings, positional=True)),
                *(columns.source, *argv(columns.options)),
                *argv(self.table.roles_among(self.method.roles)),
                *argv(self.settings),
                *(word for name in devices for word in ("--device", name)),
            ]
        )
