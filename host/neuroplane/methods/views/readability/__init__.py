"""How simple a curve it takes to separate one class of a 2-D view from the rest."""

from .curve import Curve
from .separation import MAX_INFLECTIONS, Cloud, Separation

__all__ = ["MAX_INFLECTIONS", "Cloud", "Curve", "Separation"]
