"""The command line's grammar. It imports nothing heavy, so that --help is instant."""

import argparse
from collections.abc import Callable
from typing import Any, NoReturn

from .errors import InputError

_CRITERIA = ("reconstruct", "classes", "index", "random", "all")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any) -> NoReturn:  # type: ignore[override]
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


def _predict(command: argparse.ArgumentParser) -> None:
    command.add_argument("model", metavar="MODEL", help="a model.npz, or the folder that holds it")
    _data(command, roles=False)
    _out(command)
    _device(command)


def _build(command: argparse.ArgumentParser) -> None:
    command.add_argument("board", metavar="BOARD", help="such as ulx3s-85f")
    _out(command)


_COMMANDS: dict[str, tuple[str, Callable[[argparse.ArgumentParser], object]]] = {
    "view": ("draw a table in 2-D, and say whether its classes separate", _view),
    "survey": ("judge one class in each of many tables", _survey),
    "predict": ("apply a saved model to new rows", _predict),
    "build": ("build a board's bitstream", _build),
    "simulate": ("run a simulated board, and print its serial port", lambda command: None),
}


def parser() -> argparse.ArgumentParser:
    top = _Parser(
        prog="neuroplane",
        description="Train small neural networks on an FPGA or the CPU, and draw what is in a table.",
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
