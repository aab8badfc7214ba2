"""report.html in Chromium, and users' text in every output."""

import csv
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from neuroplane.data.examples import example_table

AWKWARD = ["</script><script>alert(1)</script>", "=1+1", "_$x_$"]


@pytest.fixture
def awkward(cli):
    table = example_table("iris").replace(
        dict(zip(["setosa", "versicolor", "virginica"], AWKWARD, strict=True))
    )
    table.columns = ["<img src=x onerror=alert(2)>", "@SUM(A1)", "$\\frac$", "width", "class"]
    table.insert(0, "name", [f"+<i>plant</i> {row}" for row in range(150)])
    table.to_csv("my $table.csv", index=False)
    return "my $table.csv"


def test_the_report_works_offline(cli, page, awkward):
    output = cli("view", awkward, "--epochs", 8, "--restarts", 2)
    page.goto((output.folder / "report.html").as_uri())
    expect(page.locator(".finding").first).to_contain_text(f"“{AWKWARD[0]}” is separable")
    expect(page.locator(".point")).to_have_count(150)
    assert set(page.locator(".legendtext").all_text_contents()) == set(AWKWARD)
    assert (
        page.locator("#command")
        .inner_text()
        .startswith("neuroplane view 'my $table.csv' --epochs 8")
    )

    page.locator(".point").first.hover(force=True)
    expect(page.locator("#row-name")).to_contain_text("+<i>plant</i>")
    expect(page.locator("#row-values tr")).to_have_count(4)
    expect(page.locator(".hovertext")).to_contain_text("<img src=x onerror=alert(2)>")

    span = (
        "() => { const [low, high] = document.getElementById('plot').layout.xaxis.range;"
        "return high - low }"
    )
    before = page.evaluate(span)
    page.locator("[data-title='Zoom in']").click()
    page.wait_for_function(f"({span})() < {0.9 * before}")
    page.locator("#frame").fill("0")
    expect(page.locator("#caption")).to_contain_text("epoch 0")
    page.locator("#track").select_option(label="PCA, for comparison")
    expect(page.locator("#frame")).to_be_hidden()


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
