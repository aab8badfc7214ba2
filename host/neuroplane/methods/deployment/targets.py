"""What a network's outputs mean, as plain numbers that other languages can use.

A level is a word of the answer over 4096 times the number of members.
"""

from dataclasses import dataclass

import numpy as np

from neuroplane.methods.models.outputs import NUMBER_LIMIT, WARPED_LIMIT, Output
from neuroplane_reference.formats import ONE, WORD_MIN, quantise
from neuroplane_reference.online import Choice

_ANY_LEVEL = WORD_MIN / ONE, -WORD_MIN / ONE


@dataclass(frozen=True)
class Number:
    """With the level of `word` clipped to `limits`, v is `offset + scale * level`.

    That is the number unless there is a `spread`. Then it is
    `centre + spread * (smearing[0] * exp(v) - smearing[1] * exp(-v)) / 2`.
    """

    name: str
    word: int
    offset: float
    scale: float
    limits: tuple[float, float] = _ANY_LEVEL
    target_limits: tuple[float, float] = _ANY_LEVEL
    """Of a level to learn."""
    centre: float = 0
    spread: float = 0
    smearing: tuple[float, float] = 1, 1


@dataclass(frozen=True)
class Classes:
    """`width` words from `word` on hold the levels, and `class_word` the class's number.

    A class to learn is coded as `coded[1]` for its own output and `coded[0]` for the others. Of two
    classes, only the second has an output.
    """

    name: str
    word: int
    width: int
    class_word: int
    names: list[str]
    levels: tuple[float, float]
    coded: tuple[int, int]
    floor: float
    sharpness: float
    class_weights: list[int]
    row_weights: list[int]
    """The word that ends a row of each class, so that a rare class keeps its weight in learning."""

    @property
    def choice(self) -> Choice:
        return Choice(self.word, self.width, round(ONE * sum(self.levels) / 2))


Target = Number | Classes


def _number(output: Output, word: int) -> Number:
    offset, scale = (output.low + output.high) / 2, (output.high - output.low) / 2 / NUMBER_LIMIT
    if not scale:
        return Number(output.name, word, offset, 0, target_limits=(-NUMBER_LIMIT, -NUMBER_LIMIT))
    if output.warp is None:
        return Number(output.name, word, offset, scale)
    limits = (-WARPED_LIMIT, WARPED_LIMIT), (-NUMBER_LIMIT, NUMBER_LIMIT)
    warp = float(output.warp.centre[0]), float(output.warp.spread[0])
    return Number(output.name, word, offset, scale, *limits, *warp, output.smearing)


def _classes(output: Output, word: int, class_word: int) -> Classes:
    names = [str(name) for name in np.asarray(output.classes)]
    weights = np.ones(len(names), int) if output.class_weights is None else output.class_weights
    low, high = quantise([output.low, output.high]).tolist()
    return Classes(
        *(output.name, word, output.width, class_word, names),
        levels=(output.low, output.high),
        coded=(low, high),
        floor=output.floor,
        sharpness=output.sharpness,
        class_weights=weights.tolist(),
        row_weights=np.maximum(quantise(weights / weights.max()), 1).tolist(),
    )


def targets_of(outputs: list[Output]) -> list[Target]:
    targets: list[Target] = []
    word, class_word = 0, sum(output.width for output in outputs)
    for output in outputs:
        is_number = output.classes is None
        targets.append(_number(output, word) if is_number else _classes(output, word, class_word))
        word, class_word = word + output.width, class_word + (not is_number)
    return targets
