"""Tables whose right answer is known."""

import numpy as np
import pandas as pd
import pytest

from neuroplane import BottleneckView, SurveySettings, ViewSettings, analyse, load, read_table

SEEDS = range(5)


def noise(rows, columns, seed=0):
    values = np.random.default_rng(seed).normal(size=(rows, columns))
    return pd.DataFrame(values).add_prefix("noise ")


def viewed(tmp_path, frame, **settings):
    frame.to_csv(tmp_path / "table.csv", index=False)
    return analyse(tmp_path / "table.csv", ViewSettings(**settings))


@pytest.mark.parametrize(("file", "column"), [("sentinel999", "a"), ("skewed3", "conc")])
def test_the_known_cases(data, file, column):
    table = read_table(data / "cases" / "answers" / f"{file}.csv")
    for seed in SEEDS:
        for view in analyse(table, ViewSettings(random_state=seed)).record["views"]:
            assert (view["verdict"], view["strays"], view["columns"]) == ("separable", 0, [column])


@pytest.mark.parametrize("fault", ["sentinels", "heavy tail"])
@pytest.mark.parametrize("seed", SEEDS)
def test_an_awkward_column_still_separates(fault, seed):
    values, high = noise(240, 2, seed), np.arange(240) % 3 > 0
    signal = np.where(high, 1, -1) * (0.3 + np.abs(values.pop("noise 0")))
    if fault == "heavy tail":
        values["x"] = np.exp(4 * signal)
    else:
        values["x"] = np.where(np.arange(240) % 60 == 1, -999, signal + 20)
    (view,) = BottleneckView(target_class=True, random_state=seed).fit(values, high).views_
    assert (view.verdict, view.holdout_score.balanced_accuracy) == ("separable", 1)
    assert view.columns == ["x"]


def test_an_overlapping_class_is_drawn_as_mixed_as_it_is():
    values, labels = noise(300, 12), np.arange(300) % 2
    values["noise 0"] += 1.5 * labels
    default, paper = (
        BottleneckView(epochs=512, restarts=8, holdout=share).fit(values, labels).views_[0]
        for share in (0.25, 0)
    )
    # No rule errs on fewer than 23% of such rows.
    assert default.verdict == "overlapping" and default.strays > 0.15 * 225
    assert default.columns[0] == "noise 0"
    assert paper.strays < 0.03 * 300


def test_a_plateau_is_not_taken_for_the_end():
    values = noise(600, 4)
    values.iloc[:, :3] += 0.3 * np.sign(values.iloc[:, :3])
    odd = values.iloc[:, :3].prod(axis=1) > 0
    view = BottleneckView(restarts=16).fit(values, odd).views_[0]
    assert view.confirmed and sorted(view.columns) == ["noise 0", "noise 1", "noise 2"]


def test_points_do_not_pile_up_at_the_walls():
    table = read_table("example:wine")
    sums, outputs = (
        BottleneckView(epochs=256, restarts=4, coordinates=name).fit(table.features, table.labels)
        for name in ("sums", "outputs")
    )
    assert np.abs(sums.embedding_).max() <= 1
    assert (np.abs(sums.embedding_) > 0.85).any(axis=1).mean() < 0.3
    assert (np.abs(outputs.embedding_) > 0.85).any(axis=1).mean() > 0.6


def test_each_class_has_its_own_columns(tmp_path):
    frame, kind = noise(400, 12), np.arange(400) % 4
    frame["weight"] = frame.pop("noise 0") - 8 * (kind == 0)
    frame["mass"] = frame["weight"] + frame.pop("noise 1") / 10
    frame["length"] = frame.pop("noise 2") + 8 * (kind == 1)
    frame["site"] = np.where(kind == 2, "north", np.resize(["east", "south", "west"], 400))
    result = viewed(tmp_path, frame.assign(label=np.array(list("abcd"))[kind]))
    columns = {view["class"]: view["columns"] for view in result.record["views"]}
    # Neither of two copies hides the other, and a text column counts once.
    assert sorted(columns["a"][:2]) == ["mass", "weight"]
    assert (columns["b"][0], columns["c"][0]) == ("length", "site")
    assert sorted(columns["d"]) == ["length", "mass", "site", "weight"]
    assert "Set apart most by length (high)" in " ".join(result.findings)
    result.model.save(tmp_path / "model.npz")
    assert load(tmp_path).views_[0].column_shares == result.estimator.views_[0].column_shares


def test_every_class_lists_its_strays_by_name_and_the_confirmed_lead(tmp_path):
    frame, kind = noise(304, 2), np.append(np.arange(300) % 3, [3] * 4)
    frame += 12 * np.array([[0, 0], [1, 0], [0, 1], [3, 3]])[kind]
    kind[[10, 20]] = 2, 0
    frame = frame.assign(name=[f"S{row}x" for row in range(304)], label=np.array([*"abcd"])[kind])
    result = viewed(tmp_path, frame, restarts=16, epochs=512)
    views, strays = result.record["views"], result.frames["strays"]
    assert [view.confirmed for view in result.estimator.views_] == [True, True, True, False]
    assert (views[-1]["verdict"], views[-1]["strays"]) == ("too-few-rows", 0)
    listed = strays.groupby("view_class")["name"].agg(list).to_dict()
    assert listed == {"a": ["S20x"], "b": ["S10x"], "c": ["S10x", "S20x"]}
    assert "Strays: S10x (row 11), S20x (row 21)." in " ".join(result.findings)


def test_a_rare_class_is_not_given_up():
    values, rare = noise(4000, 2), np.arange(4000) < 120
    values["noise 0"] += 3.3 * rare
    view = BottleneckView(target_class=True, epochs=16, restarts=8).fit(values, rare).views_[0]
    assert view.verdict == "mostly-separable" and view.holdout_score.class_right >= 26


def test_a_survey_counts_only_what_is_confirmed(tmp_path):
    few = noise(12, 3).assign(label=np.resize(["a", "b"], 12))
    few["noise 0"] += 9 * (few["label"] == "a")
    few.to_csv(tmp_path / "few.csv", index=False)
    (tmp_path / "list.csv").write_text("file,class\nfew.csv,a\nexample:iris,setosa\n")
    judged, unjudged = (
        analyse(
            tmp_path / "list.csv",
            SurveySettings(criterion="classes", epochs=40, restarts=4, holdout=share, jobs=1),
        ).record
        for share in (0.25, 0)
    )
    found = [(table["inflections"], table["verdict"]) for table in judged["tables"]]
    assert found == [(0, "too-few-rows"), (0, "separable")]
    assert judged["separated"] == judged["no_inflections"] == {"classes": 1}
    assert unjudged["separated"] == {"classes": 2}
