"""The folder that a command fills. Nothing in it changes until everything is ready."""

import json
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from neuroplane import stopping
from neuroplane.errors import InputError

from .manifest import replace_run

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from .page.report import Report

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


def _spelt(numbers: np.ndarray) -> np.ndarray:
    """With the fewest digits that read back the same. Arrow finds them far sooner than pandas."""
    texts = pa.array(numbers, from_pandas=True).cast(pa.string()).to_numpy(zero_copy_only=False)
    texts[(numbers == np.rint(numbers)) & (np.abs(numbers) < 1e9)] += ".0"
    return np.asarray(texts)


def csv_text(frame: pd.DataFrame) -> str:
    safe = frame.copy(deep=False)
    for position in np.flatnonzero([dtype.kind not in "iufb" for dtype in frame.dtypes]):
        safe.isetitem(position, frame.iloc[:, position].map(inert))
    for position in np.flatnonzero([dtype == np.float64 for dtype in frame.dtypes]):
        safe.isetitem(position, _spelt(frame.iloc[:, position].to_numpy()))
    return str(safe.rename(columns=inert).to_csv(index=False, lineterminator="\n"))


class Folder:
    report: "Report"
    """Of an analysis, once it is written."""

    def __init__(self, staging: Path) -> None:
        self.path = staging
        """Where the files are: in a hidden folder at first, and in their own once all are ready."""
        self.inputs: list[str | Path] = []
        """Files that must outlive the command."""

    def picture(self, name: str, figure: "Figure") -> None:
        stopping.check()
        figure.savefig(self.path / f"{name}.png", pil_kwargs={"compress_level": 3})
        stopping.check()
        figure.savefig(self.path / f"{name}.svg", metadata={"Date": None})

    def csv(self, name: str, frame: pd.DataFrame) -> None:
        self.text(f"{name}.csv", csv_text(frame))

    def json(self, values: Mapping[str, Any]) -> None:
        self.text(
            "result.json",
            json.dumps(values, indent=2, allow_nan=False, default=lambda value: value.tolist())
            + "\n",
        )

    def text(self, name: str, text: str) -> None:
        stopping.check()
        (self.path / name).write_text(text, "utf-8", "backslashreplace", newline="\n")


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
def results_folder(out: str | Path | None, default_name: str) -> Iterator[Folder]:
    """Without `out`, a new folder is made, so that no earlier result is replaced unasked."""
    wanted = Path(out).expanduser() if out else DEFAULT_PARENT
    nearest = next(folder for folder in (wanted, *wanted.absolute().parents) if folder.exists())
    try:
        # Beside the destination, so that a folder that cannot be written is found out at once.
        staging = Path(tempfile.mkdtemp(prefix=".neuroplane-", dir=nearest))
    except OSError as error:
        raise InputError(f"cannot write results to {wanted}: {error.strerror}") from error
    try:
        yield (folder := Folder(staging))
        destination = wanted if out else fresh_folder(default_name)
        replace_run(destination, staging, folder.inputs)
        folder.path = destination
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def file_stem(source: str) -> str:
    """A table's name, fit to be part of a file's."""
    return re.sub(r"[^\w.-]+", "-", Path(source.removeprefix("example:")).stem)[:60]
