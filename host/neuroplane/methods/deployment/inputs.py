"""How a row's values become a core's words, as plain numbers that other languages can use."""

from dataclasses import dataclass

import numpy as np

from neuroplane.data.scaling import Scaling
from neuroplane.data.sentinels import sentinel_limits
from neuroplane.methods.storage import Model
from neuroplane_reference.formats import quantise


@dataclass(frozen=True)
class Input:
    """Its level is `offset + gain * d`, where d is x - centre, or asinh of that over `spread`.

    A missing value counts as `fill`, and so does a sentinel beyond `plausible`.
    """

    name: str
    low: float
    high: float
    fill: float
    centre: float
    spread: float
    gain: float
    offset: float
    plausible: tuple[float, float] | None


@dataclass(frozen=True)
class Inputs:
    """In the table's own order. A word is 4096 times the level, rounded and clipped to `limits`."""

    columns: list[Input]
    limits: tuple[int, int]
    spectra: bool
    """Each row is first brought to a mean of 0 and a deviation of 1."""
    bridges_gaps: bool
    """Before that, a gap takes the line between its neighbours. Otherwise it takes `fill`."""

    @classmethod
    def of(cls, model: Model, scaling: Scaling, spectra: bool) -> "Inputs":
        estimator, middle = model.estimator, scaling.window.sum(axis=0) / 2
        bridges = estimator.normalisation_ == "spectra"
        fill = estimator.scaling_.fill
        spread = np.zeros_like(middle) if scaling.warp is None else scaling.warp.spread
        centre = middle if scaling.warp is None else np.where(spread, scaling.warp.centre, middle)
        offset = sum(scaling.span) / 2 - np.where(spread, middle * scaling.gain, 0)
        numbers = np.array([scaling.low, scaling.high, fill, centre, spread, scaling.gain, offset])
        plausible = [
            (low, high) if scaling.fills_sentinels and not spectra and np.isfinite(low) else None
            for low, high in np.transpose(sentinel_limits(scaling.low, scaling.high)).tolist()
        ]
        names = [name for feature in model.encoding for name in feature.names]
        columns = [
            Input(name, *each, plausible=limits)  # type: ignore[misc]
            for name, each, limits in zip(names, numbers.T.tolist(), plausible, strict=True)
        ]
        margin = estimator.clip_margin
        low, high = quantise([scaling.span[0] - margin, scaling.span[1] + margin]).tolist()
        return cls(columns, (low, high), spectra, bridges)
