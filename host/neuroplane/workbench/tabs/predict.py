"""Apply the latest model, or a saved one, to a second table."""

from nicegui import run, ui

from neuroplane.workbench.editing.source import Source
from neuroplane.workbench.language import on_page
from neuroplane.workbench.session import Prediction, Session
from neuroplane.workbench.widgets import Banner, button, sentences, upload

from .answer import show_answer
from .opener import Opener
from .rows import rows_export

_FOLLOWING_SECONDS = 0.2


class PredictTab:
    def __init__(self, session: Session, banner: Banner) -> None:
        self._session = session
        self._shown: Prediction | None = None
        self._model = ui.label().classes("model heading")
        with ui.row().classes("toolbar no-print"):
            upload("Predict a table", "predict-upload", banner, lambda *f: self._opener.upload(*f))
            upload("Load a saved model", "model-upload", banner, self._load, main=False)
        self._opener = Opener(session.store, banner, self._predict)
        self._welcome = ui.label(
            "The table needs the columns that the model learnt from, in any order. If it has the "
            "true values too, the predictions are scored."
        ).classes("muted")
        with ui.row().classes("outdated toolbar") as self._outdated:
            self._why = ui.label().classes("grow")
            button("Predict again", banner.guarding(self._again)).classes("no-print")
        with ui.column().classes("card") as self._card:
            with ui.column().classes("gap-1"):
                self._title = ui.label().classes("heading")
                self._summary = ui.column().classes("read-as gap-0")
            self._opener.place_options()
        self._body = ui.column().classes("w-full")
        self._follow()
        ui.timer(_FOLLOWING_SECONDS, self._follow)

    async def _load(self, name: str, content: bytes) -> None:
        session = self._session
        await run.io_bound(lambda: session.load_model(session.store.keep_upload(name, content)))
        self._follow()

    async def _predict(self, source: Source) -> None:
        await run.io_bound(self._session.predict, source)
        self._follow()

    async def _again(self) -> None:
        if self._session.new_rows:
            await self._opener.open(self._session.new_rows)

    def _reason_to_repeat(self) -> str:
        session, made = self._session, self._session.prediction
        if made is None:
            return f"Last time, you predicted {session.new_rows.title}." if session.new_rows else ""
        if made.model == session.model:
            return ""
        return f"The predictions below are from an earlier model: {made.model_title}."

    def _follow(self) -> None:
        session, made = self._session, self._session.prediction
        title = f"Model: {session.model_title}" if session.model else "No model yet"
        self._model.set_text(on_page(title + ": train one, or load one" * (not session.model)))
        self._why.set_text(on_page(self._reason_to_repeat()))
        self._outdated.set_visibility(bool(self._why.text))
        self._welcome.set_visibility(made is None)
        self._card.set_visibility(made is not None)
        if made is None or made is self._shown:
            return
        self._shown = made
        self._opener.show(session.new_rows)
        self._title.set_text(on_page(f"Predictions for {made.result.table.columns.title}"))
        self._summary.clear()
        self._body.clear()
        with self._summary:
            sentences(made.summary)
        with self._body:
            with ui.row().classes("toolbar"):
                rows_export(
                    made.result.frames["points"],
                    "predicted row",
                    "points.csv",
                    "Export all predictions",
                )
                report = made.folder.path / "report.html"
                button("Download the report", lambda: ui.download.file(report))
            show_answer(made.result, made.folder)
