"""neuroplane bench"""

import logging
import shutil
from collections.abc import Iterable, Sequence
from typing import Any

from neuroplane.data.names import find_names
from neuroplane.devices import simulate_board
from neuroplane.devices.bench import board
from neuroplane.devices.bench.contest import neuroplane, one_core, race
from neuroplane.devices.bench.peers import peers
from neuroplane.devices.bench.workloads import OTHER_SHAPES, WORKLOADS, NetworkLoad, Workload
from neuroplane.devices.boards import find_board
from neuroplane.errors import CapacityError, InputError
from neuroplane.options import Number
from neuroplane.output.folder import results_folder

_log = logging.getLogger("neuroplane.bench")

_BOARD = "ulx3s-85f"


def _millions(rate: float) -> str:
    return f"{rate / 1e6:.3g} M"


def _figures(cpu: float, peer_rates: dict[str, float]) -> dict[str, Any]:
    return {"cpu": cpu, "board": None, "cycles_per_step": None, "peers": peer_rates}


def _warn_of_missing_peers(workloads: Iterable[Workload]) -> None:
    missing = {
        name: None for each in workloads for name, peer in peers(each).items() if not peer.installed
    }
    if missing:
        _log.warning(
            f"WARNING: NOT INSTALLED, so left out: {', '.join(missing)}. The fastest peer may be "
            "among them, and then these figures flatter cpu. `pixi run bench` installs them all, "
            'as does `pip install ".[bench]"`.'
        )


def _on_cpu(name: str, workload: Workload, seconds: float) -> dict[str, Any]:
    known = peers(workload)
    others = {label: peer.settings for label, peer in known.items() if peer.installed}
    rates = race({"cpu": [neuroplane(workload)], **others}, seconds)
    cpu = rates.pop("cpu")
    print(f"{name}: cpu {_millions(cpu)}")
    for label, peer in known.items():
        if rate := rates.get(label):
            kind, ratio = "online" if peer.online else "a batch method", cpu / rate
            times = f"{ratio:.3g}" if ratio < 100 else f"{ratio:,.0f}"
            print(f"  {label} {_millions(rate)}, {kind}: cpu is {times}x", flush=True)
        else:
            print(f"  {label}: NOT INSTALLED", flush=True)
    return _figures(cpu, rates) | {
        "missing_peers": [label for label in known if label not in rates]
    }


def _add_board(figures: dict[str, dict[str, Any]]) -> None:
    try:
        chosen = find_board(_BOARD)
    except InputError as error:
        print(f"No figures for a board: {error}.")
        return
    from neuroplane_boards.routed import routed_figures

    routed = routed_figures(chosen)
    if routed is None or shutil.which("verilator") is None:
        cause = (
            "its design has changed since it was routed"
            if routed is None
            else "Verilator is missing"
        )
        print(f"No figures for {_BOARD}: {cause}.")
        return
    print(
        f"{_BOARD}, computed from simulated cycles at {chosen.clock_hz / 1e6:g} MHz "
        f"(routed: {routed['fmax_mhz']} MHz):"
    )
    with simulate_board(chosen) as device:
        for name in [name for name in figures if name in WORKLOADS]:
            try:
                found = board.board_figures(device, chosen.clock_hz, WORKLOADS[name])
            except CapacityError:
                print(f"  {name}: does not fit")
                continue
            figures[name] |= found
            print(
                f"  {name}: {found['cycles_per_step']:,.0f} cycles a step, "
                f"{_millions(found['board'])}, lanes "
                f"{found['board_lanes_busy']:.0%} busy; "
                f"{board.JOB_STEPS:,} steps with upload and {board.JOB_CHECKPOINTS} "
                "checkpoints take "
                f"{found['board_job_seconds']:.1f} s",
                flush=True,
            )


def _scaling(seconds: float) -> dict[str, Any]:
    workload = NetworkLoad((13, 16, 8, 2, 8, 16, 13), 64)
    rates = race({f"{n}": [neuroplane(workload, n)] for n in (1, 2)}, 2 * seconds)
    print(f"64 restarts: two cores give {rates['2'] / rates['1']:.2f}x one")
    return _figures(rates["1"], {}) | {"cpu_two_cores": rates["2"]}


def run(
    names: Sequence[str], shapes: bool, no_board: bool, seconds: float, out: str | None
) -> None:
    Number(0.001, 60).check("--seconds", seconds)
    workloads = (
        OTHER_SHAPES
        if shapes
        else {n: WORKLOADS[n] for n in find_names(names, list(WORKLOADS), "workload") or WORKLOADS}
    )
    with results_folder(out, "bench") as folder:
        print("Samples a second, summed over restarts, timed on one core.")
        with one_core():
            figures = {
                name: _on_cpu(name, workload, seconds) for name, workload in workloads.items()
            }
        if shapes:
            figures["narrow, 64 restarts"] = _scaling(seconds)
        elif not no_board:
            _add_board(figures)
        folder.json({"workloads": figures})
    print(f"The figures are in {folder.path / 'result.json'}.")
    _warn_of_missing_peers(workloads.values())
