"""Every method. The command line, the workbench and the writer know them only from here."""

from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import Any

from .factors.settings import FactorsSettings
from .maps.settings import SomSettings
from .models.settings import TrainSettings
from .predict.settings import PredictSettings
from .projections.settings import ProjectSettings
from .segments.settings import SegmentsSettings
from .survey.settings import SurveySettings
from .views.settings import ViewSettings

_FEATURES = ("ignore", "keep")
_CLASSES = ("label", "specimen", *_FEATURES)


@dataclass(frozen=True)
class Method:
    command: str
    settings: type
    summary: str
    roles: tuple[str, ...] = ()
    """The fields of `Roles` that it uses."""

    @property
    def title(self) -> str:
        return self.summary.partition(":")[0]

    @property
    def analysis(self) -> ModuleType:
        """The module beside its settings. It has `run`, and may have a `read` of its own."""
        return import_module("..analysis", self.settings.__module__)


_METHODS = (
    Method("view", ViewSettings, "2-D view: say whether the classes separate", _CLASSES),
    Method("survey", SurveySettings, "Survey: judge one class in each table of a list"),
    Method("som", SomSettings, "Self-organising map: find the groups in a table", _CLASSES),
    Method("project", ProjectSettings, "Projection: CMLHL, MLHL or PCA", _CLASSES),
    Method(
        "train", TrainSettings, "Model: learn to predict columns", ("targets", "task", *_CLASSES)
    ),
    Method("predict", PredictSettings, "Prediction: apply a saved model to new rows"),
    Method(
        "segments",
        SegmentsSettings,
        "Circle segments: find the best settings within limits",
        ("targets", *_FEATURES),
    ),
    Method(
        "factors",
        FactorsSettings,
        "Factors: find what matters to an outcome",
        ("targets", *_CLASSES),
    ),
)
METHODS = {method.command: method for method in _METHODS}


def method_of(settings: Any) -> Method:
    for method in METHODS.values():
        if type(settings) is method.settings:
            return method
    raise TypeError(f"expected a method's settings, such as ViewSettings(), got {settings!r}")
