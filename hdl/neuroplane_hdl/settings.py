"""A run's settings. Each is written straight into the register that works with it."""

from typing import Any

from amaranth.hdl import Module, Signal
from amaranth.lib import data

from neuroplane_reference.formats import WORD_BITS

from .geometry import bits_for
from .pipeline import register
from .wire import SETTINGS, word_count


def setting_write(layout: data.StructLayout) -> data.StructLayout:
    return data.StructLayout({"strobes": word_count(layout), "data": WORD_BITS})


SETTING_WRITE = setting_write(SETTINGS)


def decode_setting(m: Module, loader: Any, layout: data.StructLayout = SETTINGS) -> Any:
    """A write to the settings, with one strobe for each of their words."""
    write, words = Signal(setting_write(layout)), word_count(layout)
    index = loader.offset[: bits_for(words)]
    for word in range(words):
        m.d.comb += write.strobes[word].eq(register(m, loader.write & (index == word), "strobe"))
    m.d.comb += write.data.eq(loader.data)
    return write


def setting(
    m: Module, write: Any, name: str, width: int | None = None, layout: data.StructLayout = SETTINGS
) -> Signal:
    """The low `width` bits of a setting. Logic that is added after this call may change them."""
    field = layout[name]
    value = Signal(width or field.width, name=name, reset_less=True)
    for low in range(0, len(value), WORD_BITS):
        with m.If(write.strobes[(field.offset + low) // WORD_BITS]):
            m.d.sync += value[low : low + WORD_BITS].eq(write.data)
    return value
