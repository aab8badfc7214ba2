"""Runs the cocotb benches, as a user does."""

import re

import pytest

from neuroplane.cli.main import main
from neuroplane.devices.array.benches.designs import DESIGNS
from neuroplane_sim.benches.runner import bench_names

pytestmark = pytest.mark.usefixtures("verilator")


@pytest.mark.parametrize("design", DESIGNS)
def test_every_bench_passes(cli, design):
    outcomes = cli("testbench", "--design", design).result["passed"][design]
    assert all(outcomes.values())
    assert {name.partition("/")[0] for name in outcomes} == set(
        bench_names(DESIGNS[design].modules)
    )


def test_the_manuals_own_bench_passes_and_one_that_is_wrong_fails(cli, capsys, tmp_path, request):
    pywellen = pytest.importorskip("pywellen")
    manual = (request.config.rootpath / "docs" / "simulation.md").read_text()
    example = re.search(r"^```py\n(.*?)^```", manual, re.M | re.S)[1]
    wrong = example.replace("def my_network", "def wrong").replace(
        "weights, 0, 20)).all", "weights, 0, 21)).all"
    )
    (tmp_path / "my bench.py").write_text(example + wrong)
    assert main(["testbench", "my bench.py", "--design", "compact", "--waves", "--out", "out"]) == 1
    assert re.search(r"ok +my_network\n +FAIL +wrong\n1 of 2 benches", capsys.readouterr().out)
    waves = pywellen.Waveform(str(tmp_path / "out" / "compact.fst"))
    assert len(list(waves["top.running"].tv)) >= 4


def test_what_cannot_be_run_is_refused_before_anything_is_compiled(cli):
    assert "there are components, core" in cli.refusal("testbench", "--design", "tile")
    assert "tied_winners" in cli.refusal("testbench", "--test", "ties")
    assert "no file core" in cli.refusal("testbench", "core")
    assert "--waves needs" in cli.refusal("testbench", "--waves")
