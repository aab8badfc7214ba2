"""Choose a method and its settings, start it, and watch it learn."""

from collections.abc import Callable
from functools import partial

from nicegui import run, ui

from neuroplane.data.options import Roles
from neuroplane.devices.array.ports import likely_ports
from neuroplane.methods.catalogue import METHODS
from neuroplane.methods.progress import Progress
from neuroplane.options import options_of
from neuroplane.output.pictures.live import live_figure

from .form import add_fields
from .run import Run
from .session import Session
from .widgets import Banner, button, picture, rendered, show

_FRAME_SECONDS = 0.2
# The sliders under Results set the limits, and a page cannot name a file on this computer.
_ELSEWHERE = ("where", "model")
_OFFERED = {name: each.summary for name, each in METHODS.items() if each.roles}


class TrainTab:
    def __init__(self, session: Session, banner: Banner, finished: Callable[[], object]) -> None:
        self._session, self._banner, self._finished = session, banner, finished
        self._drawn: Progress | None = None
        self._errors: dict[float, float] = {}
        self._followed = None if session.runs.run is session.runs.finished else session.runs.run
        with ui.row().classes("w-full no-wrap items-start"):
            with ui.column().classes("w-96 shrink-0 gap-2"):
                ui.select(_OFFERED, label="Method", on_change=self.refresh).bind_value(
                    session.runs, "method"
                ).props("dense outlined").classes("w-full")
                devices = dict.fromkeys(
                    ["cpu", "sim", *(port.name for port in likely_ports()), session.runs.device]
                )
                ui.select(list(devices), label="Device", new_value_mode="add-unique").bind_value(
                    session.runs, "device"
                ).props("dense outlined").classes("w-full")
                with ui.row():
                    self._start = button("Start", banner.guarding(self._begin), main=True)
                    self._stop = button("Stop", self._end)
                ui.label("Settings. An empty one takes its default.").classes("text-gray-600")
                self._form = ui.grid(columns=2).classes("w-full gap-2")
            with ui.column().classes("grow min-w-0"):
                self._status = ui.label().classes("status font-medium")
                self._bar = ui.linear_progress(0, show_value=False).props("instant-feedback")
                self._picture = picture("data:,", "live")
        self._picture.set_visibility(False)
        self.refresh()
        ui.timer(0.1, self._follow)
        ui.timer(_FRAME_SECONDS, self._draw)

    def refresh(self) -> None:
        if not hasattr(self, "_form"):
            return
        self._form.clear()
        method = METHODS[self._session.runs.method]
        options = [
            option for option in options_of(method.settings) if option.name not in _ELSEWHERE
        ]
        # The other roles are given to columns, under Data.
        options += [o for o in options_of(Roles) if o.name == "task" and o.name in method.roles]
        with self._form:
            add_fields(
                options, self._session.runs.typed[method.command], {"target_class": self._classes()}
            )

    def _classes(self) -> list[str]:
        draft = self._session.draft
        if draft is None or not (labelled := draft.with_role("label")):
            return []
        return sorted(draft.columns()[labelled[0]].categories)[:1000]

    def _begin(self) -> None:
        self._session.runs.start(self._session.draft)
        self._followed = self._session.runs.run
        self._follow()

    def _end(self) -> None:
        self._session.runs.stop()
        self._follow()

    def _status_text(self, current: Run | None) -> str:
        if current is None:
            return "Press Start. The picture and the error curve move while it trains."
        if current.stopping and not current.result:
            return "Stopping…" if current.active else "Stopped."
        if not current.active:
            return "Failed." if current.error else "Finished; see Results."
        if current.progress is None:
            return "Preparing…" + (
                " The simulator compiles on first use."
                if self._session.runs.device.startswith("sim")
                else ""
            )
        return f"Training: {current.samples_per_second:,.0f} samples a second"

    def _follow(self) -> None:
        current = self._session.runs.run
        active = current is not None and current.active
        self._start.set_enabled(not active)
        self._stop.set_enabled(active)
        self._status.set_text(self._status_text(current))
        progress = current and current.progress
        self._bar.set_value(progress.step / max(progress.last_step, 1) if progress else 0)
        if current is not None and current is self._followed and not active:
            self._followed = None
            self._banner.show(current.error)
            if current.result:
                self._session.runs.keep(current)
                self._finished()

    async def _draw(self) -> None:
        current = self._session.runs.run
        progress = current.progress if current else None
        if progress is None or progress is self._drawn:
            return
        if self._drawn is None or progress.job is not self._drawn.job:
            self._errors = {}
        self._drawn = progress
        if source := await run.io_bound(rendered, partial(live_figure, progress, self._errors)):
            show(self._picture, source)
            self._picture.set_visibility(True)
