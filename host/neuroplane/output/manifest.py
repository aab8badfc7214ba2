"""A results folder lists what was written to it, so that a later run replaces nothing else."""

import hashlib
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from neuroplane.errors import InputError

MANIFEST = ".neuroplane.json"
_REPORT, _MODEL = "report.html", "model.npz"


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _earlier_files(folder: Path) -> dict[str, dict[str, object]]:
    """Those that are still as a run wrote them. One that has been edited is the user's now."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        listed = json.loads((folder / MANIFEST).read_text("utf-8"))
        return {
            path.name: listed[path.name]
            for path in folder.iterdir()
            if path.name in listed and not path.is_symlink()
            if listed[path.name]["sha256"] == _digest(path)
        }
    return {}


def _refuse(path: Path, cause: str) -> InputError:
    return InputError(
        f"the results would replace {path}, {cause}. Choose another folder with --out"
    )


def replace_run(folder: Path, staging: Path, inputs: Sequence[str | Path]) -> None:
    """Moves the files of `staging` into `folder`, in place of the earlier analysis there.

    What another command wrote, such as an example's table, stays until it is written again.
    """
    new, earlier = sorted(path.name for path in staging.iterdir()), _earlier_files(folder)
    read = {Path(source).expanduser().resolve() for source in inputs}
    used = {name for name in {*earlier, *new} if (folder / name).resolve() in read}
    for name in new:
        if name in used:
            raise _refuse(folder / name, "which this command reads")
        if name not in earlier and os.path.lexists(folder / name):
            raise _refuse(folder / name, "which is not as a run of Neuroplane left it")
    # An exported model replaces an earlier one whole too, but never a report.
    is_analysis = _REPORT in new or _MODEL in new
    loses_report = is_analysis and _REPORT in earlier and _REPORT not in new
    if loses_report or (_MODEL in earlier and (_MODEL in used or not is_analysis)):
        held = {_MODEL: "a model", _REPORT: "its report" if _MODEL in earlier else "a report"}
        raise _refuse(folder, f"which holds {' and '.join(held[n] for n in held if n in earlier)}")
    stale = [name for name in earlier if earlier[name]["analysis"] and name not in {*new, *used}]
    listed = {name: entry for name, entry in earlier.items() if name not in stale} | {
        name: {"sha256": _digest(staging / name), "analysis": is_analysis} for name in new
    }
    (staging / MANIFEST).write_text(json.dumps(listed, indent=1) + "\n", "utf-8")
    folder.mkdir(parents=True, exist_ok=True)
    for name in stale:
        (folder / name).unlink()
    for name in (*new, MANIFEST):
        (staging / name).replace(folder / name)
