"""Another thread can stop a device that is compiling or silent."""

import os
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

from neuroplane.devices import open_device
from neuroplane.stopping import stopped_by


def _opening(name):
    """The thread, the event that stops it, and how it ended."""
    stop, endings = threading.Event(), []

    def work():
        with stopped_by(stop):
            open_device(name).close()
            endings.append("opened")
        endings.append("left")

    (thread := threading.Thread(target=work)).start()
    return thread, stop, endings


def _programs_in(folder):
    names = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (process / "cwd").readlink().is_relative_to(folder):
                names.append((process / "comm").read_text().strip())
    return names


def test_a_stop_ends_the_compilers_and_leaves_no_file(verilator, tmp_path, monkeypatch):
    monkeypatch.setenv("NEUROPLANE_CACHE", str(tmp_path / "cache"))
    # With its objects cached by another test, no compiler would ever run.
    monkeypatch.delenv("OBJCACHE", raising=False)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    for program in ("python", "cc1plus"):
        thread, stop, endings = _opening("sim")
        while not any(name.startswith(program) for name in _programs_in(tmp_path)):
            assert thread.is_alive()
            time.sleep(0.05)
        stop.set()
        thread.join()
        assert endings == ["left"]
        # Killed processes take a moment to go; a compiler that lived would take many seconds.
        deadline = time.monotonic() + 3
        while left := _programs_in(tmp_path):
            assert time.monotonic() < deadline, left
        assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_stop_ends_the_wait_for_a_silent_port():
    board_end, host_end = os.openpty()
    thread, stop, endings = _opening(os.ttyname(host_end))
    assert os.read(board_end, 1)
    stop.set()
    thread.join()
    assert endings == ["left"]
    os.close(board_end)
    os.close(host_end)
