"""Finds a sheet's header, if it has one. Whatever lies above that is a preamble."""

import numpy as np

from .annotations import are_types, are_units
from .profile import Profile
from .sheet import MAX_PREAMBLE

# So many complete rows of data in a row are the table, and no longer a preamble.
_RUN = 3


def _is_axis(profile: Profile, row: int) -> bool:
    """Its rising or falling numbers name the columns, as wavelengths do, and are no data."""
    names, below = profile.numbers(row), profile.numbers_below(row)
    below, names = below[:, ~np.isnan(names)], names[~np.isnan(names)]
    if len(names) < 2 or not len(below):
        return False
    steps = np.diff(names)
    lowest, highest = np.fmin.reduce(below), np.fmax.reduce(below)
    gaps = np.maximum(lowest - names, names - highest)
    far = (gaps > highest - lowest).mean() > 0.8
    counts = names[0] in (0, 1) and (steps == 1).all()
    if profile.has_blank_corner(row):
        # By chance, five numbers are in order once in sixty times.
        even = len(names) > 2 and np.allclose(steps, steps[0], rtol=0.01)
        return bool(far or counts or even or len(names) >= 5)
    if (steps == 1).all() and 1900 <= names[0] <= 2100:
        return not (np.diff(below) == 1).all(axis=1).any()
    unlike = (gaps > 0).any() or (below % 1 > 0).any()
    return len(names) > 2 and bool(unlike if counts else far)


def _names_columns(profile: Profile, row: int) -> bool:
    """For a first row that might be data too."""
    numbers, words = profile.counts(row)
    if profile.has_telling_name(row) or not numbers:
        return profile.has_telling_name(row) or profile.is_all_new(row)
    steps = np.diff((values := profile.numbers(row))[~np.isnan(values)])
    ordered = (steps > 0).all() or (steps < 0).all()
    return bool(ordered) and (words > 0 or _is_axis(profile, row))


def _describes_row_above(profile: Profile, row: int, header: int | None) -> bool:
    """Types or units. Names may look like units too, but they differ from each other."""
    rows = profile.sheet.cells[row : row + 2]
    if not profile.is_full(row - 1):
        return False
    under_names = header == row - 1 or profile.names(row) < profile.names(row - 1)
    return are_types(rows, profile.numeric) or (under_names and are_units(rows[0], profile.numeric))


def _worded_header(profile: Profile) -> int | None:
    """Of the rows above the data that have words where numbers belong, the one with most names."""
    sheet, header = profile.sheet, None
    rows = range(min(len(sheet.cells), MAX_PREAMBLE) if profile.numeric.any() else 0)
    for row in rows:
        if all(map(profile.is_complete_data, rows[row : row + _RUN])):
            break
        if not profile.is_worded(row) or (
            row > 1 and are_types(sheet.cells[row - 1 : row + 1], profile.numeric)
        ):
            continue
        if row and _describes_row_above(profile, row, header):
            header = row - 1
            continue
        if header is None:
            header = row
            continue
        adjoins = sheet.lines[row] - 1 not in sheet.empty_lines
        # With a number in it, or straight below a row of data, it is a faulty row of data.
        if profile.counts(row)[0] or (
            adjoins and profile.is_full(row - 1) and profile.is_data(row - 1)
        ):
            continue
        # Of two rows with as many names, the later one, unless it may be data with a word in it.
        may_be_data = adjoins and (profile.numeric.sum() < 2 or profile.has_telling_name(header))
        kept = may_be_data and not profile.overhangs(header) and not profile.has_telling_name(row)
        if profile.names(row) >= profile.names(header) + kept:
            header = row
    return header


def find_header(profile: Profile, told: bool | None) -> tuple[int | None, int]:
    """The header's row, if there is one, and the row below the header or the preamble."""
    sheet = profile.sheet
    rows = range(min(len(sheet.cells), MAX_PREAMBLE))
    header = _worded_header(profile)
    full = (row for row in rows if profile.is_full(row) and not profile.is_comment(row))
    top = next((r for r in full if not profile.overhangs(r) or _names_columns(profile, r)), 0)
    if header is None and top and profile.is_spaced_out(top - 1):
        header = top - 1
    elif header is None or profile.is_comment(header):
        named = told or _names_columns(profile, top)
        header = top if named and (header is None or top > header) else header
    if header is not None and told is not False:
        return header, header + 1
    # The user says that there is none, but this row cannot be data.
    if header is not None and profile.is_worded(header) and profile.numeric.sum() > 1:
        return None, header + 1
    lengths = sheet.lengths
    while (
        top and profile.is_data(top - 1) and (lengths is None or lengths[top - 1] == lengths[top])
    ):
        top -= 1
    return None, top
