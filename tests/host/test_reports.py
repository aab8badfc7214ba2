"""report.html in Chromium, and users' text in every output."""

import csv
import re
from importlib.metadata import version
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn.datasets import make_moons

from neuroplane.data.examples import example_table
from plotting import Graph

AWKWARD = ["</script><script>alert(1)</script>", "=1+1", "_$x_$"]
LINES = """(cells) => Math.max(...cells.map((cell) => {
  const range = document.createRange();
  range.selectNodeContents(cell);
  return range.getClientRects().length;
}))"""
HIDDEN_PIXELS = "(boxes) => Math.max(...boxes.map((box) => box.scrollHeight - box.clientHeight))"
LEFT_EDGES = """({firstChild: text}, words) => {
  let end = 0;
  return words.map((word) => {
    const range = document.createRange();
    range.setStart(text, text.data.indexOf(word, end));
    range.setEnd(text, (end = range.startOffset + word.length));
    return range.getBoundingClientRect().left;
  });
}"""


@pytest.fixture
def awkward(cli):
    table = example_table("iris").replace(
        dict(zip(["setosa", "versicolor", "virginica"], AWKWARD, strict=True))
    )
    table.columns = ["<img src=x onerror=alert(2)>", "@SUM(A1)", "$\\frac$", "width", "class"]
    table.insert(0, "name", [f"+<i>plant</i> {row}" for row in range(150)])
    table.to_csv("my $table.csv", index=False)
    return "my $table.csv"


def open_report(page, output):
    page.goto((output.folder / "report.html").as_uri())


def test_the_report_works_offline(cli, page, awkward):
    open_report(page, cli("view", awkward, "--epochs", 8, "--restarts", 2))
    expect(page.locator(".finding").first).to_contain_text("classes")
    expect(page.locator(".detail").first).to_contain_text(f"“{AWKWARD[0]}” is separable")
    assert len(Graph(page).drawn) == 150
    assert set(page.locator(".key label bdi").all_text_contents()) == set(AWKWARD)
    command = page.locator(".command").text_content()
    assert command.startswith("neuroplane view 'my $table.csv' --epochs 8")
    expect(page.locator("footer")).to_contain_text(version("neuroplane"))

    page.locator(".point").first.hover(force=True)
    expect(page.locator(".row-name")).to_contain_text("+<i>plant</i>")
    expect(page.locator(".hovertext")).to_contain_text("+<i>plant</i>")
    expect(page.locator(".row-values tr")).to_have_count(5)
    expect(page.locator(".row-values")).to_contain_text("<img src=x onerror=alert(2)>")


def test_the_plot_keeps_its_zoom_and_classes_marks_strays_and_finds_rows(cli, page):
    table = example_table("iris")
    table.insert(0, "name", [f"plant {row + 100}" for row in range(150)])
    table.assign(patient="private " + table["name"]).to_csv("named.csv", index=False)
    output = cli("view", "named.csv", "--ignore", "patient", "--epochs", 8, "--restarts", 2)
    assert "private plant" not in output.text("report.html")
    open_report(page, output)
    graph, strays = Graph(page), output.csv("strays")

    page.locator(".answer").get_by_role("button", name="versicolor").click()
    expect(page.locator(".title")).to_contain_text("versicolor")
    assert graph.rings == (strays.view_class == "versicolor").sum() > 0
    expect(page.locator(".ringed")).to_contain_text(re.compile(rf"stray.* \({graph.rings} row"))

    page.locator(".track").select_option(index=0)
    page.get_by_text("Strays", exact=True).click()
    stray = strays[strays.view_class == "versicolor"].iloc[0]
    listed = page.locator(
        "tr", has=page.locator('[data-column="in the view of"]:text("versicolor")')
    )
    listed.get_by_role("button").first.click()
    expect(page.locator(".title")).to_contain_text("versicolor")
    expect(page.locator(".row-note")).to_contain_text("stray")
    graph.highlights([int(stray.row)])

    whole = graph.ranges
    graph.shows("setosa").uncheck()
    graph.drag((0.3, 0.3), (0.7, 0.7))
    page.wait_for_function("!document.querySelector('.graph').layout.xaxis.autorange")
    zoomed = graph.ranges
    page.locator(".epoch").fill("0")
    expect(page.locator(".caption")).to_contain_text("Epoch 0")
    assert graph.ranges == zoomed != whole and min(graph.drawn) > 50

    page.locator(".track").select_option(label="PCA, for comparison")
    expect(page.locator(".epoch")).to_be_hidden()
    expect(page.locator(".xtitle")).to_have_text("first principal component")
    page.wait_for_function("document.querySelector('.graph').layout.xaxis.autorange")
    whole, of_the_view = graph.ranges, whole
    assert not np.allclose(whole, of_the_view, atol=0.1)
    graph.drag((0.3, 0.3), (0.7, 0.7))
    page.wait_for_function("!document.querySelector('.graph').layout.xaxis.autorange")
    graph.double_click()
    page.wait_for_function("document.querySelector('.graph').layout.xaxis.autorange")
    assert np.allclose(graph.ranges, whole) and len(graph.drawn) == 100

    for typed, rows in (("Plant 107", [8]), ("107", [107]), ("ant 11", list(range(11, 21)))):
        page.get_by_label("Find a row").fill(typed)
        graph.highlights(rows)
    expect(page.locator(".selected tr")).to_have_count(11)
    page.get_by_label("Find a row").fill("rose")
    expect(page.locator(".count")).to_have_text("No row matches “rose”.")


@pytest.mark.parametrize("command", ["som", "project"])
def test_odd_rows_are_ringed_and_a_row_outside_the_sample_can_be_found(cli, page, command):
    random = np.random.default_rng(0)
    values = random.normal(size=(7000, 1)) + random.normal(0, 0.1, (7000, 5))
    values[4321, 2] += 5
    pd.DataFrame(values.round(3), columns=list("abcde")).to_csv("odd.csv", index=False)
    output = cli(command, "odd.csv", "--epochs", 1)
    assert "agree" not in output.text("report.html").partition("<footer>")[0]
    open_report(page, output)
    graph, odd = Graph(page), output.result["odd_rows"]
    assert 4322 in odd and graph.rings == len(odd)
    expect(page.locator(".sample")).to_contain_text(f"{len(graph.drawn):,} of the 7,000 rows")

    undrawn = max(set(range(1, 7001)) - set(graph.drawn))
    page.get_by_label("Find a row").fill(f"row {undrawn}")
    graph.highlights([undrawn])
    page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    page.get_by_role("button", name="row 4322").click()
    expect(page.locator(".row-note")).to_contain_text("odd: c is")
    assert graph.highlighted == [4322]


def test_many_classes_open_with_a_plot_and_a_short_table_on_a_phone_and_on_paper(cli, page):
    random, codes = np.random.default_rng(0), np.arange(780) % 26
    values = random.normal(size=(26, 6))[codes] + random.normal(0, 0.2, (780, 6))
    table = pd.DataFrame(values.round(3), columns=list("abcdef"))
    table.assign(label=[f"kind {code}" for code in codes]).to_csv("many.csv", index=False)
    open_report(page, cli("view", "many.csv", "--epochs", 2, "--restarts", 2))
    graph, verdicts = Graph(page), page.locator(".answer tbody tr:visible")
    assert page.locator(".finding").count() <= 2
    expect(page.locator(".finding").first).to_contain_text("26 classes")
    expect(page.locator(".answer th").last).to_have_text("set apart by")
    assert graph.area.bounding_box()["y"] < 300
    assert (verdicts.count(), page.locator("img:visible").count()) == (10, 0)

    page.set_viewport_size({"width": 390, "height": 800})
    page.wait_for_function("document.querySelector('.graph').layout.width < 390")
    page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    assert graph.area.bounding_box()["width"] > 280
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.locator("td.figures:visible").evaluate_all(LINES) == 1

    page.reload()
    graph = Graph(page)
    page.emulate_media(media="print")
    assert verdicts.count() == 26 and page.locator("img:visible").count() == 6
    assert page.locator(".scroll").evaluate_all(HIDDEN_PIXELS) == 0


def test_a_prediction_lists_its_rows_and_says_where_the_list_stops(cli, page):
    model = cli("train", "example:iris", "--epochs", 20).folder / "model.npz"
    new = pd.concat([example_table("iris")] * 4)
    new.assign(**{"sepal width (cm)": None}).to_csv("new.csv", index=False)
    output = cli("predict", model, "new.csv")
    open_report(page, output)
    expect(page.locator(".scope")).to_contain_text("filled in every row: sepal width (cm)")
    page.get_by_label("Show 500 rows").check()
    rows, first = page.locator(".answer tbody tr:visible"), output.csv().iloc[0]
    shown = ["row 1", "setosa", f"{first.probability_setosa:.1%}", "setosa"]
    assert rows.count() == 500 and rows.first.locator("td").all_inner_texts()[:4] == shown
    expect(page.locator(".omitted")).to_contain_text("500 of 600 rows are listed; points.csv has")

    new[:1].to_csv("one.csv", index=False)
    open_report(page, cli("predict", model, "one.csv"))
    expect(page.locator(".finding").first).to_have_text("Predicted for 1 row: class “setosa”.")
    assert (rows.count(), page.locator("img:visible").count()) == (1, 0)

    new[:3].assign(**{"class": ["setosa", "rose", "rose"]}).to_csv("other.csv", index=False)
    assert "never learnt “rose”, so 2 rows count as" in cli("predict", model, "other.csv").printed


def test_rows_that_the_curve_bends_round_are_not_counted_as_on_its_wrong_side(cli, page):
    rows, sides = make_moons(200, noise=0.05, random_state=0)
    pd.DataFrame({"a": rows[:, 0], "b": rows[:, 1], "class": sides}).to_csv("m.csv", index=False)
    output = cli("view", "m.csv", "--epochs", 0, "--restarts", 1, "--holdout", 0, "--class", 0)
    (view,) = output.result["views"]
    assert view["inflections"] and view["strays"]
    open_report(page, output)
    expect(page.locator('[data-column="strays"]')).to_have_text("0")
    expect(page.locator('[data-column="bent round"]')).to_have_text(str(view["strays"]))


def test_one_new_row_is_drawn_beside_the_curve(cli, page):
    model = cli("view", "example:iris", "--epochs", 4, "--restarts", 1).folder / "model.npz"
    example_table("iris")[:1].to_csv("one.csv", index=False)
    open_report(page, cli("predict", model, "one.csv"))
    graph = Graph(page)
    assert graph.drawn == [1] and (np.multiply(graph.ranges, [-1, 1]) > 0.9).all()


def test_a_regression_shows_intervals_and_the_optimum(cli, page):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.uniform(0, 4, (60, 2)).round(2), columns=["heat", "time"])
    table["y"] = 9 - (table.heat - 1) ** 2 - (table.time - 3) ** 2 + random.normal(0, 0.05, 60)
    table.loc[6, "y"] = None
    table.to_csv("runs.csv", index=False)
    output = cli("train", "runs.csv", "--target", "y")
    open_report(page, output)
    low, high = output.result["r2_interval"]["y"]
    expect(page.locator(".answer")).to_contain_text(f"{low:.3f} to {high:.3f}")
    graph, row = Graph(page), output.csv("predictions").iloc[40]
    assert set(range(1, 61)) - set(graph.drawn) == {7}
    graph.click(row["actual y"], row["predicted y"])
    graph.highlights([41])

    output = cli("segments", "runs.csv", "--model", output.folder / "model.npz", "--maximise", "y")
    open_report(page, output)
    listed = dict(line.split("\t")[:2] for line in page.locator("tbody tr").all_inner_texts())
    assert [float(listed[name]) for name in table] == pytest.approx([1, 3, 9], abs=0.1)


def test_a_column_without_a_name_is_not_taken_for_a_value(cli):
    example_table("iris").to_csv("bare.csv", index=False, header=False)
    printed = cli("factors", "bare.csv", "--label", 5, "--class", "setosa", "--epochs", 2).printed
    assert re.search(r"column [34] matters most", printed)


def test_an_arabic_name_leaves_its_sentence_in_order(cli, page):
    table = example_table("iris").iloc[:, :4].set_axis(["الطول", "العرض", "الوزن", "y"], axis=1)
    table.insert(0, "name", [f"عينة {row}" for row in range(150)])
    table.to_csv("arabic.csv", index=False)
    output = cli("segments", "arabic.csv", "--maximise", "y")
    open_report(page, output)
    cell = page.locator(".finding").first
    cell.evaluate("(cell) => (cell.style.whiteSpace = 'nowrap')")
    in_order = output.result["findings"][0].partition("(row")[2].replace(",", "").split()
    lefts = cell.evaluate(LEFT_EDGES, in_order)
    assert len(lefts) > 6 and lefts == sorted(lefts)
    cell.evaluate(r"({firstChild: text}) => (text.data = text.data.replace(/[\u2068\u2069]/g, ''))")
    lefts = cell.evaluate(LEFT_EDGES, in_order)
    assert lefts != sorted(lefts), "this sentence would be in order anyway"


@pytest.mark.parametrize(
    "words",
    [
        ["view", "--epochs", 2],
        ["som", "--epochs", 2, "--specimen", "name"],
        ["project", "--epochs", 2],
        ["train", "--target", "class,@SUM(A1)", "--epochs", 2],
        ["segments", "--target", "$\\frac$", "--where", "$\\frac$<4"],
        ["factors", "--class", "_$x_$", "--epochs", 2],
    ],
    ids=lambda words: words[0],
)
def test_users_text_stays_text(cli, page, awkward, words):
    folder = cli(words[0], awkward, *words[1:]).folder
    page.goto((folder / "report.html").as_uri())
    assert page.locator("img[src=x], body i").count() == 0
    drawn = "".join(
        text
        for path in folder.glob("*.svg")
        for text in ElementTree.parse(path).getroot().itertext()
    )
    assert "_$x_$" in drawn or "$\\frac$" in drawn
    for path in folder.glob("*.csv"):
        with path.open() as file:
            assert not [
                cell for row in csv.reader(file) for cell in row if cell.startswith(("=", "@", "+"))
            ]
