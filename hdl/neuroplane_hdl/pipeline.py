"""Small parts that pipelines are made of."""

from collections.abc import Mapping
from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal, Value


def register(m: Module, value: Any, name: str, shape: Any = None) -> Any:
    """`value`, one cycle later. It has no reset: a pipeline flushes itself."""
    output = Signal(value.shape() if shape is None else shape, name=name, reset_less=True)
    m.d.sync += output.eq(value)
    return output


def delays(m: Module, value: Any, name: str, last: int, first: int = 0) -> dict[int, Any]:
    """`value`, which is at stage `first` of a pipeline, at every stage up to `last`."""
    stages = {first: value}
    for stage in range(first + 1, last + 1):
        stages[stage] = register(m, stages[stage - 1], f"{name}_{stage}")
    return stages


def delayed(m: Module, value: Any, name: str, cycles: int) -> Any:
    return delays(m, value, name, cycles)[cycles]


def choose(selector: Any, choices: Mapping[Any, Any], otherwise: Any = 0) -> Any:
    for key, value in choices.items():
        otherwise = Mux(selector == key, value, otherwise)
    return otherwise


def is_any(selector: Any, *keys: Any) -> Value:
    return Cat(selector == key for key in keys).any()


def saturated(value: Value, width: int) -> Value:
    """The signed `value`, clipped to `width` bits."""
    top, sign = value[width - 1 :], value[-1]
    fits = top.all() | ~top.any()
    return Mux(fits, value[:width], Cat((~sign).replicate(width - 1), sign)).as_signed()
