"""The best setting under limits, by differential evolution.

It needs no gradients, which a fixed-point network, a category and a count all lack. Its steps are
differences between good settings, so they run along a limit and within a mixture's plane.
"""

from collections.abc import Callable

import numpy as np

from neuroplane import stopping
from neuroplane_reference.formats import Floats

from .space import Space

_POPULATION, _LEADERS = 160, 16
_PATIENCE = 20
_FRESH_SHARE = 0.2

Costs = Callable[[Floats], Floats]
"""For each setting: how far it is from meeting the limits, what is to be least, and a tie-break."""


def ranked(costs: Floats) -> np.ndarray:
    return np.lexsort(costs.T[::-1])


def _trials(space: Space, members: Floats, costs: Floats, random: np.random.RandomState) -> Floats:
    count, factors = members.shape
    leaders = members[random.choice(ranked(costs)[:_LEADERS], count)]
    first, second = members[random.randint(count, size=(2, count))]
    step = random.uniform(0.3, 1, (count, 1))
    trials = members + step * (leaders - members + first - second)
    # Categories have no order, and are only inherited.
    inherited = np.where(random.random_sample(members.shape) < 0.5, leaders, first)
    trials = np.where(space.text, inherited, trials)
    # Some change only a few factors, which is quicker where those act apart.
    changed = random.random_sample(members.shape) < random.choice([0.3, 1], (count, 1))
    trials = np.where(changed, trials, members)
    # And some take a leader with one factor drawn afresh, so that no value is lost for good.
    fresh = np.flatnonzero(random.random_sample(count) < _FRESH_SHARE)
    drawn = np.arange(factors) == random.randint(factors, size=(len(fresh), 1))
    anywhere = space.at(random.uniform(-0.2, 1.2, drawn.shape))
    trials[fresh] = np.where(drawn, anywhere, leaders[fresh])
    return space.snapped(trials)


def search(
    space: Space,
    costs_of: Costs,
    starts: Floats,
    costs: Floats,
    generations: int,
    random: np.random.RandomState,
) -> tuple[Floats, Floats]:
    """The best setting, and all the feasible ones that were met on the way."""
    order = ranked(costs)
    # The best, and as many again from further down, lest they all sit on one hill.
    further = np.geomspace(1, len(order), _POPULATION // 2).astype(int) - 1
    chosen = order[np.concatenate([np.arange(_POPULATION // 2) % len(order), further])]
    members, costs = starts[chosen], costs[chosen]
    tolerance = 1e-5 * costs[:, 1].std()
    feasible, record, waited = [members[:0]], costs[ranked(costs)[0]].copy(), 0
    for _ in range(generations):
        stopping.check()
        trials = _trials(space, members, costs, random)
        tried = costs_of(trials)
        feasible.append(trials[tried[:, 0] == 0])
        better = np.where(
            tried[:, 0] == costs[:, 0], tried[:, 1] <= costs[:, 1], tried[:, 0] < costs[:, 0]
        )
        members[better], costs[better] = trials[better], tried[better]
        leading, waited = costs[ranked(costs)[0]].copy(), waited + 1
        if (leading[:2] < record[:2] - [0, tolerance]).any():
            record, waited = leading, 0
        if waited == _PATIENCE:
            break
    return members[ranked(costs)[0]], np.vstack(feasible)
