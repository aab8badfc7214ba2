"""Everything that the workbench remembers. Its files go into one folder of results."""

import re
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

from neuroplane.data.options import ReadOptions
from neuroplane.data.tables import Columns
from neuroplane.errors import InputError
from neuroplane.methods.catalogue import METHODS
from neuroplane.methods.predict.settings import PredictSettings
from neuroplane.methods.storage import Model
from neuroplane.output.folder import fresh_folder

from .draft import Draft
from .form import filled_in
from .run import Run


class Session:
    def __init__(self) -> None:
        self.draft: Draft | None = None
        self.source: str | None = None
        self.method, self.device = "view", "cpu"
        self.typed: dict[str, dict[str, Any]] = {method: {} for method in METHODS}
        """What each method's form holds."""
        self.run: Run | None = None
        self.finished: Run | None = None
        """The latest run that finished."""
        self.model: Path | None = None
        self.model_title = ""
        self.prediction: Run | None = None
        self._numbers = count(1)

    @cached_property
    def _folder(self) -> Path:
        return fresh_folder("workbench").absolute()

    def new_folder(self, kind: str) -> Path:
        (folder := self._folder / f"{next(self._numbers)}-{kind}").mkdir()
        return folder

    def keep_upload(self, name: str, content: bytes) -> Path:
        path = self.new_folder("upload") / (
            re.sub(r"[^\w.-]+", "-", name)[-80:].lstrip(".-") or "table"
        )
        path.write_bytes(content)
        return path

    def open(self, source: str, options: ReadOptions | None = None) -> None:
        """The table before stays if this one cannot be read, and is saved if it can."""
        self.source = source
        draft = Draft(Columns.read(source, options))
        if self.draft is not None and self.draft.edited:
            edited = self.new_folder("edited") / self.draft.file_name
            edited.write_text(self.draft.csv(), "utf-8", newline="\n")
        self.draft = draft

    def load_model(self, path: Path) -> None:
        Model.load(path)
        self.model, self.model_title, self.prediction = path, f"{path.name}, as loaded", None

    def keep(self, run: Run) -> None:
        """A finished run's model becomes the one that predicts."""
        assert run.result is not None
        self.finished = run
        if run.result.model is not None:
            self.model, self.prediction = run.folder.path / "model.npz", None
            self.model_title = (
                f"from `{run.result.method.command}` on {run.result.table.columns.title}"
            )

    def start(self) -> None:
        if self.run is not None and self.run.active:
            raise InputError("a run is under way; stop it first")
        if self.draft is None:
            raise InputError("open a table first")
        method, typed = METHODS[self.method], self.typed[self.method]
        settings, table = filled_in(method.settings, typed), self.draft.table(typed.get("task"))
        labelled = "label" in method.roles and table.label is not None
        if "targets" in method.roles and table.targets.empty and not labelled:
            raise InputError("this method needs a column with the role target; set one under Data")
        folder = self.new_folder(self.method)
        table = self.draft.with_source(table, folder)
        self.run = Run(table, settings, self.device, folder / "results")

    def predict(self, table: Path) -> Run:
        if self.model is None:
            raise InputError("train a model first, or load one")
        settings = PredictSettings(self.model)
        self.prediction = Run(table, settings, self.device, self.new_folder("predict"))
        return self.prediction

    def close(self) -> None:
        if self.run is not None:
            self.run.stop()
