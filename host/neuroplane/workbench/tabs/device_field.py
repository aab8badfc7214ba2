"""A list of the devices, which notices a board that is plugged in, and a field for any other."""

from collections.abc import Callable

from nicegui import run, ui

from neuroplane.devices.array.ports import likely_ports
from neuroplane.workbench.running.runs import Form

_LOOK_SECONDS = 1
_ALWAYS = {"cpu": "cpu (this computer)", "sim": "sim (the gateware, simulated)"}
_OTHER = {"": "another port…"}


class DeviceField(ui.column):
    def __init__(self, form: Form, changed: Callable[[], None], seen: Callable[[], bool]) -> None:
        super().__init__()
        self._form, self._changed, self._seen = form, changed, seen
        listed = form.device in _ALWAYS
        with self.classes("w-full gap-2"):
            self._list = ui.select(
                _ALWAYS | _OTHER, label="Device", value=form.device * listed, on_change=self._set
            )
            self._port = ui.input("Port", value=form.device * (not listed), on_change=self._set)
            self._port.props["hint"] = (
                "Such as /dev/ttyUSB0, COM3, a pyserial URL or sim:icebreaker"
            )
            for field in (self._list, self._port):
                field.props("dense outlined stack-label hide-bottom-space").classes("w-full")
            self._port.set_visibility(not listed)
            ui.timer(_LOOK_SECONDS, self._look)

    def _set(self) -> None:
        self._form.device = self._list.value or self._port.value or ""
        self._port.set_visibility(not self._list.value)
        self._changed()

    async def _look(self) -> None:
        if not self._seen() or (ports := await run.io_bound(likely_ports)) is None:
            return
        options = _ALWAYS | {port.name: f"{port.name} (probably {port.board})" for port in ports}
        # The choice must not change by itself.
        if chosen := self._list.value:
            options.setdefault(chosen, f"{chosen} (unplugged)")
        if options | _OTHER != self._list.options:
            self._list.set_options(options | _OTHER)
