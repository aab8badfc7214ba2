"""Pieces that several tabs use."""

import base64
import inspect
import io
from collections.abc import Awaitable, Callable, Iterable
from functools import wraps
from typing import Any

from matplotlib.figure import Figure
from nicegui import ui

from neuroplane.output.pictures.style import styled

from .guard import MAX_UPLOAD_BYTES
from .language import on_page
from .running.run import message_of


class Banner:
    """Where errors appear. It stays until the next action."""

    def __init__(self) -> None:
        with ui.row().classes("banner no-wrap items-start no-print") as self._box:
            self._label = ui.label().classes("error grow min-w-0").props("role=alert")
            close = ui.button(icon="close", color=None, on_click=lambda: self.show(None))
            close.props('flat dense round size=sm aria-label="Close the message"')
        self._box.set_visibility(False)

    def show(self, message: str | None) -> None:
        self._label.set_text(on_page(message or ""))
        self._box.set_visibility(bool(message))

    def guarding(self, action: Callable[..., Any]) -> Callable[..., Awaitable[None]]:
        @wraps(action)
        async def guarded(*arguments: Any) -> None:
            self.show(None)
            try:
                if inspect.isawaitable(outcome := action(*arguments)):
                    await outcome
            except Exception as error:
                self.show(message_of(error))

        return guarded


def button(label: str, action: Callable[..., Any], main: bool = False, flat: bool = False) -> Any:
    look = "unelevated" if main else "flat dense" if flat else "outline"
    return ui.button(label, on_click=action).props(f"no-caps {look}")


def sentences(lines: Iterable[str]) -> None:
    for line in lines:
        ui.label(on_page(line))


def upload(
    label: str, name: str, banner: Banner, receive: Callable[[str, bytes], Any], main: bool = True
) -> None:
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
    button(label, lambda: None, main).on(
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


def copy_button(command: str) -> None:
    button("Copy command", lambda: ui.clipboard.write(command))


def command_box(command: str) -> None:
    with ui.element("details").classes("w-full"):
        ui.html("How this was made", tag="summary", sanitize=False).classes("list-item py-2")
        ui.label(command).classes("command font-mono text-xs bg-gray-100 p-2 rounded")
