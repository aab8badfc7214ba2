"""Choose a method and its settings, start it, and watch it learn."""

from copy import deepcopy
from typing import Any

from nicegui import run, ui

from neuroplane.errors import InputError
from neuroplane.methods.catalogue import METHODS
from neuroplane.workbench.language import on_page
from neuroplane.workbench.running.guide import GUIDES, table_line
from neuroplane.workbench.running.history import SavedModel
from neuroplane.workbench.running.outlook import Outlook
from neuroplane.workbench.session import Session
from neuroplane.workbench.widgets import Banner, button

from .device_field import DeviceField
from .run_monitor import RunMonitor
from .settings_form import SettingsForm

_FOLLOW_SECONDS = 0.1
_OFFERED = {name: METHODS[name].summary for name in GUIDES}
# The browser says what it showed at the click, since the server may be ahead of it.
_WITH_STATE = "event => emit(event.currentTarget.dataset.state)"


class TrainTab:
    def __init__(self, session: Session, banner: Banner, tabs: ui.tabs) -> None:
        self._session, self._runs, self._banner, self._tabs = session, session.runs, banner, tabs
        self._form = deepcopy(self._runs.form)
        self._outlook: Outlook | None = None
        self._outlook_for = ""
        latest = self._runs.run
        self._own = latest if latest is not None and latest.active else None
        """The run whose end this page announces."""
        self._announced = False
        with ui.element().classes(
            "w-full grid gap-x-8 gap-y-4 items-start grid-cols-1 "
            "lg:grid-cols-[26rem_minmax(0,1fr)] lg:grid-rows-[auto_1fr]"
        ):
            with ui.column().classes("gap-2"):
                self._add_choices()
            with ui.column().classes("gap-2 lg:row-span-2"):
                self._monitor = RunMonitor(self._runs, self._seen)
            self._fields = ui.column().classes("settings gap-2")
        self._add_settings()
        tabs.on_value_change(self._follow)
        ui.timer(_FOLLOW_SECONDS, self._follow)
        ui.timer(_FOLLOW_SECONDS, self._look_ahead)

    def _add_choices(self) -> None:
        self._table = ui.label().classes("train-table w-full p-2 rounded bg-gray-100")
        # Room for two lines, so that the controls stay put when the table has been read.
        self._table.classes("min-h-15 content-center")
        self._method = ui.select(
            _OFFERED, label="Method", value=self._form.method, on_change=self._method_chosen
        )
        self._method.props("dense outlined").classes("method w-full")
        self._purpose = ui.label().classes("purpose text-gray-700")
        self._lack = ui.label().classes("lack outdated w-full")
        self._device = DeviceField(self._form, self._touched, self._seen)
        with ui.row().classes("no-print"):
            self._start = ui.button("Start").props("no-caps unelevated")
            self._start.on("click", self._banner.guarding(self._begin), js_handler=_WITH_STATE)
            self._stop = button("Stop", self._end)

    def _add_settings(self) -> None:
        method, guide = METHODS[self._form.method], GUIDES[self._form.method]
        self._method.props["display-value"] = method.title
        self._purpose.set_text(f"{guide.purpose} {guide.needs}")
        self._device.set_visibility(guide.trains)
        with self._fields.clear():
            self._settings = SettingsForm(method, self._form.fields, self._touched)
        self._follow()

    def _method_chosen(self, event: Any) -> None:
        self._form.method = event.value
        self._touched()
        self._add_settings()

    def _touched(self) -> None:
        self._runs.form = self._form

    def _seen(self) -> bool:
        return self._tabs.value == "Train"

    def _models(self) -> list[SavedModel]:
        """The one that predicts, and then those of earlier runs from the newest.

        Factors makes its network to rank by, so that comes after any that was made to predict.
        """
        session = self._session
        models = [SavedModel(session.model, session.model_title)] if session.model else []
        earlier = (each.model for each in self._runs.finished[::-1] if each.model)
        models += [model for model in earlier if model.path != session.model]
        ranking = {f.model for f in self._runs.finished if f.order.method.command == "factors"}
        return sorted(models, key=ranking.__contains__)

    def _state(self) -> str:
        """It changes with the table, and with the models on offer."""
        draft, model = self._session.draft, self._session.model
        return (
            f"{draft.revision if draft is not None else 0} {hash(model)} {len(self._runs.finished)}"
        )

    async def _look_ahead(self) -> None:
        draft, state = self._session.draft, self._state()
        if self._seen() and draft is not None and state != self._outlook_for:
            self._outlook = await run.io_bound(Outlook.of, draft, self._models())
            self._outlook_for = state
            self._follow()

    def _begin(self, click: Any) -> None:
        outlook, draft = self._outlook, self._session.draft
        if outlook is None or draft is None or click.args != self._state():
            raise InputError("The table or the model has just changed. Look, and start again.")
        if obstacle := self._settings.obstacle(outlook):
            raise InputError(obstacle)
        self._touched()
        self._own = self._runs.start(draft, self._form, self._settings.searched)
        self._announced = False
        self._follow()

    def _end(self) -> None:
        self._runs.stop()
        self._follow()

    def _show_table(self) -> bool:
        """Says whether what Start would use is on show."""
        draft, outlook = self._session.draft, self._outlook
        if draft is None or outlook is None or self._state() != self._outlook_for:
            self._table.set_text(
                "No table yet. Open one under Data."
                if draft is None
                else on_page(f"Reading {draft.title}…")
            )
            self._lack.set_visibility(False)
            return False
        self._settings.follow(outlook)
        line, method = draft.title, METHODS[self._form.method]
        if outlook.table is not None:
            line = table_line(draft.title, draft.edited, outlook.table, method)
        self._table.set_text(on_page(f"Start uses {line}."))
        self._lack.set_text(on_page(obstacle := self._settings.obstacle(outlook) or ""))
        self._lack.set_visibility(bool(obstacle))
        if self._start.props.get("data-state") != self._outlook_for:
            self._start.props["data-state"] = self._outlook_for
        return True

    def _follow(self) -> None:
        latest = self._runs.run
        active = latest is not None and latest.active
        self._start.set_enabled(ready := self._show_table() and not active)
        self._start.set_background_color("primary" if ready else "grey")
        self._stop.set_enabled(active)
        self._stop.set_background_color("primary" if active else "grey")
        self._monitor.follow(with_error=latest is not self._own)
        if (ended := self._own) is not None and not ended.active and not self._announced:
            self._announced = True
            if ended.error:
                self._banner.show(ended.error)
            # Someone who is busy in another tab is left there.
            elif ended.result and self._seen():
                self._tabs.set_value("Results")
