"""What `segments` found, in sentences."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from neuroplane.data.factors import Factor
from neuroplane.data.tables import Table
from neuroplane.methods.result import Detail
from neuroplane.wording import column_title, count, figure, listing
from neuroplane_reference.formats import Floats

from .aim import Aim
from .exploring import Explorer
from .limits import meeting
from .quality import Quality
from .search import ranked

_WEAK_R2 = 0.5
_MOST_NAMED = 20
_AT_AN_END = 1e-4


@dataclass(eq=False)
class Candidates:
    """The file's rows or a model's settings, judged by an aim."""

    factors: list[Factor]
    settings: Floats
    columns: pd.DataFrame
    """The features, and then the responses."""
    responses: list[str]
    aim: Aim
    spreads: pd.Series

    @cached_property
    def feasible(self) -> np.ndarray:
        return meeting(self.aim.limits, self.columns)

    @cached_property
    def choice(self) -> tuple[str, int] | None:
        """The candidate to point out: `best`, `safest` without a goal, or `closest` if none do."""
        costs = self.aim.costs(self.columns, self.spreads)
        first = int(ranked(costs)[0])
        if np.isinf(costs[first, 0]):
            return None
        if costs[first, 0] > 0:
            return "closest", first
        if self.aim.goal:
            return "best", first
        return ("safest", first) if self.aim.ranges else None

    @property
    def uncoded(self) -> pd.DataFrame:
        """As `columns`, but with a text factor in one column, by its levels."""
        factors = [
            pd.Series(pd.Categorical.from_codes(np.nan_to_num(own, nan=-1).astype(int), f.labels))
            if f.labels
            else pd.Series(own)
            for f, own in zip(self.factors, self.settings.T, strict=True)
        ]
        frame = pd.concat(factors, axis=1, keys=[factor.name for factor in self.factors])
        return pd.concat([frame, self.columns[self.responses]], axis=1)

    def setting(self, row: int) -> dict[str, str | float | None]:
        return {
            f.name: f.own(value) for f, value in zip(self.factors, self.settings[row], strict=True)
        }

    def setting_texts(self, row: int) -> list[tuple[str, str]]:
        values = zip(self.factors, self.settings[row], strict=True)
        return [(factor.name, factor.text(value)) for factor, value in values]

    def responses_at(self, row: int) -> dict[str, float | None]:
        values = self.columns[self.responses].iloc[row]
        return {name: None if np.isnan(value) else value for name, value in values.items()}

    def text(self, column: str, row: int) -> str:
        return Factor.of_numbers(column, self.columns[column].to_numpy()).text(
            self.columns[column].iloc[row]
        )


def _ranges(found: Candidates) -> Iterator[str]:
    for factor, values in zip(found.factors, found.settings[found.feasible].T, strict=True):
        if len(known := np.unique(values[~np.isnan(values)])):
            shown, word = (known, " or ") if factor.labels else (np.unique(known[[0, -1]]), " to ")
            yield f"{factor.name} {word.join(map(factor.text, shown))}"


def _feasibility(found: Candidates, kind: str) -> Iterator[str]:
    limits, met, total = found.aim.limits, int(found.feasible.sum()), len(found.columns)
    if limits and met:
        yield f"{met:,} of {total:,} {kind} meet {listing(limits)}."
        yield Detail(f"They lie within {listing(list(_ranges(found)))}.")
    elif limits:
        yield f"None of the {total:,} {kind} meets {listing(limits)}."
        for limit in limits:
            room = limit.room(found.columns)
            if not (limit.wording or limit.met(found.columns).any() or np.isnan(room).all()):
                nearest = found.text(limit.column, int(np.nanargmax(room)))
                yield f"None meets {limit} even alone: the nearest has {nearest}."


def _choice(found: Candidates, rows: Table | None) -> Iterator[str]:
    if found.choice is None:
        if found.aim.goal and found.feasible.any():
            yield f"None is best, because none has a value for {found.aim.goal}."
        return
    (kind, row), aim = found.choice, found.aim
    values = found.setting_texts(row)
    others = [(name, text) for name, text in values if kind != "best" or name != aim.goal]
    setting = listing(
        [f"{column_title(name)} {text}" for name, text in others or values], _MOST_NAMED
    )
    where = f"at {setting}" if rows is None else f"in {rows.name_of(row)}, at {setting}"
    if kind == "best":
        assert aim.goal is not None
        yield (
            f"The {'highest' if aim.highest else 'lowest'} {aim.goal}"
            f"{' within the limits' * bool(aim.limits)} is {found.text(aim.goal, row)}, {where}."
        )
        goals = found.columns[aim.goal]
        if (ties := int((goals[found.feasible] == goals.iloc[row]).sum()) - 1) > 0:
            yield f"{count(ties, 'other has', 'others have')} exactly the same {aim.goal}."
    elif kind == "safest":
        yield f"The most room to the limits is {where}."
    else:
        missed = [limit for limit in aim.limits if not limit.met(found.columns)[row]]
        yield f"The closest, which misses {listing(missed)}, is {where}."
    if rest := [name for name in found.responses if kind != "best" or name != aim.goal]:
        given = listing([f"{name} {found.text(name, row)}" for name in rest])
        yield Detail(f"{'There the model predicts' if rows is None else 'That row has'} {given}.")


def _answer(found: Candidates, rows: Table | None, cautions: Iterable[str] = ()) -> list[str]:
    """An optimum that was asked for comes first."""
    limits = list(_feasibility(found, "settings of the model" if rows is None else "rows"))
    choice = [*_choice(found, rows), *cautions]
    return choice + limits if found.choice and found.choice[0] == "best" else limits + choice


def about_rows(found: Candidates, table: Table) -> Iterator[str]:
    yield from _answer(found, table)
    gaps = found.columns[found.aim.columns].isna()
    for name in gaps.columns[gaps.any()]:
        others = [limit for limit in found.aim.limits if limit.column != name]
        limited = len(others) < len(found.aim.limits)
        undecided = int((gaps[name] & meeting(others, found.columns)).sum())
        yield (
            f"{name} is missing in {count(int(gaps[name].sum()), 'row')}. Gaps are not filled, so "
            f"such a row {'does not meet its limit' if limited else 'cannot be the best'}"
            f"{f'; {undecided:,} would meet the other limits' * bool(others)}."
        )
    if found.aim.goal:
        yield "Only the file's rows were tried. A --model from `train` searches between them."


def _cautions(found: Candidates, explorer: Explorer, quality: dict[str, Quality]) -> Iterator[str]:
    if found.choice is None or found.choice[0] == "closest":
        return
    (kind, row), space = found.choice, explorer.space
    errors = {name: each.rmse for name, each in quality.items() if each.rmse}
    if tight := [
        f"{limit} (±{errors[limit.column]:.2g})"
        for limit in found.aim.ranges
        if limit.room(found.columns)[row] < errors.get(limit.column, 0)
    ]:
        yield f"That is within the model's typical error of {listing(tight)}: a real run may miss."
    if (goal := found.aim.goal) in quality:
        low, high = quality[goal].learnt_range
        if not low <= found.columns[goal].iloc[row] <= high:
            learnt = f"{figure(low, high - low)} to {figure(high, high - low)}"
            yield f"The model learnt from a {goal} of {learnt} only, so confirm this with a run."
    setting = found.settings[row]
    gaps = np.minimum(setting - space.low, space.high - setting)
    ends = (gaps <= _AT_AN_END * (space.high - space.low)) & space.free & ~space.text
    names = [f.name for f, end in zip(found.factors, ends, strict=True) if end]
    if kind == "best" and names:
        yield f"At an end of the file's range, beyond which nothing was tried: {listing(names)}."


def about_settings(
    found: Candidates, explorer: Explorer, quality: dict[str, Quality]
) -> Iterator[str]:
    space = explorer.space
    for name, each in quality.items():
        if name in found.aim.columns and each.r2 is not None and each.r2 < _WEAK_R2:
            yield f"The model explains under half of {name}, so do not act on what follows."
    yield from _answer(found, None, _cautions(found, explorer, quality))
    for name, each in quality.items():
        yield (Detail if found.choice else str)(f"The model of {name}: {each.phrase}.")
    if explorer.share_left_out:
        share = np.clip(explorer.share_left_out, 0.01, 0.99)
        yield (
            f"Left out {share:.0%} of the combinations, as too far from the file's rows for the "
            "model to know. --extrapolate searches there too."
        )
    kept = space.whole & ~space.text & (space.high - space.low > 1) & (space.high - space.low < 50)
    if counts := [factor.name for factor, whole in zip(found.factors, kept, strict=True) if whole]:
        yield f"Kept whole, as in the file: {listing(counts)}. --continuous allows fractions."
