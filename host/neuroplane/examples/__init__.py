"""The tables that `example:NAME` stands for."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from ..errors import InputError


def _bundled(name: str) -> pd.DataFrame:
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{name}")()
    frame = pd.DataFrame(bunch.data, columns=bunch.feature_names)
    return frame.assign(**{"class": np.asarray(bunch.target_names)[bunch.target]})


def _diabetes() -> pd.DataFrame:
    from sklearn.datasets import load_diabetes

    return load_diabetes(as_frame=True, scaled=False).frame.rename(
        columns={"target": "progression"}
    )


def _cubes() -> pd.DataFrame:
    """Synthetic: 100 points in each of two unit cubes that lie apart in seven dimensions."""
    points = np.random.RandomState(0).uniform(size=(200, 7)).round(4)
    points[100:] += 1.2
    frame = pd.DataFrame(points.round(4), columns=[f"x{axis + 1}" for axis in range(7)])
    return frame.assign(**{"class": np.repeat(["first", "second"], 100)})


EXAMPLES: dict[str, Callable[[], pd.DataFrame]] = {
    "iris": partial(_bundled, "iris"),
    "wine": partial(_bundled, "wine"),
    "breast-cancer": partial(_bundled, "breast_cancer"),
    "digits": partial(_bundled, "digits"),
    "diabetes": _diabetes,
    "cubes": _cubes,
}


def example_table(name: str) -> pd.DataFrame:
    make = EXAMPLES.get(name.casefold().replace("_", "-"))
    if make is None:
        raise InputError(f"there is no example {name!r}; there are {', '.join(EXAMPLES)}")
    return make()
