"""The parts of a report, and their rendering."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from neuroplane.methods.result import Result

_FACTS = ("device", "seed", "cycles", "weights_sha256")


@dataclass(frozen=True)
class Section:
    heading: str
    name: str = ""
    """Of the files that `figure` is saved as."""
    figure: Figure | None = None
    text: str = ""
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[object]] = ()


@dataclass
class Report:
    title: str
    sections: list[Section]
    explorer: dict[str, Any] | None = None
    """The data of the interactive scatter plot, from `explorer.describe`."""

    def render(self, result: Result, folder: Path) -> str:
        """`folder` holds the pictures that the sections name."""
        templates = Environment(
            loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
        )
        names = [section.name for section in self.sections if section.figure]
        scripts, record = [], result.record
        if self.explorer is not None:
            library = files("plotly") / "package_data" / "plotly.min.js"
            scripts = [
                path.read_text("utf-8") for path in (library, files(__package__) / "explorer.js")
            ]
        return templates.get_template("report.html").render(
            report=self,
            pictures={
                name: base64.b64encode((folder / f"{name}.png").read_bytes()).decode()
                for name in names
            },
            scripts=scripts,
            result=result,
            facts={name: record[name] for name in _FACTS if record.get(name) is not None},
        )
