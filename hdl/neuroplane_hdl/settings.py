"""A run's settings. Each is written straight into the register that works with it."""

from typing import Any

from amaranth.hdl import Module, Signal
from amaranth.lib import data

from neuroplane_reference.formats import WORD_BITS

from .geometry import bits_for
from .pipeline import register
from .wire import SETTINGS, word_count

SETTING_WRITE = data.StructLayout({"strobes": word_count(SETTINGS), "data": WORD_BITS})


def decode_setting(m: Module, loader: Any) -> Any:
    """A write to the settings, with one strobe for each of their words."""
    write, words = Signal(SETTING_WRITE), word_count(SETTINGS)
    index = loader.offset[: bits_for(words)]
    for word in range(words):
        m.d.comb += write.strobes[word].eq(register(m, loader.write & (index == word), "strobe"))
    m.d.comb += write.data.eq(loader.data)
    return write


def setting(m: Module, write: Any, name: str, width: int | None = None) -> Signal:
    """The low `width` bits of a setting. Logic that is added after this call may change them."""
    field = SETTINGS[name]
    value = Signal(width or field.width, name=name, reset_less=True)
    for low in range(0, len(value), WORD_BITS):
        with m.If(write.strobes[(field.offset + low) // WORD_BITS]):
            m.d.sync += value[low : low + WORD_BITS].eq(write.data)
    return value
