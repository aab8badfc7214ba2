"""What the Train tab holds, and the runs that it has started."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from neuroplane.errors import InputError
from neuroplane.methods.catalogue import METHODS

from .draft import Draft
from .form import filled_in
from .run import Run


class Runs:
    def __init__(
        self, new_folder: Callable[[str], Path], use_model: Callable[[Path, str], None]
    ) -> None:
        self._new_folder, self._use_model = new_folder, use_model
        self.method, self.device = "view", "cpu"
        self.typed: dict[str, dict[str, Any]] = {method: {} for method in METHODS}
        """What each method's form holds."""
        self.run: Run | None = None
        self.finished: Run | None = None
        """The latest run that finished."""

    def keep(self, run: Run) -> None:
        """A finished run's model becomes the one that predicts."""
        assert run.result is not None
        self.finished = run
        if run.result.model is not None:
            title = f"from `{run.result.method.command}` on {run.result.table.columns.title}"
            self._use_model(run.folder.path / "model.npz", title)

    def start(self, draft: Draft | None) -> None:
        if self.run is not None and self.run.active:
            raise InputError("a run is under way; stop it first")
        if draft is None:
            raise InputError("open a table first")
        method, typed = METHODS[self.method], self.typed[self.method]
        settings, table = filled_in(method.settings, typed), draft.table(typed.get("task"))
        labelled = "label" in method.roles and table.label is not None
        if "targets" in method.roles and table.targets.empty and not labelled:
            raise InputError("this method needs a column with the role target; set one under Data")
        folder = self._new_folder(self.method)
        table = draft.with_source(table, folder)
        self.run = Run(table, settings, self.device, folder / "results")

    def stop(self) -> None:
        if self.run is not None:
            self.run.stop()
