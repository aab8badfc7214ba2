"""The page: four tabs, in the order that they are used."""

from nicegui import ui

from neuroplane.output.pictures.style import COLOURS

from .data_tab import DataTab
from .predict_tab import PredictTab
from .results_tab import ResultsTab
from .session import Session
from .train_tab import TrainTab
from .widgets import Banner


def build_page(session: Session) -> None:
    ui.colors(primary=COLOURS[0])
    with ui.header().classes("items-center py-0"):
        ui.label("Neuroplane").classes("text-lg font-bold")
        with ui.tabs().props("no-caps") as tabs:
            names = [ui.tab(name) for name in ("Data", "Train", "Results", "Predict")]
    banner = Banner()
    with ui.tab_panels(tabs, value="Data", animated=False).classes("w-full"):
        panels = [ui.tab_panel(name).classes("p-0") for name in names]
    with panels[0]:
        DataTab(session, banner, lambda: tabs.set_value("Train"))
    with panels[1]:
        TrainTab(session, banner, tabs)
    with panels[2]:
        ResultsTab(session, banner, tabs)
    with panels[3]:
        predict = PredictTab(session, banner)
    tabs.on_value_change(lambda event: predict.refresh() if event.value == "Predict" else None)
