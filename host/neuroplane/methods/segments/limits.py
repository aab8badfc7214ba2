"""Limits such as `overshoot<0.05` or `20<=age<65`. They are parsed, and never run as code."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from neuroplane.data.factors import Factor
from neuroplane.data.names import find_name
from neuroplane.data.tables.numbers import decimal_mark, parse
from neuroplane.errors import InputError
from neuroplane.options import as_tuple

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
    wording: str = ""
    """Of a limit on a text column, which `column` codes as 0 or 1."""

    def met(self, table: pd.DataFrame) -> np.ndarray:
        """A missing value meets no limit."""
        values = table[self.column].to_numpy()
        return np.asarray(_RELATIONS[self.relation](values, self.value) & ~np.isnan(values))

    def room(self, table: pd.DataFrame) -> np.ndarray:
        """How far each row lies on the right side of the limit, in the column's units."""
        above = table[self.column].to_numpy() - self.value
        sides = {"<": -above, ">": above, "=": -np.abs(above), "!": np.abs(above)}
        return np.asarray(sides[self.relation[0]])

    @property
    def bound(self) -> str:
        return f"{self.relation} {self.value:.15g}"

    def __str__(self) -> str:
        return self.wording or f"{self.column} {self.bound}"


def limit_value(text: str, limit: str) -> float:
    mark = decimal_mark([text]) or ("," not in text and ".")
    if not mark or (found := parse(text, mark)) is None:
        raise InputError(
            f"in the limit {limit!r}, write {text!r} as a plain number, such as 1250 or 1.25"
        )
    return found[0]


def _on_a_level(text: str, factors: Sequence[Factor]) -> Limit | None:
    """Such as `machine=B`, or `machine!=B`."""
    for factor in factors:
        found = re.fullmatch(f"{re.escape(factor.name)} *(!=|==?) *(.+)", text.strip(), re.I)
        # `machine=B>0` is a limit on the column that codes the level.
        if (
            factor.labels
            and found
            and (found[2] in factor.labels or not re.search("[<=>]", found[2]))
        ):
            label = find_name(found[2], factor.labels, f"{factor.name} called")
            coded = factor.coded[factor.labels.index(label)]
            relation, column = found[1].replace("==", "="), coded.argmax()
            wording = f"{factor.name} {relation} {label}"
            return Limit(factor.columns[column], relation, float(coded[column]), wording)
    return None


def parse_limits(
    texts: Sequence[str], columns: Sequence[str], factors: Sequence[Factor] = ()
) -> list[Limit]:
    limits = []
    for text in as_tuple(texts):
        if on_a_level := _on_a_level(text, factors):
            limits.append(on_a_level)
            continue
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
            Limit(column, sign.replace("==", "="), limit_value(value, text))
            for sign, value in bounds
        ]
    return limits


def meeting(limits: Sequence[Limit], table: pd.DataFrame) -> np.ndarray:
    return np.asarray(
        np.all([np.ones(len(table), bool), *(limit.met(table) for limit in limits)], axis=0)
    )
