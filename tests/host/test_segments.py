import itertools
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from neuroplane import InputError, SegmentsSettings, TrainSettings, analyse, read_table
from neuroplane.data.examples.disk_head import disk_drive
from neuroplane.methods.estimator import Estimator
from neuroplane.methods.segments.limits import Limit, parse_limits
from neuroplane.methods.storage import Model

RESPONSES = ["overshoot", "settling_time", "disturbance"]
LIMITS = ["--where=overshoot<0.05", "--where=settling_time<0.25", "--where=disturbance<0.002"]


def test_the_limits_select_the_feasible_region_from_the_table_and_from_a_model(cli):
    grid = disk_drive()
    output = cli("segments", "example:disk-drive", "--target", ",".join(RESPONSES), *LIMITS)
    expected = np.flatnonzero((grid.Ka >= 120) & grid.K1.between(0.03, 0.05)) + 1
    assert (
        output.result["feasible_rows"]
        == output.csv("feasible")["row"].tolist()
        == expected.tolist()
    )
    assert (output.folder / "contour.png").exists()

    model = cli(
        "train", "example:disk-drive", "--target", ",".join(RESPONSES), "--hidden", 13
    ).folder
    feasible = cli("segments", "example:disk-drive", "--model", model, *LIMITS).csv("feasible")
    assert 90 < feasible.Ka.min() < 120 and feasible.Ka.max() == 200
    assert 0.02 < feasible.K1.min() < 0.03 and 0.05 < feasible.K1.max() < 0.06


def test_limits_are_parsed_and_never_run():
    names = ["a b", "x<y", "2"]
    assert parse_limits(["A B >= -1e3", "1<x<y≤2,5", "2=3"], names) == [
        *(
            Limit("a b", ">=", -1000),
            Limit("x<y", "<=", 2.5),
            Limit("x<y", ">", 1),
            Limit("2", "=", 3),
        )
    ]
    for text in ("__import__('os').getcwd()<1", "a b<1+1", "a b", "a b<1,250", "a b<1 or 1<2"):
        with pytest.raises(InputError):
            parse_limits([text], names)


class Formula(Estimator):
    """A model that is exactly right, so that the true optimum is known."""

    feature_names_in_ = ()

    def __init__(self, formulas, device="cpu"):
        self.formulas, self.device, self.random_state = formulas, device, 0
        self.ranges_ = dict.fromkeys(formulas, (-np.inf, np.inf))
        self.scores_ = {}

    def predict_frame(self, X):
        return pd.DataFrame({name: formula(X) for name, formula in self.formulas.items()})

    def clipped_cells(self, X):
        return np.zeros(X.shape, bool)


@pytest.fixture
def searched(tmp_path):
    def search(rows, formulas, **options):
        pd.DataFrame(rows).to_csv(tmp_path / "rows.csv", index=False)
        table = read_table(tmp_path / "rows.csv")
        settings = SegmentsSettings(model="formula", **options)
        settings.saved = Model.trained_on(table, Formula(formulas))
        return analyse(table, settings)

    return search


def design(**levels):
    return pd.DataFrame(itertools.product(*levels.values()), columns=list(levels))


def uniform(rows, columns):
    values = np.random.default_rng(0).uniform(size=(rows, columns)).round(3)
    return pd.DataFrame(values).add_prefix("x")


@pytest.mark.parametrize("seed", range(3))
def test_the_optimum_lies_between_the_levels_and_on_a_limit(searched, seed):
    formulas = {"gain": lambda x: x.a + 2 * x.b, "cost": lambda x: x.a**2 + x.b**2}
    rows = design(a=[-1, 1], b=[-1, 0, 1])
    result = searched(rows, formulas, maximise="gain", where="cost<0.8", random_state=seed)
    assert result.record["best"] == pytest.approx({"a": 0.4, "b": 0.8}, abs=0.03)
    assert result.record["best_responses"]["gain"] == pytest.approx(2, abs=0.003)
    assert result.record["best_row"] in result.record["feasible_rows"]


def test_many_factors_and_a_region_that_the_sweep_misses(searched):
    centre = np.linspace(0.3, 0.7, 12)
    formulas = {"miss": lambda x: ((x - centre) ** 2).sum(axis=1), "total": lambda x: x.sum(axis=1)}
    record = searched(uniform(200, 12), formulas, minimise="total", where="miss<0.01").record
    assert record["best_responses"]["total"] == pytest.approx(6 - 0.1 * 12**0.5, abs=0.02)
    assert len(record["feasible_rows"]) >= 100


def test_categories_and_counts_stay_what_they_are(searched):
    rows = design(machine=["A", "B", "C"], passes=[1, 2, 4, 6], speed=[10, 20, 30])
    formulas = {
        "y": lambda x: (
            2 * x["machine=B"] + x["machine=C"] - (x.passes - 3.3) ** 2 - abs(x.speed - 17.5)
        )
    }
    best = searched(rows, formulas, maximise="y").record["best"]
    assert best == {"machine": "B", "passes": 3, "speed": 17.5}
    held = ["machine != b", "speed=12.34"]
    best = searched(rows, formulas, maximise="y", where=held, continuous="passes").record["best"]
    assert best == {"machine": "C", "passes": pytest.approx(3.3, abs=0.01), "speed": 12.34}


def test_a_corner_without_rows_is_searched_only_on_request(searched):
    rows = uniform(400, 2).query("x0 < 0.4 or x1 < 0.4")
    formulas = {"y": lambda x: x.x0 * x.x1}
    result = searched(rows, formulas, maximise="y")
    assert 0.4 < min(result.record["best"].values()) < 0.56
    assert "--extrapolate" in " ".join(result.findings)
    assert (
        min(searched(rows, formulas, maximise="y", extrapolate=True).record["best"].values()) > 0.99
    )


def test_a_mixture_keeps_its_sum(searched):
    rows = pd.DataFrame(100 * np.random.default_rng(0).dirichlet([1] * 3, 60), columns=list("abc"))
    best = searched(rows, {"y": lambda x: x.a * x.b**2 * x.c}, maximise="y").record["best"]
    assert best == pytest.approx({"a": 25, "b": 50, "c": 25}, abs=1)
    assert sum(best.values()) == pytest.approx(100, abs=0.2)


def test_limits_that_nothing_meets_are_named(searched):
    formulas = {"y": lambda x: x.x0 + x.x1}
    result = searched(design(x0=[0, 0.5], x1=[0, 0.5]), formulas, maximise="x0", where="y>3")
    assert result.record["best"] is None and result.record["closest"] == {"x0": 0.5, "x1": 0.5}
    assert result.findings[0].startswith("None of") and "nearest has 1." in result.findings[1]


def test_the_report_lists_a_text_factor_by_its_levels_and_the_optimum_first(cli):
    table = pd.DataFrame({"line": list("abcabc"), "heat": [5, 1, 4, 2, 9, 3], "fixed": 7})
    table.assign(y=[1.5, 2.5, 3.5, 4.5, 5.5, 6.5]).to_csv("t.csv", index=False)
    output = cli("segments", "t.csv", "--minimise", "y", "--where", "y>4")
    assert output.result["findings"][0].startswith("The lowest y within the limits is 4.5")
    assert re.findall('data-column="line">(.)<', output.text("report.html")) == list("abc")
    assert "The same in every row: fixed." in output.printed


def test_a_tie_for_the_best_is_named(cli):
    pd.DataFrame({"heat": [5, 1, 4, 2], "y": [3.5, 7.5, 7.5, 7.5]}).to_csv("t.csv", index=False)
    assert (
        "2 others have exactly the same y." in cli("segments", "t.csv", "--maximise", "y").printed
    )
    assert "same" not in cli("segments", "t.csv", "--minimise", "y").printed


def test_more_factors_than_wedges(cli):
    table = uniform(30, 70)
    table.to_csv("wide.csv", index=False)
    output = cli("segments", "wide.csv", "--minimise", "x69")
    assert output.result["best"] == table.iloc[table.x69.argmin(), :69].to_dict()
    assert "60 of the 70 columns" in output.text("segments.svg")


def test_gaps_and_their_codes_meet_no_limit_and_digits_are_kept(cli):
    hertz = 10_000_000.0 + np.arange(20)
    hertz[[0, 1]] = np.nan, -999
    table = pd.DataFrame({"x": [np.nan, *np.arange(19) / 2], "kind": ["u", "v"] * 10, "hz": hertz})
    table.to_csv("gaps.csv", index=False)
    limits = "--where", "hz<=10000005.42", "--where", "kind=u"
    output = cli("segments", "gaps.csv", "--minimise", "hz", *limits)
    assert output.result["feasible_rows"] == [3, 5]
    assert output.result["best"] == {"x": 0.5, "kind": "u"}
    for said in ("left empty", "hz is missing in 2 rows", "10000005.42", "is 10000002,"):
        assert said in output.printed
    assert "medians" not in output.printed + output.text("report.html")
    assert "--where" in cli.refusal("segments", "gaps.csv", "--minimise", "hz", "--maximise", "x")


def test_a_designed_experiments_surface_is_searched_at_five_seeds(data, tmp_path):
    file, responses = data / "cases" / "answers" / "ccd.csv", ["conversion", "activity"]
    rows = pd.read_csv(file)
    factors = rows.drop(columns=responses)
    analyse(read_table(file, targets=responses), TrainSettings()).model.save(tmp_path / "model.npz")
    surface = make_pipeline(PolynomialFeatures(), LinearRegression()).fit(factors, rows[responses])
    limits = ["conversion>88", "55<activity<60"]
    for seed in range(5):
        settings = SegmentsSettings(
            model=tmp_path, where=limits, maximise="conversion", random_state=seed
        )
        result = analyse(file, settings)
        ((conversion, activity),) = surface.predict(pd.DataFrame([result.record["best"]]))
        assert conversion > 94 and 55 < activity < 61
        assert result.record["best"]["time"] not in set(factors.time)
        assert "out-of-fold R²" in " ".join(result.findings)


def test_of_equal_settings_the_one_with_most_room_is_best(searched):
    rows, formulas = design(a=[-1, 1], b=[-1, 1]), {"y": lambda x: x.a + 3 * x.b}
    assert searched(rows, formulas, minimise="a", where="y>0").record["best"] == {"a": -1, "b": 1}
