"""Opens a file or an example, in whatever format, as a sheet."""

import codecs
import io
import re
import zipfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import chardet
import numpy as np

from neuroplane.data.options import ReadOptions
from neuroplane.errors import InputError

from .arff import read_arff
from .delimited import read_delimited
from .reading import Reading
from .sheet import MAX_COLUMNS, MAX_FILE_BYTES, Sheet, check_size

EXAMPLE_PREFIX = "example:"

# A table has too few letters to tell the other code pages apart; --encoding names those.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp932", "gb18030", "cp949"),
)


def sheet_of_frame(frame: Any) -> Sheet:
    check_size(*frame.shape)
    # NumPy prints the shortest text that reads back as the same number.
    columns = [
        np.where(column.isna(), "", column.to_numpy().astype(np.dtypes.StringDType()))
        for _, column in frame.items()
    ]
    sheet = Sheet.of_array(np.stack(columns, axis=1), [str(name) for name in frame.columns])
    return replace(sheet, decimal="." if any(d.kind == "f" for d in frame.dtypes) else None)


def _sheets(path: Path) -> dict[str, Any]:
    """Those that hold anything."""
    from python_calamine import CalamineWorkbook

    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            _check_bytes(sum(member.file_size for member in archive.infolist()))
    book = CalamineWorkbook.from_path(path)
    sheets = {
        name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
    }
    return {name: sheet for name, sheet in sheets.items() if sheet.height}


def sheet_names(path: Path) -> tuple[str, ...]:
    """None unless it is a sound workbook. Reading it says what is wrong with any other."""
    with suppress(Exception):
        if path.suffix.lower() in _WORKBOOKS:
            return tuple(_sheets(path))
    return ()


def options_for(source: str) -> tuple[str, ...]:
    """The fields of `ReadOptions` that a file of this name can need."""
    suffix = Path(source).suffix.lower()
    if source.startswith(EXAMPLE_PREFIX):
        return ()
    if suffix in _ARRAYS:
        return "decimal", "transpose"
    return "sheet" if suffix in _WORKBOOKS else "encoding", "decimal", "header", "transpose"


def _read_workbook(path: Path, options: ReadOptions, like: Reading | None) -> Sheet:
    sheets = _sheets(path)
    filled = list(sheets)
    # A sheet with one row or column is a note, if another holds a table.
    tables = [name for name in filled if min(sheets[name].height, sheets[name].width) > 1] or filled
    if options.sheet:
        wanted = [name for name in filled if options.sheet.casefold() == name.casefold()]
    else:
        wanted = [name for name in tables if like and name == like.sheet] or tables
    if len(wanted) != 1:
        if not filled:
            raise InputError("it has no sheet with a table")
        raise InputError(f"choose a sheet with --sheet; those with data are {', '.join(filled)}")
    sheet = sheets[wanted[0]]
    check_size(sheet.height, sheet.width)
    decimal = None

    def text(value: object) -> str:
        nonlocal decimal
        if isinstance(value, float) and value.is_integer():
            return str(int(value))
        decimal = "." if isinstance(value, float) else decimal
        return str(value)

    # Columns keep their places, by which a model finds them in a table without a header.
    margin = [""] * min(sheet.start[1], MAX_COLUMNS) if sheet.start else []
    rows = ([*margin, *map(text, row[-sheet.width :])] for row in sheet.iter_rows())
    read = Sheet.of_rows(enumerate(rows, 1))
    return replace(
        read, lengths=None, line_word="row", decimal=decimal, reading=Reading(sheet=wanted[0])
    )


def _read_parquet(path: Path) -> Sheet:
    from pyarrow import parquet

    file = parquet.ParquetFile(path)
    check_size(file.metadata.num_rows, file.metadata.num_columns)
    return sheet_of_frame(file.read().to_pandas(ignore_metadata=True))


def _read_npy(path: Path) -> Sheet:
    values = np.load(path, mmap_mode="r", allow_pickle=False)
    if values.dtype.names:
        import pandas as pd

        return sheet_of_frame(pd.DataFrame(values))
    if values.ndim not in (1, 2):
        raise InputError(f"a table has two dimensions, and this array has {values.ndim}")
    return Sheet.of_array(values.reshape(len(values), -1))


_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_ARRAYS = {".parquet": _read_parquet, ".pq": _read_parquet, ".npy": _read_npy}
# By how a file begins.
_UNREAD_FORMATS = {
    "JCAMP-DX": rb"(?is)\s*##TITLE\s*=.*?^##(JCAMP|XYDATA|PEAK|XYPOINTS)",
    "JSON": rb"""\s*(\{\s*"[^"\n]*"\s*:|\[\s*[\[{])""",
    "XML or HTML": rb"(?i)\s*<(\?xml|!doctype|html|table)",
    "MATLAB": rb"MATLAB \d",
    "HDF5": rb"\x89HDF",
    "SPSS": rb"\$FL[23]@",
    "PDF": rb"%PDF-",
    "compressed with gzip": rb"\x1f\x8b",
    "a zip archive": rb"PK\x03\x04",
}


def _read_text(raw: bytes, encoding: str | None, like: Reading | None) -> Sheet:
    beginning = raw[: 1 << 16].removeprefix(codecs.BOM_UTF8)
    for name, pattern in _UNREAD_FORMATS.items():
        if re.match(pattern, beginning, re.MULTILINE):
            raise InputError(
                f"it is {name}, which Neuroplane does not read. Save it as CSV, xlsx or Parquet"
            )
    text = _decoded(raw, encoding, like)
    try:
        if re.search(r"(?im)^[ \t]*@(relation|attribute)\s", text.read(1 << 16)):
            return read_arff(text)
        return read_delimited(text, max(raw.count(b"\n"), raw.count(b"\r")), like)
    except UnicodeError as error:
        raise InputError(f"it is not {text.encoding} text. Give another --encoding") from error


def _decoded(raw: bytes, encoding: str | None, like: Reading | None) -> io.TextIOWrapper:
    found = (
        encoding
        or chardet.detect(raw, max_bytes=len(raw) + 1, include_encodings=_ENCODINGS)["encoding"]
    )
    if found is None:
        raise InputError("it is not a table: it holds binary data. Save it as CSV, xlsx or Parquet")
    found = "utf-8" if found == "ascii" and not encoding else found
    # A few new rows have fewer letters to go by than the model's own table had.
    if not encoding and like and like.encoding and "utf" not in (found + like.encoding).lower():
        found = like.encoding
    try:
        return io.TextIOWrapper(
            io.BytesIO(raw), found, "strict" if encoding else "backslashreplace"
        )
    except LookupError as error:
        raise InputError(f"there is no encoding called {found!r}") from error


def _check_bytes(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"it holds {size:,} bytes, and the limit is {MAX_FILE_BYTES:,}")


def open_sheet(source: str, options: ReadOptions, like: Reading | None = None) -> Sheet:
    """Messages leave it to the caller to name the file."""
    if source.startswith(EXAMPLE_PREFIX):
        from neuroplane.data.examples import example_table

        return sheet_of_frame(example_table(source.removeprefix(EXAMPLE_PREFIX)))
    path = Path(source).expanduser()
    suffix = path.suffix.lower()
    try:
        _check_bytes(path.stat().st_size)
        if suffix not in (*_WORKBOOKS, *_ARRAYS):
            with path.open("rb") as file:
                # A pipe has no size to check beforehand.
                raw = file.read(path.stat().st_size or MAX_FILE_BYTES + 1)
            _check_bytes(len(raw))
            return _read_text(raw, options.encoding, like)
    except FileNotFoundError as error:
        raise InputError("there is no such file") from error
    except OSError as error:
        raise InputError(f"it cannot be read: {error.strerror}") from error
    try:
        return _ARRAYS[suffix](path) if suffix in _ARRAYS else _read_workbook(path, options, like)
    except InputError:
        raise
    except Exception as error:
        # Each library has exceptions of its own for a damaged file.
        raise InputError(f"it is not a readable {suffix} file: {error}") from error
