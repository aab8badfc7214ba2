"""One command, run in the background and watched."""

import logging
import shlex
import threading
import time
from pathlib import Path

from ..cli.commands.common import Finished
from ..cli.main import execute
from ..errors import NeuroplaneError
from ..methods.progress import Progress, watching

_log = logging.getLogger("neuroplane.workbench")


class _Stopped(Exception):
    pass


class Run:
    def __init__(self, words: list[str], out: Path) -> None:
        self.words, self.method = words, words[0]
        self.progress: Progress | None = None
        self.finished: Finished | None = None
        self.error: str | None = None
        self._began: float | None = None
        self._samples, self._seconds = 0, 0.0
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._work, args=(out,), daemon=True)
        self._thread.start()

    @property
    def command(self) -> str:
        return shlex.join(["neuroplane", *self.words])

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

    def _work(self, out: Path) -> None:
        try:
            with watching(self._watch):
                self.finished = execute([*self.words, "--out", str(out)], resumable=False)
        except _Stopped:
            pass
        except (NeuroplaneError, OSError) as error:
            self.error = str(error)
        except Exception as error:
            # The page must hear of it, whatever it is.
            _log.exception("the run failed")
            self.error = f"{type(error).__name__}: {error}"
