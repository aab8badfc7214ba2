"""Chooses views that hold on rows which their networks did not learn.

Each restart skips one fold of the training rows. The error on those rows, pooled over the restarts,
chooses the epoch: one restart's few validation rows would mostly choose by luck.
"""

from collections.abc import Iterator

import numpy as np

from neuroplane.methods.evaluation import WIDTH, activations
from neuroplane_reference.formats import Floats, Words, to_float
from neuroplane_reference.jobs import Network

from .by_readability import COMFORTABLE_MARGIN, Sample
from .gain import first_layer_over
from .readability import Cloud, Separation
from .search import Choice, History

FOLDS = 8

# A class's error includes this much of the mean class's, since its picture shows them all.
_OTHERS_SHARE = 0.5
_ERROR_COST = 0.25
# Errors within this factor of the least are as good as it.
_TIE = 1.1
_PATIENCE = 2
# The error on fitted rows, over that on validation rows.
_MEMORISED = 0.75
# Errors, over that of a constant output.
_LEARNT, _HARMLESS, _UNLEARNT = 0.05, 0.1, 0.75
_CELLS_AT_A_TIME = 1 << 22


def quiet_start(network: Network, weights: Words) -> Words:
    """Shrinks the first layer. What a column's random start adds to a view is never unlearnt."""
    return first_layer_over(network, weights, np.sqrt(network.sizes[0]))


class ByValidation:
    """`targets` are those of the sample's rows, and `validating` marks what each restart skips."""

    def __init__(
        self, history: History, sample: Sample, targets: Words, validating: np.ndarray
    ) -> None:
        self.history, self._sample, self._targets = history, sample, to_float(targets)
        self._validating = validating
        self._chance = self._by_class(self._targets.var(axis=0))
        # For each checkpoint, each restart's error for each class, on all the sample's rows.
        self._errors: list[Floats] = []

    def _by_class(self, errors: Floats) -> Floats:
        """From errors by output, on the last axis."""
        mean = errors.mean(axis=-1, keepdims=True)
        own = errors if errors.shape[-1] > 2 else mean.repeat(self._sample.judged, axis=-1)
        return np.asarray((own + _OTHERS_SHARE * mean) / (1 + _OTHERS_SHARE))

    def _outputs(self, weights: Words) -> Iterator[Floats]:
        width = int(np.clip(_CELLS_AT_A_TIME // self._targets.size, 1, WIDTH))
        for first in range(0, len(weights), width):
            group = weights[first : first + width]
            yield from activations(self.history.network, group, self._sample.inputs)

    def score(self, weights: Words) -> Iterator[int]:
        # On fitted rows and on validation rows.
        totals = np.empty((2, len(weights), self._targets.shape[1]))
        for restart, outputs in enumerate(self._outputs(weights)):
            squares, validating = (outputs - self._targets) ** 2, self._validating[restart]
            totals[:, restart] = squares[~validating].sum(axis=0), squares[validating].sum(axis=0)
            yield restart
        rows = np.maximum([[(~self._validating).sum()], [self._validating.sum()]], 1)
        self.history.class_errors.append(self._by_class(totals.sum(axis=1) / rows))
        self._errors.append(self._by_class(totals.sum(axis=0) / len(self._targets)))

    def _separation(self, checkpoint: int, restart: int, code: int) -> Separation:
        weights = self.history.weights[checkpoint][restart, None]
        points = self._sample.positions(self.history.network, weights)[0]
        return Cloud(points).separate(self._sample.codes == code, for_new_rows=True)

    def _clear(self, code: int) -> bool:
        errors = self._errors[-1][:, code]
        if errors.min() > _LEARNT * self._chance[code]:
            return False
        return self._separation(-1, int(errors.argmin()), code).margin >= COMFORTABLE_MARGIN

    @property
    def settled(self) -> bool:
        """Only memorising tells a class that is done from one on a plateau."""
        fitted, validation = np.swapaxes(self.history.class_errors, 0, 1)
        earlier = validation[:-_PATIENCE].min(axis=0, initial=np.inf)
        memorising = fitted[-1] < _MEMORISED * np.minimum(validation[-1], self._chance)
        stale = memorising & (earlier <= _TIE * validation.min(axis=0))
        return all(map(self._clear, np.flatnonzero(~stale).tolist()))

    def _outputs_of(self, weights: Words, output: int) -> Floats:
        """Of one output neuron, shaped (restarts, rows)."""
        network = self.history.network
        neuron = network.layers(weights)[-1][:, output]
        kept = np.hstack([weights[:, : network.layer_starts[-2]], neuron])
        return activations(Network((*network.sizes[:-1], 1)), kept, self._sample.inputs)[..., 0]

    def _restart(self, checkpoint: int, code: int) -> int:
        """The most typical of the better half. The very best has often memorised a wrong label."""
        errors = self._errors[checkpoint][:, code]
        better = np.argsort(errors, kind="stable")[: min(-(-len(errors) // 2), WIDTH)]
        if errors.min() > _UNLEARNT * self._chance[code]:
            # The outputs say nothing yet, though the bottleneck may.
            strays = [self._separation(checkpoint, restart, code).strays for restart in better]
            return int(better[np.argmin(strays)])
        output = min(code, self._targets.shape[1] - 1)
        outputs = self._outputs_of(self.history.weights[checkpoint][better], output)
        typical = np.median(outputs, axis=0)
        oddness = ((outputs - typical) ** 2).mean(axis=1)
        ranked = better[np.argsort(oddness + _ERROR_COST * errors[better], kind="stable")].tolist()
        if np.abs(typical - self._targets[:, output]).max() < 0.5:
            # Most restarts get each row right, so a stray would be an accident of one.
            clean = (each for each in ranked if not self._separation(checkpoint, each, code).strays)
            return int(next(clean, ranked[0]))
        return int(ranked[0])

    def choices(self) -> list[Choice]:
        fitted, validation = np.swapaxes(self.history.class_errors, 0, 1)
        # A picture misleads by as much as its fitted rows look better than others.
        flattery = np.maximum(validation - fitted - _HARMLESS * self._chance, 0)
        choices: list[Choice] = []
        for code, at in enumerate((validation + flattery).argmin(axis=0).tolist()):
            mirrors = code and self._sample.mirrored
            restart = choices[0].restart if mirrors else self._restart(at, code)
            choices.append(Choice(at, restart, self._errors[at][restart].sum()))
        return choices
