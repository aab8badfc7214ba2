"""Train small neural networks on an FPGA or the CPU, and draw what is in a table."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .devices import open_device as open_device
    from .errors import CapacityError as CapacityError
    from .errors import DeviceError as DeviceError
    from .errors import InputError as InputError
    from .errors import NeuroplaneError as NeuroplaneError
    from .factors.estimator import FactorMiner as FactorMiner
    from .maps.estimator import SelfOrganizingMap as SelfOrganizingMap
    from .models.estimators import NetworkClassifier as NetworkClassifier
    from .models.estimators import NetworkRegressor as NetworkRegressor
    from .pictures.segments import circle_segments as circle_segments
    from .projections.estimator import Projection as Projection
    from .storage import load as load
    from .tables import ReadOptions as ReadOptions
    from .tables import read_table as read_table
    from .views.estimator import BottleneckView as BottleneckView

# Imported on first use, so that the command line starts at once.
_HOMES = {
    "BottleneckView": "views.estimator",
    "SelfOrganizingMap": "maps.estimator",
    "Projection": "projections.estimator",
    **dict.fromkeys(("NetworkRegressor", "NetworkClassifier"), "models.estimators"),
    "FactorMiner": "factors.estimator",
    "circle_segments": "pictures.segments",
    "ReadOptions": "tables",
    "read_table": "tables",
    "load": "storage",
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
