"""The workbench's folder: uploads, results, and the state that the next server starts from."""

import json
import os
import re
import threading
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from neuroplane.output.folder import DEFAULT_PARENT, fresh_folder

_STATE, _LOCK = "workbench.json", ".lock"
_LONGEST_NAME_BYTES = 160


class Store:
    """The folder is made when first needed. Its lock ends with the process, even a killed one."""

    def __init__(self) -> None:
        self._folder: Path | None = None
        self._numbers, self._making = count(1), threading.Lock()

    @classmethod
    def latest(cls) -> "Store | None":
        """The one that was changed last, of those that no other server is using."""
        states = DEFAULT_PARENT.glob(f"workbench*/{_STATE}")
        for state in sorted(states, key=lambda path: path.stat().st_mtime_ns, reverse=True):
            try:
                (store := cls())._hold(state.parent)
            except (Timeout, OSError):
                continue
            return store
        return None

    def _hold(self, folder: Path) -> None:
        self._lock = FileLock(folder.absolute() / _LOCK, thread_local=False)
        self._lock.acquire(blocking=False)
        taken = (found[0] for path in folder.iterdir() if (found := re.match(r"\d+", path.name)))
        self._folder = folder.absolute()
        self._numbers = count(max(map(int, taken), default=0) + 1)

    def release(self) -> None:
        if self._folder is not None:
            self._lock.release()

    @property
    def folder(self) -> Path:
        with self._making:
            if self._folder is None:
                self._hold(fresh_folder("workbench"))
        assert self._folder is not None
        return self._folder

    def new_folder(self, kind: str) -> Path:
        (folder := self.folder / f"{next(self._numbers)}-{kind}").mkdir()
        return folder

    def keep_upload(self, name: str, content: bytes) -> Path:
        safe = re.sub(r'[\x00-\x1f/\\:*?"<>|]+', "-", name).encode(errors="replace")
        name = safe[-_LONGEST_NAME_BYTES:].decode(errors="ignore").lstrip(".- ") or "table"
        (path := self.new_folder("upload") / name).write_bytes(content)
        return path

    def relative(self, path: str | Path) -> str:
        """So that the folder can be moved."""
        return os.path.relpath(path, self.folder)

    def absolute(self, path: str) -> Path:
        return Path(os.path.normpath(self.folder / path))

    def read(self) -> Any:
        return json.loads((self.folder / _STATE).read_text("utf-8"))

    def write(self, state: dict[str, Any]) -> None:
        """Renamed into place, so that a server that is killed leaves the state before whole."""
        (unfinished := self.folder / f"{_STATE}.part").write_text(json.dumps(state), "utf-8")
        unfinished.replace(self.folder / _STATE)
