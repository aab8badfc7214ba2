"""The options of a survey."""

from dataclasses import dataclass
from typing import Annotated

from neuroplane.methods.views.settings import CRITERION, ViewSearch
from neuroplane.options import Number, Option


@dataclass(eq=False)
class SurveySettings(ViewSearch):
    criterion: Annotated[str, Option("what the network learns", CRITERION)] = "all"
    jobs: Annotated[int | None, Option("tables at a time; default: all cores", Number(1, 4096))] = (
        None
    )
