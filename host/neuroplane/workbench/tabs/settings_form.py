"""A method's settings: the common ones first, and the rest folded away."""

from collections.abc import Callable
from typing import Any

from nicegui import ui

from neuroplane.data.options import Roles
from neuroplane.methods.catalogue import Method
from neuroplane.options import Option, options_of
from neuroplane.wording import isolated
from neuroplane.workbench.form import add_fields
from neuroplane.workbench.running.guide import GUIDES, class_names, lack
from neuroplane.workbench.running.history import SavedModel
from neuroplane.workbench.running.outlook import Outlook

# Results has the controls for these. The model is chosen from a list, not by its file's name.
_ELSEWHERE = ("where", "maximise", "minimise", "sort", "descending", "zoom", "model")
_MOST_CLASSES = 1000
_GRID = "w-full grid grid-cols-2 gap-x-3 gap-y-2 items-start"


def _options(method: Method) -> dict[str, Option]:
    # The other roles are given to columns, under Data.
    task = [each for each in options_of(Roles) if each.name == "task" and "task" in method.roles]
    every = [*task, *options_of(method.settings)]
    return {option.name: option for option in every if option.name not in _ELSEWHERE}


class SettingsForm:
    """Only the fields that depend on the table are ever made anew, so no typing is lost."""

    def __init__(self, method: Method, typed: dict[str, Any], changed: Callable[[], None]) -> None:
        self._method, self._typed, self._changed = method, typed, changed
        self._outlook: Outlook | None = None
        self._models: list[SavedModel] = []
        self._classes: list[str] = []
        self.searched: SavedModel | None = None
        """The model for circle segments."""
        options = _options(method)
        self._class = options.pop("target_class", None)
        common = [options.pop(name) for name in GUIDES[method.command].common if name in options]
        with ui.element().classes(_GRID):
            self._of_table = ui.element().classes("contents")
            add_fields(common, typed, changed=changed)
        # A setting that has been changed is not hidden.
        unfolded = any(typed.get(n) not in (None, "", o.default) for n, o in options.items())
        more = ui.expansion("More settings", value=unfolded).props("dense duration=0")
        with more.classes("more-settings w-full [&_.nicegui-expansion-content]:px-0"):
            with ui.element().classes(_GRID):
                add_fields(options.values(), typed, changed=changed)

    def obstacle(self, outlook: Outlook) -> str | None:
        if outlook.table is None:
            return f"Mend the table under Data first: {outlook.error}"
        undecided = 0 if self._typed.get("target_class") else len(self._classes)
        return lack(self._method, outlook.table, self.searched is not None, undecided)

    def follow(self, outlook: Outlook) -> None:
        if outlook is self._outlook or outlook.table is None:
            return
        self._outlook = outlook
        with self._of_table.clear():
            if self._class is not None:
                self._classes = class_names(outlook.table, self._method)
                names = self._classes[:_MOST_CLASSES]
                add_fields([self._class], self._typed, {self._class.name: names}, self._changed)
            if self._method.command == "segments":
                self._add_models(outlook)

    def _add_models(self, outlook: Outlook) -> None:
        """The first model that fits is searched, unless the user has chosen among the same ones."""
        if (models := outlook.fitting) != self._models:
            self._models, self.searched = models, next(iter(models), None)
        offered = {n: isolated(f"the model {model.title}") for n, model in enumerate(models)}
        field = ui.select(
            offered | {-1: "the table's own rows"},
            label="Search",
            value=models.index(self.searched) if self.searched else -1,
            on_change=lambda event: self._search(event.value),
        )
        field.props("dense outlined hide-bottom-space").classes("searched col-span-2")
        hint = "A model also finds the settings between the rows."
        if not models:
            hint = "To search between the rows too, train a model first, with the method Model."
            for model, misfit in list(outlook.misfits.items())[:1]:
                hint += f" The one {model.title} will not do: {misfit}."
        field.props["hint"] = isolated(hint)

    def _search(self, number: int) -> None:
        self.searched = None if number < 0 else self._models[number]
        self._changed()
