"""Pieces that several tabs use."""

import base64
import inspect
import io
from collections.abc import Awaitable, Callable
from functools import wraps
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from nicegui import ui

from neuroplane.errors import NeuroplaneError
from neuroplane.output.pictures.style import styled

from .guard import MAX_UPLOAD_BYTES
from .language import on_page


class Banner:
    """Where errors appear. It stays until the next action."""

    def __init__(self) -> None:
        self._label = ui.label().classes("error w-full p-3 bg-red-100 text-red-900 rounded")
        self._label.props("role=alert").set_visibility(False)

    def show(self, message: str | None) -> None:
        self._label.set_text(on_page(message or ""))
        self._label.set_visibility(bool(message))

    def guarding(self, action: Callable[..., Any]) -> Callable[..., Awaitable[None]]:
        @wraps(action)
        async def guarded(*arguments: Any) -> None:
            self.show(None)
            try:
                if inspect.isawaitable(outcome := action(*arguments)):
                    await outcome
            except (NeuroplaneError, OSError) as error:
                self.show(str(error))

        return guarded


def button(label: str, action: Callable[..., Any], main: bool = False) -> Any:
    return ui.button(label, on_click=action).props(
        "no-caps " + ("unelevated" if main else "outline")
    )


def upload(label: str, name: str, banner: Banner, receive: Callable[[str, bytes], Any]) -> None:
    """A button that asks for a file."""

    async def arrived(event: Any) -> None:
        field.reset()
        await receive(event.file.name, await event.file.read())

    field = ui.upload(
        auto_upload=True,
        max_file_size=MAX_UPLOAD_BYTES,
        on_upload=banner.guarding(arrived),
        on_rejected=lambda: banner.show(f"An upload has at most {MAX_UPLOAD_BYTES:,} bytes."),
    ).classes(f"hidden {name}")
    button(label, lambda: None, main=True).on(
        "click", js_handler=f"() => getElement({field.id}).$refs.qRef.pickFiles()"
    )


def data_url(png: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(png).decode()


def rendered(make: Callable[[], dict[str, Figure]], dpi: int = 90) -> dict[str, str]:
    sources = {}
    with styled():
        for name, figure in make().items():
            png = io.BytesIO()
            figure.savefig(png, format="png", dpi=dpi, pil_kwargs={"compress_level": 1})
            sources[name] = data_url(png.getvalue())
    return sources


def picture(source: str, classes: str = "") -> Any:
    """A plain image: Quasar's own fades between sources, which blurs a moving picture."""
    image = ui.element("img").classes(f"max-w-full {classes}")
    show(image, source)
    return image


def show(image: Any, source: str) -> None:
    image.props["src"] = source
    image.update()


def download(label: str, path: Path, name: str | None = None) -> None:
    button(label, lambda: ui.download.content(path.read_bytes(), name or path.name))


def command_box(command: str) -> None:
    with ui.row().classes("w-full items-center no-wrap"):
        ui.label(command).classes(
            "command font-mono text-xs bg-gray-100 p-2 rounded grow break-all"
        )
        button("Copy command", lambda: ui.clipboard.write(command)).classes("shrink-0")
