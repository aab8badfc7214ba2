"""`predict` reads new rows as the model's own table was read."""

import io
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_reading import lines, tables

from neuroplane import InputError, PredictSettings, ReadOptions, TrainSettings, analyse, read_table

SAVED = Path(__file__).with_name("saved_models")


class Trained:
    def __init__(self, folder, text, target="y", **options):
        self._folder = folder
        (folder / "train.csv").write_bytes(text.encode(options.get("encoding", "utf-8")))
        table = read_table(folder / "train.csv", targets=target, options=ReadOptions(**options))
        self.result = analyse(table, TrainSettings(3, epochs=2, restarts=1))
        self.result.model.save(folder / "model.npz")

    def predict(self, text):
        (self._folder / "new.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return analyse(self._folder / "new.csv", PredictSettings(self._folder))

    def features(self, text):
        return self.predict(text).table.features.to_numpy().tolist()


@given(tables(), st.booleans(), st.data())
def test_any_of_the_training_rows_get_their_own_predictions(tmp_path_factory, drawn, header, data):
    above, rows, values = drawn
    # Without a header, the first row has to show that it is none.
    above, target = (above, "y") if header else ([], str(values.shape[1]))
    model = Trained(tmp_path_factory.getbasetemp(), "\n".join(above + rows), target, header=header)
    chosen = data.draw(st.lists(st.integers(0, len(rows) - 1), min_size=1, max_size=4))
    predicted = model.predict("\n".join([*above, *(rows[n] for n in chosen)])).frames["points"]
    own = model.result.frames["points"].iloc[chosen]
    assert predicted[target].tolist() == own[target].tolist()
    assert predicted["name"].tolist() == values["id"].iloc[chosen].tolist()


def test_the_decimal_mark_is_remembered_unless_the_new_file_shows_another(tmp_path):
    rows = [[f"{1 + n % 8}.{100 + n}", f"0,{n}", f"{n},5"] for n in range(30)]
    model = Trained(tmp_path, lines([["cost", "share", "y"], *rows], ";"))
    assert model.features("share;cost\n1;3.250\n") == [[3250, 1]]
    assert model.features("cost,share\n3.250,0.5\n") == [[3.25, 0.5]]
    pd.DataFrame({"cost": [3.125], "share": [1]}).to_excel(tmp_path / "new.xlsx", index=False)
    typed = analyse(tmp_path / "new.xlsx", PredictSettings(tmp_path)).table
    assert typed.features["cost"].tolist() == [3.125]


@pytest.mark.parametrize("units_row", [False, True])
def test_another_unit_is_refused_by_name(tmp_path, units_row):
    rows = [[f"{n * 1.5}" + " km" * (not units_row), n % 7, n] for n in range(30)]
    model = Trained(tmp_path, lines([["way", "x", "y"], *[["km", "", ""]] * units_row, *rows]))
    assert model.features("way,x\n3 km,1\n") == model.features("way,x\n3,1\n") == [[3, 1]]
    for text in ("way,x\n300 m,1\n", "way,x\nm,\n300,1\n"):
        with pytest.raises(InputError, match="'way' is in m, and the model's was in km"):
            model.predict(text)
    with pytest.raises(InputError, match="'x' is in %, and the model's was without a unit"):
        model.predict("way,x\n3,5%\n")


def test_without_a_header_columns_keep_their_places(tmp_path):
    rows = np.random.default_rng(0).normal(size=(30, 4)).round(2)
    model = Trained(tmp_path, lines(rows), target="2")
    np.testing.assert_array_equal(model.features(",,0.5,1\n"), [[np.nan, 0.5, 1]])
    assert model.features("0.25,0.5,1\n") == [[0.25, 0.5, 1]]
    for text in ("1,2\n", "1,2,3,4,5\n"):
        with pytest.raises(InputError, match="no header, and the model's table had 4"):
            model.predict(text)


def test_transposing_and_the_encoding_are_remembered(tmp_path):
    rows = [["x", "půda", "y"], *([n / 2, ("jíl", "štěrk")[n % 2], n] for n in range(20))]
    model = Trained(tmp_path, lines(zip(*rows, strict=True)), transpose=True, encoding="cp1250")
    assert model.features("x,1.5,2\npůda,štěrk,jíl\n".encode("cp1250")) == [[1.5, 1], [2, 0]]
    assert model.features("x,půda\n1.5,štěrk\n") == [[1.5, 1]]


def test_a_clipped_value_is_named_with_its_line(tmp_path):
    model = Trained(tmp_path, lines([["x", "y"], *([n / 2, n] for n in range(30))]))
    assert not model.result.notes
    assert "rows: x = 90 (line 4)." in model.predict("x\n3\n\n90\n").findings[-1]


def test_a_format_1_model_keeps_its_rules_for_cells(cli):
    """Release 0.1.0 made the model and the predictions. `none` was a gap, and RED was red."""
    folder = SAVED / "0.1-cells"
    predicted = cli("predict", folder, folder / "new.csv").csv()
    pd.testing.assert_frame_equal(predicted, pd.read_csv(folder / "points.csv"))


def test_a_damaged_model_is_one_message(cli):
    whole = (SAVED / "0.1-train.npz").read_bytes()
    with zipfile.ZipFile(io.BytesIO(whole)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    for name in members:
        with zipfile.ZipFile("model.npz", "w") as archive:
            for other, content in members.items():
                archive.writestr(
                    other, content[:20] + bytes(9) + content[29:] if other == name else content
                )
        assert "damaged" in cli.refusal("predict", "model.npz", "example:iris")
    Path("model.npz").write_bytes(whole[:-40])
    assert "damaged" in cli.refusal("predict", "model.npz", "example:iris")
