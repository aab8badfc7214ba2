"""Default 10x14 maps beside MiniSom's best ordered ones: map_quality.py FILE..."""

import sys
from pathlib import Path

import numpy as np
from minisom import MiniSom
from scipy.spatial.distance import cdist

from neuroplane import SelfOrganizingMap, read_table

GRID = (10, 14)
SIGMAS = (1.5, 2, 2.5, 3, 3.5, 4)
MOST_TOPOGRAPHIC_ERROR = 0.05


def best_minisom_error(scaled: np.ndarray, samples: int) -> float:
    ordered = []
    for sigma in SIGMAS:
        peer = MiniSom(*GRID, scaled.shape[1], sigma=sigma, random_seed=0)
        peer.pca_weights_init(scaled)
        peer.train(scaled, samples, random_order=True)
        if peer.topographic_error(scaled) <= MOST_TOPOGRAPHIC_ERROR:
            ordered.append(peer.quantization_error(scaled))
    return min(ordered, default=np.nan)


for file in map(Path, sys.argv[1:]):
    values = read_table(file).features.to_numpy()
    ours = SelfOrganizingMap(GRID).fit(values)
    spans = np.maximum(np.ptp(values, axis=0), 1e-12)
    # A map leaves an odd row out of its scale, so its error is measured again in MiniSom's.
    error = cdist(values / spans, ours.codebook_.reshape(-1, len(spans)) / spans).min(axis=1).mean()
    theirs = best_minisom_error((values - values.min(axis=0)) / spans, ours.steps_)
    print(
        f"| {file.stem} | {ours.quantization_error_:.4f} | {ours.topographic_error_:.3f} "
        f"| {error:.4f} | {theirs:.4f} |"
    )
