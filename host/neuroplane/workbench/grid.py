"""The rows of the table, of which the browser holds only those near the ones in view."""

from collections.abc import Callable
from typing import Any

import numpy as np
from nicegui import run, ui

from neuroplane.wording import count

from .draft import Draft
from .ordering import listed, row_numbers


class Grid(ui.element, component="grid.js"):
    """Its order, filters and ticks are this window's own. Its events are `edit` and `undo`."""

    def __init__(self, draft: Draft, changed: Callable[[], object]) -> None:
        super().__init__()
        self.draft, self._changed = draft, changed
        self.ticked: set[int] = set()
        self._added: list[int] = []
        """These stay last, and in view, until the order or a filter changes."""
        self._reveal = False
        self._view: tuple[Any, dict[int, str]] = None, {}
        self._listing: tuple[object, np.ndarray] = None, np.arange(len(draft.rows))
        self._shown = draft.rows
        self.props["version"] = self.props["tickings"] = 0
        self.on("rows", self._deliver).on("tick", self._tick)
        self.show(draft)

    def show(self, draft: Draft) -> None:
        if draft.opening != self.draft.opening:
            self.ticked, self._added = set(), []
        self.draft = draft
        self.props["table"] = {"opening": draft.opening, "columns": list(draft.names.items())}
        self.props["version"] += 1
        self.update()

    def reveal_last(self) -> None:
        self._added, self._reveal = [*self._added, int(self.draft.rows[-1])], True

    def set_ticks(self, rows: set[int]) -> None:
        self.ticked = rows
        self.props["tickings"] += 1
        self.update()
        self._changed()

    def tick_listed(self) -> None:
        self.set_ticks(self.ticked | set(self._shown.tolist()))

    def _tick(self, event: Any) -> None:
        """With Shift, `from` is the row that was clicked before, and all between go with them."""
        click = event.args
        if click["opening"] != self.draft.opening:
            return
        rows = {click["row"]}
        ends = np.flatnonzero(np.isin(self._shown, [click["row"], click.get("from") or 0]))
        if len(ends) == 2:
            rows = set(self._shown[ends[0] : ends[1] + 1].tolist())
        self.ticked = self.ticked | rows if click["ticked"] else self.ticked - rows
        if len(rows) > 1:
            self.set_ticks(self.ticked)
        self._changed()

    def status(self) -> str:
        rows, shown = self.draft.rows, self._shown
        text = f"{count(len(rows), 'row')}."
        if self._view[1]:
            text = f"The filter shows {len(shown):,} of {text} All of them train."
        if ticked := np.isin(rows, list(self.ticked)).sum():
            hidden = ticked - np.isin(shown, list(self.ticked)).sum() if self._view[1] else 0
            text += f" {ticked:,} ticked{f', {hidden:,} of them hidden' if hidden > 0 else ''}."
        return text

    def _fetch(self, draft: Draft, part: slice) -> tuple[np.ndarray, list[dict[str, Any]]]:
        view, added, (key, order) = self._view, self._added, self._listing
        if key != (draft.revision, view, added):
            order, last = listed(draft, *view), np.isin(draft.rows, added)
            order = np.append(order[~last[order]], np.flatnonzero(last))
            self._listing = (draft.revision, view, added), order
        rows, numbers = draft.rows[order[part]], row_numbers(draft)[order[part]]
        return draft.rows[order], [
            {"id": row, "number": number, "cells": cells, "edited": list(draft.edits.get(row, ()))}
            for row, number, cells in zip(
                rows.tolist(), numbers.tolist(), draft.cells(rows).tolist(), strict=True
            )
        ]

    async def _deliver(self, event: Any) -> None:
        asked, draft = event.args, self.draft
        sort = asked["sort"] and (int(asked["sort"]["colId"]), asked["sort"]["sort"] == "desc")
        filters = {int(at): model["filter"] for at, model in asked["filters"].items()}
        if (sort, filters) != self._view:
            self._view, self._added = (sort, filters), []
        view, reveal, self._reveal = self._view, self._reveal, False
        if fetched := await run.io_bound(self._fetch, draft, slice(asked["start"], asked["end"])):
            shown, rows = fetched
            for row in rows:
                row |= {"ticked": row["id"] in self.ticked, "opening": draft.opening}
            self.run_method("deliver", asked["request"], rows, len(shown), reveal)
            if view is self._view:
                self._shown = shown
                self._changed()
