"""The `segments` analysis: which rows, or which settings of a model, meet the limits best."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from neuroplane.data.factors import Factor, factors_of
from neuroplane.data.names import distinct, find_name, find_names
from neuroplane.data.options import ReadOptions, Roles
from neuroplane.data.sentinels import without_sentinels
from neuroplane.data.tables import Columns, Table, assign_roles, naming
from neuroplane.data.tables.roles import target
from neuroplane.devices import Device
from neuroplane.errors import InputError
from neuroplane.methods.result import Result, numbered

from .aim import Aim
from .exploring import Explorer, Slice
from .findings import Candidates, about_rows, about_settings
from .quality import Quality, qualities
from .settings import SegmentsSettings
from .space import Space, is_count


@dataclass(eq=False)
class SegmentsResult(Result):
    found: Candidates
    sort: str
    descending: bool
    quality: dict[str, Quality]
    slice: Slice | None
    """Of a model, through the setting that is pointed out."""


def read(settings: SegmentsSettings, source: str, options: ReadOptions, roles: Roles) -> Table:
    """With a model, the targets are columns that it predicts, and need not be in the file."""
    if settings.model:
        return replace(settings.saved.read(source, options), roles=roles, fills_gaps=False)
    if not roles.targets and (goal := settings.maximise or settings.minimise):
        roles = replace(roles, targets=(goal,))
    return replace(assign_roles(Columns.read(source, options), roles), fills_gaps=False)


def _names(table: Table, responses: list[str]) -> list[str]:
    """A category's name may clash with a response's, and then gives way."""
    return distinct([*table.features, *responses][::-1])[::-1]


def _factors(table: Table, names: list[str]) -> list[Factor]:
    renamed = dict(zip(table.features, names, strict=False))
    return [replace(f, columns=[renamed[name] for name in f.columns]) for f in factors_of(table)]


def _rows(table: Table, settings: SegmentsSettings) -> Candidates:
    if table.targets.empty:
        raise InputError("name the responses with --target, or give a --model")
    responses = list(table.targets)
    with naming(table.columns.source):
        measured = [target(table.columns[name], "regression") for name in responses]
    names = _names(table, responses)
    columns = pd.DataFrame(
        without_sentinels(np.column_stack([table.features, *measured])), columns=names
    )
    factors = _factors(table, names)
    rows = np.column_stack([factor.values for factor in factors])
    aim = Aim.of(settings, names, factors)
    return Candidates(factors, rows, columns, responses, aim, columns.std(ddof=0))


def _responses(table: Table, settings: SegmentsSettings) -> list[str]:
    if not (numeric := list(getattr(settings.saved.estimator, "ranges_", []))):
        raise InputError(
            f"{settings.model} predicts no numbers; make a model with `neuroplane train`"
        )
    return find_names(table.roles.targets, numeric, "predicted column") or numeric


def _explorer(table: Table, settings: SegmentsSettings) -> tuple[Explorer, Aim]:
    responses = _responses(table, settings)
    factors = _factors(table, names := _names(table, responses))
    aim = Aim.of(settings, names, factors)
    free = find_names(settings.continuous, [factor.name for factor in factors], "factor")
    counts = {f.name for f in factors if is_count(f, table.columns[f.name])} - set(free)
    with naming(table.columns.source):
        space = Space(factors, counts, aim.limits)
    return Explorer(settings.saved.estimator, space, responses, names, settings.extrapolate), aim


def _values(found: Candidates, quality: dict[str, Quality]) -> dict[str, Any]:
    values = {
        "rows": len(found.columns),
        "feasible_rows": np.flatnonzero(found.feasible) + 1,
        "best": None,
    }
    if found.choice:
        kind, row = found.choice
        values |= {kind: found.setting(row), f"{kind}_row": row + 1}
        values[f"{kind}_responses"] = found.responses_at(row)
    if quality:
        values["scores"] = {name: {"r2": q.r2, "rmse": q.rmse} for name, q in quality.items()}
    return values


def run(table: Table, settings: SegmentsSettings, device: Device) -> SegmentsResult:
    model, quality, plane = None, {}, None
    if settings.model:
        model = settings.saved.estimator
        table = replace(settings.saved.table(table), roles=table.roles, fills_gaps=False)
        explorer, aim = _explorer(table, settings)
        tried = explorer.settings(aim, settings.random_state)
        columns, responses = explorer.columns(tried), explorer.responses
        found = Candidates(explorer.space.factors, tried, columns, responses, aim, explorer.spreads)
        quality = qualities(model, table, responses)
        findings = list(about_settings(found, explorer, quality))
        if found.choice:
            plane = explorer.slice_through(tried[row := found.choice[1]], aim)
            columns.iloc[[row]] = explorer.columns(tried[[row]], device)
    else:
        found = _rows(table := replace(table, fills_gaps=False), settings)
        findings = list(about_rows(found, table))

    columns, aim = found.columns, found.aim
    sort = find_name(settings.sort or aim.goal or found.responses[0], list(columns))
    descending = settings.descending or (aim.highest and sort == aim.goal)
    if not (aim.limits or aim.goal):
        kind = "settings of the model" if model else "rows"
        findings.insert(0, f"Drew {len(columns):,} {kind}, sorted by {sort}.")
    # A sweep's settings are not the table's rows, and have no names.
    named, flags = None if model else table, pd.Series(found.feasible.astype(int), name="feasible")
    frames = {
        "points": numbered(pd.concat([columns, flags], axis=1), named),
        "feasible": numbered(columns, named)[found.feasible],
    }
    common = table, settings, findings, _values(found, quality), frames, model, None
    return SegmentsResult(*common, found, sort, descending, quality, plane)
