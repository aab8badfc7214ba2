"""Fills the templates."""

import base64
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from neuroplane.data.tables.summary import origin, remarks
from neuroplane.methods.result import Detail, Result
from neuroplane.output.folder import Folder
from neuroplane.output.pictures.style import DPI
from neuroplane.output.plots.packing import SYMBOLS, packed
from neuroplane.wording import abbreviated, count, isolated

_FACTS = ("device", "seed", "cycles", "weights_sha256")
_PIXELS_AN_INCH = 100


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"packed": packed, "symbols": SYMBOLS, "version": version("neuroplane")}
    templates.globals |= {"origin": origin, "remarks": remarks, "count": count}
    templates.globals["abbreviated"] = abbreviated
    templates.filters |= {"isolated": isolated, "grouped": "{:,}".format}
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return templates


def style_sheet() -> str:
    return (files(__package__) / "report.css").read_text("utf-8")


def plot_script() -> str:
    parts = [
        files("plotly") / "package_data" / "plotly.min.js",
        *(files(__package__) / f"{name}.js" for name in ("points", "figure", "plot")),
    ]
    library, *own = (path.read_text("utf-8") for path in parts)
    return f'{library}\n;(() => {{\n"use strict";\n{"".join(own)}}})();\n'


def _picture(path: Path) -> dict[str, Any]:
    with Image.open(path) as image:
        width, height = (round(side / DPI * _PIXELS_AN_INCH) for side in image.size)
    return {"png": base64.b64encode(path.read_bytes()).decode(), "width": width, "height": height}


def render(
    template: str,
    result: Result,
    folder: Folder,
    worded: Callable[[str], str] = isolated,
    served: bool = False,
) -> str:
    """A `served` page has Python behind it, to list rows."""
    record = result.record
    return (
        _templates()
        .get_template(template)
        .render(
            report=folder.report,
            result=result,
            findings=[each for each in result.findings if not isinstance(each, Detail)],
            details=[each for each in result.findings if isinstance(each, Detail)],
            facts={name: record[name] for name in _FACTS if record.get(name) is not None},
            picture=lambda name: _picture(folder.path / f"{name}.png"),
            style_sheet=style_sheet,
            plot_script=plot_script,
            worded=worded,
            served=served,
        )
    )
