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


@dataclass(frozen=True)
class Method:
    command: str
    title: str
    summary: str
    settings: type
    roles: tuple[str, ...] = ()
    """The fields of `Roles` that it uses. The workbench offers the methods that have some."""
    data: str = "CSV, text, xlsx, ARFF, Parquet, npy or example:NAME"

    @property
    def analysis(self) -> ModuleType:
        """The module beside its settings. It has `run`, and may have a `read` of its own."""
        return import_module("..analysis", self.settings.__module__)


METHODS = {
    method.command: method
    for method in (
        Method(
            "view",
            "2-D view",
            "draw a table in 2-D, and say whether its classes separate",
            ViewSettings,
            ("label", "specimen", *_FEATURES),
        ),
        Method(
            "survey",
            "Survey",
            "judge one class in each of many tables",
            SurveySettings,
            data="a list with the columns file and class, and optionally label",
        ),
        Method(
            "som",
            "Self-organising map",
            "find the groups in a table with a self-organising map",
            SomSettings,
            ("label", "specimen", *_FEATURES),
        ),
        Method(
            "project",
            "Projection",
            "project a table with CMLHL, MLHL or PCA",
            ProjectSettings,
            ("label", "specimen", *_FEATURES),
        ),
        Method(
            "train",
            "Model",
            "train a network to predict the targets, or else the label",
            TrainSettings,
            ("targets", "task", "label", "specimen", *_FEATURES),
        ),
        Method("predict", "Prediction", "apply a saved model to new rows", PredictSettings),
        Method(
            "segments",
            "Circle segments",
            "draw circle segments, and find the rows that meet limits",
            SegmentsSettings,
            ("targets", *_FEATURES),
        ),
        Method(
            "factors",
            "Factors",
            "find the factor that matters most to an outcome, and its best value",
            FactorsSettings,
            ("label", *_FEATURES),
        ),
    )
}


def method_of(settings: Any) -> Method:
    for method in METHODS.values():
        if type(settings) is method.settings:
            return method
    raise TypeError(f"expected a method's settings, such as ViewSettings(), got {settings!r}")
