"""Options that several methods have."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Annotated, Any

from neuroplane.options import Choice, Number, Numbers, Option

if TYPE_CHECKING:
    from .storage import Model


class _Seed(Number):
    def check(self, name: str, value: Any) -> None:
        """Python callers may also give None or a RandomState, which `draw_seed` checks."""
        if isinstance(value, Integral):
            super().check(name, value)


LAYERS = Numbers(Number(1, 1000), "N[,N]", range(100))
FRACTION = Number(0, 0.9, "FRACTION")

Seed = Annotated[Any, Option("decides all that is random", _Seed(0, 2**63), "seed")]
Restarts = Annotated[int | None, Option("networks to train and choose from", Number(1, 4096))]


@dataclass(eq=False, kw_only=True)
class Training:
    epochs: Annotated[int | None, Option("default: from the table's size", Number(0))] = None
    normalise: Annotated[
        str | None,
        Option("default: as spectra if columns are named like them", Choice("columns", "spectra")),
    ] = None
    random_state: Seed = 0


class UsesModel:
    """For settings that name a model file."""

    model: Any

    @cached_property
    def saved(self) -> "Model":
        from .storage import Model

        return Model.load(self.model)
