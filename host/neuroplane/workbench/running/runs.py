"""Starts one run at a time, and keeps those that finish, whether or not a page is open."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from neuroplane.data.tables import Table
from neuroplane.errors import InputError
from neuroplane.methods.catalogue import METHODS
from neuroplane.methods.segments.analysis import SegmentsResult
from neuroplane.workbench.editing.draft import Draft
from neuroplane.workbench.form import filled_in

from .exploration import Exploration
from .guide import GUIDES, table_line
from .history import Finished, Order, SavedModel, release_oldest
from .run import Run

_CLOSING_SECONDS = 2


@dataclass
class Form:
    """What Train holds. Each page has its own, so that none can change what another starts."""

    method: str = "view"
    device: str = "cpu"
    typed: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By method."""

    @property
    def fields(self) -> dict[str, Any]:
        return self.typed.setdefault(self.method, {})


class Runs:
    def __init__(
        self, new_folder: Callable[[str], Path], use_model: Callable[[Path, str], None]
    ) -> None:
        self._new_folder, self._use_model = new_folder, use_model
        self.form = Form()
        """The one that was touched last. A new page begins with a copy."""
        self.run: Run | None = None
        self.order: Order | None = None
        """That of `run`."""
        self.finished: list[Finished] = []

    def remembered(self) -> dict[str, Any]:
        return asdict(self.form)

    def restore(self, remembered: dict[str, Any]) -> None:
        if remembered.get("method") in GUIDES:
            self.form = Form(**deepcopy(remembered))

    def start(self, draft: Draft, form: Form, searched: SavedModel | None = None) -> Run:
        """`searched` is a model for circle segments."""
        if self.run is not None and self.run.active:
            raise InputError("a run is under way; stop it first")
        method, task = METHODS[form.method], form.fields.get("task")
        settings = filled_in(method.settings, form.fields)
        if not (device := form.device.strip() if GUIDES[form.method].trains else "cpu"):
            raise InputError("type the device's name under “Port”")
        if searched is not None:
            settings = replace(settings, model=searched.path)
        folder, number = self._new_folder(form.method), self.order.number + 1 if self.order else 1
        self.order = Order(
            number, method, draft.title, draft.revision, draft.edited, device, searched
        )

        def table() -> Table:
            return draft.with_source(draft.table(task), folder)

        keep = partial(self._keep, self.order)
        self.run = Run(table, settings, device, folder / "results", keep)
        return self.run

    def _keep(self, order: Order, run: Run) -> None:
        """Its model becomes the one that predicts."""
        assert run.result is not None
        exploration = None
        if isinstance(run.result, SegmentsResult):
            exploration = Exploration(run.result, run.folder, self._new_folder)
            alike = (f for f in self.finished[::-1] if f.order.table_title == order.table_title)
            if earlier := next((each.exploration for each in alike if each.exploration), None):
                exploration.take_over(earlier)
        line = table_line(order.table_title, order.edited, run.result.table, order.method)
        latest = Finished(order, run.folder, run.result, exploration, run.warnings, line)
        if latest.model is not None:
            self._use_model(latest.model.path, latest.model.title)
        self.finished = [*self.finished, latest]
        release_oldest(self.finished)

    def stop(self) -> None:
        if self.run is not None:
            self.run.stop()

    def close(self) -> None:
        """Gives a run the time to end its compiler or simulator."""
        if self.run is not None:
            self.run.stop()
            self.run.join(_CLOSING_SECONDS)
