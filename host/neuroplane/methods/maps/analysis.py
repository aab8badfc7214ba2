"""The `som` analysis: a map, its clusters and odd rows, and how replicates fall on it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from neuroplane.data.tables import Table
from neuroplane.devices import Device
from neuroplane.errors import CapacityError, InputError
from neuroplane.methods.outliers.reasons import odd_rows_finding, ranked
from neuroplane.methods.progress import part
from neuroplane.methods.projections.estimator import Projection
from neuroplane.methods.projections.neighbours import UNPROJECTED, Neighbours, neighbour_findings
from neuroplane.methods.result import Detail, Result, numbered
from neuroplane.methods.storage import Model
from neuroplane.wording import count
from neuroplane_reference.formats import Words, to_float

from . import measures
from .estimator import SelfOrganizingMap
from .profiles import Profile, profiles
from .replicates import Agreement, agreement
from .settings import SomSettings
from .valleys import FEWEST_ROWS

_DESCRIBED_CLUSTERS = 6


@dataclass(frozen=True)
class Mapped:
    """The table on one map."""

    model: SelfOrganizingMap
    rows: Words
    points: pd.DataFrame
    neighbours: Neighbours
    agreement: Agreement | None

    @classmethod
    def of(cls, model: SelfOrganizingMap, table: Table) -> "Mapped":
        rows, found = model.words_of(table.features), None
        points = model.predict_frame(table.features, model.winners_)
        if table.specimens is not None:
            found = agreement(
                table.specimens, points["cluster"].to_numpy(), points["distance"].to_numpy()
            )
        return cls(model, rows, points, Neighbours.of(table, to_float(rows)), found)

    @property
    def spread(self) -> float:
        """The rows' root mean square distance from their mean, in the units of the map's errors."""
        return float(np.sqrt(to_float(self.rows).var(axis=0).sum())) or 1.0


@dataclass(eq=False)
class MapResult(Result):
    maps: dict[str, Mapped]
    """By the name of their projection. The first is the result's own."""
    profiles: list[Profile]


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


def _maps(model: SelfOrganizingMap, table: Table, compare: bool) -> dict[str, Mapped]:
    if model.projection_ is None:
        return {UNPROJECTED: Mapped.of(model, table)}
    maps = {model.projection_.method.upper(): Mapped.of(model, table)}
    if compare:
        plain = clone(model).set_params(
            reduce=None, normalise=model.normalisation_, grid=model.hits_.shape
        )
        try:
            maps[UNPROJECTED] = Mapped.of(plain.fit(table.features, groups=table.specimens), table)
        except CapacityError:
            model.notes_.append(
                "The map without the projection does not fit this device; compare them on cpu."
            )
    return maps


def _frames(own: Mapped, table: Table, clusters: list[Profile]) -> dict[str, pd.DataFrame]:
    model = own.model
    units = measures.positions(model.grid_, np.arange(model.grid_.units))
    vectors = pd.DataFrame(model.codebook_.reshape(len(units), -1), columns=model.codebook_names_)
    return {
        "points": numbered(own.points.drop(columns="reason"), table),
        "codebook": pd.concat([units, vectors], axis=1),
        "units": units.assign(
            hits=model.hits_.ravel(),
            u_matrix=model.u_matrix_.ravel(),
            cluster=model.clusters_.ravel(),
        ),
        "clusters": pd.DataFrame(
            [(each.cluster, each.rows, each.apart, each.class_text) for each in clusters],
            columns=["cluster", "rows", "sets_it_apart", "classes"],
        ),
        "odd_rows": ranked(own.points, table),
    }


def _map_findings(model: SelfOrganizingMap, clusters: list[Profile]) -> list[str]:
    grid, projection = model.grid_, model.projection_
    kind = ("hexagonal" if grid.hexagonal else "rectangular") + " toroidal" * grid.toroidal
    source = "" if projection is None else f" of the {projection.method.upper()} projection"
    found = count(int(model.clusters_.max()), "cluster")
    if model.clusters:
        found += " of units, as asked"
    elif len(model.winners_) < 2 * FEWEST_ROWS:
        found += ": the rows are too few to show groups"
    elif model.clusters_.max() == 1:
        found += ": no gap parts the rows more clearly than chance would in a single cloud"
    details = list(map(str, clusters[:_DESCRIBED_CLUSTERS]))
    if (others := len(clusters) - _DESCRIBED_CLUSTERS) > 0:
        details.append(f"clusters.csv describes {count(others, 'smaller cluster')} too.")
    details.append(
        f"Quantisation error {model.quantization_error_:.4f} ({model.distance_units_}), "
        f"topographic error {model.topographic_error_:.3f}, at radius {model.radius_:.2f}."
    )
    return [
        f"A {kind} {grid.rows}x{grid.columns} map{source}, with {found}.",
        *map(Detail, details),
    ]


def _replicate_findings(own: Mapped) -> list[str]:
    if own.agreement is None:
        return []
    if own.agreement.together is None:
        return ["No specimen has two rows, so there are no replicates to compare."]
    if own.model.clusters_.max() == 1:
        return []
    return [
        f"{own.agreement.together:.0%} of pairs of replicates share a cluster, against "
        f"{own.agreement.by_chance:.0%} of any two rows; "
        f"{count(len(own.agreement.outliers), 'row')} outside their specimen's cluster."
    ]


def run(table: Table, settings: SomSettings, device: Device) -> MapResult:
    with part(0, first := 0.6 if settings.reduce and settings.compare else 1):
        model = _estimator(settings, device).fit(table.features, groups=table.specimens)
    with part(first, 1):
        maps = _maps(model, table, settings.compare)
    own, clusters = next(iter(maps.values())), []
    if model.clusters_.max() > 1:
        clusters = profiles(
            table,
            model.scaling_.cleaned(model.normalised(table.features)),
            own.points["cluster"].to_numpy(),
            own.points["outlier"].to_numpy() == 0,
            model.normalisation_ == "spectra",
        )
    findings = [
        *_map_findings(model, clusters),
        odd_rows_finding(own.points, table),
        *_replicate_findings(own),
        *neighbour_findings({name: each.neighbours for name, each in maps.items()}),
    ]
    if (plain := maps.get(UNPROJECTED, own).model.clusters_.max()) != model.clusters_.max():
        findings.append(f"Without the projection, the map has {count(int(plain), 'cluster')}.")
    frames = _frames(own, table, clusters)
    values: dict[str, Any] = {
        "grid": model.hits_.shape,
        "topology": model.topology,
        "samples": model.steps_,
        "radius": model.radius_,
        "clusters": model.clusters_.max(),
        "cluster_profiles": [
            {name: getattr(each, name) for name in ("cluster", "rows", "columns", "classes")}
            for each in clusters
        ],
        "quantization_error": model.quantization_error_,
        "topographic_error": model.topographic_error_,
        "distance_limit": model.limit_,
        "odd_rows": frames["odd_rows"]["row"].tolist(),
    }
    if own.agreement is not None:
        frames["replicates"] = own.agreement.table
        values["outliers"] = own.agreement.outliers + 1
        values["replicates"] = {
            name: {
                "same_cluster": each.agreement.together,
                "same_cluster_by_chance": each.agreement.by_chance,
                "nearest_is_replicate": each.neighbours.replicate,
            }
            for name, each in maps.items()
            if each.agreement is not None
        }
    saved = Model.trained_on(table, model)
    return MapResult(table, settings, findings, values, frames, model, saved, maps, clusters)
