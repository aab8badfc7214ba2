"""What is asked for: limits, and perhaps a column to make highest or lowest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from neuroplane.data.factors import Factor
from neuroplane.data.names import find_name
from neuroplane.errors import InputError
from neuroplane_reference.formats import Floats

from .limits import Limit, parse_limits
from .settings import SegmentsSettings

# So that a value on a strict limit counts as a miss.
_LEAST_MISS = 1e-9


@dataclass(frozen=True)
class Aim:
    limits: list[Limit]
    goal: str | None
    highest: bool

    @classmethod
    def of(
        cls, settings: SegmentsSettings, columns: Sequence[str], factors: Sequence[Factor]
    ) -> "Aim":
        if settings.maximise and settings.minimise:
            raise InputError(
                "give --maximise or --minimise, and hold the other column with --where"
            )
        wanted = settings.maximise or settings.minimise
        goal = find_name(wanted, columns, "numeric column") if wanted else None
        return cls(parse_limits(settings.where, columns, factors), goal, bool(settings.maximise))

    def costs(self, table: pd.DataFrame, spreads: pd.Series) -> Floats:
        """By row: the sum of its misses, its goal, and its least room. Less is better.

        Misses and room are in `spreads` of their columns. A row with a gap there misses endlessly.
        """
        misses, least = np.zeros(len(table)), np.full(len(table), np.inf if self.ranges else 0.0)
        for limit in self.limits:
            room = limit.room(table) / (spreads[limit.column] or 1)
            misses += np.where(limit.met(table), 0, _LEAST_MISS - room)
            if limit in self.ranges:
                least = np.minimum(least, room)
        gain = least if self.goal is None else table[self.goal].to_numpy() * (2 * self.highest - 1)
        return np.column_stack([np.where(np.isnan(misses + gain), np.inf, misses), -gain, -least])

    @property
    def ranges(self) -> list[Limit]:
        """The limits that a setting can meet with room to spare."""
        return [limit for limit in self.limits if limit.relation[0] in "<>"]

    @property
    def columns(self) -> list[str]:
        """Those that it judges by."""
        named = [*(limit.column for limit in self.limits), self.goal]
        return list(dict.fromkeys(filter(None, named)))
