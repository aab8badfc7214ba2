"""The workbench's state, below the browser."""

import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from neuroplane import ReadOptions, read_table
from neuroplane.cli.main import main
from neuroplane.data.examples import example_table
from neuroplane.errors import InputError
from neuroplane.options import argv
from neuroplane.workbench.editing.draft import Draft
from neuroplane.workbench.editing.ordering import ROW_NUMBERS, Listing
from neuroplane.workbench.editing.source import Source
from neuroplane.workbench.running.runs import Form, Runs
from neuroplane.workbench.session import Session
from sessions import assign, open_table

COMMA = ReadOptions(decimal=",")
CASES = {
    "ambig.csv": (COMMA, {}),
    "thous.csv": (COMMA, {}),
    "twonum.xlsx": (ReadOptions(sheet="Wheat"), {"variety": "label"}),
    "pred2.xlsx": (ReadOptions(sheet="Old"), {}),
    "wide.csv": (None, {"group": "label"}),
    "proc.csv": (None, {"yield": "target"}),
    "slump_miss.csv": (None, {"slump_cm": "target", "flow_cm": "ignored"}),
}


@pytest.fixture
def session(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Session()


def edit(session, row, name, text):
    session.change(lambda d: d.edit(int(d.rows[row]), d.reading.names.index(name), text))


def delete(session, *rows):
    session.change(lambda draft: draft.delete(draft.rows[list(rows)].tolist()))


def assert_same(table, other):
    pd.testing.assert_frame_equal(table.features, other.features, check_exact=True)
    pd.testing.assert_frame_equal(table.targets, other.targets, check_exact=True)
    assert np.array_equal(table.labels, other.labels)
    assert (table.label, list(table.ignored)) == (other.label, list(other.ignored))


def check_that_the_summarised_table_trains(session, monkeypatch):
    """And that the run's command reads the same. Gives that table."""
    seen = []

    def analyse(table, settings, device="cpu"):
        seen.append(table)
        raise InputError("seen")

    monkeypatch.setattr("neuroplane.workbench.running.run.analyse", analyse)
    monkeypatch.setattr("neuroplane.methods.analysis.analyse", analyse)
    draft = session.draft
    Runs(session.store.new_folder, None).start(draft, Form("train")).join()
    (trained,) = seen
    assert draft.overview.lines[1:] == trained.summary()[1:]
    assert draft.overview.lines[0].split(": ")[-1] == trained.summary()[0].split(": ")[-1]
    assert_same(trained, draft.table())
    words = [trained.columns.source, *argv(trained.columns.options), *argv(trained.roles)]
    assert main(["train", *words]) == 2
    assert_same(trained, seen[1])
    return trained


def test_the_table_that_data_summarises_trains_for_every_case(data, session, monkeypatch):
    files = sorted((data / "cases" / "browser").iterdir())
    assert {file.name for file in files} > set(CASES)
    for file in files:
        options, roles = CASES.get(file.name, (None, {}))
        session.draft = None
        open_table(session, file, options)
        for name, role in roles.items():
            assign(session, [name], role)
        trained = check_that_the_summarised_table_trains(session, monkeypatch)
        label, targets, ignore = map(session.draft.with_role, ("label", "target", "ignored"))
        asked = read_table(file, next(iter(label), None), targets, ignore, options=options)
        assert_same(trained, asked)
        if file.name == "thous.csv":
            assert trained.features["Einwohner"][0] == 4007
        if file.name == "twonum.xlsx":
            assert session.draft.overview.uses["variety"] == "label: 3 classes"

        name = trained.encoding[-1].column
        edit(session, 1, name, "-17")
        delete(session, 0, 5)
        edited = check_that_the_summarised_table_trains(session, monkeypatch)
        expected = asked.features.drop([0, 5]).reset_index(drop=True)
        expected.loc[0, name] = -17
        pd.testing.assert_frame_equal(edited.features[list(expected)], expected)
        assert "Differs from the file by 1 edited cell, 2 deleted rows." in edited.summary()
        assert Path(edited.columns.source).suffix == file.suffix


@pytest.mark.parametrize("edited", [False, True])
def test_a_coded_label_stays_classes_and_the_command_gives_the_same_weights(cli, session, edited):
    random = np.random.default_rng(0)
    pd.DataFrame(
        {
            "+gain": [f"{n}.{random.integers(1000):03}" for n in random.integers(1, 9, 40)],
            "side": random.choice(["-ve", "+ve", "=0"], 40),
            "kind": random.integers(1, 4, 40),
        }
    ).to_csv("odd.csv", sep=";")
    open_table(session, "odd.csv", COMMA)
    assign(session, ["kind"], "label")
    if edited:
        edit(session, 0, "+gain", "7.250")
        edit(session, 1, "side", "=0")
        delete(session, 5)
    shown = session.draft.table()
    assert shown.features["+gain"].min() >= 1000 and "side=-ve" in shown.features

    form = Form("train", typed={"train": {"epochs": "3", "hidden": "4"}})
    (run := session.runs.start(session.draft, form)).join()
    assert_same(run.result.table, shown)
    assert set(run.result.frames["points"]["kind"]) <= {"1", "2", "3"}
    again = cli(*shlex.split(run.result.command)[1:]).result
    assert (again["weights_sha256"], again["rows"]) == (
        run.result.record["weights_sha256"],
        40 - edited,
    )


def write_small(name="small.csv"):
    rows = ["S10;1.200,5;b", "S2;9,5;a", "S1;;>50K", "S3;-10;a", "S4;100;b"]
    Path(name).write_text("\n".join(["name;mass;kind", *rows]))
    return name


def names_in(listing):
    return " ".join(listing.draft.cells(listing.draft.rows[listing.order])[:, 0])


def test_a_stale_window_changes_the_row_that_it_shows_or_nothing(session):
    open_table(session, write_small())
    stale = session.draft
    delete(session, 0)
    session.change(lambda d: d.edit(int(stale.rows[1]), 1, "7"), stale.opening)
    assert session.draft.cells(session.draft.rows)[0].tolist() == ["S2", "7", "a"]
    with pytest.raises(InputError, match="removed in another window"):
        session.change(lambda d: d.edit(int(stale.rows[0]), 1, "8"), stale.opening)
    open_table(session, write_small("other.csv"))
    with pytest.raises(InputError, match="another table"):
        session.change(lambda d: d.edit(int(stale.rows[1]), 1, "8"), stale.opening)
    assert not session.draft.edited


def test_every_step_can_be_undone_and_done_again(session):
    open_table(session, write_small())
    delete(session, 0, 2)
    edit(session, 0, "mass", "1")
    session.change(Draft.add_row)
    assert session.draft.changes == ["1 edited cell", "2 deleted rows"]
    edit(session, -1, "mass", "2")
    assign(session, ["kind"], "label")
    last = draft = session.draft
    for _ in last.steps:
        draft = draft.undo()
    assert (draft.edited, len(draft), draft.with_role("label")) == (False, 5, [])
    for _ in last.steps:
        draft = draft.redo()
    assert_same(draft.table(), last.table())
    assert draft.table().features["mass"].tolist() == [1, -10, 100, 2]


@pytest.mark.parametrize(
    ("sort", "filters", "names"),
    [
        ((1, False), {}, "S3 S2 S4 S10 S1"),
        ((1, True), {}, "S10 S4 S2 S3 S1"),
        ((0, False), {}, "S1 S2 S3 S4 S10"),
        ((1, True), {1: ">9,4", 2: "B"}, "S10 S4"),
        (None, {1: "-10..9,5"}, "S2 S3"),
        (None, {1: "="}, "S1"),
        (None, {2: ">50K"}, "S1"),
        ((ROW_NUMBERS, True), {ROW_NUMBERS: "<3"}, "S2 S10"),
    ],
)
def test_rows_are_sorted_and_filtered_as_their_values(session, sort, filters, names):
    open_table(session, write_small())
    assert names_in(Listing.of(session.draft, (sort, filters))) == names


def test_rows_keep_their_places_on_the_screen_while_they_are_edited(session):
    open_table(session, write_small())
    listing = Listing.of(session.draft, view := ((1, False), {1: ">0"}))
    edit(session, 1, "mass", "-99999")
    delete(session, 4)
    session.change(Draft.add_row)
    listing = listing.following(session.draft, view)
    assert names_in(listing) == "S2 S10 "
    assert names_in(listing.following(session.draft.undo().undo(), view)) == "S4 S10"


def test_another_reading_keeps_what_it_can_and_says_what_it_cannot(session):
    Path("t.csv").write_text("1;2.500;7\n2;3.500;8\n3;4.500;9\n4;5.500;1\n")
    open_table(session, "t.csv", ReadOptions(header=False))
    edit(session, 0, "3", "70")
    edit(session, 2, "3", "90")
    delete(session, 3)
    assign(session, ["3"], "target")

    def read(name="t.csv", **options):
        return Draft.of(Source.at(name, ReadOptions(**options)))

    assert not session.losses(read(header=False, decimal=","))
    assert session.losses(read(transpose=True, header=False)) == [
        "2 edited cells",
        "1 deleted row",
        "the role of 3",
    ]
    assert (
        session.losses(read(shutil.copy("t.csv", "like.csv"), header=False))[-1] == "1 deleted row"
    )
    headed = read(header=True, decimal=",")
    assert session.losses(headed) == ["1 edited cell"]
    session.adopt(headed)
    table = session.draft.table()
    assert table.targets["7"].tolist() == ["8", "90"]
    assert table.features["2.500"].tolist() == [3500, 4500]

    saved = session.save(session.draft).read
    again = Draft.of(Source.at(saved.source, saved.options))
    assert not session.losses(again)
    session.adopt(again)
    assert_same(session.draft.table(), table)


def test_the_next_server_resumes_unless_this_one_still_runs(session, tmp_path, monkeypatch):
    open_table(session, session.store.keep_upload("t.csv", Path(write_small()).read_bytes()), COMMA)
    edit(session, 1, "mass", "3")
    delete(session, 0)
    assign(session, ["kind"], "label")
    session.runs.form = Form("som", typed={"som": {"grid": "3x4"}})
    session.remember()
    beside = Session.resumed()
    assert (beside.draft, beside.notice) == (None, "")
    assert beside.store.folder != session.store.folder

    shutil.copytree("neuroplane-out", "moved/neuroplane-out")
    monkeypatch.chdir("moved")
    later = Session.resumed()
    assert_same(later.draft.table(), session.draft.table())
    assert (later.draft.source.options, later.runs.form) == (COMMA, session.runs.form)
    assert len(later.draft.undo().undo()) == 5
    assert later.store.new_folder("upload").name == "2-upload"
    later.store.release()

    state = later.store.folder / "workbench.json"
    sound = json.loads(state.read_text())
    odd_step = {"action": "assign", "rows": [], "columns": [0], "text": "king"}
    for damaged in ("{", "[]", json.dumps(sound | {"steps": [odd_step]})):
        state.write_text(damaged)
        fresh = Session.resumed()
        assert fresh.draft is None and "could not be restored" in fresh.notice
        assert fresh.store.folder != state.parent and state.read_text() == damaged


def test_predictions_say_what_was_filled_and_outlast_a_failure(cli, session):
    model = cli("project", "example:iris", "--method", "pca", "--epochs", 2).folder / "model.npz"
    rows = example_table("iris").iloc[:4].assign(**{"petal width (cm)": np.nan})
    rows.iloc[[1, 3], 0] = np.nan
    rows.to_csv("new.csv", index=False)
    said = [
        "Empty, and so filled in every row: petal width (cm).",
        "Filled: sepal length (cm) (rows 2, 4).",
    ]
    assert "\n".join(said) in cli("predict", model, "new.csv").printed

    session.load_model(model)
    session.predict(Source.at("new.csv"))
    made = session.prediction
    assert set(said) < set(made.summary)
    with pytest.raises(InputError, match="no column"):
        session.predict(Source.at(write_small()))
    session.use_model(Path("another.npz"), "another")
    assert (session.prediction, session.new_rows.title) == (made, "new.csv")


def test_a_column_of_names_as_a_feature_is_refused_before_it_fills_the_memory(session):
    Path("t.csv").write_text("name,a\n" + "".join(f"S{n},{n % 7}\n" for n in range(8000)))
    open_table(session, "t.csv")
    assign(session, ["name"], "feature")
    assert "'name' has 8,000 different texts" in session.draft.overview.problem
