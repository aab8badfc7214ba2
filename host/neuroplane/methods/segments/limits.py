"""Limits such as `overshoot<0.05` or `20<=age<65`. They are parsed, and never run as code."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from neuroplane.data.names import find_name
from neuroplane.data.tables.numbers import decimal_mark, parse
from neuroplane.errors import InputError
from neuroplane.options import as_tuple

MOST_WEDGES = 60

_RELATIONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "!=": operator.ne,
}
_REVERSED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_RELATION, _VALUE = r"\s*(<=|>=|==|!=|<|>|=)\s*", r"([-+−]?[\d.,]+(?:[eE][-+]?\d+)?)"


@dataclass(frozen=True)
class Limit:
    column: str
    relation: str
    value: float

    def met(self, table: pd.DataFrame) -> np.ndarray:
        """A missing value meets no limit."""
        values = table[self.column].to_numpy()
        return np.asarray(_RELATIONS[self.relation](values, self.value) & ~np.isnan(values))

    def __str__(self) -> str:
        return f"{self.column} {self.relation} {self.value:g}"


def _number(text: str, limit: str) -> float:
    mark = decimal_mark([text]) or ("," not in text and ".")
    if not mark or (found := parse(text, mark)) is None:
        raise InputError(
            f"in the limit {limit!r}, write {text!r} as a plain number, such as 1250 or 1.25"
        )
    return found[0]


def parse_limits(texts: Sequence[str], columns: Sequence[str]) -> list[Limit]:
    limits = []
    for text in as_tuple(texts):
        rest, bounds = text.strip().replace("≤", "<=").replace("≥", ">="), []
        if after := re.fullmatch(f"(.+?){_RELATION}{_VALUE}", rest):
            rest, bounds = after[1], [(after[2], after[3])]
        if rest not in columns and (before := re.fullmatch(f"{_VALUE}{_RELATION}(.+)", rest)):
            rest, bounds = before[3], [*bounds, (_REVERSED.get(before[2], before[2]), before[1])]
        if not bounds:
            raise InputError(
                f"{text!r} is not a limit. Write COL<VALUE, with <, <=, >, >=, = or !="
            )
        column = find_name(rest, columns, "numeric column")
        limits += [
            Limit(column, sign.replace("==", "="), _number(value, text)) for sign, value in bounds
        ]
    return limits


def meeting(limits: Sequence[Limit], table: pd.DataFrame) -> np.ndarray:
    return np.asarray(
        np.all([np.ones(len(table), bool), *(limit.met(table) for limit in limits)], axis=0)
    )


def check_wedges(table: pd.DataFrame) -> None:
    if table.shape[1] > MOST_WEDGES:
        raise InputError(
            f"a circle has at most {MOST_WEDGES} segments, got {table.shape[1]:,}. Leave "
            "some out with --ignore"
        )
