"""One declaration and one analysis under the command line, the workbench and Python."""

import shlex
import subprocess
import sys
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import pandas as pd
import pytest

import neuroplane
from neuroplane import InputError, analyse, read_table, write_results
from neuroplane.cli.analyses import analysis_command
from neuroplane.data.examples import example_table
from neuroplane.devices.pool import DevicePool
from neuroplane.methods.catalogue import METHODS
from neuroplane.methods.estimator import with_parameters
from neuroplane.methods.maps.settings import MapParameters
from neuroplane.methods.models.settings import NetworkParameters
from neuroplane.options import Number, Option, argv, check, options_of
from neuroplane.workbench.form import filled_in
from neuroplane_reference.neighbourhoods import SHAPES
from neuroplane_reference.tables import ACTIVATIONS

RUNS = [
    ({}, neuroplane.ViewSettings("index", "setosa", hidden=(), epochs=3, holdout=0.4)),
    (
        {"ignore": "sepal width (cm)"},
        neuroplane.SomSettings(
            (3, 4), radius=2, reduce="mlhl", sphere=False, compare=False, epochs=2
        ),
    ),
    ({"targets": "petal width (cm)"}, neuroplane.ProjectSettings("mlhl", 2, power=1, epochs=2)),
    ({"label": "class"}, neuroplane.TrainSettings(5, folds=3, epochs=4, random_state=None)),
    (
        {"targets": ["petal width (cm)"], "ignore": "class"},
        neuroplane.SegmentsSettings(where="-1<petal width (cm)<1", descending=True),
    ),
    ({}, neuroplane.FactorsSettings("setosa", 0, epochs=2, random_state=np.random.RandomState(1))),
]


@pytest.mark.parametrize(("roles", "settings"), RUNS, ids=[type(s).__name__ for _, s in RUNS])
def test_a_results_command_writes_the_same_folder(cli, tmp_path, roles, settings):
    result = analyse(read_table("example:iris", **roles), settings)
    assert not list(tmp_path.iterdir())
    folder = write_results(result, "from python").path
    again = cli(*shlex.split(result.command)[1:])
    assert {path.name for path in folder.iterdir()} == {p.name for p in again.folder.iterdir()}
    assert (folder / "points.csv").read_text() == again.text("points.csv")
    for key in ("weights_sha256", "features", "seed", "findings"):
        assert again.result[key] == result.record[key]


def test_a_table_with_other_roles_is_predicted_by_the_models_columns(tmp_path):
    trained = analyse("example:iris", neuroplane.TrainSettings(epochs=20))
    trained.model.save(tmp_path / "model.npz")
    table = read_table("example:iris", targets="sepal width (cm)")
    predicted = analyse(table, neuroplane.PredictSettings(tmp_path)).frames["points"]
    pd.testing.assert_frame_equal(predicted[["row", "class"]], trained.frames["points"])


def test_a_new_option_needs_only_its_declaration():
    @dataclass(eq=False, kw_only=True)
    class Settings(neuroplane.ViewSettings):
        warm_up: Annotated[int, Option("epochs before the first view", Number(0, 9))] = 2

    @with_parameters
    class Estimator(neuroplane.BottleneckView, Settings):
        pass

    command = analysis_command(replace(METHODS["view"], settings=Settings))
    context = command.make_context("view", ["table.csv", "--warm-up", "5"])
    assert context.params["warm_up"] == 5
    assert "epochs before the first view; default: 2" in command.get_help(context)
    assert argv(typed := filled_in(Settings, {"warm_up": "7"})) == ["--warm-up", "7"]
    assert Estimator.of(typed, "cpu").get_params()["warm_up"] == 7
    assert "warm_up: epochs before" in Estimator.__doc__
    for wrong in (10, 1.5, float("nan"), "3"):
        with pytest.raises(InputError, match="warm-up must be a whole number from 0 to 9"):
            check(Settings(warm_up=wrong))


@pytest.mark.parametrize(
    ("declared", "name", "known"),
    [(MapParameters, "neighbourhood", SHAPES), (NetworkParameters, "activation", ACTIVATIONS)],
)
def test_the_choices_are_those_that_devices_know(declared, name, known):
    (option,) = (option for option in options_of(declared) if option.name == name)
    assert set(option.kind.names) == set(known)


def test_help_imports_nothing_heavy():
    script = """
import sys
from neuroplane.cli import main
from neuroplane.cli.main import neuroplane
assert not any(main([name, "--help"]) for name in neuroplane.commands) and not main([])
assert not {"numpy", "amaranth"} & sys.modules.keys()
"""
    assert "--restarts N" in subprocess.check_output([sys.executable, "-c", script], text=True)


def test_a_survey_trains_on_the_device_that_it_is_given(tmp_path):
    """This one counts no cycles, and yet is not the cpu."""

    class Counting(DevicePool):
        jobs = 0

        def check(self, job):
            self.jobs += 1

    (tmp_path / "list.csv").write_text("file,class\nexample:iris,setosa\n")
    with Counting([neuroplane.open_device()]) as device:
        analyse(tmp_path / "list.csv", neuroplane.SurveySettings(epochs=1, restarts=1), device)
    assert device.cycles is None and device.jobs >= 4


def test_one_name_is_not_a_sequence_of_letters():
    table = read_table("example:iris", ignore="class", targets="sepal width (cm)")
    assert (list(table.ignored), list(table.targets)) == (["class"], ["sepal width (cm)"])
    frame = example_table("disk-drive")
    assert neuroplane.circle_segments(frame, "Ka", "overshoot<0.05").has_data()
