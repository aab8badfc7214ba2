"""The tables that `example:NAME` stands for."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from neuroplane.errors import InputError

from .disk_head import disk_drive
from .synthetic import cubes, distributions, street_market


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


GENERATED: dict[str, Callable[..., pd.DataFrame]] = {
    "disk-drive": disk_drive,
    "distributions": distributions,
    "street-market": street_market,
    "cubes": cubes,
}
EXAMPLES: dict[str, Callable[..., pd.DataFrame]] = {
    "iris": partial(_bundled, "iris"),
    "wine": partial(_bundled, "wine"),
    "breast-cancer": partial(_bundled, "breast_cancer"),
    "digits": partial(_bundled, "digits"),
    "diabetes": _diabetes,
    **GENERATED,
}


def example_name(wanted: str) -> str:
    name = wanted.casefold().replace("_", "-")
    if name not in EXAMPLES:
        raise InputError(f"there is no example {wanted!r}; there are {', '.join(EXAMPLES)}")
    return name


def example_table(name: str) -> pd.DataFrame:
    return EXAMPLES[example_name(name)]()
