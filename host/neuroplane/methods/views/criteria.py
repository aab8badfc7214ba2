"""The four things that a bottleneck network can be asked to put out."""

import numpy as np

from neuroplane_reference.formats import ONE, Indices, Words, quantise
from neuroplane_reference.sampling import seeded_words

SUPERVISED = ("classes", "index")
INPUT_LIMIT = 0.9


def training_rows(
    criterion: str, inputs: Words, codes: Indices, one_class: bool, seed: int
) -> tuple[Words, int]:
    """The inputs followed by their targets, and the number of targets.

    `codes` number the classes from 0. With `one_class`, 0 is that class and 1 is the rest.
    """
    if criterion == "reconstruct":
        return inputs, inputs.shape[1]
    classes = int(codes.max()) + 1
    if criterion == "classes":
        targets = (codes[:, None] == np.arange(classes)) * np.int16(ONE)
    elif criterion == "index":
        targets = quantise(codes == 0 if one_class else codes / classes)[:, None]
    else:
        targets = seeded_words(seed, "targets", len(inputs), round(INPUT_LIMIT * ONE))[:, None]
    return np.hstack([inputs, targets]), targets.shape[1]
