"""Train small neural networks on an FPGA or the CPU, and draw what is in a table."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .data.tables import ReadOptions as ReadOptions
    from .data.tables import read_table as read_table
    from .devices import open_device as open_device
    from .errors import CapacityError as CapacityError
    from .errors import DeviceError as DeviceError
    from .errors import InputError as InputError
    from .errors import NeuroplaneError as NeuroplaneError
    from .methods.factors.estimator import FactorMiner as FactorMiner
    from .methods.maps.estimator import SelfOrganizingMap as SelfOrganizingMap
    from .methods.models.estimators import NetworkClassifier as NetworkClassifier
    from .methods.models.estimators import NetworkRegressor as NetworkRegressor
    from .methods.projections.estimator import Projection as Projection
    from .methods.storage import load as load
    from .methods.views.estimator import BottleneckView as BottleneckView
    from .output.pictures.segments import circle_segments as circle_segments

# Imported on first use, so that the command line starts at once.
_HOMES = {
    "BottleneckView": "methods.views.estimator",
    "SelfOrganizingMap": "methods.maps.estimator",
    "Projection": "methods.projections.estimator",
    **dict.fromkeys(("NetworkRegressor", "NetworkClassifier"), "methods.models.estimators"),
    "FactorMiner": "methods.factors.estimator",
    "circle_segments": "output.pictures.segments",
    "ReadOptions": "data.tables",
    "read_table": "data.tables",
    "load": "methods.storage",
    "open_device": "devices",
    **dict.fromkeys(("NeuroplaneError", "InputError", "CapacityError", "DeviceError"), "errors"),
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
