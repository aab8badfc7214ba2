"""Circle segments under limits that keep changing. All pages share one for each run."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from neuroplane.errors import InputError
from neuroplane.methods.analysis import analyse
from neuroplane.methods.segments.analysis import SegmentsResult
from neuroplane.methods.segments.settings import SegmentsSettings
from neuroplane.output.folder import Folder
from neuroplane.output.writer import write_results
from neuroplane.stopping import check, stopped_by

from .limits import Bounds, Levels, unlimited
from .run import message_of

_WORKER = ThreadPoolExecutor(1)


class Exploration:
    """`answer` is always that of `settings`: a result or, in its place, a message."""

    def __init__(
        self, first: SegmentsResult, folder: Folder, new_folder: Callable[[str], Path]
    ) -> None:
        self._table, self._new_folder = first.table, new_folder
        self.columns, self.responses = list(first.found.columns), first.found.responses
        self.unlimited = unlimited(first.found, first.table.columns.decimal or ".")
        self.limits = {name: self.unlimited[name] for name in self.responses}
        """Those that have a control."""
        self.settings: SegmentsSettings = first.settings
        self.answer: Future[SegmentsResult | str] = Future()
        self.answer.set_result(first)
        self._outdated, self._writing = threading.Event(), threading.Lock()
        self._written = first, folder

    def take_over(self, earlier: "Exploration") -> None:
        """Its limits, goal and order, as far as the columns are the same."""
        for name, limit in earlier.limits.items():
            own = self.unlimited.get(name)
            if isinstance(own, Bounds) and isinstance(limit, Bounds):
                self.limits[name] = replace(own, low=limit.low, high=limit.high)
            elif isinstance(own, Levels) and isinstance(limit, Levels):
                kept = tuple(level for level in limit.chosen if level in own.levels)
                self.limits[name] = replace(own, chosen=kept)
        named = {key: getattr(earlier.settings, key) for key in ("maximise", "minimise", "sort")}
        self.change(
            descending=earlier.settings.descending,
            zoom=earlier.settings.zoom,
            **{key: name for key, name in named.items() if name in self.columns},
        )

    def set_limit(self, limit: Bounds | Levels) -> None:
        self.limits = self.limits | {limit.column: limit}
        self.change()

    def remove_limit(self, column: str) -> None:
        """A response keeps its control."""
        self.limits = {
            name: self.unlimited[name] if name == column else limit
            for name, limit in self.limits.items()
            if name != column or name in self.responses
        }
        self.change()

    def change(self, **settings: Any) -> None:
        """Returns at once, and gives up the answer that is under way."""
        where = tuple(text for limit in self.limits.values() for text in limit.where)
        wanted = replace(self.settings, where=where, **settings)
        if all(getattr(wanted, key) == getattr(self.settings, key) for key in ("where", *settings)):
            return
        self._outdated.set()
        self.settings, self._outdated = wanted, threading.Event()
        self.answer = _WORKER.submit(self._analyse, wanted, self._outdated)

    def _analyse(
        self, settings: SegmentsSettings, outdated: threading.Event
    ) -> SegmentsResult | str:
        try:
            with stopped_by(outdated):
                check()
                result = analyse(self._table, settings)
                assert isinstance(result, SegmentsResult)
                return result
        except Exception as error:
            return message_of(error)
        return "the limits have changed"

    async def result(self) -> SegmentsResult:
        """For the limits as they are when it returns."""
        while True:
            awaited = self.answer
            answer = await asyncio.shield(asyncio.wrap_future(awaited))
            if awaited is self.answer:
                if isinstance(answer, str):
                    raise InputError(answer)
                return answer

    async def folder(self) -> Folder:
        """The files of `result`. They are written on demand."""
        while True:
            result = await self.result()
            folder = await asyncio.to_thread(self._write, result)
            if result is await self.result():
                return folder

    def _write(self, result: SegmentsResult) -> Folder:
        with self._writing:
            if self._written[0] is not result:
                out = self._new_folder("segments") / "results"
                self._written = result, write_results(result, out)
            return self._written[1]
