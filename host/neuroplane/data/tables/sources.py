"""Opens a file or an example, in whatever format, as a sheet."""

import zipfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from neuroplane.data.options import ReadOptions
from neuroplane.errors import InputError

from .delimited import read_arff, read_delimited
from .sheet import MAX_FILE_BYTES, Sheet, check_size

EXAMPLE_PREFIX = "example:"


def sheet_of_frame(frame: Any) -> Sheet:
    check_size(*frame.shape)
    # NumPy prints the shortest text that reads back as the same number.
    columns = [
        np.where(column.isna(), "", column.to_numpy().astype(np.dtypes.StringDType()))
        for _, column in frame.items()
    ]
    return Sheet.of_array(np.stack(columns, axis=1), [str(name) for name in frame.columns])


def _cell_text(value: object) -> str:
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _read_workbook(path: Path, options: ReadOptions) -> Sheet:
    from python_calamine import CalamineWorkbook

    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            _check_bytes(sum(member.file_size for member in archive.infolist()))
    book = CalamineWorkbook.from_path(path)
    sheets = {name: book.get_sheet_by_name(name) for name in book.sheet_names}
    filled = [name for name, sheet in sheets.items() if sheet.height > 1]
    wanted = [name for name in filled if (options.sheet or name).casefold() == name.casefold()]
    if len(wanted) != 1:
        if not filled:
            raise InputError("it has no sheet with a table")
        raise InputError(f"choose a sheet with --sheet; those with data are {', '.join(filled)}")
    sheet = sheets[wanted[0]]
    check_size(sheet.height, sheet.width)
    rows = ([_cell_text(value) for value in row] for row in sheet.iter_rows())
    return replace(Sheet.of_rows(enumerate(rows, 1)), lengths=None, line_word="row")


def _read_parquet(path: Path, options: ReadOptions) -> Sheet:
    from pyarrow import parquet

    file = parquet.ParquetFile(path)
    check_size(file.metadata.num_rows, file.metadata.num_columns)
    return sheet_of_frame(file.read().to_pandas(ignore_metadata=True))


def _read_npy(path: Path, options: ReadOptions) -> Sheet:
    values = np.load(path, mmap_mode="r", allow_pickle=False)
    if values.dtype.names:
        import pandas as pd

        return sheet_of_frame(pd.DataFrame(values))
    if values.ndim not in (1, 2):
        raise InputError(f"a table has two dimensions, and this array has {values.ndim}")
    return Sheet.of_array(values.reshape(len(values), -1))


_READERS: dict[str, Callable[[Path, ReadOptions], Sheet]] = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), _read_workbook),
    **dict.fromkeys((".parquet", ".pq"), _read_parquet),
    ".npy": _read_npy,
}


def _check_bytes(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"it holds {size:,} bytes, and the limit is {MAX_FILE_BYTES:,}")


def open_sheet(source: str, options: ReadOptions) -> Sheet:
    """Messages leave it to the caller to name the file."""
    if source.startswith(EXAMPLE_PREFIX):
        from neuroplane.data.examples import example_table

        return sheet_of_frame(example_table(source.removeprefix(EXAMPLE_PREFIX)))
    path = Path(source).expanduser()
    suffix = path.suffix.lower()
    try:
        _check_bytes(path.stat().st_size)
        if suffix not in _READERS:
            with path.open("rb") as file:
                # A pipe has no size to check beforehand.
                raw = file.read(path.stat().st_size or MAX_FILE_BYTES + 1)
            _check_bytes(len(raw))
            return (read_arff if suffix == ".arff" else read_delimited)(raw, options.encoding)
    except FileNotFoundError as error:
        raise InputError("there is no such file") from error
    except OSError as error:
        raise InputError(f"it cannot be read: {error.strerror}") from error
    try:
        return _READERS[suffix](path, options)
    except InputError:
        raise
    except Exception as error:
        # Each library has exceptions of its own for a damaged file.
        raise InputError(f"it is not a readable {suffix} file: {error}") from error
