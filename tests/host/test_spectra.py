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


def faults(table):
    peak = 0.1 * np.exp(-(((AXIS - 1160) / 8) ** 2))
    noise = np.random.default_rng(3).normal(0, 0.03, table.shape)
    return {
        "is too high near 1160": table + peak,
        "has another shape": table.iloc[:, ::-1].set_axis(table.columns, axis=1),
        "is noisy": table + noise,
    }


@pytest.mark.parametrize(
    "estimator",
    [
        neuroplane.SelfOrganizingMap(epochs=100),
        neuroplane.SelfOrganizingMap(epochs=100, reduce="cmlhl"),
        neuroplane.Projection("pca"),
    ],
    ids=["map", "map of a projection", "projection"],
)
def test_spoilt_spectra_are_flagged_with_their_fault_even_in_training(estimator):
    planted = pd.concat(faults(spectra(2, seed=4)).values())
    training = handled(pd.concat([planted, spectra(90)], ignore_index=True))
    assert estimator.fit(training).outliers(training)["outlier"][:6].all()
    new = spectra(200, seed=5)
    assert estimator.outliers(handled(new))["outlier"].mean() < 0.05
    for reason, spoilt in faults(new).items():
        verdicts = estimator.outliers(handled(spoilt))
        assert verdicts["outlier"].all() and verdicts["reason"].str.contains(reason).mean() > 0.9


def test_spectra_are_sphered_only_if_asked():
    def bits(**options):
        return (
            neuroplane.Projection(epochs=5, restarts=1, **options).fit(spectra(40)).weights_sha256_
        )

    assert bits() == bits(sphere=False) != bits(sphere=True)


def test_a_projection_is_set_beside_none(cli):
    table = spectra(30).loc[np.arange(60) // 2].assign(specimen=[f"s{n // 2}" for n in range(60)])
    table.iloc[:, :-1] += np.random.default_rng(6).normal(0, 0.001, (60, len(AXIS)))
    table.iloc[7, 12] += 0.2
    table.to_csv("spectra.csv", index=False)
    output = cli("project", "spectra.csv", "--method", "pca")
    assert output.result["nearest_is_replicate"].keys() == {"pca", "no projection"}
    assert output.result["variance_kept"]["pca"] > 0.99
    assert '>PCA</th><th class="figures">no projection</th>' in output.text("report.html")
    assert output.csv("odd_rows")[["row", "reason"]].to_numpy().tolist() == [
        [8, "the spectrum is too high near 1020"]
    ]
