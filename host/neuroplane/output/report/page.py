"""The parts of a report, and their rendering."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


@dataclass(frozen=True)
class Section:
    heading: str
    text: str = ""
    picture: str | None = None
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[object]] = ()


@dataclass
class Report:
    title: str
    findings: list[str]
    """The answer, in plain sentences."""
    sections: list[Section] = field(default_factory=list)
    explorer: dict[str, Any] | None = None
    """The data of the interactive scatter plot, from `explorer.describe`."""

    def render(self, folder: Path, read: list[str], command: str, facts: dict[str, str]) -> str:
        """`folder` holds the pictures that the sections name."""
        templates = Environment(
            loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
        )
        names = [section.picture for section in self.sections if section.picture]
        scripts = []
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
            read=read,
            command=command,
            facts=facts,
        )
