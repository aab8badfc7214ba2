"""Circle segments, with a slider for the limits on each response."""

from dataclasses import replace
from typing import Any

from nicegui import run, ui

from neuroplane.methods.analysis import analyse
from neuroplane.methods.segments.analysis import SegmentsResult
from neuroplane.options import as_tuple
from neuroplane.output.pictures.segments import segments_figure
from neuroplane.wording import figure

from .rows import rows_table
from .widgets import command_box, picture, rendered, show


def limits_explorer(first: SegmentsResult) -> None:
    sliders: dict[str, Any] = {}

    def wanted() -> list[str]:
        texts = list(as_tuple(first.settings.where))
        for name, slider in sliders.items():
            low, high = slider.value["min"], slider.value["max"]
            step = slider.props["step"]
            texts += [f"{name}>={figure(low, step)}"] * (low > slider.props["min"] + step / 2)
            texts += [f"{name}<={figure(high, step)}"] * (high < slider.props["max"] - step / 2)
        return texts

    async def update() -> None:
        texts = wanted()
        result = analyse(first.table, replace(first.settings, where=texts))
        assert isinstance(result, SegmentsResult)
        below.clear()
        with below:
            with ui.column().classes("findings gap-1"):
                for finding in result.findings:
                    ui.label(finding)
            rows_table(result.frames["feasible"], "feasible row", "feasible.csv")
            command_box(result.command)
        source = await run.io_bound(rendered, lambda: segments_figure(result))
        if source and texts == wanted():
            show(circles, source)

    with ui.row().classes("w-full gap-x-10"):
        for name in first.found.responses:
            low, high = map(float, first.found.columns[name].agg(["min", "max"]))
            with ui.column().classes("w-64 gap-0"):
                ui.label(f"Limits on {name}")
                slider = ui.range(
                    min=low, max=high, step=(high - low) / 200 or 1, value={"min": low, "max": high}
                )
                sliders[name] = (
                    slider.props("label switch-label-side").classes("limit").on("change", update)
                )
    circles = picture("data:,", "segments max-h-[400px]")
    below = ui.column().classes("w-full")
    ui.timer(0, update, once=True)
