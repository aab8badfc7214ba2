"""One analysis, run in the background and watched."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from neuroplane.data.tables import Table
from neuroplane.devices import is_simulated, open_device
from neuroplane.errors import NeuroplaneError
from neuroplane.methods.analysis import analyse
from neuroplane.methods.progress import Progress, reporting_to
from neuroplane.methods.result import Result
from neuroplane.output.folder import Folder
from neuroplane.output.writer import write_results
from neuroplane.stopping import stopped_by

_log = logging.getLogger("neuroplane.workbench")

# The rest of the bar is for scoring and drawing.
_TRAINED, _SCORED = 0.9, 0.95


def message_of(error: Exception) -> str:
    """The page must hear of a failure, whatever it is."""
    if isinstance(error, NeuroplaneError | OSError):
        return str(error)
    if isinstance(error, MemoryError):
        return "there is not enough memory for this job"
    _log.error("the analysis failed", exc_info=error)
    return f"{type(error).__name__}: {error}"


@contextmanager
def _overheard(hear: Callable[[logging.LogRecord], None]) -> Iterator[None]:
    """Passes on what this thread logs, which a command would print."""
    own, library, handler = (
        threading.get_ident(),
        logging.getLogger("neuroplane"),
        logging.Handler(),
    )
    handler.addFilter(lambda record: record.thread == own and record.name != _log.name)
    handler.emit = hear  # type: ignore[method-assign, assignment]
    library.addHandler(handler)
    try:
        yield
    finally:
        library.removeHandler(handler)


class Run:
    """Once it has a `result`, the files that can be downloaded are in `folder`.

    `table` may be a function that makes it. That, and `finished`, are called in the background.
    """

    folder: Folder

    def __init__(
        self,
        table: Table | Path | Callable[[], Table],
        settings: Any,
        device: str,
        out: Path,
        finished: Callable[["Run"], None] | None = None,
    ) -> None:
        self.doing, self.share = "Preparing…", 0.0
        """`share` rises from 0 to 1."""
        self.progress: Progress | None = None
        self.warnings: list[str] = []
        self.result: Result | None = None
        self.error: str | None = None
        self._began: float | None = None
        self._samples = 0
        self._stopping = threading.Event()
        self._thread = threading.Thread(
            target=self._work, args=(table, settings, device, out, finished), daemon=True
        )
        self._thread.start()

    @property
    def active(self) -> bool:
        return self._thread.is_alive()

    @property
    def stopping(self) -> bool:
        return self._stopping.is_set()

    def stop(self) -> None:
        self._stopping.set()

    def join(self, seconds: float | None = None) -> None:
        self._thread.join(seconds)

    def _watch(self, progress: Progress) -> None:
        """The speed is summed over restarts, and includes the time spent scoring."""
        self.progress, self.share = progress, max(self.share, _TRAINED * progress.share)
        if self._began is None:
            self._began, self.doing = time.monotonic(), "Training…"
        elif progress.share < 1:
            self._samples += progress.samples
            speed = self._samples / max(time.monotonic() - self._began, 1e-6)
            self.doing = f"Training: {speed:,.0f} samples a second"
        if progress.share >= 1:
            self.doing = "Scoring…"

    def _hear(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            self.warnings.append(record.getMessage())
        else:
            self.doing = record.getMessage()

    def _analyse(self, table: Table | Path, settings: Any, device: str) -> Result:
        if device != "cpu":
            self.doing = f"{'Starting' if is_simulated(device) else 'Waiting for'} {device}…"
        with open_device(device) as opened, reporting_to(self._watch):
            self.doing = "Preparing…"
            return analyse(table, settings, opened)

    def _work(
        self,
        table: Table | Path | Callable[[], Table],
        settings: Any,
        device: str,
        out: Path,
        finished: Callable[["Run"], None] | None,
    ) -> None:
        try:
            with stopped_by(self._stopping), _overheard(self._hear):
                result = self._analyse(table() if callable(table) else table, settings, device)
                self.doing, self.share = "Drawing…", _SCORED
                self.folder, self.result = write_results(result, out), result
                if finished is not None:
                    finished(self)
                self.share = 1
        except Exception as error:
            self.error = message_of(error)
