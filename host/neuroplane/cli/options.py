"""The command line's grammar. It imports nothing heavy, so that --help is instant."""

import argparse
from collections.abc import Callable
from typing import Any, NoReturn

from ..errors import InputError

_CRITERIA = ("reconstruct", "classes", "index", "random", "all")
_PROJECTIONS = ("cmlhl", "mlhl", "pca")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any) -> NoReturn:
        from importlib.metadata import version

        print(version("neuroplane"))
        parser.exit()


def sizes(text: str) -> tuple[int, ...]:
    return () if text.strip() == "0" else tuple(int(size) for size in text.split(","))


def _choice(command: Any, flag: str, choices: tuple[str, ...], help: str) -> None:
    command.add_argument(flag, type=str.lower, choices=choices, help=help)


def _out(command: argparse.ArgumentParser) -> None:
    command.add_argument("--out", metavar="DIR", help="default: a new folder in neuroplane-out")


def _device(command: Any) -> None:
    command.add_argument(
        "--device",
        action="append",
        help="cpu (default), sim, a serial port or a pyserial URL; repeat to share restarts",
    )


def _running(command: argparse.ArgumentParser) -> None:
    _out(command)
    group = command.add_argument_group("training")
    _device(group)
    group.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster's CPUs")
    group.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")
    group.add_argument("--epochs", type=int, metavar="N", help="default: from the table's size")
    group.add_argument("--rate", type=float, help="the learning rate")


def _data(command: argparse.ArgumentParser, roles: bool = True) -> None:
    command.add_argument(
        "data", metavar="DATA", help="CSV, text, xlsx, ARFF, Parquet, npy or example:NAME"
    )
    group = command.add_argument_group("reading")
    if roles:
        columns: dict[str, Any] = {"action": "append", "default": [], "metavar": "COL[,COL]"}
        group.add_argument("--ignore", **columns, help="leave these columns out")
        group.add_argument(
            "--keep", **columns, help="use these, though they look like counters or names"
        )
    group.add_argument(
        "--transpose", action="store_true", help="each column of the file is a sample"
    )
    group.add_argument(
        "--header", action=argparse.BooleanOptionalAction, help="whether the first row has names"
    )
    group.add_argument("--decimal", choices=(".", ","), metavar="MARK", help="a point or a comma")
    group.add_argument("--encoding", metavar="NAME", help="such as cp1250; default: detected")
    group.add_argument("--sheet", metavar="NAME", help="of a workbook with several")


def _label(command: argparse.ArgumentParser) -> None:
    command.add_argument("--label", metavar="COL", help="default: a column called class or label")


def _specimen(command: argparse.ArgumentParser, help: str) -> None:
    command.add_argument("--specimen", metavar="COL", help=help)


def _restarts(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--restarts", type=int, metavar="N", help="networks to train and choose from"
    )


def _view_search(command: argparse.ArgumentParser, default_criterion: str) -> None:
    _choice(
        command, "--criterion", _CRITERIA, f"what the network learns; default: {default_criterion}"
    )
    _restarts(command)
    command.add_argument(
        "--holdout", type=float, metavar="FRACTION", help="rows kept for the verdict; default: 0.25"
    )
    command.add_argument(
        "--hidden", type=sizes, metavar="N[,N]", help="layers before the bottleneck; default: 16,8"
    )
    _running(command)


def _view(command: argparse.ArgumentParser) -> None:
    _data(command)
    _label(command)
    command.add_argument(
        "--class", dest="target_class", metavar="NAME", help="judge this class against the rest"
    )
    _specimen(command, "rows that share a value here are held out together")
    _view_search(command, "classes, or reconstruct without labels")


def _survey(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "data", metavar="LIST.csv", help="with columns file and class, and optionally label"
    )
    _view_search(command, "all")
    command.add_argument(
        "--jobs", type=int, metavar="N", help="tables at a time; default: one a core"
    )


def grid(text: str) -> tuple[int, int]:
    rows, columns = text.lower().replace("×", "x").split("x")
    return int(rows), int(columns)


def pair(text: str) -> tuple[float, float]:
    start, _, end = text.partition(",")
    return float(start), float(end or start)


def _projecting(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--dims", type=int, metavar="N", help="dimensions to project to; default: 4"
    )
    command.add_argument(
        "--power", type=float, metavar="P", help="1 to 1.5 (default) finds clusters, 4 outliers"
    )
    command.add_argument(
        "--sphere", action=argparse.BooleanOptionalAction, help="default: unless the power is 2"
    )
    _choice(
        command, "--normalise", ("columns", "spectra"), "each column, or each row as a spectrum"
    )


def _som(command: argparse.ArgumentParser) -> None:
    _data(command)
    _label(command)
    command.add_argument(
        "--grid", type=grid, metavar="ROWSxCOLS", help="default: from the number of rows"
    )
    _choice(command, "--topology", ("rect", "hex"), "default: rect")
    command.add_argument("--toroidal", action="store_true", help="join opposite edges")
    _choice(command, "--neighbourhood", ("gaussian", "bubble", "step"), "default: gaussian")
    command.add_argument(
        "--radius", type=pair, metavar="START[,END]", help="default: as far down as order allows"
    )
    _choice(command, "--init", ("pca", "random"), "default: pca")
    command.add_argument(
        "--clusters", type=int, metavar="N", help="of units; default: the clearest number"
    )
    _specimen(command, "rows that share a value here are replicates")
    _choice(command, "--reduce", _PROJECTIONS, "project the rows first")
    _projecting(command)
    command.add_argument(
        "--no-compare", action="store_true", help="with --reduce, skip the map without it"
    )
    _running(command)


def _project(command: argparse.ArgumentParser) -> None:
    _data(command)
    _label(command)
    _choice(command, "--method", _PROJECTIONS, "default: cmlhl, with the others beside it")
    _projecting(command)
    _restarts(command)
    _specimen(command, "rows that share a value here are replicates")
    _running(command)


def _targets(command: argparse.ArgumentParser, required: bool, help: str) -> None:
    command.add_argument(
        "--target", action="append", default=[], required=required, metavar="COL[,COL]", help=help
    )


def _train(command: argparse.ArgumentParser) -> None:
    _data(command)
    _targets(command, True, "the columns to predict")
    _choice(command, "--task", ("regression", "classification"), "default: by each target's values")
    command.add_argument(
        "--hidden", type=sizes, metavar="N[,N]", help="0 for none; default: from the table's size"
    )
    _choice(command, "--activation", ("tanh", "logistic"), "default: tanh")
    _choice(
        command,
        "--trainer",
        ("backprop", "drs"),
        "drs is directed random search; default: backprop",
    )
    _restarts(command)
    command.add_argument(
        "--validation",
        type=float,
        metavar="FRACTION",
        help="rows that choose the network; default: 0.15",
    )
    command.add_argument(
        "--test",
        type=float,
        default=0.15,
        metavar="FRACTION",
        help="rows that only score it; default: 0.15",
    )
    command.add_argument(
        "--max-error", type=float, metavar="MSE", help="stop once the training error is this low"
    )
    _specimen(command, "rows that share a value here are set aside together")
    _running(command)


def _segments(command: argparse.ArgumentParser) -> None:
    _data(command)
    _targets(command, False, "the responses; with --model, by default all of the model's")
    command.add_argument(
        "--where",
        action="append",
        default=[],
        metavar="'COL<VALUE'",
        help="a limit; repeat for more",
    )
    command.add_argument("--model", help="sweep this model over the range of DATA's factors")
    command.add_argument(
        "--sort", metavar="COL", help="from the centre outwards; default: the first response"
    )
    command.add_argument(
        "--descending", action="store_true", help="put the highest values at the centre"
    )
    command.add_argument(
        "--zoom", type=float, metavar="FRACTION", help="of the rows; default: the feasible ones"
    )
    _out(command)
    _device(command)
    command.add_argument(
        "--seed", type=int, default=0, metavar="N", help="for sweeps of many factors"
    )


def _factors(command: argparse.ArgumentParser) -> None:
    _data(command)
    _label(command)
    command.add_argument(
        "--class",
        dest="target_class",
        metavar="NAME",
        help="the outcome; default: the rarer of two",
    )
    command.add_argument(
        "--hidden", type=sizes, metavar="N", help="0 is the NNSOM paper's method; default: 8"
    )
    _restarts(command)
    _running(command)


def _example(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "name", metavar="NAME", help="disk-drive, distributions, street-market, iris, wine, ..."
    )
    command.add_argument(
        "--rows", type=int, metavar="N", help="of a generated table; for disk-drive, off the grid"
    )
    command.add_argument("--seed", type=int, default=0, metavar="N")
    command.add_argument(
        "--setting", type=pair, metavar="KA,K1", help="disk-drive: whose step response to draw"
    )
    command.add_argument(
        "--best",
        type=float,
        metavar="SHARE",
        help="street-market: where, from 0 to 1, the peak lies",
    )
    _out(command)


def _predict(command: argparse.ArgumentParser) -> None:
    command.add_argument("model", metavar="MODEL", help="a model.npz, or the folder that holds it")
    _data(command, roles=False)
    _out(command)
    _device(command)


def _build(command: argparse.ArgumentParser) -> None:
    command.add_argument("board", metavar="BOARD", help="such as ulx3s-85f")
    _out(command)


def _flash(command: argparse.ArgumentParser) -> None:
    command.add_argument("board", metavar="BOARD", help="such as ulx3s-85f")
    command.add_argument(
        "--persistent",
        action="store_true",
        help="write the board's flash, which outlasts the power",
    )


def _bench(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--workload",
        action="append",
        choices=("narrow", "wide", "map-small", "map-deep"),
        help="default: all four",
    )
    command.add_argument(
        "--shapes", action="store_true", help="time a range of other shapes instead"
    )
    command.add_argument(
        "--no-board", action="store_true", help="skip simulating the full-size board"
    )
    command.add_argument(
        "--seconds", type=float, default=0.25, help="of each timed run; default: 0.25"
    )
    _out(command)


def _ui(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--port", type=int, default=8765, metavar="N", help="on this computer only; default: 8765"
    )
    command.add_argument(
        "--no-browser", action="store_true", help="print the address without opening it"
    )


def _export(command: argparse.ArgumentParser) -> None:
    command.add_argument("--tiles", type=int, default=1, metavar="N", help="default: 1")
    command.add_argument(
        "--lanes", type=int, default=8, metavar="N", help="in each tile; default: 8"
    )
    command.add_argument(
        "--data-words", type=int, default=1 << 16, metavar="N", help="of the memory that you attach"
    )
    _choice(
        command,
        "--family",
        ("generic", "ecp5", "ice40"),
        "whose RAMs and multipliers; default: generic",
    )
    _out(command)


_COMMANDS: dict[str, tuple[str, Callable[[argparse.ArgumentParser], object]]] = {
    "view": ("draw a table in 2-D, and say whether its classes separate", _view),
    "survey": ("judge one class in each of many tables", _survey),
    "som": ("train a self-organising map", _som),
    "project": ("project a table with CMLHL, MLHL or PCA", _project),
    "train": ("train a network to predict some columns", _train),
    "predict": ("apply a saved model to new rows", _predict),
    "segments": ("draw circle segments, and find the rows that meet limits", _segments),
    "factors": ("find the factor that matters most to an outcome, and its best value", _factors),
    "example": ("write out an example table", _example),
    "ui": ("open the workbench in a browser", _ui),
    "build": ("build a board's bitstream", _build),
    "flash": ("build a board's bitstream if need be, and load it", _flash),
    "devices": ("list the devices that may be there", lambda command: None),
    "selftest": ("check a board or the simulator against the golden model", _device),
    "export": ("write the core as Verilog", _export),
    "bench": ("time training beside other tools", _bench),
    "simulate": ("run a simulated board, and print its serial port", lambda command: None),
}


def parser() -> argparse.ArgumentParser:
    top = _Parser(
        prog="neuroplane",
        description=(
            "Train small neural networks on an FPGA or the CPU, and draw what is in a table."
        ),
        epilog="Try: neuroplane view example:wine",
    )
    top.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (summary, define) in _COMMANDS.items():
        define(
            commands.add_parser(
                name,
                help=summary,
                description=f"{summary[0].upper()}{summary[1:]}.",
                allow_abbrev=False,
            )
        )
    return top


def options_of(name: str) -> list[argparse.Action]:
    command = argparse.ArgumentParser(add_help=False)
    _COMMANDS[name][1](command)
    return [action for action in command._actions if action.option_strings]
