"""The `neuroplane` command."""

import gc
import io
import logging
import shlex
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from ..errors import NeuroplaneError
from ..wording import printable
from .options import parser

BAD_INPUT, INTERRUPTED = 2, 130


def _complain(message: object) -> None:
    print(f"neuroplane: {printable(message)}", file=sys.stderr)


def execute(words: Sequence[str], resumable: bool = True) -> Any:
    """Runs a command, and gives what it gives: an exit status, or an analysis's `Finished`."""
    arguments = parser().parse_args(words)
    arguments.command_line = shlex.join(["neuroplane", *words])
    from .commands.attach import attached

    with attached(arguments, resumable) as arguments.attachment:
        return import_module(f".commands.{arguments.command}", __package__).run(arguments)


def main(argv: Sequence[str] | None = None) -> int:
    # Importing the scientific libraries makes many objects and hardly any garbage.
    gc.set_threshold(50_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    log, to_terminal = logging.getLogger("neuroplane"), logging.StreamHandler()
    log.addHandler(to_terminal)
    log.setLevel(logging.INFO)
    try:
        status = execute(list(sys.argv[1:] if argv is None else argv) or ["--help"])
        return status if isinstance(status, int) else 0
    except NeuroplaneError as error:
        _complain(error)
        return BAD_INPUT
    except MemoryError:
        _complain("there is not enough memory for this job")
        return BAD_INPUT
    except OSError as error:
        _complain(f"{error.filename or 'the system reports'}: {error.strerror or error}")
        return BAD_INPUT
    except KeyboardInterrupt as interruption:
        _complain("; ".join(["interrupted", *getattr(interruption, "__notes__", ())]))
        return INTERRUPTED
    finally:
        log.removeHandler(to_terminal)
