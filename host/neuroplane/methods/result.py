"""What an analysis gives: everything in memory, and nothing drawn or written yet."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from neuroplane.data.tables import Table
from neuroplane.options import argv

from .catalogue import Method, method_of
from .storage import Model


def numbered(columns: Mapping[str, Any] | pd.DataFrame) -> pd.DataFrame:
    frame = pd.DataFrame(columns, copy=True)
    frame.insert(0, "row", np.arange(len(frame)) + 1, allow_duplicates=True)
    return frame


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
        self.notes = getattr(self.estimator, "notes_", [])
        self.findings = self.findings + self.notes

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
