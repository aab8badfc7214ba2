"""The paper's choice: of all restarts and checkpoints, the view that reads best."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from joblib import cpu_count

from neuroplane.methods.evaluation import WIDTH
from neuroplane_reference.formats import Floats, Indices, Words
from neuroplane_reference.jobs import Network

from .encoder import positions
from .readability import MAX_INFLECTIONS, Cloud, Separation
from .search import Choice, History

# A gap this wide, over the cloud's radius, is unlikely to be bettered by more training.
COMFORTABLE_MARGIN = 0.25


@dataclass(frozen=True, eq=False)
class Sample:
    """The labelled training rows on which views compete. The first `judged` codes get a view."""

    inputs: Words
    codes: Indices
    judged: int
    sums: bool

    @property
    def mirrored(self) -> bool:
        """Of two classes, each is the other's rest."""
        return self.judged == 2

    def positions(self, network: Network, weights: Words) -> Floats:
        return positions(network, weights, self.inputs, self.sums)

    def separations(self, points: Floats, most: list[int]) -> list[Separation]:
        """`most` is the number of inflections that is still of interest, for each class."""
        cloud = Cloud(points)
        if self.mirrored:
            return [cloud.separate(self.codes == 0, most=most[0])] * 2
        return [cloud.separate(self.codes == code, most=most[code]) for code in range(self.judged)]


class ByReadability:
    def __init__(self, history: History, sample: Sample) -> None:
        self.history, self._sample = history, sample
        # For each class: rank, all classes' strays, negative margin, checkpoint and restart.
        self._best: dict[int, tuple[Any, ...]] = {}

    def _separations(self, weights: Words) -> Iterator[list[Separation]]:
        with ThreadPoolExecutor(cpu_count()) as pool:
            for first in range(0, len(weights), WIDTH):
                group = weights[first : first + WIDTH]
                clouds = self._sample.positions(self.history.network, group)
                most = [MAX_INFLECTIONS] * self._sample.judged
                for code, ((inflections, _), *_) in self._best.items():
                    most[code] = min(inflections, MAX_INFLECTIONS)
                yield from pool.map(self._sample.separations, clouds, [most] * WIDTH)

    def score(self, weights: Words) -> Iterator[int]:
        checkpoint, strays = len(self.history.strays), []
        for restart, found in enumerate(self._separations(weights)):
            strays.append([each.strays for each in found])
            for code, each in enumerate(found):
                entry = each.rank, sum(strays[-1]), -each.margin, checkpoint, restart
                self._best[code] = min(entry, self._best.get(code, entry))
            yield restart
        self.history.strays.append(np.array(strays))

    @property
    def settled(self) -> bool:
        return all(-entry[2] >= COMFORTABLE_MARGIN for entry in self._best.values())

    def choices(self) -> list[Choice]:
        return [
            Choice(checkpoint, restart, all_strays / len(self._sample.codes))
            for _, all_strays, _, checkpoint, restart in self._best.values()
        ]
