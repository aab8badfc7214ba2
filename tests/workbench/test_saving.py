"""A saved table is its own file, but for the edits, and reads back as the same table."""

import datetime
import io
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from neuroplane import ReadOptions, read_table
from neuroplane.workbench.editing.draft import Draft
from neuroplane.workbench.editing.saving import write_copy
from neuroplane.workbench.editing.source import Source


@pytest.fixture
def opened(tmp_path):
    def open_(content, name="t.csv", **options):
        (tmp_path / name).write_bytes(content)
        return Draft.of(Source.at(tmp_path / name, ReadOptions(**options)))

    return open_


@pytest.fixture
def saved(tmp_path):
    def save(draft):
        (folder := tmp_path / f"saved {draft.revision}").mkdir()
        return Path(write_copy(draft, folder).read.source)

    return save


def typed(draft, row, **cells):
    for name, text in cells.items():
        draft = draft.edit(int(draft.rows[row]), draft.reading.names.index(name), text)
    return draft


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8-sig", "utf-16"])
def test_only_the_edits_differ(opened, saved, encoding):
    lines = [
        "Kontostände 2026;;;",
        "id;+Saldo;Notiz;class",
        '007; -4.514,80 ;"zwei\r\nZeilen; ""so""";=rot',
        "008;1,50;-x;grün",
        '009;2,0e3;"fort";grün',
        "",
        "010;3,25;@y;=rot",
        "Stand: März;;;",
    ]
    draft = opened("\r\n".join(lines).encode(encoding))
    assert saved(draft).read_bytes() == "\r\n".join(lines).encode(encoding)
    draft = typed(draft, 0, **{"class": "grün"}).delete([draft.rows[2]])
    draft = typed(draft.add_row().add_row(), -1, id="011", Notiz="=1+1;", **{"+Saldo": "-1.000,5"})
    lines[2] = lines[2].replace("=rot", "grün")
    lines[4:7] = ["", lines[6], '011;-1.000,5;"\'=1+1;";']
    assert saved(draft).read_bytes() == "\r\n".join(lines).encode(encoding)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a  b  c\n 1.0  2.0\tx\n 3.0  4.0  y\n", 'a  b  c\n 1.0  ""\t"p q"\n 3.0  4.0  y\n'),
        ("a\tb\tnote\n1\t2\n3\t4\n", "a\tb\tnote\n1\t\tp q\n3\t4\n"),
        (
            "@relation r\n@attribute a real\n@attribute b real\n@attribute c string\n@data\n"
            "% first\n1,2,'x, \\'y'\n3,4,NA\n",
            "@relation r\n@attribute a real\n@attribute b real\n@attribute c string\n@data\n"
            "% first\n1,?,'p q'\n3,4,NA\n",
        ),
    ],
)
def test_other_separators_and_arff_keep_their_form(opened, saved, before, after):
    draft = opened(before.encode(), "t.txt")
    draft = typed(draft, 0, b="", **{draft.names[2]: "p q"})
    assert saved(draft).read_text() == after


def test_a_letter_that_the_encoding_lacks_turns_the_file_into_utf_8(opened, saved):
    draft = opened("a,größe\n1,süß\n2,öl\n".encode("cp1252"), encoding="cp1252")
    assert saved(typed(draft, 1, größe="油")).read_text("utf-8-sig") == "a,größe\n1,süß\n2,油\n"


def test_a_transposed_table_stays_transposed(opened, saved):
    draft = opened(b"name;p;q;r\na;1,0;2,0;3,0\nb;4,0;5,0;6,0\n", transpose=True)
    draft = typed(draft, 0, a="9,9").delete([draft.rows[1]])
    assert saved(draft).read_text() == "name;p;r\na;9,9;3,0\nb;4,0;6,0\n"


def test_an_edit_never_turns_a_total_into_data_or_data_into_a_note(opened, saved):
    draft = opened(b"name,a,b\np,1,2\nq,3,4\nr,5,6\nTotal,9,12\n")
    draft = typed(draft, 0, a="100", b="200")
    assert saved(draft).read_text() == "name,a,b\np,100,200\nq,3,4\nr,5,6\n"
    draft = typed(draft.add_row(), -1, a="to do")
    again = Draft.of(Source.at(saved(draft)))
    assert np.array_equal(again.cells(again.rows), draft.cells(draft.rows))


def test_an_example_and_an_array_are_saved_as_csv_with_every_digit(opened, saved):
    np.save(content := io.BytesIO(), np.random.default_rng(0).random((6, 3)))
    for draft in (opened(content.getvalue(), "t.npy"), Draft.of(Source("example:wine"))):
        draft = draft.delete([draft.rows[0]])
        path = saved(draft)
        assert path.suffix == ".csv"
        assert read_table(path).features.equals(draft.table().features)


def test_a_text_that_was_harmless_in_its_format_is_not_saved_as_a_formula(opened, saved):
    frame = pd.DataFrame({"a": [1.5, 2.5, 3.5], "b": ["=A1", "x", "y"]})
    draft = opened(frame.to_parquet(), "t.parquet")
    assert pd.read_parquet(saved(typed(draft, 1, a="7")))["b"].tolist() == ["=A1", "x", "y"]


def test_a_sheet_is_saved_as_a_workbook_of_its_values(opened, saved, tmp_path):
    day = datetime.datetime(2026, 3, 1)
    book = openpyxl.Workbook()
    book.active.append(["other", "sheet"])
    sheet = book.create_sheet("Wheat")
    for row in ([], ["Trial 4"], [None, "id", "a", "b", "day"]):
        sheet.append(row)
    for number in range(4):
        sheet.append([None, f"00{number}", number + 0.25, number, day])
    sheet["C4"], sheet["C4"].data_type = "0.30000000000000004", "n"
    book.save(tmp_path / "b.xlsx")
    draft = opened((tmp_path / "b.xlsx").read_bytes(), "b.xlsx", sheet="Wheat")
    assert draft.source.sheets == ("Sheet", "Wheat")
    draft = typed(draft, 1, id="=A1", a="5.50").delete([draft.rows[2]])
    path = saved(typed(draft.add_row(), -1, id="010", b="7"))
    assert path.name == "b-Wheat.xlsx"
    (sheet,) = openpyxl.load_workbook(path)
    assert (sheet["A2"].value, sheet["B5"].data_type) == ("Trial 4", "s")
    assert [list(row[1:]) for row in sheet.values][3:] == [
        ["000", 0.1 + 0.2, 0, day],
        ["=A1", 5.5, 1, day],
        ["003", 3.25, 3, day],
        ["010", None, 7, None],
    ]
