"""model.npz: arrays, and one JSON text that says how they make an estimator. It holds no pickle."""

import json
import os
import zipfile
from dataclasses import dataclass, fields, is_dataclass, replace
from importlib import import_module
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from neuroplane.data.names import loosely
from neuroplane.data.options import ReadOptions
from neuroplane.data.tables import Columns, Table, encode_like
from neuroplane.data.tables.features import Feature
from neuroplane.data.tables.reading import Reading
from neuroplane.errors import InputError
from neuroplane.options import options_of

from .estimator import Estimator

FORMAT = 2
_MAX_BYTES = 2_000_000_000

# The only types that a file can ask for, by the names that files know them by.
_TYPES = {
    "BottleneckView": ".views.estimator:BottleneckView",
    "SelfOrganizingMap": ".maps.estimator:SelfOrganizingMap",
    "Grid": "neuroplane_reference.grid:Grid",
    "Projection": ".projections.estimator:Projection",
    "NetworkModel": ".models.estimators:NetworkModel",
    "NetworkRegressor": ".models.estimators:NetworkRegressor",
    "NetworkClassifier": ".models.estimators:NetworkClassifier",
    "Output": ".models.outputs:Output",
    "ResponseSurface": ".models.surface:ResponseSurface",
    "Score": ".models.scores:Score",
    "View": ".views.view:View",
    "Trial": ".views.verdicts:HoldoutScore",
    "ColumnShare": ".views.columns:ColumnShare",
    "Curve": ".views.readability.curve:Curve",
    "Scaling": "..data.scaling:Scaling",
    "Warp": "..data.warping:Warp",
    "Subspace": ".outliers.subspace:Subspace",
    "Reading": "..data.tables.reading:Reading",
    "Feature": "..data.tables.features:Feature",
}
# Fields and types that files know by another name.
_IN_FILES = {"holdout_score": "trial", "HoldoutScore": "Trial"}
_IN_CODE = {in_files: in_code for in_code, in_files in _IN_FILES.items()}
_COMMON_ATTRIBUTES = ("n_features_in_", "feature_names_in_", "weights_sha256_", "normalisation_")


def _encode(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    def each(named: dict[str, Any]) -> dict[str, Any]:
        return {_IN_FILES.get(name, name): _encode(part, arrays) for name, part in named.items()}

    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray):
        if value.dtype == object:
            return {"objects": _encode(value.tolist(), arrays)}
        arrays[name := f"array_{len(arrays)}"] = value
        return {"array": name}
    if isinstance(value, list):
        return [_encode(part, arrays) for part in value]
    if isinstance(value, tuple):
        return {"tuple": _encode(list(value), arrays)}
    if isinstance(value, dict):
        return {"items": _encode(list(value.items()), arrays)}
    if isinstance(value, Estimator):
        parameters = {option.name: getattr(value, option.name) for option in options_of(value)}
        if not isinstance(value.random_state, Integral):
            parameters["random_state"] = getattr(value, "seed_", None)
        names = *_COMMON_ATTRIBUTES, *value.saved_attributes
        fitted = {name: getattr(value, name) for name in names if name in vars(value)}
        return {"type": type(value).__name__, "fields": each(parameters), "fitted": each(fitted)}
    if is_dataclass(value):
        kind, parts = type(value).__name__, {f.name: getattr(value, f.name) for f in fields(value)}
        return {"type": _IN_FILES.get(kind, kind), "fields": each(parts)}
    return value


def _decode(value: Any, arrays: Any) -> Any:
    if isinstance(value, list):
        return [_decode(part, arrays) for part in value]
    if not isinstance(value, dict):
        return value
    if "array" in value:
        return arrays[value["array"]]
    if "objects" in value:
        return np.array(value["objects"], object)
    if "tuple" in value:
        return tuple(_decode(value["tuple"], arrays))
    if "items" in value:
        return dict(_decode(value["items"], arrays))
    module, _, kind = _TYPES[value["type"]].partition(":")
    parts = {_IN_CODE.get(n, n): _decode(part, arrays) for n, part in value["fields"].items()}
    # No file is saved with a device, and a device's name can ask for a board's file to be run.
    parts.pop("device", None)
    made = getattr(import_module(module, __package__), kind)(**parts)
    if isinstance(made, Estimator) and value["fitted"]:
        # An attribute that format 1 lacks has a default in its class.
        needed = {name for name in made.saved_attributes if not hasattr(type(made), name)}
        for name in needed | value["fitted"].keys() & {*made.saved_attributes, *_COMMON_ATTRIBUTES}:
            setattr(made, name, _decode(value["fitted"][name], arrays))
    return made


def model_file(path: str | Path) -> Path:
    path = Path(path).expanduser()
    return path / "model.npz" if path.is_dir() else path


@dataclass(frozen=True)
class Model:
    """A fitted estimator, and how a file's columns become its features."""

    estimator: Any
    encoding: list[Feature]
    label: str | None = None
    reading: Reading | None = None
    """None for an estimator that was fitted on an array or a frame."""

    @classmethod
    def of(cls, estimator: Estimator) -> "Model":
        return cls(estimator, [Feature(name) for name in estimator._feature_names])

    @classmethod
    def trained_on(cls, table: Table, estimator: Estimator) -> "Model":
        return cls(estimator, table.encoding, table.label, table.reading)

    def read(self, source: str | Path, options: ReadOptions) -> Table:
        """New rows, read as the model's own table was."""
        return self._encoded(Columns.read(source, options, self.reading))

    def table(self, rows: Table) -> Table:
        """Rows that may have been read with other roles, with the model's own features."""
        return rows if rows.for_model is self else self._encoded(rows.columns)

    def _encoded(self, columns: Columns) -> Table:
        named_by = self.reading.row_names if self.reading else None
        table = encode_like(columns, self.encoding, self.label, named_by)
        targets = {loosely(name) for name in getattr(self.estimator, "targets_", [])}
        true = {name: "true values" for name in table.ignored if loosely(name) in targets}
        return replace(table, ignored=table.ignored | true, for_model=self)

    def save(self, path: str | Path) -> None:
        arrays: dict[str, Any] = {}
        described = json.dumps({name: _encode(part, arrays) for name, part in vars(self).items()})
        # Renamed into place, so that a failure leaves an earlier model whole.
        path = Path(path).expanduser()
        unfinished = Path(f"{path}.{os.getpid()}.part")
        try:
            with unfinished.open("wb") as file:
                np.savez_compressed(file, format=FORMAT, model=described, **arrays)
            unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)

    @classmethod
    def load(cls, path: str | Path) -> "Model":
        """`path` is a model file, or a folder of results that has one."""
        path = model_file(path)
        if not path.exists():
            raise InputError(f"{path}: there is no such file")
        try:
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > _MAX_BYTES:
                    raise ValueError("too large")
            with np.load(path, allow_pickle=False) as file:
                arrays = dict(file)
                if (written := int(arrays["format"])) > FORMAT:
                    raise InputError(
                        f"{path} has model format {written}, and this version reads up to "
                        f"{FORMAT}. Upgrade Neuroplane"
                    )
                described = json.loads(str(arrays["model"]))
                if written == 1 and "outputs_" in described["estimator"]["fitted"]:
                    _as_ensemble(described["estimator"], arrays)
                model = cls(**{name: _decode(part, arrays) for name, part in described.items()})
            model = _from_format_1(model) if written == 1 else model
            if sum(len(each.names) for each in model.encoding) != len(model.estimator.scaling_.low):
                raise ValueError("its parts do not belong together")
            return model
        except InputError:
            raise
        except Exception as error:
            # zipfile, zlib, NumPy and json each have exceptions of their own for a damaged file.
            raise InputError(f"{path} is not a Neuroplane model, or it is damaged") from error


def _as_ensemble(described: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
    """Format 1 has one network, which validation rows chose, and no scores."""
    parameters, fitted = described["fields"], described["fitted"]
    del parameters["validation"]
    name = fitted["weights_"]["array"]
    arrays[name] = arrays[name][None]
    fitted |= {"ensemble_": fitted["weights_"], "restart_": 0, "scores_": {"items": []}}
    fitted["activation_"] = parameters["activation"]


def _from_format_1(model: Model) -> Model:
    """It knows nothing of its file, and keeps the rules for cells that it was trained under."""
    if hasattr(model.estimator, "views_"):
        model.estimator.coordinates = "outputs"
    return replace(model, encoding=[replace(each, format_1=True) for each in model.encoding])


def load(path: str | Path) -> Any:
    """The estimator in a model file. It predicts; the training rows and history are not kept."""
    return Model.load(path).estimator
