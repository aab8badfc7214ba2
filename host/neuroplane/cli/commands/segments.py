"""neuroplane segments"""

from argparse import Namespace
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from neuroplane.data.tables import Table
from neuroplane.data.tables.table import Columns, encode_like, find_name
from neuroplane.errors import InputError
from neuroplane.methods.estimator import check_between
from neuroplane.methods.models.estimators import NetworkModel
from neuroplane.methods.segments.limits import meeting, parse_limits
from neuroplane.methods.segments.sweep import sweep
from neuroplane.methods.storage import Model
from neuroplane.output.pictures.segments import check_wedges, contour_figure, segments_figure
from neuroplane.output.report.page import Report, Section
from neuroplane.wording import count, listing

from . import common

_MOST_LISTED = 200


def _from_table(arguments: Namespace) -> tuple[Table, pd.DataFrame, pd.DataFrame, Any]:
    if not arguments.target:
        raise InputError("name the responses with --target, or give a --model")
    arguments.task = "regression"
    table = common.read(arguments)
    return table, table.features, table.targets, SimpleNamespace(random_state=arguments.seed)


def _from_model(arguments: Namespace) -> tuple[Table, pd.DataFrame, pd.DataFrame, Any]:
    saved = Model.load(arguments.model)
    model = saved.estimator
    numeric = (
        [out.name for out in model.outputs_ if out.classes is None]
        if isinstance(model, NetworkModel)
        else []
    )
    if not numeric:
        raise InputError(
            f"{arguments.model} predicts no numbers; make a model with `neuroplane train`"
        )
    wanted = [
        part
        for entry in arguments.target
        for part in ([entry] if entry in numeric else entry.split(","))
    ]
    names = (
        list(dict.fromkeys(find_name(name, numeric, "predicted column") for name in wanted))
        or numeric
    )
    table = encode_like(
        Columns.read(arguments.data, common.read_options(arguments)), saved.encoding
    )
    common.say(*table.summary())
    factors = sweep(table, arguments.seed)
    model.set_params(device=arguments.attachment.device)
    return table, factors, model.predict_frame(saved.features(factors))[names], model


def _spans_a_plane(factors: pd.DataFrame) -> bool:
    if factors.shape[1] != 2 or len(factors) < 3 or not (factors.std() > 0).all():
        return False
    return bool(abs(factors.corr().iloc[0, 1]) < 0.999999)


def run(arguments: Namespace) -> common.Finished:
    check_between("--zoom", arguments.zoom, 1e-6, 1, optional=True)
    table, factors, responses, model = (_from_model if arguments.model else _from_table)(arguments)
    values = pd.concat([factors, responses], axis=1)
    check_wedges(values)
    limits = parse_limits(arguments.where, list(values))
    sort = find_name(arguments.sort, list(values)) if arguments.sort else responses.columns[0]
    feasible = meeting(limits, values)
    with common.results(arguments) as folder:
        numbered = common.numbered(values)
        folder.csv(
            "points",
            pd.concat([numbered, pd.Series(feasible.astype(int), name="feasible")], axis=1),
        )
        folder.csv("feasible", numbered[feasible])
        figures = {
            "segments": lambda: segments_figure(
                values, sort, arguments.descending, limits, arguments.zoom
            )
        }
        sections = [Section("Circle segments", picture="segments")]
        if limits and _spans_a_plane(values.dropna()[factors.columns]):
            figures["contour"] = lambda: contour_figure(values, list(factors), limits)
            sections.append(Section("Overlaid contours", picture="contour"))
        folder.pictures(figures)

        kind = "settings of the model" if arguments.model else "rows"
        findings = [f"Drew {len(values):,} {kind}, sorted by {sort}."]
        if limits:
            findings = [f"{feasible.sum():,} of {len(values):,} {kind} meet {listing(limits)}."]
            met = factors[feasible]
            if len(met):
                findings.append(
                    "They lie within "
                    f"{listing([f'{n} {met[n].min():.4g} to {met[n].max():.4g}' for n in met])}."
                )
            rows = [
                [f"{cell:.7g}" for cell in row]
                for row in numbered[feasible].to_numpy()[:_MOST_LISTED]
            ]
            note = f"feasible.csv has all {count(len(met), 'row')}."
            sections.append(Section("Feasible rows", note, columns=list(numbered), rows=rows))
        result = common.describe(arguments, table, model) | {
            "rows": len(values),
            "feasible_rows": np.flatnonzero(feasible) + 1,
        }
        common.finish(
            folder,
            arguments,
            result,
            Report(f"Segments of {table.columns.title}", findings, sections),
            table.summary(),
        )
    return common.Finished(folder, table, model)
