"""Opens files, and opens them again with other options. Data and Predict each have one."""

from collections.abc import Awaitable, Callable
from dataclasses import asdict, replace
from typing import Any

from nicegui import run, ui

from neuroplane.data.options import ReadOptions
from neuroplane.errors import NeuroplaneError
from neuroplane.options import options_of
from neuroplane.workbench.editing.source import Source
from neuroplane.workbench.form import add_fields, filled_in
from neuroplane.workbench.language import on_page
from neuroplane.workbench.store import Store
from neuroplane.workbench.widgets import Banner, button

_OPTIONS = {option.name: option for option in options_of(ReadOptions)}
_ENCODINGS = (
    *("utf-8", "utf-16", "cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("cp1257", "cp1258", "cp437", "cp850", "cp866", "cp874", "iso8859-2", "iso8859-15"),
    *("koi8-r", "mac-roman", "cp932", "euc-jp", "gb18030", "big5", "cp949"),
)


class Opener:
    """`use` reads a source and takes it into use, or raises and changes nothing.

    The options in view are always those of the file in use. A file that is refused has its own,
    beside the reason, since one of them may be what it needs.
    """

    def __init__(
        self, store: Store, banner: Banner, use: Callable[[Source], Awaitable[object]]
    ) -> None:
        self._store, self._banner, self._use = store, banner, use
        self._current: Source | None = None
        self._latest: Source | None = None
        with ui.row().classes("busy items-center gap-2 no-wrap") as self._busy:
            ui.spinner()
            self._doing = ui.label()
        self._busy.set_visibility(False)
        self._refusal = ui.column().classes("refusal no-print")
        self._refusal.set_visibility(False)

    def place_options(self) -> None:
        self._options = ui.element().classes("reading no-print")

    def show(self, source: Source | None) -> None:
        if source is not self._current:
            self._current = source
            self._draw_options()

    def _draw_options(self) -> None:
        self._options.clear()
        self._options.set_visibility(bool(self._current and self._current.offered))
        if self._current:
            with self._options:
                self._fields(self._current)

    def _fields(self, source: Source) -> None:
        typed: dict[str, Any] = asdict(source.options)

        async def changed() -> None:
            await self.open(replace(source, options=filled_in(ReadOptions, typed)))

        options = [_OPTIONS[name] for name in source.offered]
        choices = {"sheet": source.sheets, "encoding": _ENCODINGS}
        add_fields(options, typed, choices, self._banner.guarding(changed), hints=False)

    async def upload(self, name: str, content: bytes) -> None:
        self._wait_for(name)
        try:
            source = await run.io_bound(lambda: Source.at(self._store.keep_upload(name, content)))
        finally:
            self._busy.set_visibility(False)
        if source:
            await self.open(source)

    def _wait_for(self, name: str) -> None:
        self._doing.set_text(on_page(f"Reading {name}…"))
        self._busy.set_visibility(True)

    def is_latest(self, source: Source) -> bool:
        """A slow file must not replace one that was asked for after it."""
        return source is self._latest

    async def open(self, source: Source) -> None:
        self._latest, reason = source, ""
        self._wait_for(source.title)
        try:
            await self._use(source)
        except (NeuroplaneError, OSError) as error:
            reason = str(error)
        finally:
            if self.is_latest(source):
                self._busy.set_visibility(False)
        if self.is_latest(source):
            self._draw_options()
            self._refuse(source, reason)

    def _outcome(self, refused: Source) -> str:
        if self._current is None:
            return f"{refused.title} was not opened."
        if self._current.path == refused.path:
            return f"{refused.title} was not read again. What is below is unchanged."
        return f"{refused.title} was not opened. {self._current.title}, below, is unchanged."

    def _refuse(self, source: Source, reason: str) -> None:
        self._refusal.clear()
        self._refusal.set_visibility(bool(reason))
        if not reason:
            return
        with self._refusal:
            ui.label(on_page(self._outcome(source))).classes("font-medium")
            reason = on_page(reason.removeprefix(f"{source.path}: "))
            ui.label(f"{reason[0].upper()}{reason[1:]}.").props("role=alert")
            with ui.element().classes("reading"):
                self._fields(source)
                with ui.row().classes("gap-2"):
                    button("Try again", self._banner.guarding(lambda: self.open(source)))
                    button("Dismiss", lambda: self._refuse(source, ""))
