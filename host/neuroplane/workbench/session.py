"""Everything that the workbench remembers. Its files go into one folder of results."""

import re
from functools import cached_property
from itertools import count
from pathlib import Path

from neuroplane.data.options import ReadOptions
from neuroplane.data.tables import Columns
from neuroplane.errors import InputError
from neuroplane.methods.predict.settings import PredictSettings
from neuroplane.methods.storage import Model
from neuroplane.output.folder import fresh_folder

from .draft import Draft
from .run import Run
from .runs import Runs


class Session:
    def __init__(self) -> None:
        self.draft: Draft | None = None
        self.source: str | None = None
        self.runs = Runs(self.new_folder, self.use_model)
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
        self.use_model(path, f"{path.name}, as loaded")

    def use_model(self, path: Path, title: str) -> None:
        self.model, self.model_title, self.prediction = path, title, None

    def predict(self, table: Path) -> Run:
        if self.model is None:
            raise InputError("train a model first, or load one")
        settings = PredictSettings(self.model)
        self.prediction = Run(table, settings, self.runs.device, self.new_folder("predict"))
        return self.prediction
