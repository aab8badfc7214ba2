"""The `segments` analysis: which rows, or which settings of a model, meet the limits."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from neuroplane.data.names import distinct, find_name, find_names
from neuroplane.data.options import ReadOptions, Roles
from neuroplane.data.tables import Columns, Table, assign_roles, naming
from neuroplane.data.tables.roles import target
from neuroplane.devices import Device
from neuroplane.errors import InputError
from neuroplane.methods.models.estimators import NetworkModel
from neuroplane.methods.result import Result, numbered
from neuroplane.wording import listing

from .limits import Limit, check_wedges, meeting, parse_limits
from .settings import SegmentsSettings
from .sweep import sweep


@dataclass(eq=False)
class SegmentsResult(Result):
    columns: pd.DataFrame
    """The factors, and then the responses."""
    factors: list[str]
    limits: list[Limit]
    sort: str


def read(settings: SegmentsSettings, source: str, options: ReadOptions, roles: Roles) -> Table:
    """With a model, the targets are columns that it predicts, and need not be in the file."""
    if settings.model:
        return replace(settings.saved.read(source, options), roles=roles)
    return assign_roles(Columns.read(source, options), roles)


def _measured(table: Table) -> pd.DataFrame:
    if table.targets.empty:
        raise InputError("name the responses with --target, or give a --model")
    with naming(table.columns.source):
        return pd.DataFrame(
            {name: target(table.columns[name], "regression") for name in table.targets}
        )


def _responses(table: Table, settings: SegmentsSettings) -> list[str]:
    model = settings.saved.estimator
    outputs = model.outputs_ if isinstance(model, NetworkModel) else []
    if not (numeric := [output.name for output in outputs if output.classes is None]):
        raise InputError(
            f"{settings.model} predicts no numbers; make a model with `neuroplane train`"
        )
    return find_names(table.roles.targets, numeric, "predicted column") or numeric


def run(table: Table, settings: SegmentsSettings, device: Device) -> SegmentsResult:
    if settings.model:
        saved, names = settings.saved, _responses(table, settings)
        table = replace(saved.table(table), roles=table.roles)
        model, factors = (
            saved.estimator.set_params(device=device),
            sweep(table, settings.random_state),
        )
        responses = model.predict_frame(model.as_fitted(factors))[names]
    else:
        model, factors, responses = None, table.features, _measured(table)
    columns = pd.concat([factors, responses], axis=1)
    # A category's name may clash with a response's, and then gives way.
    columns.columns = distinct(list(columns)[::-1])[::-1]
    factors = columns.iloc[:, : factors.shape[1]]
    check_wedges(columns)
    limits = parse_limits(settings.where, list(columns))
    sort = find_name(settings.sort, list(columns)) if settings.sort else responses.columns[0]
    feasible = meeting(limits, columns)

    kind = "settings of the model" if model else "rows"
    findings = [f"Drew {len(columns):,} {kind}, sorted by {sort}."]
    if limits:
        findings = [f"{feasible.sum():,} of {len(columns):,} {kind} meet {listing(limits)}."]
        if len(met := factors[feasible]):
            ranges = [f"{name} {met[name].min():.4g} to {met[name].max():.4g}" for name in met]
            findings.append(f"They lie within {listing(ranges)}.")
    # A sweep's settings are not the table's rows, and have no names.
    named, flags = None if model else table, pd.Series(feasible.astype(int), name="feasible")
    frames = {
        "points": numbered(pd.concat([columns, flags], axis=1), named),
        "feasible": numbered(columns, named)[feasible],
    }
    values = {"rows": len(columns), "feasible_rows": np.flatnonzero(feasible) + 1}
    common = table, settings, findings, values, frames, model, None
    return SegmentsResult(*common, columns, list(factors), limits, sort)
