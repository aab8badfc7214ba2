"""The `neuroplane` command."""

import io
import logging
import shlex
import sys
from collections.abc import Sequence
from importlib import import_module

from .errors import NeuroplaneError
from .options import parser
from .wording import printable

BAD_INPUT, INTERRUPTED = 2, 130


def _complain(message: object) -> None:
    print(f"neuroplane: {printable(message)}", file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    log, to_terminal = logging.getLogger("neuroplane"), logging.StreamHandler()
    log.addHandler(to_terminal)
    log.setLevel(logging.INFO)
    attachment = None
    try:
        arguments = parser().parse_args(words or ["--help"])
        arguments.command_line = shlex.join(["neuroplane", *words])
        from .commands.attach import attached

        with attached(arguments) as attachment:
            arguments.attachment = attachment
            return int(
                import_module(f".commands.{arguments.command}", __package__).run(arguments) or 0
            )
    except NeuroplaneError as error:
        _complain(error)
        return BAD_INPUT
    except MemoryError:
        _complain("there is not enough memory for this job")
        return BAD_INPUT
    except OSError as error:
        _complain(f"{error.filename or 'the system reports'}: {error.strerror or error}")
        return BAD_INPUT
    except KeyboardInterrupt:
        kept = attachment and attachment.journal and attachment.journal.checkpoints_kept
        _complain(
            "interrupted" + ("; the same command resumes from the last checkpoint" if kept else "")
        )
        return INTERRUPTED
    finally:
        log.removeHandler(to_terminal)
