"""One analysis, run in the background and watched."""

import logging
import threading
import time
from pathlib import Path
from typing import Any

from neuroplane.data.tables import Table
from neuroplane.errors import NeuroplaneError
from neuroplane.methods.analysis import analyse
from neuroplane.methods.progress import Progress, reporting_to
from neuroplane.methods.result import Result
from neuroplane.output.folder import Folder
from neuroplane.output.writer import write_results

_log = logging.getLogger("neuroplane.workbench")


class _Stopped(Exception):
    pass


class Run:
    """Once it has a `result`, the files that can be downloaded are in `folder`."""

    folder: Folder

    def __init__(self, table: Table | Path, settings: Any, device: str, out: Path) -> None:
        self.progress: Progress | None = None
        self.result: Result | None = None
        self.error: str | None = None
        self._began: float | None = None
        self._samples, self._seconds = 0, 0.0
        self._stopping = threading.Event()
        self._thread = threading.Thread(
            target=self._work, args=(table, settings, device, out), daemon=True
        )
        self._thread.start()

    @property
    def active(self) -> bool:
        return self._thread.is_alive()

    @property
    def stopping(self) -> bool:
        return self._stopping.is_set()

    @property
    def samples_per_second(self) -> float:
        """Summed over restarts, and with the time spent scoring included."""
        return self._samples / self._seconds if self._seconds else 0

    def stop(self) -> None:
        self._stopping.set()

    def join(self) -> None:
        self._thread.join()

    def _watch(self, progress: Progress) -> None:
        if self.stopping:
            raise _Stopped
        if self._began is None:
            self._began = time.monotonic()
        else:
            self._samples += progress.samples
            self._seconds = time.monotonic() - self._began
        self.progress = progress

    def _work(self, table: Table | Path, settings: Any, device: str, out: Path) -> None:
        try:
            with reporting_to(self._watch):
                result = analyse(table, settings, device)
            self.folder, self.result = write_results(result, out), result
        except _Stopped:
            pass
        except (NeuroplaneError, OSError) as error:
            self.error = str(error)
        except Exception as error:
            # The page must hear of it, whatever it is.
            _log.exception("the run failed")
            self.error = f"{type(error).__name__}: {error}"
