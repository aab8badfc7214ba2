"""From a table and a method's settings to its result. Every face of the product comes this way."""

from collections.abc import Sequence
from copy import copy
from pathlib import Path
from typing import Any

from neuroplane.data.options import ReadOptions, Roles
from neuroplane.data.tables import Columns, Table, assign_roles
from neuroplane.devices import Device, using
from neuroplane.options import check

from .catalogue import method_of
from .estimator import draw_seed
from .result import Result


def read_for(settings: Any, source: str | Path, options: ReadOptions, roles: Roles) -> Table:
    """The table as the method of these settings reads it."""
    check(settings)
    if read := getattr(method_of(settings).analysis, "read", None):
        return read(settings, source, options, roles)
    return assign_roles(Columns.read(source, options), roles)


def analyse(
    table: Table | str | Path, settings: Any, device: str | Sequence[str] | Device = "cpu"
) -> Result:
    """Runs the method that `settings` belong to, on a table from `read_table` or on a file."""
    analysis, settings = method_of(settings).analysis, copy(settings)
    check(settings)
    if hasattr(settings, "random_state"):
        settings.random_state = draw_seed(settings.random_state)
    if not isinstance(table, Table):
        table = read_for(settings, table, ReadOptions(), Roles())
    with using(device) as opened:
        before = opened.cycles
        result: Result = analysis.run(table, settings, opened)
        result.device, result.cycles = opened.name, opened.cycles_since(before)
    return result
