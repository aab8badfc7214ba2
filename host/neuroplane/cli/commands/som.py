"""neuroplane som"""

from argparse import Namespace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from neuroplane.data.classes import Classes
from neuroplane.data.tables import Table
from neuroplane.errors import CapacityError, InputError
from neuroplane.methods.maps import measures
from neuroplane.methods.maps.estimator import SelfOrganizingMap
from neuroplane.methods.maps.replicates import Agreement, agreement, nearest_is_replicate
from neuroplane.methods.projections.estimator import Projection
from neuroplane.methods.storage import Model
from neuroplane.output.folder import Results
from neuroplane.output.pictures import maps as pictures
from neuroplane.output.pictures.projections import matrices_figure
from neuroplane.output.pictures.scatter import class_groups
from neuroplane.output.report.maps import map_report
from neuroplane_reference.formats import Words, to_float

from . import common

_SETTINGS = (
    "grid",
    "topology",
    "toroidal",
    "neighbourhood",
    "radius",
    "init",
    "normalise",
    "clusters",
    "rate",
)
_UNPROJECTED = "no projection"


def _estimator(arguments: Namespace) -> SelfOrganizingMap:
    projecting = {name: getattr(arguments, name) for name in ("dims", "power", "sphere")}
    projecting = {name: value for name, value in projecting.items() if value is not None}
    if projecting and not arguments.reduce:
        raise InputError(f"--{next(iter(projecting))} sets up a projection, so it needs --reduce")
    reduce = Projection(arguments.reduce, **projecting) if arguments.reduce else None
    return SelfOrganizingMap(reduce=reduce, **common.parameters(arguments, *_SETTINGS))


def _without_projection(model: SelfOrganizingMap, table: Table) -> dict[str, SelfOrganizingMap]:
    assert model.projection_ is not None
    same: dict[str, Any] = {"grid": model.hits_.shape, "clusters": int(model.clusters_.max())}
    normalise = "spectra" if model.projection_.spectra_ else None
    try:
        return {
            _UNPROJECTED: clone(model)
            .set_params(reduce=None, normalise=normalise, **same)
            .fit(table.features)
        }
    except CapacityError:
        model.notes_.append(
            "The map without the projection does not fit this device; compare them on cpu."
        )
        return {}


def _agreement(model: SelfOrganizingMap, rows: Words, specimens: np.ndarray) -> Agreement:
    distances = measures.distances_to(model.words_, rows, model.winners_)
    return agreement(specimens, model.clusters_.ravel()[model.winners_], distances)


def _write_tables(folder: Results, model: SelfOrganizingMap) -> None:
    unit_row, unit_col = np.divmod(model.winners_, model.grid_.columns)
    folder.csv("points", common.numbered({"unit_row": unit_row, "unit_col": unit_col}))
    unit_row, unit_col = np.divmod(np.arange(model.grid_.units), model.grid_.columns)
    units = pd.DataFrame({"unit_row": unit_row, "unit_col": unit_col})
    vectors = pd.DataFrame(model.codebook_.reshape(len(units), -1), columns=model.codebook_names_)
    folder.csv("codebook", pd.concat([units, vectors], axis=1))
    folder.csv(
        "units",
        units.assign(
            hits=model.hits_.ravel(),
            u_matrix=model.u_matrix_.ravel(),
            cluster=model.clusters_.ravel(),
        ),
    )


def run(arguments: Namespace) -> common.Finished:
    table = common.read(arguments)
    model = _estimator(arguments)
    with common.results(arguments) as folder:
        model.fit(table.features)
        Model(model, table.encoding, table.label).save(folder.folder / "model.npz")
        _write_tables(folder, model)
        own = arguments.reduce.upper() if arguments.reduce else _UNPROJECTED
        models = {own: model}
        if arguments.reduce and not arguments.no_compare:
            models |= _without_projection(model, table)
        rows = {name: each.words_of(table.features) for name, each in models.items()}

        result = common.describe(arguments, table, model) | {
            "grid": model.hits_.shape,
            "topology": model.topology,
            "samples": model.steps_,
            "radius": model.radius_,
            "clusters": model.clusters_.max(),
            "quantization_error": model.quantization_error_,
            "topographic_error": model.topographic_error_,
        }
        agreements = {}
        if table.specimens is not None:
            agreements = {
                name: _agreement(each, rows[name], table.specimens) for name, each in models.items()
            }
            folder.csv("replicates", agreements[own].table)
            result["outliers"] = agreements[own].outliers + 1
            result["replicates"] = {
                name: {
                    "same_cluster": each.together,
                    "same_cluster_by_chance": each.by_chance,
                    "nearest_is_replicate": nearest_is_replicate(
                        table.specimens, to_float(rows[name])
                    ),
                }
                for name, each in agreements.items()
            }

        groups = class_groups(Classes.of(table.labels, len(table)))
        spreads = {
            name: float(np.sqrt(to_float(each).var(axis=0).sum())) or 1.0
            for name, each in rows.items()
        }
        figures = {
            "som": lambda: pictures.map_figure(model, model.winners_, groups),
            "clusters": lambda: pictures.clusters_figure(model),
            "planes": lambda: pictures.planes_figure(model),
            "grid": lambda: pictures.grid_figure(model, rows[own], groups),
            "errors": lambda: pictures.errors_figure(models, spreads),
        }
        if (projection := model.projection_) is not None:
            projected = {projection.method: projection.project(table.features.to_numpy())}
            figures["projection"] = lambda: matrices_figure(projected, groups)
        report = map_report(model, table, groups, folder.pictures(figures), agreements.get(own))
        common.finish(folder, arguments, result, report, table.summary())
    return common.Finished(folder, table, model)
