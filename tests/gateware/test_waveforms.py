"""--trace."""

import numpy as np
import pytest

from neuroplane import InputError, open_device
from neuroplane_sim.trace import Trace

pywellen = pytest.importorskip("pywellen")

VIEW = ["view", "example:iris", "--epochs", "2", "--restarts", "2"]


def traced_cycles(waves, running):
    times, levels = np.array(list(waves["top.running"].tv)).T
    edges = [time for time, level in waves["top.clk"].tv if level]
    return int((levels[np.searchsorted(times, np.array(edges) - 1, "right") - 1] == running).sum())


def test_a_trace_shows_the_lanes_at_work_and_changes_no_result(verilator, cli, tmp_path):
    traced = cli(*VIEW, "--device", "sim:icebreaker", "--trace", "a b.fst", "--trace-cycles", 3000)
    assert traced.result["weights_sha256"] == cli(*VIEW).result["weights_sha256"]
    waves = pywellen.Waveform(str(tmp_path / "a b.fst"))
    assert traced_cycles(waves, True) == traced_cycles(waves, False) == 3000
    assert len(list(waves["top.design.array.tile_0.lane_3.total"].tv)) > 500


def test_a_trace_is_complete_when_its_device_is_closed(verilator, tmp_path):
    with open_device(["cpu", "sim:icebreaker"], trace=Trace(tmp_path / "short.fst")):
        pass
    waves = pywellen.Waveform(str(tmp_path / "short.fst"))
    assert traced_cycles(waves, True) == 0 < traced_cycles(waves, False)
    assert {0x4E, 0x50} <= {byte for _, byte in waves["top.tx__payload"].tv}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([*VIEW, "--trace", "a.fst"], "exactly one --device"),
        (["selftest", "--device", "sim", "--device", "sim", "--trace", "a.fst"], "exactly one"),
        ([*VIEW, "--device", "sim", "--trace", "table.csv"], "ends in .fst"),
        (["simulate", "--trace", "no/folder.fst"], "cannot write"),
        ([*VIEW, "--device", "sim", "--trace-cycles", "9"], "goes with --trace"),
    ],
)
def test_a_trace_that_cannot_be_made_is_refused(cli, tmp_path, words, cause):
    assert cause in cli.refusal(*words)
    assert not list(tmp_path.iterdir())


def test_python_refuses_to_trace_the_cpu():
    with pytest.raises(InputError, match="sim"):
        open_device("cpu", trace="a.fst")


def test_every_command_with_a_device_can_trace():
    from neuroplane.cli.main import neuroplane

    options = [{each.name for each in command.params} for command in neuroplane.commands.values()]
    assert all("trace" in names for names in options if "devices" in names)
