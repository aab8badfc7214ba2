import numpy as np
import pandas as pd
import pytest

import neuroplane
from neuroplane.data.spectra import looks_like_spectra, normalised_spectra

AXIS = np.arange(900, 1300, 10)


def spectra(rows, seed=0):
    """Mixtures of three bands. The first band is high in every other row."""
    random = np.random.default_rng(seed)
    bands = np.exp(-(((AXIS - np.array([[980], [1100], [1220]])) / 30) ** 2))
    amounts = random.normal(1, 0.05, (rows, 3)) + np.outer(np.arange(rows) % 2, [0.6, 0, 0])
    values = amounts @ bands + random.normal(0, 0.003, (rows, len(AXIS)))
    return pd.DataFrame(values, columns=AXIS.astype(str))


def handled(table, seed=1):
    """As if each sample had its own thickness and baseline."""
    gain, offset = np.random.default_rng(seed).uniform(0.5, 2, (2, len(table), 1))
    return table * gain + offset


@pytest.mark.parametrize(
    "estimator",
    [
        neuroplane.BottleneckView(epochs=2, restarts=2),
        neuroplane.SelfOrganizingMap(epochs=2),
        neuroplane.SelfOrganizingMap(epochs=2, reduce="pca"),
        neuroplane.Projection(epochs=2, restarts=2),
        neuroplane.NetworkClassifier(epochs=2, restarts=2),
        neuroplane.FactorMiner(epochs=2, restarts=2),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_no_method_sees_a_spectrums_offset_or_scale(estimator, tmp_path):
    table, labels = spectra(40), np.arange(40) % 2
    trained = estimator.fit(table, labels).weights_sha256_
    # Powers of two leave every bit of a normalised spectrum as it was.
    scaled = table.mul(2.0 ** (np.arange(40) % 3), axis=0)
    assert estimator.fit(scaled, labels).weights_sha256_ == trained
    estimator.save(tmp_path / "model.npz")
    loaded, new = neuroplane.load(tmp_path), spectra(20, seed=2)
    pd.testing.assert_frame_equal(loaded.predict_frame(new), loaded.predict_frame(handled(new)))
    assert not loaded.outside_range(handled(new)).any()
    estimator.set_params(normalise="columns")
    assert estimator.fit(table, labels).weights_sha256_ != trained


def test_a_gap_in_a_spectrum_is_bridged():
    whole = np.array([[1.0, 2, 3, 7], [50, 60, 70, 20]])
    gapped = np.where([False, True, False, False], np.nan, whole)
    np.testing.assert_allclose(normalised_spectra(gapped), normalised_spectra(whole))


def test_counts_and_years_are_no_wavelengths():
    assert looks_like_spectra([str(n) for n in range(400, 701)])
    for numbers in (range(64), range(64, 0, -1), range(1960, 2021)):
        assert not looks_like_spectra([str(n) for n in numbers])
