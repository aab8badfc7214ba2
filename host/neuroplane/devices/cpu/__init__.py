"""The cpu device: vector kernels that give the golden model's bits."""

from .backprop import forward
from .device import CpuDevice
from .layout import WIDTH
from .winners import nearest_units

__all__ = ["WIDTH", "CpuDevice", "forward", "nearest_units"]
