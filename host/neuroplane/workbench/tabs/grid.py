"""The rows of the table, of which the browser holds only those near the ones in view."""

from collections.abc import Callable
from typing import Any

import numpy as np
from nicegui import run, ui

from neuroplane.wording import count
from neuroplane.workbench.editing.draft import Draft
from neuroplane.workbench.editing.ordering import Listing, View, row_numbers


class Grid(ui.element, component="grid.js"):
    """Its order, filters and ticks are this window's own. Its events are `edit` and `undo`."""

    def __init__(self, draft: Draft, changed: Callable[[], object]) -> None:
        super().__init__()
        self.draft, self._changed = draft, changed
        self.ticked: set[int] = set()
        self._reveal = False
        self._view: View = None, {}
        self._listing = Listing.of(draft, self._view)
        self._shown = draft.rows
        self.props["version"] = self.props["tickings"] = 0
        self.on("rows", self._deliver).on("tick", self._tick)
        self.show(draft)

    def show(self, draft: Draft) -> None:
        if draft.opening != self.draft.opening:
            self.ticked, self._shown = set(), draft.rows
        self.draft = draft
        letters = np.strings.str_len(draft.read.layout.body.cells[:20]).max(axis=0).tolist()
        columns = tuple(zip(draft.names, draft.names.values(), letters, strict=True))
        self.props["table"] = {"opening": draft.opening, "columns": columns}
        self.props["version"] += 1
        self.update()

    def reveal_last(self) -> None:
        self._reveal = True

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
            text = f"The filter shows {len(shown):,} of {text} The hidden ones train too."
        if ticked := np.isin(rows, list(self.ticked)).sum():
            hidden = ticked - np.isin(shown, list(self.ticked)).sum() if self._view[1] else 0
            text += f" {ticked:,} ticked{f', {hidden:,} of them hidden' if hidden > 0 else ''}."
        return text

    def _fetch(
        self, draft: Draft, view: View, part: slice
    ) -> tuple[np.ndarray, list[dict[str, Any]]]:
        self._listing = listing = self._listing.following(draft, view)
        order = listing.order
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
            self._view = sort, filters
        view, reveal, self._reveal = self._view, self._reveal, False
        part = slice(asked["start"], asked["end"])
        if fetched := await run.io_bound(self._fetch, draft, view, part):
            shown, rows = fetched
            for row in rows:
                row |= {"ticked": row["id"] in self.ticked, "opening": draft.opening}
            self.run_method("deliver", asked["request"], rows, len(shown), reveal)
            if view is self._view:
                self._shown = shown
                self._changed()
