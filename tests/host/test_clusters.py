import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_circles
from sklearn.metrics import adjusted_rand_score

from neuroplane import SelfOrganizingMap, SomSettings, analyse, read_table


def fitted(values, groups=None, **options):
    return SelfOrganizingMap(epochs=20, **options).fit(values, groups=groups)


def clusters_of(model):
    return model.clusters_.ravel()[model.winners_]


CLOUDS = {
    "correlated": lambda r: r.normal(size=(200, 6)) @ r.normal(size=(6, 6)),
    "uniform": lambda r: r.random((200, 2)),
    "skewed": lambda r: r.lognormal(size=(200, 4)),
    "heavy-tailed": lambda r: r.standard_t(2, (200, 4)),
    "small": lambda r: r.normal(size=(25, 4)),
    "wide": lambda r: r.normal(size=(50, 150)),
    "0/1 columns": lambda r: np.hstack([r.normal(size=(200, 2)), r.random((200, 3)) < 0.4]),
    "a category": lambda r: np.hstack([r.random((300, 1)), np.eye(3)[r.integers(3, size=300)]]),
    "ratings": lambda r: r.integers(1, 5, (300, 2)),
    "bent": lambda r: r.uniform(-1, 1, (300, 1)) ** [1, 2] + r.normal(0, 0.05, (300, 2)),
}


@pytest.mark.parametrize("kind", CLOUDS)
def test_a_single_cloud_is_one_cluster(kind):
    assert fitted(CLOUDS[kind](np.random.default_rng(0))).clusters_.max() == 1


def test_a_projection_does_not_turn_a_category_into_clusters():
    assert fitted(CLOUDS["a category"](np.random.default_rng(0)), reduce="pca").clusters_.max() == 1


def test_replicates_are_no_clusters():
    random, specimens = np.random.default_rng(0), np.arange(120) // 3
    values = random.random((40, 3))[specimens] + random.normal(0, 0.002, (120, 3))
    assert fitted(values, specimens).clusters_.max() == 1


def noise(labels, columns):
    return np.random.default_rng(0).normal(size=(len(labels), columns))


GROUPS = {
    "few rows": ([12, 12], lambda y: noise(y, 2) + 9 * y[:, None]),
    "unequal": ([300, 50, 15], lambda y: noise(y, 4) + 7 * np.eye(4)[y]),
    "elongated": (
        [150, 150],
        lambda y: (noise(y, 2) * [10, 1] + np.outer(y, [0, 6])) @ [[1, 1], [1, -1]],
    ),
    "many": ([25] * 16, lambda y: noise(y, 2) + 9 * np.column_stack(np.divmod(y, 4))),
    "wide": ([20] * 3, lambda y: noise(y, 150) + 2 * np.eye(3).repeat(50, axis=1)[y]),
    "beside 0/1 columns": (
        [100, 100],
        lambda y: np.hstack([noise(y, 4)[:, :2] + 5 * y[:, None], noise(y, 4)[:, 2:] > 0]),
    ),
    "in 0/1 columns": ([100, 100], lambda y: 1.0 * (noise(y, 12) + 2.6 * y[:, None] > 1.3)),
    "rings": (
        [200, 200],
        lambda y: make_circles(400, shuffle=False, noise=0.03, factor=0.4, random_state=0)[0],
    ),
}


@pytest.mark.parametrize("kind", GROUPS)
def test_true_groups_are_found(kind):
    sizes, make = GROUPS[kind]
    labels = np.repeat(np.arange(len(sizes)), sizes)
    model = fitted(make(labels))
    assert model.clusters_.max() == len(sizes)
    assert adjusted_rand_score(labels, clusters_of(model)) > 0.9


@pytest.mark.parametrize("seed", range(5))
def test_wine_has_its_three_cultivars(seed):
    table = read_table("example:wine")
    model = fitted(table.features, random_state=seed)
    assert model.clusters_.max() == 3
    assert adjusted_rand_score(table.labels, clusters_of(model)) > 0.75


@pytest.mark.parametrize("seed", range(5))
def test_one_blob_is_said_to_be_one(data, seed):
    settings = SomSettings(epochs=20, random_state=seed)
    result = analyse(data / "cases" / "answers" / "one_blob.csv", settings)
    assert result.record["clusters"] == 1 and "single cloud" in result.findings[0]
    assert set(result.frames["points"]["cluster"]) == {1}


def test_a_cluster_comes_with_what_sets_it_apart_and_its_classes(tmp_path):
    labels = np.repeat([0, 1], [80, 40])
    table = pd.DataFrame(noise(labels, 3), columns=["mass", "heat", "depth"])
    table["heat"] += 100 + 10 * labels
    table["class"] = np.repeat(["cold", "hot"], [85, 35])
    table.to_csv(tmp_path / "two.csv", index=False)
    result = analyse(tmp_path / "two.csv", SomSettings(epochs=20))
    assert result.findings[2] == (
        "Cluster 2, 40 rows: high heat (110 against 100). Classes: hot (35), cold (5)."
    )
    assert result.record["cluster_profiles"][0] == {
        "cluster": 1,
        "rows": 80,
        "columns": ["heat"],
        "classes": {"cold": 80},
    }


def test_a_number_of_clusters_can_be_asked_for():
    assert set(fitted(noise(range(100), 2), clusters=4).clusters_.ravel()) == {1, 2, 3, 4}
