"""The options of a prediction."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from neuroplane.methods.settings import UsesModel
from neuroplane.options import Option, Text


@dataclass(eq=False)
class PredictSettings(UsesModel):
    model: Annotated[
        str | Path,
        Option("a model.npz, or the folder that holds it", Text("MODEL"), positional=True),
    ]
