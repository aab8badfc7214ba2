import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from minisom import MiniSom
from scipy.linalg import subspace_angles
from scipy.spatial.distance import cdist
from scipy.stats import ortho_group

from neuroplane import Projection, SelfOrganizingMap, SomSettings, analyse, read_table
from neuroplane.data.examples import example_table
from neuroplane.methods.maps.replicates import agreement
from neuroplane.methods.projections.neighbours import nearest_is_alike
from neuroplane_reference.grid import Grid

RANDOM = np.random.default_rng(0)
SHEET = RANDOM.uniform(size=(600, 2))


@pytest.mark.parametrize(("rows", "columns"), [(4, 7), (7, 4)])
def test_neighbours_on_hexagonal_maps_that_are_not_square(rows, columns):
    grid = Grid(rows, columns, hexagonal=True)
    around = [
        divmod(unit, columns)
        for unit in np.flatnonzero(grid.squared_distance(np.arange(grid.units), columns + 1) == 1)
    ]
    assert around == [(0, 1), (0, 2), (1, 0), (1, 2), (2, 1), (2, 2)]
    apart = cdist(grid.coordinates, grid.coordinates)
    assert set(zip(*grid.edges, strict=True)) == set(
        zip(*np.nonzero(np.triu(np.isclose(apart, 1))), strict=True)
    )

    model = SelfOrganizingMap(
        (rows, columns), "hex", radius=(0.4, 0.4), init="random", epochs=2
    ).fit(SHEET)
    first, second = np.argsort(cdist(model.words_of(SHEET), model.words_), kind="stable")[:, :2].T
    assert model.topographic_error_ == (apart[first, second] > 1.01).mean() > 0


@pytest.mark.parametrize(("hexagonal", "sides"), [(True, 6), (False, 4)])
def test_every_unit_of_a_torus_has_all_its_neighbours(hexagonal, sides):
    assert set(np.bincount(np.concatenate(Grid(6, 5, hexagonal, toroidal=True).edges))) == {sides}


def test_exports_pictures_and_winners_agree(cli):
    table = example_table("wine").assign(constant=3.5)
    table.to_csv("wine.csv", index=False)
    output = cli("som", "wine.csv", "--grid", "4x9")
    points, codebook, units = output.csv(), output.csv("codebook"), output.csv("units")
    assert list(points) == [
        "row",
        "unit_row",
        "unit_col",
        "cluster",
        "distance",
        "oddness",
        "outlier",
    ]
    assert (points.unit_row.max(), points.unit_col.max()) == (3, 8)
    assert (codebook["constant"] == 3.5).all() and not codebook.isna().any(axis=None)
    values = table.drop(columns=["class", "constant"])
    scale = values.max() - values.min()
    distances = cdist(values / scale, codebook[values.columns] / scale)
    winners = points.unit_row * 9 + points.unit_col
    np.testing.assert_allclose(distances[np.arange(178), winners], distances.min(axis=1), atol=1e-3)
    assert output.result["quantization_error"] == pytest.approx(
        distances.min(axis=1).mean(), abs=1e-3
    )
    assert units.hits.tolist() == np.bincount(winners, minlength=36).tolist()
    pd.testing.assert_frame_equal(
        cli("predict", output.folder, "wine.csv").csv()[list(points)], points
    )

    model = SelfOrganizingMap((4, 9)).fit(table.drop(columns="class"))
    ax = model.plot("proline", Figure().add_subplot())
    centres = [path.vertices[:4].mean(axis=0) for path in ax.collections[0].get_paths()]
    np.testing.assert_allclose(centres, codebook[["unit_col", "unit_row"]], atol=1e-9)
    np.testing.assert_allclose(ax.collections[0].get_array(), codebook["proline"])
    assert ax.yaxis_inverted()


@pytest.mark.parametrize("shape", [(3, 8), (8, 3)])
def test_a_pca_start_lays_the_long_side_along_the_first_axis(shape):
    strong, weak = np.random.default_rng(1).uniform(-1, 1, (2, 500))
    values = np.column_stack([weak, strong, strong + 0.01 * weak, -strong])
    codebook = SelfOrganizingMap(shape, epochs=0).fit(values).codebook_
    along, across = (np.ptp(codebook, axis=axis).mean(axis=0) for axis in np.argsort(shape)[::-1])
    assert along[1] > 10 * along[0] and across[0] > 10 * across[1]


def test_a_file_sorted_by_class_has_its_last_class_learnt():
    centres = np.repeat(np.eye(4), 500, axis=0)
    values = centres + np.random.default_rng(2).normal(0, 0.03, centres.shape)
    distances = (
        SelfOrganizingMap((8, 8), epochs=1)
        .fit(values)
        .distances(values)
        .reshape(4, -1)
        .mean(axis=1)
    )
    assert distances.max() < 1.5 * distances.min() < 0.15


def test_a_long_table_on_a_large_map_stays_under_a_gigabyte(tmp_path):
    pd.DataFrame(RANDOM.normal(size=(200_000, 6)).round(4), columns=list("abcdef")).to_csv(
        tmp_path / "long.csv", index=False
    )
    script = """
from neuroplane.cli.main import main
assert main(["som", "long.csv", "--grid", "40x40"]) == 0
print(next(line.split()[1] for line in open("/proc/self/status") if "VmHWM" in line))
"""
    kilobytes = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).split()[-1]
    assert int(kilobytes) < 1_000_000


def test_a_default_map_fits_better_than_minisoms_best_ordered_one(data):
    """One table, since MiniSom is slow; benchmarks/map_quality.py compares all five."""
    values = read_table(data / "tables" / "glass.csv").features.to_numpy()
    ours, scaled = (
        SelfOrganizingMap((10, 14)).fit(values),
        (values - values.min(axis=0)) / np.ptp(values, axis=0),
    )
    assert ours.topographic_error_ <= 0.05
    peer = MiniSom(10, 14, 9, sigma=2, random_seed=0)
    peer.pca_weights_init(scaled)
    peer.train(scaled, 50_000, random_order=True)
    assert ours.quantization_error_ < peer.quantization_error(scaled)


def test_mlhl_with_a_power_of_two_finds_the_principal_subspace():
    values = read_table("example:wine").features
    found, principal = (
        Projection(method, 3, power=2).fit_transform(values) for method in ("mlhl", "pca")
    )
    assert np.degrees(subspace_angles(found, principal)).max() < 3


@pytest.mark.parametrize("dims", [1, None])
def test_mlhl_finds_a_hidden_bimodal_direction(dims):
    found = 0
    for seed in range(10):
        random = np.random.default_rng(seed)
        sources = random.normal(size=(2000, 5))
        sources[:, 0] = 0.95 * random.choice([-1, 1], 2000) + 0.31 * sources[:, 0]
        first = Projection("mlhl", dims, random_state=seed).fit_transform(
            sources @ ortho_group.rvs(5, random_state=seed)
        )[:, 0]
        found += abs(np.corrcoef(first, sources[:, 0])[0, 1]) > 0.9
    assert found >= 8


@pytest.mark.parametrize("power", [1, 1.5, 4])
def test_cmlhl_stays_bounded(power):
    values = np.random.default_rng(3).laplace(size=(400, 32))
    for dims in (1, 2, 3, 4, 5, 32):
        model = Projection("cmlhl", dims, power=power, restarts=1, epochs=100).fit(values)
        assert 0.1 < model.transform(values).std(axis=0).max() < 2 and not model.notes_


def test_replicate_agreement():
    specimens = np.array(["a", "a", "a", "b", "b", None], object)
    found = agreement(specimens, np.array([1, 2, 1, 2, 3, 3]), np.array([0.1, 0, 0.1, 0.2, 0.1, 0]))
    assert found.table.to_numpy().tolist() == [["a", 3, 1, 2], ["b", 2, 3, 1]]
    assert (found.outliers.tolist(), found.together) == ([1, 3], 0.25)
    assert nearest_is_alike(specimens, np.array([[0], [1], [3], [10], [20], [21.0]])) == 0.6


def test_a_table_without_replicates_claims_nothing_about_them(tmp_path):
    table = example_table("iris").assign(specimen=[f"s{n}" for n in range(150)])
    table.to_csv(tmp_path / "iris.csv", index=False)
    result = analyse(read_table(tmp_path / "iris.csv", specimen="specimen"), SomSettings(epochs=2))
    assert result.record["replicates"]["no projection"]["same_cluster"] is None
    assert [line for line in result.findings if "replicate" in line] == [
        "No specimen has two rows, so there are no replicates to compare."
    ]


@pytest.mark.parametrize(("name", "share"), [("meat", 0.4), ("olive_oil", 0.4), ("wine", 0.85)])
def test_cmlhl_keeps_replicates_together(data, name, share):
    settings = SomSettings(reduce="cmlhl", epochs=5, compare=False)
    result = analyse(data / "spectra" / f"{name}_ftir.csv", settings).record
    assert result["replicates"]["CMLHL"]["nearest_is_replicate"] >= share


def test_spectra_go_through_the_three_steps(cli, data):
    path = data / "spectra" / "olive_oil_ftir.csv"
    output = cli("som", path, "--reduce", "cmlhl", "--grid", "40x40", "--epochs", 100)
    replicates, result, points = output.csv("replicates"), output.result, output.csv()
    assert replicates["replicates"].sum() - replicates["in_cluster"].sum() == len(
        result["outliers"]
    )
    assert result["replicates"].keys() == {"CMLHL", "no projection"}
    assert all(
        each["same_cluster"] > each["same_cluster_by_chance"]
        for each in result["replicates"].values()
    )
    assert re.search(">CMLHL</th><th[^>]*>no projection</th>", output.text("report.html"))
    pd.testing.assert_frame_equal(cli("predict", output.folder, path).csv()[list(points)], points)
