"""What a network is like, and how long it trains, where no option says."""

import numpy as np

from neuroplane_reference.jobs import Network

CLASS_LEVELS = {"tanh": (-0.9, 0.9), "logistic": (0.05, 0.95), "relu": (-1.0, 1.0)}
_FIRST_WEIGHTS = {"tanh": 0.5, "logistic": 0.3, "relu": 0.4}
_RATES = {"tanh": 0.05, "logistic": 0.4, "relu": 0.15}
_RESTARTS, _FOLDS, _FEW_FOLDS = 16, 8, 5
# Up to so many groups, each is a fold: a designed experiment cannot spare more runs than one.
_LEAVE_ONE_OUT = 32
_MOST_STEPS, _MOST_UPDATES, _MOST_EPOCHS = 600_000, 8_000_000_000, 5000
_FEWEST_STEPS, _FEWEST_EPOCHS, _ENOUGH_EPOCHS = 1000, 2, 40
_LONGER = 4
SEARCH_PASSES, SEARCHERS = 3000, 8


def activation(trainer: str) -> str:
    return "tanh" if trainer == "drs" else "relu"


def hidden(outputs: int, trainer: str) -> tuple[int, ...]:
    return (12,) if trainer == "drs" else (min(max(64, 2 * outputs), 96),)


def first_weight_limit(network: Network, activation: str) -> float:
    return float(_FIRST_WEIGHTS[activation] * min(1, 32 / max(network.sizes[:-1])) ** 0.5)


def rate(network: Network, activation: str) -> float:
    """A linear output layer diverges once the rate times its inputs' energy passes 2."""
    usual = _RATES[activation] * min(1, 32 / network.sizes[0]) ** 0.5
    # About half of the ReLU neurons are silent, and the others are seldom near 1.
    energy = (network.sizes[-2] + 1) * (0.4 if activation == "relu" and network.sizes[2:] else 1)
    return float(min(usual, 1 / energy) if network.linear_output else usual)


def folds_and_restarts(network: Network, rows: int, groups: int) -> tuple[int, int]:
    """Fewer of both where all would leave too few epochs."""
    if groups <= _LEAVE_ONE_OUT:
        return groups, _RESTARTS
    large = _ENOUGH_EPOCHS * rows * network.weight_count * _RESTARTS > _MOST_UPDATES
    return (_FEW_FOLDS, _FEW_FOLDS) if large else (_FOLDS, _RESTARTS)


def run_lengths(network: Network, rows: int, restarts: int) -> list[int]:
    """In epochs, each four times the one before. The rate falls to zero in each."""
    steps = min(
        _MOST_STEPS * max(1, _RESTARTS // restarts),
        _MOST_UPDATES // (network.weight_count * restarts),
    )
    lengths = [int(np.clip(steps // rows, _FEWEST_EPOCHS, _MOST_EPOCHS))]
    while (shorter := lengths[0] // _LONGER) >= max(1, _FEWEST_STEPS / rows):
        lengths.insert(0, shorter)
    return lengths
