"""Principal components, the baseline that other views are set beside."""

import numpy as np

from neuroplane_reference.formats import Floats

_FITTED_ROWS = 50_000


def principal_axes(values: Floats, count: int) -> tuple[Floats, Floats, Floats]:
    """The mean, and up to `count` leading axes (one a row) with the spread along each."""
    mean = values.mean(axis=0)
    centred = values[:: len(values) // _FITTED_ROWS + 1] - mean
    _, singular, axes = np.linalg.svd(centred, full_matrices=False)
    axes = axes[:count]
    # An axis's sign is arbitrary, and differs between linear algebra libraries.
    signs = np.sign(axes[np.arange(len(axes)), np.abs(axes).round(9).argmax(axis=1)])
    return mean, axes * signs[:, None], singular[:count] / np.sqrt(len(centred))


def principal_plane(values: Floats) -> Floats:
    mean, axes, _ = principal_axes(values, 2)
    return np.pad(values @ axes.T - mean @ axes.T, ((0, 0), (0, 2 - len(axes))))
