"""Runs a command, and turns whatever a user can mend into one message."""

import gc
import io
import logging
import sys
from collections.abc import Sequence

import click

from neuroplane.errors import NeuroplaneError
from neuroplane.methods.catalogue import METHODS
from neuroplane.wording import printable

from .analyses import analysis_command
from .tools import TOOLS

BAD_INPUT, INTERRUPTED = 2, 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_Commands,
    commands=[*map(analysis_command, METHODS.values()), *TOOLS],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Try: neuroplane view example:wine",
)
@click.version_option(package_name="neuroplane", message="%(version)s")
def neuroplane() -> None:
    """Train small neural networks on an FPGA or the CPU, and draw what is in a table."""


def _complain(message: object, status: int = BAD_INPUT) -> int:
    print(f"neuroplane: {printable(message)}", file=sys.stderr)
    return status


def main(argv: Sequence[str] | None = None) -> int:
    # Importing the scientific libraries makes many objects and hardly any garbage.
    gc.set_threshold(50_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    log, to_terminal = logging.getLogger("neuroplane"), logging.StreamHandler()
    log.addHandler(to_terminal)
    log.setLevel(logging.INFO)
    argv = list(sys.argv[1:] if argv is None else argv) or ["--help"]
    try:
        # Click's own `main` would swallow an interruption, and the note that it carries.
        with neuroplane.make_context("neuroplane", argv) as context:
            return neuroplane.invoke(context) or 0
    except click.exceptions.Exit as leaving:
        return leaving.exit_code
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "neuroplane"
        return _complain(f"{' '.join(error.format_message().split())} (see {command} --help)")
    except NeuroplaneError as error:
        return _complain(error)
    except MemoryError:
        return _complain("there is not enough memory for this job")
    except OSError as error:
        return _complain(f"{error.filename or 'the system reports'}: {error.strerror or error}")
    except KeyboardInterrupt as interruption:
        notes = getattr(interruption, "__notes__", ())
        return _complain("; ".join(["interrupted", *notes]), INTERRUPTED)
    finally:
        log.removeHandler(to_terminal)
