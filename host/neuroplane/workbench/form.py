"""Forms, made from the declarations of the options."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from nicegui import ui

from neuroplane.errors import InputError
from neuroplane.options import Choice, Option, options_of

_MARKS = {".": "point", ",": "comma"}
_WHAT_TO_TYPE = {
    "N": "a whole number",
    "N[,N]": "whole numbers, such as 16,8",
    "ROWSxCOLS": "rows and columns, such as 10x14",
    "START[,END]": "one number or two, such as 4,1.5",
}


def _default(option: Option) -> str:
    unset = option.kind is None or option.default in (None, ())
    return option.unset if unset else option.argv(option.default)[1]


def _offered(option: Option, choices: Mapping[str, Sequence[str]]) -> dict[Any, str] | None:
    unset: dict[Any, str] = {None: option.unset} if option.default is None else {}
    if option.kind is None:
        return unset | {True: "yes", False: "no"}
    if isinstance(option.kind, Choice):
        return unset | {name: _MARKS.get(name, name) for name in option.kind.names}
    return unset | {name: name for name in choices[option.name]} if option.name in choices else None


def add_fields(
    options: Iterable[Option],
    typed: dict[str, Any],
    choices: Mapping[str, Sequence[str]] = {},
    changed: Callable[[], object] | None = None,
    hints: bool = True,
) -> None:
    """Each field keeps its content in `typed`. `choices` are for options that declare none."""
    for option in options:
        name, help = option.name, option.help.replace("default:", "by default:")
        help = help[0].upper() + help[1:]
        field: ui.checkbox | ui.select | ui.input
        if option.kind is None and option.default is not None:
            typed.setdefault(name, option.default)
            with ui.column().classes("switch gap-0"):
                field = ui.checkbox(option.label).props("dense")
                if hints:
                    ui.label(help).classes("text-xs text-gray-600 pl-7")
        else:
            if offered := _offered(option, choices):
                field = ui.select(offered, label=option.label).props("options-dense")
                typed[name] = typed.get(name) if typed.get(name) in offered else option.default
            else:
                field = ui.input(option.label, placeholder=_default(option))
            # Without reserved space, a long hint wraps and pushes the next field down.
            field.props("dense outlined stack-label hide-bottom-space")
            if hints:
                field.props["hint"] = help
        typed.setdefault(name, None)
        field.bind_value(typed, name).classes(f"option-{option.flag}")
        if changed:
            field.on_value_change(changed)


def _parsed(option: Option, value: Any) -> Any:
    if option.kind is None:
        return value
    try:
        parsed = option.kind.parse(value)
    except ValueError as error:
        wanted = _WHAT_TO_TYPE.get(option.kind.metavar, "a number, such as 0.5")
        raise InputError(f"“{option.label}” takes {wanted}, got {value!r}") from error
    option.kind.check(f"“{option.label}”", parsed)
    return parsed


def filled_in(declared: type, typed: Mapping[str, Any]) -> Any:
    """The dataclass with what was typed. An empty field takes its default."""
    return declared(
        **{
            option.name: _parsed(option, value)
            for option in options_of(declared)
            if (value := typed.get(option.name)) not in (None, "")
        }
    )
