"""The folder that a command fills. Nothing in it changes until everything is ready."""

import json
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from neuroplane.errors import InputError

if TYPE_CHECKING:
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


def csv_text(frame: pd.DataFrame) -> str:
    safe = frame.copy(deep=False)
    for position in np.flatnonzero([dtype.kind not in "iufb" for dtype in frame.dtypes]):
        safe.isetitem(position, frame.iloc[:, position].map(inert))
    return str(safe.rename(columns=inert).to_csv(index=False, lineterminator="\n"))


class Folder:
    def __init__(self, staging: Path) -> None:
        self.path = staging
        """Where the files are: in a hidden folder at first, and in their own once all are ready."""
        self.pictures: list[str] = []

    def picture(self, name: str, figure: "Figure") -> None:
        figure.savefig(self.path / f"{name}.png", pil_kwargs={"compress_level": 3})
        figure.savefig(self.path / f"{name}.svg", metadata={"Date": None})
        self.pictures.append(name)

    def csv(self, name: str, frame: pd.DataFrame) -> None:
        self.text(f"{name}.csv", csv_text(frame))

    def json(self, values: Mapping[str, Any]) -> None:
        self.text(
            "result.json",
            json.dumps(values, indent=2, allow_nan=False, default=lambda value: value.tolist())
            + "\n",
        )

    def text(self, name: str, text: str) -> None:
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
def results_folder(
    out: str | Path | None, default_name: str, inputs: Sequence[str | Path] = ()
) -> Iterator[Folder]:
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
        folder.path = destination
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def file_stem(source: str) -> str:
    """A table's name, fit to be part of a file's."""
    return re.sub(r"[^\w.-]+", "-", Path(source.removeprefix("example:")).stem)[:60]
