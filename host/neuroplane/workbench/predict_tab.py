"""Apply the latest model, or a saved one, to a second table."""

from nicegui import run, ui

from neuroplane.errors import InputError

from .answer import show_answer
from .rows import rows_table
from .session import Session
from .widgets import Banner, upload


class PredictTab:
    def __init__(self, session: Session, banner: Banner) -> None:
        self._session = session
        self._model = ui.label().classes("model")
        with ui.row():
            upload("Load a saved model", "model-upload", banner, self._load)
            upload("Predict a table", "predict-upload", banner, self._predict)
        self._body = ui.column().classes("w-full")
        self.refresh()

    async def _load(self, name: str, content: bytes) -> None:
        await run.io_bound(self._session.load_model, self._session.keep_upload(name, content))
        self.refresh()

    async def _predict(self, name: str, content: bytes) -> None:
        prediction = self._session.predict(self._session.keep_upload(name, content))
        await run.io_bound(prediction.join)
        if prediction.error:
            raise InputError(prediction.error)
        self.refresh()

    def refresh(self) -> None:
        session = self._session
        self._model.set_text(
            f"Model: {session.model_title}."
            if session.model
            else "No model yet: train one, or load one."
        )
        self._body.clear()
        if session.prediction and (result := session.prediction.result):
            with self._body:
                rows_table(result.frames["points"], "predicted row", "predictions.csv")
                show_answer(result, session.prediction.folder)
