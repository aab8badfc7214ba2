"""The cpu device: vector kernels that give the golden model's bits."""

from .backprop import forward
from .device import CpuDevice
from .kohonen import nearest_units
from .vectors import WIDTH

__all__ = ["WIDTH", "CpuDevice", "forward", "nearest_units"]
