"""No row is lost and no value misread: each kind of fault, and then tables at random."""

import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from neuroplane import InputError, ReadOptions, read_table
from neuroplane.data.tables import sheet


@pytest.fixture
def read(tmp_path):
    def read(text, name="table.csv", **roles):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(tmp_path / name, **roles)

    return read


def said(table):
    return " ".join(table.summary())


def lines(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


ROWS = [[round(3.1 * n % 7, 1), 20 + n * n % 11, "ab"[n % 2]] for n in range(12)]


def test_rows_with_gaps_at_either_end_are_data(read):
    rows = [["p1", "", "red"], ["p2", "", ""], *([f"q{n}", n / 2, "blue"] for n in range(9))]
    table = read(lines([["id", "size", "hue"], *rows, ["", "", ""], ["p3", "", ""]]))
    assert table.row_names.tolist() == [*(row[0] for row in rows), "p3"]
    assert "Skipped 1 empty line" in said(table)
    assert "2 rows without any feature's value, the first on line 3" in said(table)
    waiting = [[f"later {n}", "", ""] for n in range(30)]
    table = read(lines([["id", "size", "hue"], *rows, *waiting, [], ["Source: our lab", "", ""]]))
    assert len(table) == 41 and "line 44 (Source: our lab)" in said(table)


@pytest.mark.parametrize("units", ["mm,kg/m²,", "[furlongs],(stone),-", "°C,%,text", "-,-,"])
def test_a_row_of_units_is_quoted(read, units):
    table = read(f"len,mass,class\n{units}\n" + lines(ROWS))
    assert len(table) == 12 and f"line 2 ({units.split(',')[0]}, " in said(table)


def test_words_that_are_no_units_are_not_skipped(read):
    with pytest.raises(InputError, match="line 2, column 'len': 'absent'"):
        read("len,mass,class\nabsent,ill,a\n" + lines(ROWS * 2))
    with pytest.raises(InputError, match=r"line 2, column 'len': 'n\.d\.'"):
        read("len,mass\nn.d.,3.5\n" + lines([row[:2] for row in ROWS * 2]))
    levels = [["many", "x"], ["many", "y"], *([2 + n % 2, "xy"[n % 2]] for n in range(9))]
    assert len(read("legs,coat\n" + lines(levels))) == 11


@pytest.mark.parametrize(
    "preamble",
    [
        "".join(f"setting {n},{n}\n" for n in range(400)),
        ",".join(f"word{n}" for n in range(3000)) + "\n",
        "Operator,Site,Method\n",
        "Operator,Site,Method\n7,3,B\n\n",
        "Gain,1,2\nOffset,3,4\nRun one\n",
    ],
    ids=["long", "wide", "as wide", "a small table", "numbers"],
)
def test_any_preamble_is_skipped(read, preamble):
    table = read(preamble + "len,mass,class\n" + lines(ROWS))
    assert table.features.to_dict("list") == {
        "len": [row[0] for row in ROWS],
        "mass": [row[1] for row in ROWS],
    }


def test_a_total_is_skipped_only_if_it_is_one(read):
    rows = [["firm", "sales"], *([f"firm {n}", n * 1.5] for n in range(8))]
    assert "line 10 (Total, 42" in said(read(lines([*rows, ["Total", 42]])))
    assert read(lines([*rows, ["Total", 3.25]])).row_names[-1] == "Total"


@pytest.mark.parametrize("later", ['"fir",3,b', "fir,3,b", 'fir",3,b'])
def test_a_stray_quote_is_refused_with_its_line(read, later):
    with pytest.raises(InputError, match="line 3 opens a quote"):
        read(f'name,x,class\noak,1,a\n"ash,2,a\nelm,5,b\n{later}\nyew,4,a\n')
    with pytest.raises(InputError, match="line 5 has 1 fields"):
        read('name,x,class\noak,1,a\nelm,5,b\nyew,4,a\n"ash,2,a')
    assert len(read('note,x,class\n"two,\nlines",1,a\nplain,2,b\nother,3,b\n')) == 3


def test_missing_means_the_same_for_features_labels_and_targets(read):
    gaps = ["NA", "n/a", "-", "?", "null", "#N/A", ""]
    rows = [[n * n, *[text] * 3] for n, text in enumerate([*gaps, *["none", "some"] * 7])]
    table = read(lines([["x", "f", "class", "y"], *rows]), label="class", targets="y")
    for column in (table.features["f=some"], table.labels, table.targets["y"]):
        assert pd.isna(column).tolist() == [True] * 7 + [False] * 14
    assert set(table.labels[7:]) == {"none", "some"}


def test_minus_signs_and_sodium_are_values(read):
    table = read(
        lines(
            [["x", "ion", "class"], *([n / 2, ("Na", "K")[n % 2], "+-"[n % 2]] for n in range(8))]
        )
    )
    assert table.missing_cells == 0 and set(table.labels) == {"+", "-"}


def test_only_a_bare_question_mark_is_missing_in_arff(read):
    rows = "1,'?'\n2,?\n?,\"it's\"\n4,'it\\'s'\n5,'?'\n"
    table = read(
        f"@relation r\n@attribute x numeric\n@attribute class {{'?'}}\n@data\n{rows}", "t.txt"
    )
    assert table.labels.tolist() == ["?", None, "it's", "it's", "?"] and table.missing_cells == 1


def test_labels_keep_their_spelling_and_two_values_are_classes(read):
    assert set(read("x;class\n0,5;1,000\n1,5;1\n2,5;2.0\n").labels) == {"1,000", "1", "2.0"}
    table = read("x,y\n0.5,0\n0.1,1\n0.7,1.0\n0.2,1\n", targets="y")
    assert table.targets["y"].tolist() == ["0", "1", "1", "1"]


def test_spellings_of_one_category_are_one(read):
    same = ["Wild rose", "wild  rose", "Wild rose.", "Ｗｉｌｄ rose", "WILD ROSE", "Wild rose"]
    apart = ["Aa", "AA", "type A", "type a", "1 2", "12"]
    table = read(lines([["x", "class"], *([n / 2, text] for n, text in enumerate(same + apart))]))
    assert table.labels.tolist() == ["Wild rose"] * 6 + apart
    assert "Read as one in column 'class': 'Wild rose' = 'wild  rose'" in said(table)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        (["", 0, 1, 2], ["0", "1", "2"]),
        (["", "", 9.5, 8.25, 6, 5.5, 1], ["9.5", "8.25", "6", "5.5", "1"]),
    ],
)
def test_numbers_after_a_blank_corner_are_a_header(read, header, names):
    rows = np.random.default_rng(0).uniform(0, 10, (6, len(header))).round(2)
    table = read("#Gain=\t4\n" + lines([header, *rows], "\t"))
    assert list(table.features) == names
    np.testing.assert_array_equal(table.features, rows[:, -len(names) :])


def test_a_first_row_with_a_gap_is_no_header(read):
    assert len(read(",1.5,2,4.25\n3,5.5,1,2\n4,0.5,3,7\n8,2.5,9,1\n")) == 4
    assert len(read("Al,NA,?\nBo,1.5,2\nCy,4,0.5\nDi,3,3\n")) == 4


def test_oranges_flags_give_the_roles(read):
    flags = "a\tb\tgrade\tcode\tw\ncontinuous\tc\tlo hi\tc\tc\n\t\tclass\tmeta\tignore\n"
    table = read(flags + lines([[*row, 7 * n % 5, n % 3] for n, row in enumerate(ROWS)], "\t"))
    assert (list(table.features), table.label, len(table)) == (["a", "b"], "grade", 12)


@pytest.mark.parametrize("below", ["c,c,d\n,,class\n", "nm,nm,\n"])
def test_numbers_above_types_or_units_are_a_header(read, below):
    table = read("1.5,25,class\n" + below + lines(ROWS))
    assert (list(table.features), len(table)) == (["1.5", "25"], 12)


def test_a_header_of_years_may_run_past_the_last_values(read):
    rows = [[f"land {n}", *row[:2], "", ""] for n, row in enumerate(ROWS)]
    assert list(read(lines([["land", 2021, 2022, 2023, 2024], *rows])).features) == ["2021", "2022"]


def test_oranges_flags_in_the_names(read):
    table = read("C#a,b,cD#grade,m#code\n" + lines([[*row, row[0] * 3] for row in ROWS]))
    assert (list(table.features), table.label) == (["a", "b"], "grade")


def test_headers_as_programs_write_them(read):
    rows = lines([row[:2] for row in ROWS], " ")
    assert list(read("# len mass\n" + rows).features) == ["len", "mass"]
    assert list(read("2\n#n len mass\n" + lines(ROWS, " "), label="3").features) == ["len", "mass"]
    assert list(read("#len\t\t#mass\n" + rows.replace(" ", "\t")).features) == ["#len", "#mass"]
    assert read("len\n1,5\n0,25\n7,5\n").features["len"].tolist() == [1.5, 0.25, 7.5]
    assert list(read("town,2023,2024\nUlm,1800,2400\nGraz,2100,30\n").features) == ["2023", "2024"]
    logged = [[n / 4, *row[:2], *["door opened"] * (n == 5)] for n, row in enumerate(ROWS)]
    table = read(
        "Logger\t2\nKind\tAC\tDC\nUnit\tV\tV\nX0\t0\t0\n\nX_Value\tu\tv\tComment\n"
        + lines(logged, "\t")
    )
    assert (list(table.features), len(table)) == (["u", "v"], 12)
    with pytest.raises(InputError, match="has 2 names, and the rows below it have 3 fields"):
        read("len,mass\n" + lines(ROWS))


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("##TITLE=ink\n##JCAMP-DX=4.24\n##XYDATA=(X++(Y..Y))\n400 1 2\n", "JCAMP-DX"),
        ("@relation r\n@attribute a numeric\n@data\n1\n{0 2}\n", "sparse ARFF"),
        ('[{"a": 1}, {"a": 2}]', "JSON"),
    ],
)
def test_an_unread_format_is_refused_by_its_name(read, content, name):
    with pytest.raises(InputError, match=name):
        read(content, "spectrum.dx")


def test_the_summary_says_how_the_file_was_read_and_names_wild_values(read, tmp_path):
    rows = [[f"{n % 5},5" if n != 7 else -9999, "süß"] for n in range(30)]
    table = read(("Messung\n" + lines([["x", "class"], *rows], ";")).encode("cp1252"))
    assert "Separator: semicolon; decimal mark: comma; encoding: " in said(table)
    assert "1252" in said(table) and "x = -9999 (line 10)" in said(table)
    pd.DataFrame(ROWS, columns=list("abc")).to_excel(tmp_path / "t.xlsx", sheet_name="Run 2")
    assert "Sheet: 'Run 2'" in said(read_table(tmp_path / "t.xlsx"))


def test_points_between_semicolons_may_be_thousands(read):
    text = "people;age\n4.007;20\n893;21\n"
    with pytest.raises(InputError, match=r"line 2, column 'people': '4\.007' can be read in two"):
        read(text)
    assert read(text, options=ReadOptions(decimal=",")).features["people"].tolist() == [4007, 893]


def test_a_column_called_specimen_groups_replicates(cli):
    rows = [[f"s{n // 3}", n // 3 + n % 3 / 50, n // 3 % 4, "ab"[n // 30]] for n in range(60)]
    Path("t.csv").write_text(lines([["Specimen", "x", "y", "class"], *rows]))
    points = cli("view", "t.csv", "--epochs", 1).csv()
    assert list(points) == ["row", "x", "y", "held_out", "name"]
    assert (points.groupby("name")["held_out"].nunique() == 1).all() and points["held_out"].any()


def test_the_limits_are_as_stated(read, monkeypatch):
    monkeypatch.setattr(sheet, "MAX_ROWS", 1000)
    assert len(read("A title\n\nx,y\n" + "1.5,2\n" * 1000)) == 1000
    with pytest.raises(InputError, match="has 1,001 rows"):
        read("x,y\n" + "1.5,2\n" * 1001)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8", "rot13", "idna", "undefined", "klingon"])
def test_a_wrong_encoding_is_one_message(read, encoding):
    with pytest.raises(InputError, match="encoding"):
        read("größe,x\n1,2\n3,4\n".encode("cp1252"), options=ReadOptions(encoding=encoding))


@pytest.mark.parametrize(
    "argv",
    [
        ["view", "--epochs", 1],
        ["som", "--epochs", 1],
        ["project", "--epochs", 1],
        ["factors", "--epochs", 1],
        ["train", "--target", "row,c=v,name", "--epochs", 1],
        ["segments", "--target", "c=v", "--where", "row<3"],
    ],
    ids=lambda argv: argv[0],
)
def test_names_may_clash_and_repeat(cli, argv):
    header = ["id", "c", "c=v", "x", "x", "x (2)", "row", "name", "feasible", "unit_row", "class"]
    numbers = np.random.default_rng(0).uniform(0, 9, (40, 8)).round(2)
    rows = [[f"r{n}", "uvw"[n % 3], *row, "ab"[n % 2]] for n, row in enumerate(numbers)]
    Path("t.csv").write_text(lines([header, *rows]))
    output = cli(argv[0], "t.csv", *argv[1:])
    assert len(set(output.result["features"])) == len(output.result["features"]) >= 9
    names = output.text("points.csv").splitlines()[0].split(",")
    assert len(set(names)) == len(names) and output.csv().iloc[:, -1].tolist() == [
        r[0] for r in rows
    ]


@pytest.mark.parametrize(
    ("name", "rows", "features"),
    [
        ("none_yes.csv", 24, 2),
        ("top-gaps.csv", 200, 5),
        ("pandas_default_names.csv", 12, 8),
        ("raman_series.txt", 12, 8),
        ("raman_series_long_preamble.txt", 40, 700),
        ("labview.lvm", 60, 3),
        ("orange_class.tab", 12, 2),
    ],
)
def test_files_from_other_programs(data, name, rows, features):
    assert read_table(data / "cases" / "reading" / name).features.shape == (rows, features)


CATEGORIES = [("ash", "oak tree", "none"), ("2", "4", "more"), ("Aa", "AA", "a, b"), ("+", "-")]
PREAMBLES = [
    "Trial 7",
    "",
    "Exported:\t2024-03-01",
    "# gain 2.5",
    "Site\tNorth\tby\tLab\t4\t5\t6\t7",
]


@st.composite
def tables(draw):
    """A file's lines above the data, its lines of data, and the values that they stand for."""
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    rows, mark = draw(st.integers(24, 60)), draw(st.sampled_from(".,"))
    separator, gaps = draw(st.sampled_from(",;\t|")), draw(st.sampled_from([0, 0.1, 0.4]))
    kinds = draw(st.lists(st.sampled_from([0, 1, 3, *CATEGORIES]), min_size=1, max_size=5))
    values = {"id": [f"r{n}" for n in range(rows)], "level": random.normal(0, 0.3, rows).round(2)}
    for index, kind in enumerate(kinds):
        numbers = isinstance(kind, int)
        cells = random.normal(0, 3000, rows).round(kind) if numbers else np.resize(kind, rows)
        values[f"col {index}"] = random.permutation(cells)
    values = pd.DataFrame(values).astype(object)
    values = values.mask((random.random(values.shape) < gaps) & (values.columns != "id"))
    top = draw(st.sampled_from([0, 0, 10]))
    values.iloc[:top, 1] = np.nan
    values = values[list(draw(st.permutations(list(values))))]
    values["y"] = random.normal(size=rows).round(2)

    def cell(value):
        if pd.isna(value):
            return random.choice(["", "", "NA", "?"])
        if isinstance(value, str):
            return value
        grouped = f"{value:,}" if draw_grouping else f"{value}"
        grouped = grouped.removesuffix(".0")
        return grouped.translate(str.maketrans(".,", ",.")) if mark == "," else grouped

    def line(cells):
        csv.writer(text := io.StringIO(), delimiter=separator, lineterminator="").writerow(cells)
        return text.getvalue()

    draw_grouping = draw(st.booleans())
    preamble = [
        line(text.split("\t")) if text else ""
        for text in draw(st.lists(st.sampled_from(PREAMBLES), max_size=4))
    ]
    return [*preamble, line(values)], [line(map(cell, row)) for row in values.to_numpy()], values


@settings(max_examples=150)
@given(tables())
def test_every_row_and_value_is_found_again(tmp_path_factory, drawn):
    above, rows, values = drawn
    (path := tmp_path_factory.getbasetemp() / "random.csv").write_text("\n".join(above + rows))
    table = read_table(path, targets="y")
    assert table.row_names.tolist() == values["id"].tolist()
    assert table.targets["y"].tolist() == values["y"].tolist()
    assert [feature.column for feature in table.encoding] == list(values.drop(columns=["id", "y"]))
    for feature in table.encoding:
        cells = values[feature.column]
        for name in feature.names:
            category = name.partition("=")[2]
            expected = (cells == category).mask(cells.isna()) if category else cells
            np.testing.assert_array_equal(table.features[name], expected.astype(float))
