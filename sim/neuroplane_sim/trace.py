"""What a simulator is asked to record."""

from dataclasses import dataclass
from pathlib import Path

DEFAULT_CYCLES = 50_000


@dataclass(frozen=True)
class Trace:
    """Every signal, in FST: the first `cycles` of runs, and as many of the requests around them."""

    file: Path
    cycles: int = DEFAULT_CYCLES
