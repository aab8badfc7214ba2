"""Circle segments under Results: the controls, and the answer for what they show."""

from concurrent.futures import Future

import pandas as pd
from matplotlib.figure import Figure
from nicegui import run, ui

from neuroplane.methods.result import numbered
from neuroplane.methods.segments.analysis import SegmentsResult
from neuroplane.output.pictures.contours import contour_figure
from neuroplane.output.pictures.segments import segments_figure
from neuroplane.wording import count
from neuroplane.workbench.language import on_page
from neuroplane.workbench.running.exploration import Exploration
from neuroplane.workbench.widgets import Banner, button, command_box, picture, rendered, show

from .aim_controls import AimControls
from .rows import EXPORT, export, rows_table

_FOLLOW_SECONDS, _DPI = 0.05, 110
_MOST_IN_OPTIMUM = 12


def _figures(result: SegmentsResult) -> dict[str, Figure]:
    contours = contour_figure(result)
    return {"segments": segments_figure(result)} | ({"contour": contours} if contours else {})


def _feasible(result: SegmentsResult) -> pd.DataFrame:
    named = result.table if result.estimator is None else None
    return numbered(result.found.uncoded, named)[result.found.feasible]


def _optimum(result: SegmentsResult, kind: str, row: int) -> None:
    found, of_model = result.found, result.estimator is not None
    values = [
        (f"{name}{', predicted' * of_model}", found.text(name, row)) for name in found.responses
    ]
    values += found.setting_texts(row)
    with ui.column().classes("optimum gap-1 p-3 rounded bg-gray-100 max-w-full"):
        where = "" if of_model else f": {result.table.name_of(row)}"
        ui.label(on_page(f"The {kind} setting{where}")).classes("font-medium")
        with ui.element().classes("grid grid-cols-[auto_auto] gap-x-6 w-full"):
            for name, value in values[:_MOST_IN_OPTIMUM]:
                ui.label(name).classes("text-gray-700")
                ui.label(value).classes("text-right")
        if len(values) > _MOST_IN_OPTIMUM:
            ui.label(f"The report has all {len(values):,}.").classes("text-gray-600")


def findings_list(findings: list[str]) -> None:
    with ui.column().classes("findings gap-1"):
        for finding in findings:
            ui.label(on_page(finding))


class SegmentsView:
    def __init__(self, exploration: Exploration, banner: Banner) -> None:
        self._exploration = exploration
        self._awaited: Future[SegmentsResult | str] | None = None
        self._state: object = None
        self._shown: SegmentsResult | str | None = None
        self._drawn: SegmentsResult | None = None
        self._controls = AimControls(exploration, self._changed)
        # A click on one of these is often what ends the typing of a limit, so they wait for it.
        # Above the answer, they also stay under the pointer while it changes.
        with ui.row().classes("items-center"):
            self._count = ui.label().classes("font-medium row-count")
            button(EXPORT, banner.guarding(self._export))
            button("Copy command", banner.guarding(self._copy))
        with ui.element().classes(
            "w-full grid gap-x-8 gap-y-4 items-start lg:grid-cols-2 lg:grid-rows-[auto_1fr]"
        ):
            self._findings = ui.column().classes("min-w-0")
            self._images = {
                "segments": picture("data:,", "segments w-[640px] lg:row-span-2"),
                "contour": picture("data:,", "contour w-[520px]"),
            }
        self._show_pictures({})
        self._rows = ui.column().classes("w-full")
        self._follow()
        ui.timer(_FOLLOW_SECONDS, self._follow)
        ui.timer(_FOLLOW_SECONDS, self._draw)

    async def _export(self) -> None:
        await export(_feasible(await self._exploration.result()), "feasible.csv")

    async def _copy(self) -> None:
        ui.clipboard.write((await self._exploration.result()).command)

    def _changed(self) -> None:
        self._state = None
        self._follow()

    def _follow(self) -> None:
        exploration = self._exploration
        if (state := (exploration.limits, exploration.settings)) != self._state:
            self._state = state
            self._controls.follow()
        if exploration.answer is not self._awaited:
            self._awaited = exploration.answer
            for part in (self._findings, *self._images.values(), self._count, self._rows):
                part.classes("stale")
            self._shown = None
        if self._shown is None and self._awaited.done():
            self._show(self._awaited.result())

    def _show(self, answer: SegmentsResult | str) -> None:
        self._shown = answer
        for part in (self._findings, self._rows):
            part.classes(remove="stale").clear()
        self._count.classes(remove="stale").set_text("")
        with self._findings:
            if isinstance(answer, str):
                ui.label(on_page(f"These limits have no answer: {answer}.")).classes(
                    "limit-error problem"
                ).props("role=alert")
                self._show_pictures({})
                return
            findings_list(answer.findings)
            if answer.found.choice:
                _optimum(answer, *answer.found.choice)
        rows, noun = _feasible(answer), "row" if answer.estimator is None else "setting"
        self._count.set_text(count(len(rows), f"feasible {noun}"))
        with self._rows:
            if len(rows):
                rows_table(rows)
            command_box(answer.command)

    async def _draw(self) -> None:
        result = self._shown
        if not isinstance(result, SegmentsResult) or result is self._drawn:
            return
        self._drawn = result
        sources = await run.io_bound(rendered, lambda: _figures(result), _DPI)
        if sources and result is self._shown:
            self._show_pictures(sources)

    def _show_pictures(self, sources: dict[str, str]) -> None:
        for name, image in self._images.items():
            show(image, sources.get(name, "data:,"))
            image.classes(remove="stale").set_visibility(name in sources)
