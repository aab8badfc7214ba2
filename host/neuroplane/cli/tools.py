"""The commands that analyse no table. Each runs its module in `commands`, imported only then."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import click
from click import option

from .analyses import DEVICES, OUT, traced

_BOARD = click.argument("name", metavar="BOARD")


def _gains(text: str) -> tuple[float, float]:
    ka, k1 = map(float, text.split(","))
    return ka, k1


def _tool(name: str, summary: str, *parameters: Callable[[Any], Any]) -> click.Command:
    def run(**given: Any) -> Any:
        return import_module(f".commands.{name}", __package__).run(**given)

    command = click.Command(name, {"show_default": True}, run, help=summary, short_help=summary)
    for add in parameters:
        add(command)
    return command


TOOLS = [
    _tool(
        "example",
        "Write out an example table, such as disk-drive, street-market or wine",
        click.argument("name"),
        option("--rows", type=int, help="of a generated table; for disk-drive, off the grid"),
        option("--seed", default=0),
        option(
            "--setting", type=_gains, metavar="KA,K1", help="disk-drive: whose response to draw"
        ),
        option("--best", type=float, help="street-market: where, from 0 to 1, the peak lies"),
        OUT,
    ),
    _tool(
        "ui",
        "Open the workbench in a browser",
        option("--port", type=click.IntRange(0, 65535), default=8765, help="on this computer only"),
        option("--no-browser", is_flag=True, help="print the address without opening it"),
    ),
    _tool("build", "Build the bitstream of a board, such as ulx3s-85f or FILE.py", _BOARD, OUT),
    _tool(
        "flash",
        "Build a board's bitstream if need be, and load it",
        _BOARD,
        option("--persistent", is_flag=True, help="write the flash, which outlasts the power"),
        option(
            "--bootloader",
            type=click.Choice(("keep", "overwrite"), case_sensitive=False),
            help="if the flash may hold one",
        ),
    ),
    _tool(
        "devices",
        "List the devices that may be there",
        click.argument("name", metavar="[BOARD]", required=False),
    ),
    _tool("selftest", "Check a board or the simulator against the golden model", DEVICES, traced),
    _tool(
        "testbench",
        "Run the gateware's cocotb benches, or those of your own file",
        click.argument("file", metavar="[FILE.py]", required=False),
        option(
            "--design",
            "names",
            multiple=True,
            metavar="NAME",
            help="default: all, or core for a file",
        ),
        option("--test", metavar="NAME", help="run only this bench"),
        option("--waves", is_flag=True, help="write DESIGN.fst; for one --test, or a file"),
        OUT,
    ),
    _tool(
        "export",
        "Write a saved model as a core for your own design, or else the untrained core",
        click.argument("model", required=False),
        option(
            "--bus",
            type=click.Choice(("stream", "wishbone"), case_sensitive=False),
            help="default: stream",
        ),
        option(
            "--family",
            type=click.Choice(("generic", "ecp5", "ice40"), case_sensitive=False),
            help="whose RAMs and multipliers; default: generic",
        ),
        option("--tiles", type=int, help="default: the fewest that hold the model, or 1"),
        option("--lanes", type=int, help="in each tile; default: 8, or 4 for a model on ice40"),
        option("--one-member", is_flag=True, help="of an ensemble, for a smaller, quicker core"),
        option("--core", metavar="FOLDER", help="fit the model to the core of this earlier export"),
        option("--prefix", metavar="NAME", help="of the model's names in C; default: neuroplane"),
        option("--data-words", type=int, help="without a model: of your memory; default: 65536"),
        OUT,
    ),
    _tool(
        "import",
        "Make a model file of the weights that an exported core has learnt",
        click.argument("exported", metavar="FOLDER"),
        click.argument("weights"),
        OUT,
    ),
    _tool(
        "bench",
        "Time training beside other tools",
        option("--workload", "names", multiple=True, metavar="NAME", help="default: all"),
        option("--shapes", is_flag=True, help="time a range of other shapes instead"),
        option("--no-board", is_flag=True, help="skip simulating the full-size board"),
        option("--seconds", default=0.25, help="of each timed run"),
        OUT,
    ),
    _tool("simulate", "Run a simulated board, and print its serial port", traced),
]
