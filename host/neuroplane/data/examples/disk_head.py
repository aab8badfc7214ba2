"""A disk drive's head in a closed loop, with amplifier gain Ka and velocity feedback K1."""

import numpy as np
import pandas as pd

from neuroplane_reference.formats import Floats

KA_RANGE, K1_RANGE = (20, 200), (0.01, 0.10)
SETTLING_BAND = 0.02

_SECONDS, _SAMPLES = 2.0, 4001


def step_responses(ka: float, k1: float, times: Floats) -> tuple[Floats, Floats]:
    """The head's position after a unit step in the command, and in the disturbance."""
    gain = 5000 * ka
    denominator = np.polyadd(np.poly([0, -20, -1000]), [gain * k1, gain])
    poles = np.roots(denominator).astype(complex)
    modes = np.exp(np.outer(times, poles)) / (poles * np.polyval(np.polyder(denominator), poles))
    return 1 + (modes * gain).sum(axis=1).real, -1000 / gain - (modes * (poles + 1000)).sum(
        axis=1
    ).real


def performance(ka: float, k1: float) -> tuple[float, float, float]:
    """Overshoot, 2% settling time in seconds, and the peak response to a disturbance."""
    times = np.linspace(0, _SECONDS, _SAMPLES)
    position, disturbed = step_responses(ka, k1, times)
    miss = np.abs(position - 1)
    last = np.flatnonzero(miss > SETTLING_BAND)[-1]
    settling = np.interp(SETTLING_BAND, miss[[last + 1, last]], times[[last + 1, last]])
    # Without overshoot, the peak is the final value, which the response only approaches.
    return max(0.0, position.max() - 1), float(settling), max(np.abs(disturbed).max(), 0.2 / ka)


def disk_drive(rows: int | None = None, seed: int = 0) -> pd.DataFrame:
    """Ten levels of each factor or, with `rows`, that many random settings."""
    if rows is None:
        settings = np.stack(
            np.meshgrid(np.linspace(*KA_RANGE, 10), np.linspace(*K1_RANGE, 10), indexing="ij"), -1
        )
    else:
        low, high = np.transpose([KA_RANGE, K1_RANGE])
        settings = np.random.RandomState(seed).uniform(low, high, (rows, 2))
    settings = settings.reshape(-1, 2).round(5)
    values = np.hstack([settings, [performance(*setting) for setting in settings]])
    return pd.DataFrame(
        values.round(7), columns=["Ka", "K1", "overshoot", "settling_time", "disturbance"]
    )
