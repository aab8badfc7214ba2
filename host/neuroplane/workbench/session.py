"""Everything that the workbench remembers. Its files go into one folder of results."""

import re
from functools import cached_property
from itertools import count
from pathlib import Path

from ..cli.options import options_of
from ..data.tables import ReadOptions
from ..data.tables.table import Columns
from ..errors import InputError
from ..methods.storage import Model
from ..output.folder import fresh_folder
from .draft import Draft
from .run import Run

METHODS = {
    "view": "2-D view: do the classes separate?",
    "som": "Self-organising map: what groups are there?",
    "project": "Projection: CMLHL, MLHL or PCA",
    "train": "Model: predict the targets",
    "segments": "Circle segments: which rows meet the limits?",
    "factors": "Factors: what matters most to an outcome?",
}


class Session:
    def __init__(self) -> None:
        self.draft: Draft | None = None
        self.source: str | None = None
        self.method, self.device = "view", "cpu"
        self.settings: dict[str, dict[str, str | bool | None]] = {method: {} for method in METHODS}
        self.run: Run | None = None
        self.result: Run | None = None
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
            self._write_table(self.new_folder("edited"))
        self.draft = draft

    def load_model(self, path: Path) -> None:
        Model.load(path)
        self.model, self.model_title, self.prediction = path, f"{path.name}, as loaded", None

    def keep(self, run: Run) -> None:
        """A finished run's model becomes the one that predicts."""
        assert run.finished is not None
        self.result = run
        if (model := run.finished.folder.destination / "model.npz").exists():
            self.model, self.prediction = model, None
            self.model_title = f"from `{run.method}` on {run.finished.table.columns.title}"

    def _write_table(self, folder: Path) -> Path:
        if self.draft is None:
            raise InputError("open a table first")
        (path := folder / self.draft.file_name).write_text(self.draft.csv(), "utf-8", newline="\n")
        return path

    def start(self) -> None:
        if self.run is not None and self.run.active:
            raise InputError("a run is under way; stop it first")
        if self.draft is None:
            raise InputError("open a table first")
        accepted = {flag for action in options_of(self.method) for flag in action.option_strings}
        roles = self.draft.role_options(accepted)
        if "--target" in accepted and not any(word.startswith("--target") for word in roles):
            raise InputError("this method needs a column with the role target; set one under Data")
        given = {flag: value for flag, value in self.settings[self.method].items() if value}
        options = [flag if value is True else f"{flag}={value}" for flag, value in given.items()]
        folder = self.new_folder(self.method)
        words = [
            self.method,
            str(self._write_table(folder)),
            "--header",
            *roles,
            *options,
            f"--device={self.device}",
        ]
        self.run = Run(words, folder / "results")

    def predict(self, table: Path) -> Run:
        if self.model is None:
            raise InputError("train a model first, or load one")
        self.prediction = Run(
            ["predict", str(self.model), str(table), f"--device={self.device}"],
            self.new_folder("predict"),
        )
        return self.prediction

    def close(self) -> None:
        if self.run is not None:
            self.run.stop()
