"""The same bits on every device."""

import re
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from neuroplane import CapacityError, open_device
from neuroplane.cli.main import main
from neuroplane.devices.array.compiler.maps import compile_map
from neuroplane.devices.array.compiler.networks import compile_network
from neuroplane.devices.bench.workloads import WORKLOADS
from neuroplane.devices.cpu.device import CpuDevice
from neuroplane.devices.selftest import selftest
from neuroplane_boards.catalogue import boards, find
from neuroplane_boards.routed import routed_figures
from neuroplane_hdl.geometry import Geometry
from neuroplane_reference.grid import Grid
from neuroplane_reference.neighbourhoods import SHAPES
from neuroplane_reference.random_jobs import (
    as_score_job,
    random_hebbian_job,
    random_map_job,
    random_network_job,
    with_weights_and_folds,
)
from neuroplane_reference.tables import LOGISTIC, RELU, TANH

SMALL = Geometry(tiles=3, lanes=16, lane_depth=256, data_words=1024, transfer_words=256)


@pytest.fixture(scope="module")
def small(verilator):
    with open_device("sim", SMALL) as device:
        yield device


@pytest.fixture(scope="module")
def compact(verilator):
    with open_device(
        "sim", replace(SMALL, tiles=2, lanes=9, lane_depth=1024, compact=True)
    ) as device:
        yield device


def networks(sizes, neurons, variant, restarts, rows):
    job, weights = random_network_job(tuple(sizes), restarts, rows, stage_steps=5)
    return variant((replace(job, network=replace(job.network, **neurons)), weights))


NEURONS = [
    *({"activation": each} for each in (TANH, LOGISTIC)),
    *({"activation": each, "linear_output": True} for each in (TANH, LOGISTIC, RELU)),
    *({"activation": each, "cross_entropy": True} for each in (TANH, RELU)),
]


def maps(rows, columns, hexagonal, toroidal, width, shape, radius):
    return random_map_job(
        Grid(2 * rows, columns, hexagonal, toroidal),
        width,
        shape,
        (radius, radius / 2),
        stage_steps=5,
    )


up_to = st.integers
test_jobs = st.one_of(
    st.builds(
        networks,
        st.lists(up_to(1, 35), min_size=2, max_size=4),
        st.sampled_from(NEURONS),
        st.sampled_from(
            [
                tuple,
                with_weights_and_folds,
                as_score_job,
                lambda job: as_score_job(with_weights_and_folds(job)),
            ]
        ),
        up_to(1, 2) | up_to(1, 14),
        up_to(1, 90),
    ),
    st.builds(
        maps,
        up_to(1, 9),
        up_to(1, 20),
        st.booleans(),
        st.booleans(),
        up_to(1, 20),
        st.sampled_from(SHAPES),
        st.floats(0.5, 6),
    ),
    st.builds(
        random_hebbian_job, up_to(1, 30), up_to(1, 18), st.floats(1, 4), up_to(0, 3), up_to(1, 8)
    ),
)


@settings(max_examples=50)
@given(test_jobs, up_to(0, 10**6), up_to(1, 70))
def test_any_job_cut_anywhere(cpu, sim, small, compact, test_job, start, cut):
    """The small arrays stream the longer tables, spread networks, and take restarts in turns."""
    job, weights = test_job
    start = start % 40 if start % 2 else start
    stops = [start + cut, start + 80]
    expected = list(cpu.checkpoints(job, weights, start, stops))
    np.testing.assert_array_equal(list(sim.checkpoints(job, weights, start, stops)), expected)
    first, second = (small, compact) if cut % 2 else (compact, small)
    halfway = first.train(job, weights, start, start + cut)
    np.testing.assert_array_equal(second.train(job, halfway, start + cut, start + 80), expected[1])


@pytest.mark.parametrize("rows", [8, 60, 100])
def test_training_runs_ahead_of_the_checkpoints_as_far_as_the_memory_allows(cpu, small, rows):
    """There is room for two snapshots, for one, and for none."""
    job, weights = with_weights_and_folds(random_network_job((3, 2, 2), restarts=3, rows=rows))
    stops = [0, 1, 2, 50, 400, 401]
    checkpoints = small.checkpoints(job, weights, 0, [*stops, 10**8])
    for stop in stops:
        np.testing.assert_array_equal(next(checkpoints), cpu.train(job, weights, 0, stop))
    assert small.link.status()["running"] == (rows < 100)
    checkpoints.close()
    assert not small.link.status()["running"]


def test_the_device_can_be_used_between_checkpoints_and_after_leaving_them(cpu, sim):
    job, weights = random_map_job(Grid(6, 5), 4)
    grid, stops, done = job.neighbourhood.grid, [5, 60, 300, 10**8], []
    checkpoints = sim.checkpoints(job, weights, 0, stops, done.append)
    for stop, checkpoint in zip(stops[:-1], checkpoints, strict=False):
        np.testing.assert_array_equal(checkpoint, cpu.train(job, weights, 0, stop))
        codebook = job.codebook(checkpoint)
        winners = sim.winners(grid, codebook, job.rows)
        np.testing.assert_array_equal(winners, cpu.winners(grid, codebook, job.rows))
    assert sum(done) == 300
    assert next(sim.checkpoints(job, weights, 0, [5, 10**8])).shape == weights.shape
    np.testing.assert_array_equal(sim.train(job, weights, 0, 9), cpu.train(job, weights, 0, 9))


def test_a_network_too_large_for_a_tile_trains_and_predicts_over_several(cpu, small):
    job, weights = random_network_job((150, 40, 5))
    assert job.network.weight_count > SMALL.lanes * SMALL.lane_depth
    trained, inputs = small.train(job, weights, 0, 30), job.rows[:9, :150]
    np.testing.assert_array_equal(trained, cpu.train(job, weights, 0, 30))
    for layer in (1, 2):
        outputs = (
            device.forward(job.network, trained[0], inputs, layer) for device in (small, cpu)
        )
        np.testing.assert_array_equal(*outputs)


@pytest.mark.parametrize(
    ("name", "most"),
    {
        "narrow": 600,
        "wide": 1300,
        "large": 1000,
        "single": 200,
        "map-small": 110,
        "map-deep": 160,
    }.items(),
)
def test_the_cycles_that_the_compiler_gives_a_step_of_the_largest_board(name, most):
    workload = WORKLOADS[name]
    job, _ = workload.test_job(1, 4)
    compiler = compile_map if name.startswith("map") else compile_network
    program = compiler(job, workload.restarts, boards()["ulx3s-85f"].geometry)
    assert len(program.weight_addresses) == workload.restarts and program.step_cycles <= most


def test_a_table_too_large_is_streamed_and_the_user_is_told(verilator, cpu, caplog):
    job, weights = random_network_job((9, 5, 3), rows=500)
    with open_device("sim", SMALL) as device:
        np.testing.assert_array_equal(
            device.train(job, weights, 0, 1200), cpu.train(job, weights, 0, 1200)
        )
    assert "streamed" in caplog.text


def test_threads_and_pools_change_nothing(verilator):
    job, weights = random_network_job((4, 9, 2), restarts=35)
    with CpuDevice(1) as one, CpuDevice(3) as three, open_device(["sim", "cpu", "sim"]) as pool:
        results = [device.train(job, weights, 0, 100) for device in (one, three, pool)]
        assert pool.cycles > 0
    assert (results[0] == results[1]).all() and (results[0] == results[2]).all()


def test_a_refusal_names_the_largest_size_that_fits():
    geometry = boards()["ulx3s-85f"].geometry
    with pytest.raises(CapacityError, match="900-160-8-2 network") as refusal:
        compile_network(random_network_job((900, 160, 8, 2))[0], 1, geometry)
    most = int(re.search(r"largest that does is (\d+)-160-8-2", str(refusal.value))[1])
    compile_network(random_network_job((most, 160, 8, 2))[0], 1, geometry)
    with pytest.raises(CapacityError):
        compile_network(random_network_job((most + 1, 160, 8, 2))[0], 1, geometry)
    with pytest.raises(CapacityError, match="at most 256 units"):
        compile_map(random_map_job(Grid(40, 40), 448)[0], 1, geometry)


def test_a_simulated_board_has_that_boards_array_and_refuses_what_it_would(verilator, cli):
    with open_device("SIM:iCEBreaker") as device:
        assert (device.name, device.geometry) == ("sim:icebreaker", boards()["icebreaker"].geometry)
    command = ["som", "example:wine", "--epochs", "1", "--grid"]
    small = cli(*command, "5x5", "--device", "sim:icebreaker").result
    assert small["weights_sha256"] == cli(*command, "5x5").result["weights_sha256"]
    assert "at most 156 units" in cli.refusal(*command, "20x20", "--device", "sim:icebreaker")
    assert "ulx3s-85f" in cli.refusal(*command, "5x5", "--device", "sim:arty")


def test_the_simulator_holds_as_many_weights_as_the_largest_board(sim):
    most = max(
        board.geometry.total_lanes * board.geometry.lane_depth for board in boards().values()
    )
    assert sim.geometry.total_lanes * sim.geometry.lane_depth >= most


@pytest.mark.parametrize(
    "command",
    [
        "view example:wine --criterion all --epochs 3 --restarts 3",
        "som example:iris --grid 5x7 --topology hex --epochs 8",
        "project example:wine --epochs 3 --restarts 2",
        "train example:disk-drive --target overshoot,settling_time --epochs 10 --restarts 2",
        "train example:iris --target class --trainer drs --activation logistic --epochs "
        "30 --restarts 2",
        "train example:wine --activation relu --epochs 5 --restarts 2",
        "factors example:cubes --epochs 2 --restarts 2",
    ],
)
def test_commands_agree_on_cpu_and_sim(verilator, cli, command):
    on_cpu, on_sim = (cli(*command.split(), "--device", device) for device in ("cpu", "sim"))
    assert on_sim.result["weights_sha256"] == on_cpu.result["weights_sha256"]
    assert on_sim.text("points.csv") == on_cpu.text("points.csv")
    assert on_sim.result["cycles"] > 0 and "cycles" not in on_cpu.result


def test_a_view_through_a_pseudo_terminal(verilator, cli):
    command = ["view", "example:iris", "--epochs", "5", "--restarts", "2"]
    with subprocess.Popen(
        [sys.executable, "-m", "neuroplane", "simulate"], stdout=subprocess.PIPE, text=True
    ) as board:
        try:
            on_port = cli(*command, "--device", board.stdout.readline().strip())
        finally:
            board.terminate()
    on_cpu = cli(*command)
    assert on_port.result["weights_sha256"] == on_cpu.result["weights_sha256"]
    assert on_port.text("points.csv") == on_cpu.text("points.csv")


def test_without_verilator(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("NEUROPLANE_CACHE", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "needs Verilator" in cli.refusal("view", "example:iris", "--device", "sim")


def test_the_selftest_passes_and_finds_a_wrong_word(small, monkeypatch, capsys):
    assert main(["selftest", "--device", "sim"]) == 0
    assert "All checks passed" in capsys.readouterr().out
    assert all(check.passed for check in selftest(small))
    read = small.link.read
    monkeypatch.setattr(
        small.link, "read", lambda at, count: read(at, count) ^ np.int16(at >> 20 == 0xC01)
    )
    failed = {check.name for check in selftest(small) if not check.passed}
    small.forget()
    assert {"weight memory", "backpropagation"} <= failed and "tile memory" not in failed


def test_devices_lists_likely_ports_without_opening_them(monkeypatch, capsys):
    from serial.tools import list_ports
    from serial.tools.list_ports_common import ListPortInfo

    ports = [ListPortInfo(f"/dev/none{n}", skip_link_detection=True) for n in range(4)]
    for port, pid, location in zip(
        ports, (0x6015, 0x6010, 0x6010, 0x6001), ("1-1", "1-2:1.0", "1-2:1.1", "1-3"), strict=True
    ):
        port.vid, port.pid, port.location = 0x0403, pid, location
    monkeypatch.setattr(list_ports, "comports", lambda: ports)
    assert main(["devices"]) == 0
    listed = re.findall(r"none(\d) +probably an? (\w+)", capsys.readouterr().out)
    assert listed == [("0", "ULX3S"), ("2", "iCEBreaker")]


@pytest.mark.parametrize("name", [*boards(), "examples/icepi_zero.py"])
def test_the_recorded_clock_belongs_to_todays_design(name, monkeypatch, request):
    """Another version of Amaranth may write another netlist, and then fails this too."""
    monkeypatch.chdir(request.config.rootpath)
    board = find(name)
    figures = routed_figures(board)
    assert figures, f"the design has changed: record {name} again, as docs/development.md says"
    assert figures["clock_mhz"] == board.clock_hz / 1e6
    assert figures["fmax_mhz"] >= board.family.required_mhz(board.clock_hz)


def test_the_exported_core_stands_alone_and_its_ports_are_documented(verilator, cli, request):
    source = cli("export", "--tiles", "2").folder / "neuroplane_core.sv"
    lint = [
        shutil.which("verilator"),
        "--lint-only",
        "-Wno-fatal",
        "-Wno-lint",
        "--top-module",
        "neuroplane_core",
    ]
    subprocess.run([*lint, source], check=True, capture_output=True)
    ports = (
        re.search(r"module neuroplane_core\((.*?)\);", source.read_text(), re.S)[1]
        .replace(" ", "")
        .split(",")
    )
    manual = (request.config.rootpath / "docs" / "core.md").read_text()
    assert [port for port in ports if f"`{port.strip()}`" not in manual] == []
