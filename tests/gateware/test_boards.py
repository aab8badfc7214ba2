"""Whole boards at their pins, and their builds."""

import json
import stat
from dataclasses import replace

import numpy as np
import pytest

from neuroplane.cache import cache_folder
from neuroplane.devices import attach_simulator, simulate_board
from neuroplane_boards import build as builder
from neuroplane_boards.catalogue import boards
from neuroplane_boards.ecp5_clock import Dividers
from neuroplane_reference.grid import Grid
from neuroplane_reference.random_jobs import random_map_job, random_network_job
from neuroplane_sim.at_pins import ecp5_design, ice40_netlist
from neuroplane_sim.simulator import Simulator
from neuroplane_sim.verilate import compile_program

BOARDS = boards()


def trains_to_the_golden_bits(verilog, folder, cpu, test_jobs):
    # Beforehand, since a board at its pins never rests while it waits for the host.
    expected = [list(cpu.checkpoints(*test_job, 0, [40, 120])) for test_job in test_jobs]
    with attach_simulator(Simulator(compile_program(verilog, folder / "board", "-O1"))) as device:
        for test_job, wanted in zip(test_jobs, expected, strict=True):
            np.testing.assert_array_equal(list(device.checkpoints(*test_job, 0, [40, 120])), wanted)
        return device


def test_the_icebreaker_builds_and_its_netlist_trains_from_power_up(verilator, cli, cpu, tmp_path):
    result = cli("build", "icebreaker").result
    assert result["lanes"] >= 4
    assert result["fmax_mhz"] >= result["clock_mhz"] >= 33
    assert result["utilisation"]["multipliers"]["used"] == result["lanes"] + 1

    board = BOARDS["icebreaker"]
    folder = builder.build(board, cache_folder("bitstreams")).bitstream.parent
    test_jobs = [
        random_network_job((3, 6, 2), rows=9),
        random_map_job(Grid(6, 3, True), 2, "step", (1, 1)),
    ]
    device = trains_to_the_golden_bits(
        ice40_netlist(board, folder, -0.02), tmp_path, cpu, test_jobs
    )
    assert (device.geometry, device.clock_hz) == (board.geometry, board.clock_hz)


def test_a_ulx3s_trains_from_power_up_with_the_sdram_model_at_its_pins(verilator, cpu, tmp_path):
    board = BOARDS["ulx3s-12f"]
    test_jobs = [random_network_job((5, 9, 2), restarts=2, rows=150)]
    device = trains_to_the_golden_bits(ecp5_design(board, 0.02), tmp_path, cpu, test_jobs)
    assert (device.geometry, device.clock_hz) == (board.geometry, board.clock_hz)


@pytest.fixture(scope="module")
def one_tile_with_sdram(verilator):
    with simulate_board(
        replace(BOARDS["ulx3s-85f"], geometry=BOARDS["ulx3s-12f"].geometry)
    ) as device:
        yield device


LONG_ROWS = {
    # One restart a tile is the worst case, since it makes the shortest step.
    "the size of mfeat": (random_network_job((216, 16, 8, 2, 8, 16, 2), rows=2000), 0.02),
    "two passes of 64 columns": (random_map_job(Grid(4, 4), 64, rows=2000), 0.05),
}


@pytest.mark.parametrize("name", LONG_ROWS)
def test_the_array_hardly_waits_for_sdram(one_tile_with_sdram, cpu, name):
    device, ((job, weights), share) = one_tile_with_sdram, LONG_ROWS[name]
    stalled, cycles = device.stalled_cycles, device.cycles
    expected = cpu.train(job, weights, 0, 120)
    np.testing.assert_array_equal(device.train(job, weights, 0, 120), expected)
    assert 0 < device.stalled_cycles - stalled < share * (device.cycles - cycles)


def test_snapshots_are_read_from_sdram_that_the_fetcher_keeps_busy(one_tile_with_sdram, cpu):
    (job, weights), stops = random_network_job((700, 3, 2), rows=20), [1, 100, 200, 900]
    checkpoints = (
        list(each.checkpoints(job, weights, 0, stops)) for each in (one_tile_with_sdram, cpu)
    )
    np.testing.assert_array_equal(*checkpoints)


@pytest.mark.parametrize("name", [name for name in BOARDS if name.startswith("ulx3s")])
def test_the_pll_stays_within_its_data_sheet(name):
    dividers = Dividers.between(25_000_000, BOARDS[name].clock_hz)
    oscillator = 25e6 / dividers.reference * dividers.loop
    assert dividers.reference <= 2
    assert 400e6 <= oscillator <= 800e6
    assert oscillator / dividers.output == BOARDS[name].clock_hz


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(path.stat().st_mode | stat.S_IXUSR)
    return str(path)


def stand_in_tools(board, folder, monkeypatch, megahertz_by_seed):
    """nextpnr reaches the given clocks, and else 31 MHz. Returns the log of the tools' calls."""
    calls = folder / "calls"
    cells = {cell: {"used": 1, "available": 2} for cell in board.family.resources}
    for seed, megahertz in megahertz_by_seed.items():
        report = {"fmax": {"clk": {"achieved": megahertz}}, "utilization": cells}
        (folder / f"{seed}.json").write_text(json.dumps(report))
    late = "echo \"ERROR: Max frequency for clock 'clk': 31.00 MHz (FAIL at 36.00 MHz)\"; exit 1"
    reported = f'cp "{folder}/$5.json" report.json'
    bodies = {
        "YOSYS": f'echo yosys >> "{calls}"',
        "NEXTPNR_ICE40": f'echo "$5" >> "{calls}"; {reported} || {{ {late}; }}',
        "ICEPACK": "touch top.bin",
    }
    for name, body in bodies.items():
        monkeypatch.setitem(board.family.tools, name, script(folder / name, body))
    monkeypatch.setattr(builder, "recorded", lambda: {board.name: {"seed": 3}})
    return calls


def test_a_build_tries_the_recorded_seed_and_then_others_until_one_has_the_margin(
    tmp_path, monkeypatch
):
    board = replace(BOARDS["icebreaker"], clock_hz=36_000_000)
    calls = stand_in_tools(board, tmp_path, monkeypatch, {3: 38.6, 2: 38.7})
    for _ in range(2):
        built = builder.build(board, tmp_path / "cache")
        assert (built.seed, built.fmax_mhz) == (2, 38.7) and built.bitstream.exists()
    assert calls.read_text().split() == ["yosys", "3", "1", "2"]
    assert BOARDS["ulx3s-85f"].family.required_mhz(125_000_000) == pytest.approx(128.75)


def test_a_build_that_misses_timing_fails_and_is_not_cached(tmp_path, monkeypatch):
    board = replace(BOARDS["icebreaker"], clock_hz=36_000_000)
    calls = stand_in_tools(board, tmp_path, monkeypatch, {4: 37.0})
    assert "--timing-allow-fail" not in board.plan().files["build_top.sh"]
    for _ in range(2):
        with pytest.raises(builder.BuildError, match=r"best reached 37\.00 MHz.*needs 38\.66"):
            builder.build(board, tmp_path / "cache")
    assert len(calls.read_text().split()) == 2 * (1 + builder.ATTEMPTS)
    assert not list(tmp_path.glob("cache/*/top.bin"))
