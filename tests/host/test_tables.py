"""Files as people really save them."""

import resource
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neuroplane import BottleneckView, InputError, ReadOptions, read_table
from neuroplane.data.examples import example_table
from neuroplane.data.scaling import Scaling

CLEAN = example_table("iris").iloc[::3].reset_index(drop=True).replace("setosa", "sétosa")
CLEAN.columns = ["length", "width", "petal length", "petal_width", "class"]
TEXT = CLEAN.to_csv(index=False)
LINES = TEXT.splitlines()


def read(tmp_path, content, name="table.csv", **settings):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(tmp_path / name, **settings)


def assert_clean(table):
    np.testing.assert_array_equal(table.features, CLEAN.iloc[:, :4])
    assert table.labels.tolist() == CLEAN["class"].tolist()


FORMS = {
    "semicolons and decimal commas": CLEAN.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": CLEAN.to_csv(index=False, decimal=","),
    "tabs in UTF-16": CLEAN.to_csv(index=False, sep="\t").encode("utf-16"),
    "bars": CLEAN.to_csv(index=False, sep="|"),
    "Windows": TEXT.replace("\n", "\r\n").encode("cp1252"),
    "old Mac line ends": TEXT.replace("\n", "\r"),
    "a byte-order mark": TEXT.encode("utf-8-sig"),
    "aligned with spaces": CLEAN.rename(columns={"petal length": "pl"}).to_string(index=False),
    "spaces after commas": TEXT.replace(",", ", "),
    "a title": "Flowers, measured in 1935\n\n" + TEXT,
    "a padded title": "Flowers,,,,\n,,,,\n" + TEXT,
    "export details": "Exported:,2024-01-02\nRows:,50\n" + TEXT,
    "units": "\n".join([LINES[0], "cm,cm,cm,cm,", *LINES[1:]]),
    "units in the cells": CLEAN.assign(width=CLEAN["width"].astype(str) + " cm").to_csv(
        index=False
    ),
    "empty rows": TEXT.replace("\n5", "\n\n,,,,\n5") + ",,,,\n",
    "a trailing separator": TEXT.replace("\n", ",\n"),
    "a total and a note": TEXT + "Total,150,180,60,\nSource: Anderson\n",
    "a repeated header": "\n".join([*LINES[:20], LINES[0], *LINES[20:]]),
    "capitals": "\n".join([LINES[0].upper(), *LINES[1:]]),
    "a pandas index": CLEAN.to_csv(),
    "R's row names": CLEAN.set_axis(CLEAN.index + 1).to_csv(index_label=False),
    "accents apart": TEXT.replace("é", "e\u0301", 1),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_form_reads_as_the_clean_table(tmp_path, form):
    assert_clean(read(tmp_path, FORMS[form]))


def test_other_formats(tmp_path):
    CLEAN.to_excel(tmp_path / "t.XLSX", index=False, startrow=2, startcol=1, engine="openpyxl")
    CLEAN.to_parquet(tmp_path / "t.parquet")
    np.save(tmp_path / "t.npy", CLEAN.iloc[:, :4].to_numpy())
    header = "".join(f"@ATTRIBUTE '{name}' numeric\n" for name in CLEAN)
    assert_clean(read_table(tmp_path / "t.XLSX"))
    assert_clean(read_table(tmp_path / "t.parquet"))
    assert_clean(
        read(tmp_path, f"% note\n@relation r\n{header}@data\n" + "\n".join(LINES[1:]), "t.arff")
    )
    assert_clean(read(tmp_path, "\n".join(LINES[1:]), label="5"))
    assert_clean(read(tmp_path, CLEAN.T.to_csv(header=False), options=ReadOptions(transpose=True)))
    np.testing.assert_array_equal(read_table(tmp_path / "t.npy").features, CLEAN.iloc[:, :4])


def test_the_order_of_columns_and_the_spelling_of_labels_change_no_weight():
    other = CLEAN.iloc[:, ::-1].replace("sétosa", "zebra")
    digests = {
        BottleneckView(epochs=3, restarts=1)
        .fit(t.drop(columns="class"), t["class"])
        .weights_sha256_
        for t in (CLEAN, other)
    }
    assert len(digests) == 1


@pytest.mark.parametrize(
    ("name", "settings", "shape", "classes"),
    [
        ("glass.data", {"label": "11"}, (214, 9), 6),
        ("diagnosis.data", {"label": "7", "ignore": ["8"]}, (120, 6), 2),
        ("winequality-red.csv", {"label": "quality"}, (1599, 11), 6),
        ("breast-cancer-wisconsin.data", {"label": "11", "ignore": ["1"]}, (699, 9), 2),
        ("seeds_dataset.txt", {"label": "8"}, (210, 7), 3),
        ("ecoli.data", {"label": "9"}, (336, 7), 8),
        ("parkinsons.data", {"label": "status"}, (195, 22), 2),
        ("ENB2012_data.xlsx", {"targets": ["Y1,Y2"]}, (768, 8), 0),
        ("column_3C_weka.arff", {}, (310, 6), 3),
        (
            "Wine_FTIR_Triplicate_Spectra.csv",
            {"options": ReadOptions(transpose=True)},
            (111, 235),
            0,
        ),
    ],
)
def test_public_files_as_they_come(data, name, settings, shape, classes):
    table = read_table(data / "raw" / name, **settings)
    assert table.features.shape == shape
    assert (0 if table.labels is None else len(set(table.labels))) == classes


def test_the_roles_of_columns(tmp_path):
    rows = [
        f"{n},plant {n},2024-01-{n:02},{'Yes' if n % 2 else 'no'},"
        f"{('pink', 'Green', 'PINK', 'blue')[n % 4]},{n * n},{'Aa'[n % 2]}"
        for n in range(1, 21)
    ]
    table = read(
        tmp_path,
        "\n".join(["no,name,day,watered,colour,size,label", *rows]).replace(",49,", ",n/a,"),
    )
    assert list(table.features) == ["watered", "colour=Green", "colour=PINK", "colour=blue", "size"]
    assert table.ignored == {"no": "row counter", "name": "names", "day": "dates"}
    assert table.features.iloc[3].tolist() == [0, 0, 1, 0, 16]
    assert (table.name_of(2), table.missing_cells, set(table.labels)) == (
        "plant 3 (row 3)",
        1,
        {"A", "a"},
    )
    assert "no" in read_table(tmp_path / "table.csv", keep=["NO"]).features


def test_grouped_digits(tmp_path):
    assert read(tmp_path, 'a,b\n"1,234.5",1\n"12,345",2.5\n').features["a"].tolist() == [
        1234.5,
        12345,
    ]
    assert read(tmp_path, "a;b\n1.234;0,5\n12.345;2,25\n").features["a"].tolist() == [1234, 12345]
    assert (
        read(tmp_path, "a;b\n1,234;1\n2,345;2\n", options=ReadOptions(decimal=",")).features["a"][0]
        == 1.234
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (LINES[0], "no rows of data"),
        ("\n".join(LINES[:2]), "only one row"),
        (bytes(range(256)) * 50, "binary"),
        (TEXT.replace(LINES[7], LINES[7].partition(",")[2]), "line 8 has 4 fields"),
        (TEXT.replace(LINES[7], LINES[7] + ",9"), "line 8 has 6 fields"),
        (TEXT.replace(LINES[7], "about " + LINES[7]), "line 8, column 'length': 'about"),
        (TEXT.replace(LINES[7], "inf," + LINES[7].partition(",")[2]), "not a finite number"),
        ("a;b\n1,234;1\n2,345;2\n", "two ways"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content)


@given(
    st.lists(
        st.sampled_from(
            ["1", "2.5", "a", "", ",", ",", ";", "\n", "\n", '"', " ", "#", "class", "\t", "?"]
        ),
        max_size=30,
    ),
    st.booleans(),
)
def test_any_text_is_read_or_refused(tmp_path_factory, pieces, transpose):
    try:
        table = read(
            tmp_path_factory.getbasetemp(),
            "".join(pieces),
            options=ReadOptions(transpose=transpose),
        )
    except InputError:
        return
    assert len(table) >= 2 and table.summary()


@pytest.mark.parametrize(
    "content",
    [b"1,2,3\n" * 3_000_000, b"1," * 30_000_000 + b"\n1\n", None],
    ids=["long", "wide", "huge"],
)
def test_an_oversized_file_is_refused_within_two_gigabytes(tmp_path, content):
    with (tmp_path / "big.csv").open("wb") as file:
        file.write(content) if content else file.truncate(3 << 30)
    refused = subprocess.run(
        [sys.executable, "-m", "neuroplane", "view", "big.csv"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 << 30,) * 2),
    )
    assert refused.returncode == 2
    assert "limit" in refused.stderr and len(refused.stderr.splitlines()) == 1


def test_one_wild_value_does_not_flatten_its_column_and_gaps_are_filled():
    values = np.column_stack([np.append(np.linspace(0, 1, 99), 1e12), np.full(100, 7.0)])
    scaling = Scaling.fit(values, (-0.9, 0.9))
    words = scaling.words(values)
    assert sorted(len(set(column)) for column in words.T) == [1, 99]
    np.testing.assert_allclose(
        scaling.restored(scaling.words(np.full((1, 2), np.nan))), [[0.505, 7]], atol=1e-3
    )


def test_a_workbook_with_two_tables_asks_which(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        CLEAN.iloc[:9].to_excel(book, sheet_name="few", index=False)
        CLEAN.to_excel(book, sheet_name="all", index=False)
    with pytest.raises(InputError, match="--sheet"):
        read_table(tmp_path / "t.xlsx")
    assert_clean(read_table(tmp_path / "t.xlsx", options=ReadOptions(sheet="All")))


def test_dates_saved_as_day_counts_are_set_aside_like_other_dates(tmp_path):
    text = "Sale date,sales to date,steps per day\n45365,45365,12000\n45367,46000,15000\n"
    assert read(tmp_path, text).ignored == {"Sale date": "dates"}
