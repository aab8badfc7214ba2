"""The page: four tabs, in the order that they are used."""

from importlib.metadata import version
from pathlib import Path

from nicegui import ui

from neuroplane.output.pictures.style import COLOURS

from .session import Session
from .tabs.data import DataTab
from .tabs.predict import PredictTab
from .tabs.results import ResultsTab
from .tabs.train import TrainTab
from .widgets import Banner

_TABS = "Data", "Train", "Results", "Predict"
_STYLE = Path(__file__).with_name("page.css").read_text("utf-8")
# Whatever is typed while the server is away would be lost.
_FROZEN_WHILE_DISCONNECTED = """
for (const name of ["connect", "disconnect"])
  socket.on(name, () => (document.querySelector(".q-layout").inert = name === "disconnect"));
"""


def build_page(session: Session, tab: str) -> None:
    """The address names the tab, so that a reload stays on it."""
    ui.colors(primary=COLOURS[0])
    ui.add_head_html(f"<style>{_STYLE}</style>")
    # The banner is part of the header, which stays in view.
    with ui.header().classes("p-0 gap-0 flex-col items-stretch no-wrap"):
        with ui.element().classes("frame masthead"):
            with ui.row().classes("items-baseline gap-2 no-wrap"):
                ui.label("Neuroplane").classes("text-lg font-bold")
                ui.label(version("neuroplane")).classes("version text-xs")
            with ui.tabs().props("no-caps").classes("no-print") as tabs:
                names = [ui.tab(name) for name in _TABS]
        banner = Banner()
    banner.show(session.notice)
    ui.run_javascript(_FROZEN_WHILE_DISCONNECTED)

    with ui.tab_panels(tabs, value=tab if tab in _TABS else "Data", animated=False).classes(
        "frame"
    ):
        panels = [ui.tab_panel(name).classes("p-0 gap-3") for name in names]
    with panels[0]:
        DataTab(session, banner, lambda: tabs.set_value("Train"))
    with panels[1]:
        TrainTab(session, banner, tabs)
    with panels[2]:
        ResultsTab(session, banner, tabs)
    with panels[3]:
        PredictTab(session, banner)
    tabs.on_value_change(lambda event: ui.navigate.history.replace(f"/?tab={event.value}"))
