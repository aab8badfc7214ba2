"""What a sheet's columns hold, and how any one row compares with that."""

from functools import cache

import numpy as np

from neuroplane_reference.formats import Floats

from .numbers import as_number, is_bare_number, is_number
from .sheet import Sheet
from .spellings import is_missing

LABEL_NAMES = ("class", "label")
_TELLING_NAMES = (*LABEL_NAMES, "id", "name", "sample", "specimen")

_SAMPLE_ROWS, _SAMPLE_COLUMNS = 100, 60


class Profile:
    """The columns are judged by rows from the later half of the sheet."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet, cells = sheet, sheet.cells
        self._filled = (cells != "").sum(axis=1)
        # A preamble may be longer than the table, but it does not end the sheet.
        # One cell alone, such as a note or an id, says nothing of the columns.
        telling = self._filled >= min(2, self._filled.max())
        at_end = np.median(self._filled[telling][-9:])
        rows = np.flatnonzero(telling & (self._filled * 2 > at_end))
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
        self.counts = cache(self._count)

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
        numbers, words = self.counts(row)
        return not words and (numbers > 0 or self._filled[row] > 1)

    def is_complete_data(self, row: int) -> bool:
        return (
            self._filled[row] >= self._usually_filled
            and self.counts(row)[0] > self.counts(row)[1] == 0
        )

    def overhangs(self, row: int) -> bool:
        return bool((self.sheet.cells[row, self._used[-1] + 1 :] != "").any())

    def is_spaced_out(self, row: int) -> bool:
        """One word for each column, with empty fields between them."""
        words = [text for text in self.sheet.cells[row].tolist() if text and not is_number(text)]
        return self.overhangs(row) and len(words) == self._filled[row] == len(self._used)

    def has_telling_name(self, row: int) -> bool:
        texts = self._texts(row)[self._novel(row)]
        return any(text.casefold() in _TELLING_NAMES for text in texts)

    def _novel(self, row: int) -> np.ndarray:
        """Which of its cells recur in no other row, a repeat of the whole row apart."""
        same = self._sample == self._texts(row)
        return ~same[~same.all(axis=1)].any(axis=0) & (self._texts(row) != "")

    def is_worded(self, row: int) -> bool:
        """It has new words where numbers belong, so it is no data."""
        numbers, words = self.counts(row)
        if words < max(numbers, 1) or not self.is_full(row):
            return False
        return bool(self._novel(row).sum() * 2 > (self._texts(row) != "").sum())

    def is_all_new(self, row: int) -> bool:
        """No cell but a blank corner is missing, or recurs in another row."""
        new = self._novel(row) & [not is_missing(text) for text in self._texts(row)]
        return bool(new[1:].all() and (new[0] or not self._texts(row)[0]))

    def has_blank_corner(self, row: int) -> bool:
        first = self.sheet.cells[row:, self._used[0]]
        return bool(not first[0] and (first[1:] != "").all())

    def numbers(self, row: int) -> Floats:
        """In the numeric columns, with NaN for anything else."""
        return np.array([as_number(text) for text in self._texts(row)[self._numeric]])

    def numbers_below(self, row: int) -> Floats:
        below = self._sample[self._sample_rows > row][:, self._numeric]
        return np.asarray(np.vectorize(as_number, otypes=[float])(below))
