"""The controls of circle segments: limits, the goal, and the order of the rows."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from nicegui import ui

from neuroplane.errors import InputError
from neuroplane.wording import isolated
from neuroplane.workbench.running.exploration import Exploration
from neuroplane.workbench.running.limits import Bounds, Levels

_ZOOMS = {None: "the feasible rows"} | {
    share: f"the central {share:.0%}" for share in (0.5, 0.25, 0.1, 0.05, 0.01)
}
_FIELD = "dense outlined stack-label options-dense"


class _BoundsField(ui.element, component="bounds.js"):
    def __init__(self, bounds: Bounds) -> None:
        super().__init__()
        self.props.update(name=bounds.column, ticks=bounds.ticks)
        self.show(bounds)

    def show(self, bounds: Bounds, error: str = "") -> None:
        crossed = "“At least” is above “At most”, so nothing fits." * bounds.crossed
        self.props.update(low=bounds.text("low"), high=bounds.text("high"), error=error or crossed)


class AimControls:
    """`changed` is called after each change that is made here."""

    def __init__(self, exploration: Exploration, changed: Callable[[], None]) -> None:
        self._exploration, self._changed = exploration, changed
        self._limits: dict[str, Bounds | Levels] = {}
        self._cards: dict[str, tuple[ui.element, Any]] = {}
        self._following = False
        names = {name: name for name in exploration.columns}
        goals = {None: "nothing"} | {name: name for name in exploration.responses} | names
        self._grid = ui.element().classes(
            "w-full grid gap-x-8 gap-y-3 grid-cols-[repeat(auto-fill,minmax(17rem,1fr))]"
        )
        with ui.element().classes(
            "w-full grid gap-2 items-center grid-cols-[repeat(auto-fit,minmax(9.5rem,1fr))]"
        ):
            self._adder = ui.select([], label="Add a limit on")
            self._adder.props(_FIELD).classes("no-print").on_value_change(self._own(self._add))
            self._settings: dict[str, Any] = {
                "maximise": ui.select(goals, label="Maximise").props(_FIELD),
                "minimise": ui.select(goals, label="Minimise").props(_FIELD),
                "sort": ui.select({None: "automatic"} | names, label="Sort by").props(_FIELD),
                "zoom": ui.select(_ZOOMS, label="Zoom to").props(_FIELD),
                "descending": ui.checkbox("Descending").props("dense"),
            }
        for name, field in self._settings.items():
            field.on_value_change(self._own(partial(self._set, name)))
        self.follow()

    def _own(self, action: Callable[[Any], None]) -> Callable[[Any], None]:
        """A handler that ignores the changes that `follow` makes."""

        def handle(event: Any) -> None:
            if not self._following:
                action(event.value)
                self._changed()

        return handle

    def _set(self, name: str, value: Any) -> None:
        other_goal = {"maximise": "minimise", "minimise": "maximise"}.get(name)
        self._exploration.change(
            **{name: value}, **{other_goal: None} if other_goal and value else {}
        )

    def _add(self, column: str | None) -> None:
        if column is not None and column not in self._exploration.limits:
            self._exploration.set_limit(self._exploration.unlimited[column])

    def _choose(self, column: str, chosen: list[str]) -> None:
        levels = self._exploration.unlimited[column]
        assert isinstance(levels, Levels)
        self._exploration.set_limit(replace(levels, chosen=tuple(chosen)))

    def _bound(self, column: str, event: Any) -> None:
        bounds = self._exploration.limits.get(column, self._exploration.unlimited[column])
        assert isinstance(bounds, Bounds)
        side, text = event.args
        try:
            self._exploration.set_limit(bounds.with_side(side, text))
        except InputError:
            kept = f"stays at {bounds.text(side)}" if bounds.text(side) else "is not set"
            plain = f"a plain number, such as 1250 or 1{bounds.mark}25"
            error = f"Write “{text}” as {plain}. The limit {kept}."
            event.sender.show(bounds, isolated(error))
        else:
            self._limits.pop(column, None)
            self._changed()

    def _remove(self, column: str) -> None:
        self._exploration.remove_limit(column)
        self._limits.pop(column, None)
        self._changed()

    def _card(self, limit: Bounds | Levels) -> tuple[ui.element, Any]:
        column = limit.column
        with self._grid, ui.element().classes("limit min-w-0") as card:
            with ui.row().classes("no-wrap items-center justify-between gap-1"):
                ui.label(column).classes("limit-name font-medium")
                word = "Clear" if column in self._exploration.responses else "Remove"
                ui.button(word, on_click=lambda: self._remove(column)).props(
                    "flat dense no-caps size=12px"
                ).classes("no-print shrink-0")
            if isinstance(limit, Bounds):
                return card, _BoundsField(limit).on("limit", partial(self._bound, column))
            levels = ui.select(limit.levels, label="Is one of", multiple=True)
            levels.props(f"{_FIELD} use-chips")
            return card, levels.on_value_change(self._own(partial(self._choose, column)))

    def follow(self) -> None:
        """Shows the exploration as it is, whichever page changed it."""
        limits, settings = self._exploration.limits, self._exploration.settings
        self._following = True
        for column in self._cards.keys() - limits.keys():
            self._cards.pop(column)[0].delete()
            self._limits.pop(column, None)
        for column, limit in limits.items():
            if column not in self._cards:
                self._cards[column] = self._card(limit)
            if self._limits.get(column) is not limit:
                field, self._limits[column] = self._cards[column][1], limit
                if isinstance(limit, Bounds):
                    field.show(limit)
                else:
                    field.set_value(list(limit.chosen))
        spare = [name for name in self._exploration.unlimited if name not in limits]
        if spare != self._adder.options:
            self._adder.set_options(spare, value=None)
        # The best come first, so a goal that is maximised is always sorted downwards.
        forced = settings.maximise is not None and settings.sort in (None, settings.maximise)
        shown = replace(settings, descending=settings.descending or forced)
        for name, field in self._settings.items():
            field.set_value(getattr(shown, name))
        self._settings["descending"].set_enabled(not forced)
        self._following = False
