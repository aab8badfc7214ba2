"""What Data says about a table: its summary, and what became of each column."""

from collections.abc import Callable
from typing import NamedTuple

from neuroplane.data.tables import Table
from neuroplane.data.tables.features import NUMBER, YES_NO
from neuroplane.errors import InputError
from neuroplane.wording import count


class Overview(NamedTuple):
    lines: list[str]
    uses: dict[str, str]
    problem: str = ""
    """Why it is no table. There are then no lines and no uses."""


def _uses(table: Table) -> dict[str, str]:
    def number_of(name: str, *noun: str) -> str:
        return count(len(table.columns[name].categories), *noun)

    uses = {name: f"set aside: {reason}" for name, reason in table.ignored.items()}
    for feature in table.encoding:
        kind = {NUMBER: "numbers", YES_NO: "yes or no"}.get(feature.kind)
        uses[feature.column] = (
            f"feature: {kind or number_of(feature.column, 'category', 'categories')}"
        )
    for name, values in table.targets.items():
        kind = "numbers" if values.dtype.kind == "f" else number_of(name, "class", "classes")
        uses[name] = f"target: {kind}"
    if table.specimen is not None:
        uses[table.specimen] = f"replicates of {number_of(table.specimen, 'specimen')}"
    if table.label is not None:
        uses[table.label] = f"label: {number_of(table.label, 'class', 'classes')}"
    if table.named_by in table.ignored:
        uses[table.named_by] = "set aside: names the rows"
    return uses


def overview(make: Callable[[], Table]) -> Overview:
    try:
        table = make()
    except InputError as error:
        return Overview([], {}, str(error))
    return Overview(table.summary(), _uses(table))
