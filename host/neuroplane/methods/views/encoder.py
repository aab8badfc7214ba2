"""From a row's scaled words to its place in a view."""

from dataclasses import dataclass

import numpy as np

from neuroplane.methods.evaluation import activations
from neuroplane_reference.formats import ONE, WORD_MAX, Floats, Words
from neuroplane_reference.jobs import Network

BOTTLENECK = 2
# The training rows span this much of ±1, which leaves room for other rows.
_SPAN = 0.9
_LARGEST_INPUT = 3


def bottleneck_network(inputs: int, hidden: tuple[int, ...], outputs: int) -> Network:
    return Network((inputs, *hidden, BOTTLENECK, *reversed(hidden), outputs))


def first_half(sizes: tuple[int, ...], weights: Words, sums: bool) -> tuple[Network, Words]:
    """The layers up to the bottleneck, of one restart or several.

    For its `sums`, the last layer is linear, and is halved until no input can saturate it.
    """
    network = Network(sizes[: len(sizes) // 2 + 1], linear_output=sums)
    weights = weights[..., : network.weight_count].copy()
    if sums:
        last = network.layers(weights)[-1]
        largest = _LARGEST_INPUT if len(network.sizes) == 2 else 1
        bounds = largest * np.abs(last.astype(np.int64)).sum(axis=-1, keepdims=True)
        # Rounding may add half a unit to each weight, for which ONE is room enough.
        shifts = np.maximum(np.frexp(bounds / (WORD_MAX - ONE))[1], 0)
        last[:] = np.rint(np.ldexp(last.astype(float), -shifts))
    return network, weights


def frame_around(sums: Floats) -> Floats:
    """The centre and the gain of each axis, as two rows."""
    low, high = sums.min(axis=0), sums.max(axis=0)
    return np.array([(low + high) / 2, 2 * _SPAN / np.where(high > low, high - low, 1)])


def framed(outputs: Floats, frame: Floats) -> Floats:
    return np.asarray(np.clip((outputs - frame[0]) * frame[1], -1, 1))


def positions(network: Network, weights: Words, inputs: Words, sums: bool = True) -> Floats:
    """Each row's place in each restart's view of these rows, shaped (restarts, rows, 2)."""
    clouds = activations(*first_half(network.sizes, weights, sums), inputs)
    return np.array([framed(cloud, frame_around(cloud)) for cloud in clouds]) if sums else clouds


@dataclass(frozen=True, eq=False)
class Encoder:
    """A place is `network`'s output, less `frame[0]`, times `frame[1]`, and clipped to ±1."""

    network: Network
    weights: Words
    frame: Floats

    @classmethod
    def of(cls, sizes: tuple[int, ...], weights: Words, frame: Floats | None) -> "Encoder":
        """Without a frame, places are the bottleneck's outputs as they are."""
        half = first_half(sizes, weights, sums=frame is not None)
        return cls(*half, np.array([[0.0, 0], [1, 1]]) if frame is None else frame)

    def outputs(self, inputs: Words) -> Floats:
        return np.asarray(activations(self.network, self.weights[None], inputs)[0])

    def place(self, inputs: Words) -> Floats:
        return framed(self.outputs(inputs), self.frame)
