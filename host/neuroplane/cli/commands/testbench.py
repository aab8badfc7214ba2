"""neuroplane testbench"""

import shutil
from collections.abc import Sequence
from pathlib import Path

from neuroplane.errors import DeviceError, InputError, needing_extra
from neuroplane.output.folder import results_folder

with needing_extra("test", "testbench"):
    from neuroplane.devices.array.benches.designs import DESIGNS
    from neuroplane_sim.benches.runner import WAVES, Bench, bench_names
    from neuroplane_sim.verilate import SimulatorError, build_folder

_FOR_A_FILE = "core"


def _chosen(names: Sequence[str], file: str | None, test: str | None) -> list[str]:
    if unknown := set(names) - set(DESIGNS):
        raise InputError(f"there is no design {min(unknown)!r}; there are {', '.join(DESIGNS)}")
    if file is not None:
        if not Path(file).is_file():
            raise InputError(f"there is no file {file}. A design is named with --design")
        return list(names or [_FOR_A_FILE])
    benches = {name: bench_names(DESIGNS[name].modules) for name in names or DESIGNS}
    if not (chosen := [name for name in benches if test is None or test in benches[name]]):
        known = dict.fromkeys(bench for each in benches.values() for bench in each)
        raise InputError(f"there is no bench {test!r}; there are {', '.join(known)}")
    return chosen


def run(
    file: str | None, names: Sequence[str], test: str | None, waves: bool, out: str | None
) -> int:
    chosen, results = _chosen(names, file, test), {}
    if waves and not (file or test):
        raise InputError("--waves needs --test or a file: all benches' waveforms take gigabytes")
    with results_folder(out, "testbench") as folder:
        for name in chosen:
            print(f"Compiling {name}.", flush=True)
            with build_folder() as work:
                try:
                    bench = Bench(DESIGNS[name].make(), Path(work), waves)
                except SimulatorError as error:
                    raise DeviceError(str(error)) from error
                modules = Path(file) if file else ",".join(DESIGNS[name].modules)
                results[name] = outcomes = bench.outcomes(modules, test)
                if not outcomes:
                    raise InputError(f"no bench of {file or name} ran; cocotb's reason is above")
                if waves:
                    shutil.move(Path(work) / WAVES, folder.path / f"{name}.fst")
            for each, passed in outcomes.items():
                print(f"  {'ok  ' if passed else 'FAIL'}  {each}", flush=True)
        folder.json({"passed": results})
    failures = sum(not passed for outcomes in results.values() for passed in outcomes.values())
    verdict = (
        f"{failures} of {sum(map(len, results.values()))} benches failed."
        if failures
        else "All benches passed."
    )
    print(f"{verdict} Results are in {folder.path}.")
    return int(failures > 0)
