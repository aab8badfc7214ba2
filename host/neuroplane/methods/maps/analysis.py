"""The `som` analysis: a map, beside one without its projection, and how replicates fall on them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from neuroplane.data.tables import Table
from neuroplane.devices import Device
from neuroplane.errors import CapacityError, InputError
from neuroplane.methods.projections.estimator import Projection
from neuroplane.methods.result import Result, numbered
from neuroplane.methods.storage import Model
from neuroplane.wording import count
from neuroplane_reference.formats import Words, to_float

from . import measures
from .estimator import SelfOrganizingMap
from .replicates import Agreement, agreement, nearest_is_replicate
from .settings import SomSettings

_UNPROJECTED = "no projection"


@dataclass(eq=False)
class MapResult(Result):
    maps: dict[str, SelfOrganizingMap]
    """By the name of their projection. The first is the result's own."""
    rows: dict[str, Words]
    """The table as each of them sees it."""
    agreement: Agreement | None


def _estimator(settings: SomSettings, device: Device) -> SelfOrganizingMap:
    model = SelfOrganizingMap.of(settings, device)
    projecting = {
        name: getattr(settings, name)
        for name in ("dims", "power", "sphere")
        if getattr(settings, name) != getattr(SomSettings, name)
    }
    if isinstance(settings.reduce, str):
        return model.set_params(reduce=Projection(settings.reduce, **projecting))
    if projecting:
        raise InputError(f"--{next(iter(projecting))} sets up a projection, so it needs --reduce")
    return model


def _maps(model: SelfOrganizingMap, table: Table, compare: bool) -> dict[str, SelfOrganizingMap]:
    if model.projection_ is None:
        return {_UNPROJECTED: model}
    maps = {model.projection_.method.upper(): model}
    if compare:
        plain = clone(model).set_params(
            reduce=None,
            normalise=model.normalisation_,
            grid=model.hits_.shape,
            clusters=int(model.clusters_.max()),
        )
        try:
            maps[_UNPROJECTED] = plain.fit(table.features)
        except CapacityError:
            model.notes_.append(
                "The map without the projection does not fit this device; compare them on cpu."
            )
    return maps


def _agreement(model: SelfOrganizingMap, rows: Words, specimens: np.ndarray) -> Agreement:
    distances = measures.distances_to(model.words_, rows, model.winners_)
    return agreement(specimens, model.clusters_.ravel()[model.winners_], distances)


def _frames(model: SelfOrganizingMap, table: Table) -> dict[str, pd.DataFrame]:
    units = measures.positions(model.grid_, np.arange(model.grid_.units))
    vectors = pd.DataFrame(model.codebook_.reshape(len(units), -1), columns=model.codebook_names_)
    return {
        "points": numbered(measures.positions(model.grid_, model.winners_), table),
        "codebook": pd.concat([units, vectors], axis=1),
        "units": units.assign(
            hits=model.hits_.ravel(),
            u_matrix=model.u_matrix_.ravel(),
            cluster=model.clusters_.ravel(),
        ),
    }


def _finding(model: SelfOrganizingMap) -> str:
    grid, projection = model.grid_, model.projection_
    kind = ("hexagonal" if grid.hexagonal else "rectangular") + " toroidal" * grid.toroidal
    source = "" if projection is None else f" of the {projection.method.upper()} projection"
    return (
        f"A {grid.rows}x{grid.columns} {kind} map{source}, with "
        f"{count(int(model.clusters_.max()), 'cluster')} of units. Quantisation error "
        f"{model.quantization_error_:.4f}, topographic error {model.topographic_error_:.3f}, "
        f"at radius {model.radius_:.2f}."
    )


def run(table: Table, settings: SomSettings, device: Device) -> MapResult:
    model = _estimator(settings, device).fit(table.features)
    maps = _maps(model, table, settings.compare)
    rows = {name: each.words_of(table.features) for name, each in maps.items()}
    findings, frames, own = [_finding(model)], _frames(model, table), None
    values: dict[str, Any] = {
        "grid": model.hits_.shape,
        "topology": model.topology,
        "samples": model.steps_,
        "radius": model.radius_,
        "clusters": model.clusters_.max(),
        "quantization_error": model.quantization_error_,
        "topographic_error": model.topographic_error_,
    }
    if (specimens := table.specimens) is not None:
        agreements = {name: _agreement(each, rows[name], specimens) for name, each in maps.items()}
        own = next(iter(agreements.values()))
        frames["replicates"] = own.table
        values["outliers"] = own.outliers + 1
        values["replicates"] = {
            name: {
                "same_cluster": each.together,
                "same_cluster_by_chance": each.by_chance,
                "nearest_is_replicate": nearest_is_replicate(specimens, to_float(rows[name])),
            }
            for name, each in agreements.items()
        }
        findings.append(
            f"{own.together:.0%} of pairs of replicates share a cluster, against "
            f"{own.by_chance:.0%} of any two rows; {count(len(own.outliers), 'outlier')}."
        )
    saved = Model.trained_on(table, model)
    return MapResult(table, settings, findings, values, frames, model, saved, maps, rows, own)
