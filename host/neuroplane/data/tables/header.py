"""Finds a sheet's header, if it has one. Whatever lies above that is a preamble."""

from functools import cache

import numpy as np

from .annotations import are_types, are_units
from .numbers import as_number, is_bare_number, is_number
from .sheet import MAX_PREAMBLE, Sheet
from .spellings import is_missing

LABEL_NAMES = ("class", "label")
_TELLING_NAMES = (*LABEL_NAMES, "id", "name", "sample", "specimen")

_SAMPLE_ROWS, _SAMPLE_COLUMNS = 100, 60
# So many complete rows of data in a row are the table, and no longer a preamble.
_RUN = 3


class Profile:
    """What the columns hold, judged by rows from the later half of the sheet."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet, cells = sheet, sheet.cells
        self._filled = (cells != "").sum(axis=1)
        # A preamble may be longer than the table, but it does not end the sheet.
        at_end = np.median(self._filled[-9:])
        rows = np.flatnonzero(self._filled * 2 > at_end)
        rows = rows[rows >= np.argmax(self._filled >= at_end)]
        later = rows[len(rows) // 2 :]
        later = later[:: len(later) // _SAMPLE_ROWS + 1]
        self._used = np.flatnonzero((cells[later] != "").any(axis=0))
        self._usually_filled = np.median(self._filled[later])
        half = _SAMPLE_COLUMNS // 2
        self._probed = np.union1d(self._used[:half], self._used[-half:])
        self._sample = cells[later][:, self._probed].astype(object)
        self._sample_rows = later
        given, numbers, bare = (
            np.vectorize(test, otypes=[bool])(self._sample).sum(axis=0)
            for test in (lambda text: not is_missing(text), is_number, is_bare_number)
        )
        self._numeric, self._bare = numbers * 2 > given, bare * 2 > given
        self.numeric = np.isin(np.arange(cells.shape[1]), self._probed[self._numeric])
        """By column. Of a very wide sheet, only some are looked at."""
        self._counts = cache(self._count)

    def _count(self, row: int) -> tuple[int, int]:
        """The numbers and the words that a row has in numeric columns.

        A word that other rows have too, such as "more" among 2 and 4, is neither.
        """
        numbers = words = 0
        cells = self._texts(row), self._bare, self._novel(row)
        for text, bare, novel in zip(*(each[self._numeric] for each in cells), strict=True):
            if is_bare_number(text) if bare else is_number(text):
                numbers += 1
            else:
                words += novel and not is_missing(text)
        return numbers, words

    def _texts(self, row: int) -> np.ndarray:
        return self.sheet.cells[row, self._probed].astype(object)

    def names(self, row: int) -> int:
        """How many different texts the row has above the table's columns."""
        return len(set(self.sheet.cells[row, self._used].tolist()) - {""})

    def is_full(self, row: int) -> bool:
        """It covers most of the table's columns. An index's name may be left out."""
        filled = self.sheet.cells[row, self._used] != ""
        return bool(filled.sum() * 2 + (not filled[0]) > len(filled))

    def is_comment(self, row: int) -> bool:
        first = self.sheet.cells[row, 0]
        return first.startswith("#") and first not in ("#", "#N/A") and not self.is_data(row)

    def is_data(self, row: int) -> bool:
        numbers, words = self._counts(row)
        return not words and (numbers > 0 or self._filled[row] > 1)

    def is_complete_data(self, row: int) -> bool:
        return (
            self._filled[row] >= self._usually_filled
            and self._counts(row)[0] > self._counts(row)[1] == 0
        )

    def overhangs(self, row: int) -> bool:
        return bool((self.sheet.cells[row, self._used[-1] + 1 :] != "").any())

    def has_telling_name(self, row: int) -> bool:
        texts = self._texts(row)[self._novel(row)]
        return any(text.casefold() in _TELLING_NAMES for text in texts)

    def _novel(self, row: int) -> np.ndarray:
        """Which of its cells recur in no other row, a repeat of the whole row apart."""
        same = self._sample == self._texts(row)
        return ~same[~same.all(axis=1)].any(axis=0) & (self._texts(row) != "")

    def is_worded(self, row: int) -> bool:
        """It has new words where numbers belong, so it is no data."""
        numbers, words = self._counts(row)
        if words < max(numbers, 1) or not self.is_full(row):
            return False
        return bool(self._novel(row).sum() * 2 > (self._texts(row) != "").sum())

    def could_name(self, row: int) -> bool:
        """For a first row that might be data too: spectra have numbers for names."""
        (numbers, words), texts, novel = self._counts(row), self._texts(row), self._novel(row)
        if self.has_telling_name(row):
            return True
        if not numbers:
            return bool(novel[1:].all() and (novel[0] or not texts[0]))
        values = np.array([as_number(text) for text in texts])
        axis = self._numeric & ~np.isnan(values)
        steps = np.diff(values[axis])
        if not ((steps > 0).all() or (steps < 0).all()):
            return False
        if words:
            return bool(novel[self._numeric & ~axis].any())
        below = np.vectorize(as_number, otypes=[float])(self._sample[self._sample_rows > row])
        if not len(below):
            return False
        lowest, highest = np.fmin.reduce(below[:, axis]), np.fmax.reduce(below[:, axis])
        gaps = np.maximum(lowest - values[axis], values[axis] - highest)
        counts = values[axis][0] in (0, 1) and (steps == 1).all()
        if not texts[0] and (self.sheet.cells[row + 1 :, self._used[0]] != "").all():
            # By chance, five numbers are in order once in sixty times.
            even = numbers > 2 and np.allclose(steps, steps[0], rtol=0.01)
            return bool(
                numbers >= 5 or even or (counts and numbers > 1) or (gaps > highest - lowest).all()
            )
        if counts:
            return numbers > 2 and bool((gaps > 0).any() or (below[:, axis] % 1 > 0).any())
        return numbers > 2 and bool((gaps > highest - lowest).mean() > 0.8)


def _worded_header(profile: Profile) -> int | None:
    sheet, header = profile.sheet, None
    rows = range(min(len(sheet.cells), MAX_PREAMBLE) if profile.numeric.any() else 0)
    for row in rows:
        if all(map(profile.is_complete_data, rows[row : row + _RUN])):
            break
        if not profile.is_worded(row):
            continue
        if header is None:
            header = row
            continue
        adjoins = sheet.lines[row] - 1 not in sheet.empty_lines
        if adjoins and profile.is_full(row - 1) and profile.is_data(row - 1):
            continue
        if row == header + 1 and (
            are_units(sheet.cells[row], profile.numeric)
            or are_types(sheet.cells[row : row + 2], profile.numeric)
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
    tops = (
        r
        for r in rows
        if profile.is_full(r) and not (profile.is_comment(r) or profile.overhangs(r))
    )
    top = next(tops, 0)
    if header is None or profile.is_comment(header):
        named = told or profile.could_name(top)
        header = top if named and (header is None or top > header) else header
    if header is not None and told is not False:
        return header, header + 1
    if header is not None and profile.is_worded(header) and profile.numeric.sum() > 1:
        return None, header + 1
    lengths = sheet.lengths
    while (
        top and profile.is_data(top - 1) and (lengths is None or lengths[top - 1] == lengths[top])
    ):
        top -= 1
    return None, top
