"""The folder that a command fills. Nothing in it changes until everything is ready."""

import json
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import InputError

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

DEFAULT_PARENT = Path("neuroplane-out")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def inert(text: Any) -> Any:
    """Text that a spreadsheet would run as a formula, with an apostrophe to keep it text."""
    if not (isinstance(text, str) and text.startswith(_FORMULA_STARTS)):
        return text
    try:
        float(text.replace(",", "."))
    except ValueError:
        return f"'{text}"
    return text


def csv_text(frame: "pd.DataFrame") -> str:
    safe = frame.copy(deep=False)
    for position in np.flatnonzero([dtype.kind not in "iufb" for dtype in frame.dtypes]):
        safe.isetitem(position, frame.iloc[:, position].map(inert))
    return str(safe.rename(columns=inert).to_csv(index=False, lineterminator="\n"))


class Results:
    def __init__(self, staging: Path) -> None:
        self.folder = staging
        self.picture_names: list[str] = []
        self.destination = staging
        """Where the files are, once the command has finished."""

    def pictures(self, makers: Mapping[str, Callable[[], "Figure"]]) -> list[str]:
        from .pictures.style import save, styled

        with styled():
            for name, make in makers.items():
                save(make(), self.folder / name)
        self.picture_names += makers
        return list(makers)

    def csv(self, name: str, frame: "pd.DataFrame") -> None:
        self.text(f"{name}.csv", csv_text(frame))

    def json(self, values: Mapping[str, Any]) -> None:
        self.text(
            "result.json",
            json.dumps(values, indent=2, allow_nan=False, default=lambda value: value.tolist())
            + "\n",
        )

    def text(self, name: str, text: str) -> None:
        (self.folder / name).write_text(text, "utf-8", "backslashreplace", newline="\n")


def fresh_folder(name: str) -> Path:
    DEFAULT_PARENT.mkdir(exist_ok=True)
    for number in count(1):
        folder = DEFAULT_PARENT / (name if number == 1 else f"{name}-{number}")
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        break
    return folder


@contextmanager
def results_folder(
    out: str | None, default_name: str, inputs: Sequence[str] = ()
) -> Iterator[Results]:
    """Without `out`, a new folder is made, so that no earlier result is replaced unasked."""
    wanted = Path(out).expanduser() if out else DEFAULT_PARENT
    nearest = next(folder for folder in (wanted, *wanted.absolute().parents) if folder.exists())
    try:
        # Beside the destination, so that a folder that cannot be written is found out at once.
        staging = Path(tempfile.mkdtemp(prefix=".neuroplane-", dir=nearest))
    except OSError as error:
        raise InputError(f"cannot write results to {wanted}: {error.strerror}") from error
    try:
        yield (results := Results(staging))
        destination = wanted if out else fresh_folder(default_name)
        targets = {file: destination / file.name for file in staging.iterdir()}
        read = {Path(source).resolve() for source in inputs}
        if clash := [
            target for target in targets.values() if target.resolve() in read or target.is_dir()
        ]:
            raise InputError(
                f"the results would replace {clash[0]}. Choose another folder with --out"
            )
        destination.mkdir(parents=True, exist_ok=True)
        for file, target in targets.items():
            file.replace(target)
        results.destination = destination
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def file_stem(source: str) -> str:
    """A table's name, fit to be part of a file's."""
    return re.sub(r"[^\w.-]+", "-", Path(source.removeprefix("example:")).stem)[:60]
