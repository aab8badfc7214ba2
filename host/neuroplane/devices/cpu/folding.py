"""Puts spare vector lanes to work when there are few restarts.

A restart takes several neighbouring lanes. They deal out its inputs among them, add up their parts
of the first layer's sums, and all compute the later layers alike. That changes no bit.
"""

from dataclasses import replace

import numpy as np

from neuroplane_reference.formats import Words
from neuroplane_reference.jobs import Network

from .vectors import WIDTH

# With fewer, adding up the parts costs more than it saves.
_FEWEST_INPUTS = 12


def lanes_per_restart(network: Network, restarts: int) -> int:
    return WIDTH >> (restarts - 1).bit_length() if network.sizes[0] >= _FEWEST_INPUTS else 1


def fold(network: Network, weights: Words, lanes_each: int) -> tuple[Network, Words]:
    """The network that each lane holds, and its weights. A restart's first lane has the biases."""
    (columns, neurons), restarts = network.sizes[:2], len(weights)
    terms, split = -(-columns // lanes_each), network.layer_starts[1]
    first = weights[:, :split].reshape(restarts, neurons, columns + 1)
    padded = np.zeros((restarts, neurons, (terms + 1) * lanes_each), np.int16)
    padded[..., :columns], padded[..., terms * lanes_each] = first[..., :-1], first[..., -1]
    dealt = (
        padded.reshape(restarts, -1, lanes_each).swapaxes(1, 2).reshape(restarts * lanes_each, -1)
    )
    lanes = np.hstack([dealt, weights[:, split:].repeat(lanes_each, axis=0)])
    return replace(network, sizes=(terms, *network.sizes[1:])), lanes


def unfold(network: Network, lanes: Words, lanes_each: int) -> Words:
    (columns, neurons), restarts = network.sizes[:2], len(lanes) // lanes_each
    terms = -(-columns // lanes_each)
    split = neurons * (terms + 1)
    dealt = lanes[:, :split].reshape(restarts, lanes_each, split)
    padded = dealt.swapaxes(1, 2).reshape(restarts, neurons, -1)
    first = padded[..., [*range(columns), terms * lanes_each]]
    return np.hstack([first.reshape(restarts, -1), lanes[::lanes_each, split:]])
