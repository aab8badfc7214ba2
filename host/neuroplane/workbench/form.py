"""Forms, made from the declarations of the options."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from nicegui import ui

from neuroplane.options import Choice, Option, options_of


def add_fields(
    options: Iterable[Option], typed: dict[str, Any], choices: Mapping[str, Sequence[str]] = {}
) -> None:
    """Each field keeps its content in `typed`. `choices` are for options that declare none."""
    for option in options:
        name, label = option.name, option.flag.replace("-", " ")
        field: ui.checkbox | ui.select | ui.input
        if option.kind is None and option.default is not None:
            field = ui.checkbox(label).props("dense")
            typed.setdefault(name, option.default)
        elif option.kind is None:
            field = ui.select({True: "yes", False: "no"}, label=label, clearable=True)
        elif isinstance(option.kind, Choice) or name in choices:
            offered = option.kind.names if isinstance(option.kind, Choice) else choices[name]
            field = ui.select(list(offered), label=label, clearable=True)
            typed[name] = typed.get(name) if typed.get(name) in offered else None
        else:
            field = ui.input(label, placeholder=option.kind.metavar)
        typed.setdefault(name, None)
        field.bind_value(typed, name).props("dense outlined").tooltip(option.description)


def filled_in(declared: type, typed: Mapping[str, Any]) -> Any:
    """The dataclass with what was typed. An empty field takes its default."""
    return declared(
        **{
            option.name: option.parse(value) if option.kind else value
            for option in options_of(declared)
            if (value := typed.get(option.name)) not in (None, "")
        }
    )
