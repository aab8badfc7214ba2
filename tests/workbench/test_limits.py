"""Circle segments: the limits on screen are those that are applied, and taken away."""

import asyncio
import json
import shlex
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from neuroplane import read_table, write_results
from neuroplane.errors import InputError
from neuroplane.methods.analysis import analyse
from neuroplane.methods.segments.settings import SegmentsSettings
from neuroplane.workbench.running.exploration import Exploration
from neuroplane.workbench.running.limits import Bounds


@pytest.fixture
def process(tmp_path):
    """The gain is highest at a heat of 150 on line =b, and the wear rises with the heat."""
    random = np.random.default_rng(5)
    heat, line = random.uniform(100, 200, 120).round(1), random.choice(["a", "=b", "c d"], 120)
    frame = pd.DataFrame(
        {
            "heat": heat,
            "line": line,
            "hz": 10_000_000 + random.uniform(0, 80, 120).round(2),
            "gain": (90 - (heat - 150) ** 2 / 100 + 5 * (line == "=b")).round(2),
            "wear": (heat / 200 + random.normal(0, 0.01, 120)).round(3),
        }
    )
    frame.to_csv(tmp_path / "process.csv", index=False)
    return frame.set_axis(frame.index + 1)


def explored(path, targets, folder):
    first = analyse(read_table(path, targets=targets), SegmentsSettings())
    return Exploration(first, write_results(first, folder / "first"), lambda kind: folder / kind)


def feasible(exploration):
    return exploration.answer.result().values["feasible_rows"].tolist()


def test_a_limit_keeps_all_its_digits(data, tmp_path):
    exploration = explored(data / "cases/browser/proc.csv", "yield", tmp_path)
    exploration.set_limit(exploration.unlimited["freq_hz"].with_side("high", "10000023.42"))
    assert len(feasible(exploration)) == 19


@pytest.mark.parametrize("text", ["x", "5k", "1,250", "1e999", "nan", "3<4"])
def test_only_a_plain_number_is_a_limit(text):
    with pytest.raises(InputError):
        Bounds("heat", np.arange(3.0)).with_side("low", text)


def test_a_limit_takes_the_table_s_decimal_comma():
    bounds = Bounds("people", np.array([0.5, 9]), mark=",")
    with pytest.raises(InputError):
        bounds.with_side("low", "4.007")
    for typed, shown, said in (("4,007", "4,007", "4.007"), ("2.5", "2,5", "2.5")):
        limit = bounds.with_side("low", typed)
        assert (limit.text("low"), limit.where) == (shown, [f"people>={said}"])
    assert [bounds.with_side("low", tick).text("low") for tick in bounds.ticks] == bounds.ticks


def test_the_latest_limits_win_and_their_command_gives_the_same_rows(process, cli, tmp_path):
    exploration = explored("process.csv", ["gain", "wear"], tmp_path)
    for name in ("heat", "hz", "gain", "wear"):
        ticks = np.array(exploration.unlimited[name].ticks, float)
        assert ticks[0] <= process[name].min() < ticks[1] and 100 <= len(ticks) <= 252
        assert ticks[-2] < process[name].max() <= ticks[-1]

    edge = process.hz.iloc[7]
    for text in ("10000001", "10000079", f" {edge} ".replace(".", ",")):
        exploration.set_limit(exploration.unlimited["hz"].with_side("high", text))
    for chosen in (("=b",), ("=b", "c d")):
        exploration.set_limit(replace(exploration.unlimited["line"], chosen=chosen))
        written = asyncio.run(exploration.folder()).path
        wanted = process.index[(process.hz <= edge) & process.line.isin(chosen)].tolist()
        assert pd.read_csv(written / "feasible.csv").row.tolist() == wanted
        command = shlex.split(exploration.answer.result().command)
        assert cli(*command[1:]).result["feasible_rows"] == wanted

    exploration.change(sort="no such column")
    with pytest.raises(InputError, match="no column"):
        asyncio.run(exploration.folder())
    exploration.change(sort=None)
    assert feasible(exploration) == wanted


def test_limits_in_the_browser(process, bench, cli, tmp_path):
    page = bench.page

    def type_in(label, text):
        page.get_by_label(label).fill(text)
        page.keyboard.press("Enter")

    def shows(rows):
        expect(page.locator(".row-count")).to_have_text(f"{rows.sum()} feasible rows")

    def redrawn_by(action, *words):
        expect(page.locator(".stale")).to_have_count(0)
        expect(page.locator(".segments")).to_be_visible()
        before = page.locator(".segments").get_attribute("src")
        action()
        expect(page.locator(".command")).to_contain_text(" ".join(words))
        expect(page.locator(".stale")).to_have_count(0)
        assert page.locator(".segments").get_attribute("src") != before

    bench.open(tmp_path / "process.csv")
    for column, features in (("gain", 6), ("wear", 5)):
        bench.role(column, "target")
        expect(page.locator(".summary")).to_contain_text(f"{features} features")
    bench.method("Circle segments")
    expect(page.locator(".searched")).to_contain_text("the table's own rows")
    bench.train()

    # Released in full flight, and three times over.
    for start, end in ((0.999, 0.3), (0.3, 0.8), (0.8, 0.55)):
        bench.drag(".limit:has-text('wear') .q-slider", (start, 0.5), (end, 0.5))
    most = page.get_by_label("wear at most").input_value()
    assert float(most) == pytest.approx(process.wear.min() + 0.55 * np.ptp(process.wear), abs=0.02)
    expect(page.locator(".command")).to_contain_text(f"'wear<={most}'")
    shows(rows := process.wear <= float(most))

    for column in ("hz", "line"):
        bench.choose("Add a limit on", column)
        expect(page.locator(".limit-name").last).to_have_text(column)
    type_in("hz at most", "10000043.42")
    shows(rows := rows & (process.hz <= 10000043.42))
    type_in("hz at most", "4o")
    expect(page.locator(".limit-error")).to_contain_text("The limit stays at 10000043.42")
    page.locator(".limit:has-text('line') .q-select").click()
    page.get_by_role("option", name="=b").click()
    page.keyboard.press("Escape")
    shows(rows := rows & (process.line == "=b"))

    bench.reload()
    expect(page.get_by_label("hz at most")).to_have_value("10000043.42")
    shows(rows)
    redrawn_by(lambda: bench.choose("Sort by", "heat"), "--sort heat")
    redrawn_by(page.get_by_text("Descending", exact=True).click, "--descending")
    redrawn_by(lambda: bench.choose("Zoom to", "50%"), "--zoom 0.5")
    for goal, row in (("Minimise", "idxmin"), ("Maximise", "idxmax")):
        bench.choose(goal, "gain")
        best = process.gain[rows].agg(row)
        expect(page.locator(".optimum")).to_contain_text(f"The best setting: row {best}gain")

    # A limit that is still being typed counts too, here and in a second tab.
    second = bench.second_tab()
    second.tab("Results")
    page.get_by_label("gain at least").fill("85")
    report = bench.download("Download the report", tmp_path / "report.html").read_text()
    shows(rows := rows & (process.gain >= 85))
    assert f"{rows.sum()} of 120 rows meet" in report
    expect(second.page.get_by_label("gain at least")).to_have_value("85")
    expect(second.page.locator(".row-count")).to_have_text(f"{rows.sum()} feasible rows")
    second.page.close()
    least = process.gain[rows].nsmallest(2).iloc[1]
    page.get_by_label("gain at least").fill(str(least))
    with page.expect_download() as download:
        page.get_by_role("button", name="Export these rows").click(delay=300)
    exported = pd.read_csv(download.value.path())
    assert set(exported.line.str.lstrip("'")) <= set(process.line)
    shows(rows := rows & (process.gain >= least))
    again = cli(*shlex.split(page.locator(".command").text_content())[1:]).result
    assert exported.row.tolist() == again["feasible_rows"] == process.index[rows].tolist()
    bench.fits_a_telephone()

    # The model that was just trained is searched, under the same limits.
    bench.method("Model")
    bench.train()
    bench.method("Circle segments")
    expect(page.locator(".searched")).to_contain_text("the model from run 2")
    bench.train()
    expect(page.locator(".run")).to_contain_text("Searches the model from run 2")
    expect(page.locator(".optimum")).to_contain_text("gain, predicted")
    found = json.loads(bench.fetch("result.json", tmp_path).read_text())
    assert found["best"]["line"] == "=b" and found["best"]["heat"] == pytest.approx(150, abs=6)
    assert (
        cli(*shlex.split(page.locator(".command").text_content())[1:]).result["best"]
        == found["best"]
    )
    bench.shot("segments-of-a-model")

    type_in("hz at least", "10000043.42")
    expect(page.locator(".command")).to_contain_text("hz=10000043.42")
    type_in("gain at least", "500")
    expect(page.locator(".optimum")).to_contain_text("The closest setting")
    type_in("gain at least", "")
    bench.choose("Maximise", "nothing")
    expect(page.locator(".optimum")).to_contain_text("The safest setting")
