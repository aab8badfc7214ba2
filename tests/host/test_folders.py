"""A command replaces only what an earlier run wrote, and never an input."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from neuroplane.cli import main
from neuroplane.output.folder import csv_text

TRAIN = ["train", "example:disk-drive", "--target", "overshoot", "--epochs", "1", "--restarts", "1"]
SEGMENTS = ["segments", "example:disk-drive", "--target", "overshoot"]


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def run(*argv):
    assert main(argv) == 0


@pytest.mark.parametrize(
    ("argv", "name"), [(SEGMENTS, "report.html"), (["example", "wine"], "wine.csv")]
)
def test_a_users_own_file_stays(cli, argv, name):
    Path("mine").mkdir()
    Path("mine", name).write_text("my work")
    assert f"mine/{name}" in cli.refusal(*argv, "--out", "mine")
    assert contents("mine") == {name: b"my work"}


def test_a_reused_folder_holds_one_runs_files_and_the_users(cli, capsys):
    run("example", "disk-drive", "--out", "work")
    run("train", "work/disk-drive.csv", *TRAIN[2:], "--out", "work")
    Path("work/notes.txt").write_text("mine")
    Path("work/predictions.csv").write_text("edited")
    run(*SEGMENTS, "--out", "work")
    kept = {"notes.txt", "predictions.csv", "disk-drive.csv", "example.png", "example.svg"}
    assert contents("work").keys() == kept | contents(cli(*SEGMENTS).folder).keys()
    assert "predictions.csv, which is not as a run" in cli.refusal(*TRAIN, "--out", "work")


def test_a_models_folder_is_not_taken_over(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    model = cli(*TRAIN).folder
    before, home = contents(model), f"~/{model.name}"
    for argv in (["segments", "example:disk-drive", "--model", home], ["example", "iris"]):
        assert "holds a model" in cli.refusal(*argv, "--out", model)
    assert "which this command reads" in cli.refusal(
        "som", f"{home}/points.csv", "--epochs", 1, "--out", home
    )
    assert contents(model) == before


def test_a_survey_keeps_the_tables_that_it_lists(cli, capsys):
    Path("list.csv").write_text("file,class\nexample:iris,setosa\n")
    quick = "--epochs", "1", "--restarts", "1", "--jobs", "1", "--out", "."
    run("survey", "list.csv", *quick)
    before = Path("survey.csv").read_bytes()
    Path("list.csv").write_text("file,class\nexample:iris,setosa\nsurvey.csv,setosa\n")
    assert main(["survey", "list.csv", *quick]) == 2
    assert "survey.csv, which this command reads" in capsys.readouterr().err
    assert Path("survey.csv").read_bytes() == before


def test_numbers_in_a_csv_file_read_back_the_same():
    numbers = [0.1, 1 / 3, -0.0, 2.0, 1e-7, 123456789.0, 1.7e9, 1e22, np.nan, np.inf]
    frame = pd.DataFrame({"any": numbers, "whole": 4.0})
    read = pd.read_csv(io.StringIO(csv_text(frame)), dtype=str).map(float)
    pd.testing.assert_frame_equal(read, frame, check_exact=True)
