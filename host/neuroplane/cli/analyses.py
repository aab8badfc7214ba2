"""One command for each method, made from the declarations of its options."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from neuroplane.data.options import ReadOptions, Roles
from neuroplane.errors import InputError
from neuroplane.methods.catalogue import Method
from neuroplane.options import Option, options_of
from neuroplane.wording import printable
from neuroplane_sim.trace import DEFAULT_CYCLES, Trace

if TYPE_CHECKING:
    from neuroplane.devices import Device

OUT = click.option("--out", metavar="DIR", help="default: a new folder in neuroplane-out")
DEVICES = click.option(
    "--device",
    "devices",
    multiple=True,
    metavar="NAME",
    help="cpu (default), sim, sim:BOARD, a serial port or a URL; repeat to share restarts",
)
_SCHEDULER = click.option("--scheduler", metavar="ADDRESS", help="run on this Dask cluster's CPUs")


def traced(command: Any) -> Any:
    click.option("--trace", metavar="FILE.fst", help="write the waveforms of sim")(command)
    return click.option(
        "--trace-cycles",
        type=click.IntRange(1, 1 << 62),
        metavar="N",
        help=f"of runs to trace, and as many of requests; default: {DEFAULT_CYCLES}",
    )(command)


def _parameter(option: Option) -> click.Parameter:
    """What is not typed comes out as None or (), and takes the declaration's default."""
    if option.positional:
        return click.Argument([option.name])
    flag, help = f"--{option.flag}", option.description
    if option.kind is None:
        return click.Option([f"{flag}/--no-{option.flag}", option.name], default=None, help=help)
    return click.Option(
        [flag, option.name],
        type=option.parse,
        metavar=option.kind.metavar,
        multiple=option.kind.repeated,
        help=help,
    )


def _given(declared: type, typed: dict[str, Any]) -> Any:
    names = [option.name for option in options_of(declared)]
    return declared(**{name: typed[name] for name in names if typed.get(name) is not None})


def _say(*lines: str) -> None:
    for line in lines:
        print(printable(line), flush=True)


@contextmanager
def _attached(
    names: Sequence[str], scheduler: str | None, trace: Trace | None
) -> Iterator["Device"]:
    """The devices as one, whose checkpoints outlive a command that does not finish."""
    from importlib.metadata import version

    from neuroplane.cache import cache_folder
    from neuroplane.devices import open_device
    from neuroplane.devices.pool import ClusterDevice
    from neuroplane.devices.resumable import ResumableDevice
    from neuroplane.devices.workers import cluster

    if scheduler and set(names) - {"cpu"}:
        raise InputError("--scheduler runs on a cluster's CPUs, and cannot go with --device")
    with ExitStack() as resources:
        opened = (
            ClusterDevice(resources.enter_context(cluster(scheduler)))
            if scheduler
            else open_device(names or "cpu", trace=trace)
        )
        resources.enter_context(opened)
        if trace:
            # A run that resumed would leave its beginning out of the waveforms.
            yield opened
            return
        device = ResumableDevice(opened, cache_folder("checkpoints"), version("neuroplane"))
        try:
            yield device
        except KeyboardInterrupt as interruption:
            if device.checkpoints_kept:
                interruption.add_note("the same command resumes from the last checkpoint")
            raise
        device.forget()


def _run(method: Method, /, data: str, out: str | None, **typed: Any) -> None:
    from neuroplane.devices import wanted_trace
    from neuroplane.methods.analysis import analyse, read_for

    # Read first, so that a bad file is refused before a simulator compiles.
    settings = _given(method.settings, typed)
    trace = wanted_trace(typed["trace"], typed["trace_cycles"], typed["devices"])
    table = read_for(settings, data, _given(ReadOptions, typed), _given(Roles, typed))
    _say(*table.summary())
    from neuroplane.output.writer import fill, folder_for

    with (
        _attached(typed["devices"], typed["scheduler"], trace) as device,
        folder_for(method.command, data, out) as folder,
    ):
        fill(folder, result := analyse(table, settings, device))
    _say(*result.findings, f"Results are in {folder.path}; open report.html.")


def analysis_command(method: Method) -> click.Command:
    roles = [option for option in options_of(Roles) if option.name in method.roles]
    options = [*roles, *options_of(method.settings), *options_of(ReadOptions)]
    command = click.Command(
        method.command,
        callback=partial(_run, method),
        params=[*map(_parameter, options), click.Argument(["data"])],
        short_help=method.summary,
        help=f"{method.summary}.\n\nDATA is CSV, text, xlsx, ARFF, Parquet, npy or example:NAME.",
    )
    return OUT(_SCHEDULER(traced(DEVICES(command))))
