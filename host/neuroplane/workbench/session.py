"""What the workbench remembers. Every window shows it, and the next server resumes it."""

import logging
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from neuroplane.data.options import ReadOptions
from neuroplane.errors import InputError
from neuroplane.methods.predict.settings import PredictSettings
from neuroplane.methods.result import Result
from neuroplane.methods.storage import Model
from neuroplane.output.folder import Folder

from .editing.draft import Draft
from .editing.saving import Copy, write_copy
from .editing.source import Source
from .editing.steps import Step
from .running.run import Run
from .running.runs import Runs
from .store import Store

_log = logging.getLogger("neuroplane.workbench")
_FORMAT = 1


class Prediction(NamedTuple):
    model: Path
    model_title: str
    summary: list[str]
    result: Result
    folder: Folder


class Session:
    def __init__(self, store: Store | None = None) -> None:
        self.store = store or Store()
        self.draft: Draft | None = None
        self.runs = Runs(self.store.new_folder, self.use_model)
        self.model: Path | None = None
        self.model_title = ""
        self.new_rows: Source | None = None
        """What was last predicted."""
        self.prediction: Prediction | None = None
        self.notice = ""
        """Why the last server's work is not here."""
        self._saved: Draft | None = None
        self._stored: object = None

    # The table. It is changed on the event loop alone, so that no change overtakes another.

    def change(self, how: Callable[[Draft], Draft], opening: int | None = None) -> None:
        """`opening` is that of the table which the user was looking at."""
        if self.draft is None:
            raise InputError("open a table first")
        if opening not in (None, self.draft.opening):
            raise InputError("another window has opened another table, so nothing was changed")
        self.draft = how(self.draft)
        self.remember()

    def losses(self, new: Draft) -> list[str]:
        """What `adopt` would drop that is nowhere else."""
        if (draft := self.draft) is None:
            return []
        _, edits, roles = draft.carried_to(new)
        return roles if self._saved and draft.has_cells_of(self._saved) else edits + roles

    def adopt(self, new: Draft) -> None:
        self.draft, self.notice = self.draft.carried_to(new)[0] if self.draft else new, ""
        self.remember()

    def save(self, draft: Draft) -> Copy:
        copy, self._saved = write_copy(draft, self.store.new_folder("saved")), draft
        return copy

    # Predictions

    def load_model(self, path: Path) -> None:
        Model.load(path)
        self.use_model(path, f"{path.name}, as loaded")

    def use_model(self, path: Path, title: str) -> None:
        self.model, self.model_title = path, title

    def predict(self, source: Source) -> None:
        """On the CPU, since every device gives the same. A failure keeps the last predictions."""
        model, title = self.model, self.model_title
        if model is None:
            raise InputError("there is no model yet: train one, or load one")
        settings = PredictSettings(model)
        table = settings.saved.read(source.path, source.options)
        (run := Run(table, settings, "cpu", self.store.new_folder("predict"))).join()
        if run.result is None:
            raise InputError(run.error)
        prediction = Prediction(model, title, table.summary(), run.result, run.folder)
        self.new_rows, self.prediction = source, prediction

    # From one server to the next

    def remember(self) -> None:
        """Does nothing unless something has changed."""
        draft, forms = self.draft, self.runs.remembered()
        now = draft and draft.revision, self.model, self.new_rows, forms
        if now == self._stored or not (draft or self.model):
            return
        self._stored = now
        self.store.write(
            {
                "format": _FORMAT,
                "table": draft and self._described(draft.source),
                "steps": [vars(step) for step in draft.steps] if draft else [],
                "model": self.model and [self.store.relative(self.model), self.model_title],
                "new_rows": self.new_rows and self._described(self.new_rows),
                "forms": forms,
            }
        )

    def _described(self, source: Source) -> dict[str, Any]:
        path = source.path if source.is_example else self.store.relative(source.path)
        return {"path": path, "options": asdict(source.options)}

    def _source(self, path: str, options: dict[str, Any]) -> Source:
        found = path if Source(path).is_example else self.store.absolute(path)
        return Source.at(found, ReadOptions(**options))

    def _restore(self, state: dict[str, Any]) -> None:
        if state["format"] != _FORMAT:
            raise ValueError(f"its format is {state['format']}")
        if state["table"]:
            steps = [Step.of(**step) for step in state["steps"]]
            self.draft = Draft.of(self._source(**state["table"])).repeat(steps)
        if state["model"] and (model := self.store.absolute(state["model"][0])).is_file():
            self.use_model(model, state["model"][1])
        self.new_rows = state["new_rows"] and self._source(**state["new_rows"])
        self.runs.restore(state["forms"])

    @classmethod
    def resumed(cls) -> "Session":
        """What cannot be restored is left as it is, and a new folder is begun."""
        if (store := Store.latest()) is None:
            return cls()
        try:
            (session := cls(store))._restore(store.read())
        except Exception as error:
            # A damaged file can go wrong in any way.
            _log.warning("The work in %s cannot be restored: %s", store.folder, error)
            store.release()
            session = cls()
            session.notice = (
                "The last session's table could not be restored, so this one starts afresh. "
                "Its files are untouched, and the terminal says where they are."
            )
        return session
