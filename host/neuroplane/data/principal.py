"""Principal components, the baseline that other views are set beside."""

import numpy as np
from scipy.linalg import eigh

from neuroplane_reference.formats import Floats

_FITTED_ROWS = 50_000


def _leading(centred: Floats, count: int) -> tuple[Floats, Floats]:
    """Singular values and axes. A large table is first cut down to its leading directions."""
    if min(centred.shape) > 2 * count:
        wide = len(centred) < centred.shape[1]
        squares = centred @ centred.T if wide else centred.T @ centred
        vectors = eigh(squares, subset_by_index=(len(squares) - count, len(squares) - 1))[1]
        if not wide:
            _, singular, turn = np.linalg.svd(centred @ vectors, full_matrices=False)
            return singular, turn @ vectors.T
        centred = vectors.T @ centred
    _, singular, axes = np.linalg.svd(centred, full_matrices=False)
    return singular[:count], axes[:count]


def principal_axes(values: Floats, count: int) -> tuple[Floats, Floats, Floats]:
    """The mean, and up to `count` leading axes (one a row) with the spread along each."""
    mean = values.mean(axis=0)
    centred = values[:: len(values) // _FITTED_ROWS + 1] - mean
    singular, axes = _leading(centred, count)
    # An axis's sign is arbitrary, and differs between linear algebra libraries.
    signs = np.sign(axes[np.arange(len(axes)), np.abs(axes).round(9).argmax(axis=1)])
    return mean, axes * signs[:, None], singular / np.sqrt(len(centred))


def principal_plane(values: Floats) -> Floats:
    mean, axes, _ = principal_axes(values, 2)
    return np.pad(values @ axes.T - mean @ axes.T, ((0, 0), (0, 2 - len(axes))))
