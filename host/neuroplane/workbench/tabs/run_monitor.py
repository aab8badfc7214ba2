"""The run that is under way: what it is doing, how far it is, and its pictures."""

from collections.abc import Callable
from functools import partial

from nicegui import run, ui

from neuroplane.methods.progress import Progress
from neuroplane.output.pictures.live import LivePictures
from neuroplane.wording import isolated
from neuroplane.workbench.language import on_page
from neuroplane.workbench.running.run import Run
from neuroplane.workbench.running.runs import Runs
from neuroplane.workbench.widgets import picture, rendered, show

_FRAME_SECONDS = 0.2


def _status(current: Run, with_error: bool) -> str:
    if current.active:
        return "Stopping…" if current.stopping else current.doing
    if current.error:
        return f"Failed: {current.error}" if with_error else "Failed."
    return "Finished; see Results." if current.result else "Stopped."


class RunMonitor:
    def __init__(self, runs: Runs, seen: Callable[[], bool]) -> None:
        self._runs, self._seen = runs, seen
        self._watched: Run | None = None
        self._drawn: Progress | None = None
        self._live = LivePictures()
        self._title = ui.label().classes("running text-gray-700")
        self._status = ui.label("Press Start. The pictures move while it trains.")
        self._status.classes("status font-medium")
        self._bar = ui.linear_progress(0, show_value=False, size="8px")
        self._bar.props("instant-feedback rounded")
        self._warnings = ui.label().classes("text-gray-700")
        self._pictures = ui.element().classes("grid items-start sm:grid-cols-2")
        with self._pictures:
            with ui.column().classes("gap-0 min-w-0"):
                self._images = {name: picture("data:,", name) for name in ("live", "key")}
            self._images["curve"] = picture("data:,", "curve")
        for part in (self._title, self._pictures):
            part.set_visibility(False)
        ui.timer(_FRAME_SECONDS, self._draw)

    def follow(self, with_error: bool) -> None:
        """A page that has shown the error in its banner does not repeat it."""
        current, order = self._runs.run, self._runs.order
        if current is None or order is None:
            return
        if current is not self._watched:
            self._watched = current
            self._pictures.set_visibility(False)
            title = f"{order.name}, on {order.table}, with {order.device}"
            self._title.set_text(isolated(title))
            self._title.set_visibility(True)
        self._status.set_text(on_page(_status(current, with_error)))
        self._warnings.set_text(" ".join(current.warnings))
        self._bar.set_value(round(current.share, 3))
        looks = {
            "indeterminate": current.active and not current.share,
            "color": "primary" if current.active or current.result else "grey",
        }
        if any(self._bar.props.get(name) != value for name, value in looks.items()):
            self._bar.props.update(looks)

    async def _draw(self) -> None:
        """Drawing slows the training, so it is done only for a page that shows it."""
        current = self._watched
        progress = current.progress if current and self._seen() else None
        if progress is None or progress is self._drawn:
            return
        self._drawn = progress
        sources = await run.io_bound(rendered, partial(self._live.changed, progress))
        if sources and current is self._watched:
            for name, source in sources.items():
                show(self._images[name], source)
            self._pictures.set_visibility(True)
