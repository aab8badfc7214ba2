"""Data and Predict in Chromium. A server is slow to start, so each test walks a long way."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from neuroplane.data.examples import example_table


def write_masses(path):
    """Row n is called Sn. The masses are 0,5 to 299,5, out of order."""
    rows = [f"S{n};{n * 7 % 300},5;{n % 11};{'ab'[n % 2]}" for n in range(1, 301)]
    path.write_text("\n".join(["Masses;;;", "name;mass;<b>age;class", *rows, ""]))
    return path


def test_no_edit_is_lost_or_lands_on_another_row(bench, tmp_path):
    page, status, changes = bench.page, *map(bench.page.locator, (".listed", ".changes"))
    bench.open(write_masses(tmp_path / "masses.csv"))
    expect(page.locator('[data-column="name"] .use')).to_have_text("set aside: names the rows")
    expect(page.locator('[data-column="<b>age"] .use')).to_have_text("feature: numbers")

    # Ticks outlast scrolling, sorting and filtering, which go over the whole table.
    bench.tick(1)
    bench.tick(3, modifiers=["Shift"])
    expect(status).to_have_text("300 rows. 3 ticked.")
    page.locator(".ag-body-viewport").evaluate("view => view.scrollTop = 1e6")
    bench.tick(299)
    page.locator(".ag-header-cell-text", has_text="mass").click()
    expect(bench.cell(2, 1)).to_have_text("2,5")
    expect(bench.cell(0, "tick").locator("input")).to_be_checked()
    page.get_by_label("mass Filter Input").fill(">297,4")
    expect(status).to_have_text(
        "The filter shows 3 of 300 rows. The hidden ones train too. 4 ticked, 4 of them hidden."
    )
    expect(bench.cell(0, 0)).to_have_text("S171")
    bench.edit(0, 2, "77")
    expect(changes).to_have_text("Changed: 1 edited cell.")
    bench.press("Delete ticked rows")
    expect(page.locator(".summary")).to_contain_text("296 rows")
    bench.press("Undo")
    expect(status).to_contain_text("3 of 300 rows")
    expect(page.locator(".summary")).to_contain_text("300 rows")

    # A cell that is still being typed outlasts Add a row, Save, Next and a change of tab.
    bench.edit(1, 2, "78", enter=False)
    bench.press("Add a row")
    expect(bench.cell(3, -1)).to_have_text("new")
    bench.edit(3, 1, "-1.000,25", enter=False)
    saved = bench.download("Save the table", tmp_path / "saved.csv").read_text()
    expected = (tmp_path / "masses.csv").read_text() + ";-1.000,25;;\n"
    assert saved == expected.replace("297,5;6", "297,5;77").replace("298,5;5", "298,5;78")
    bench.edit(2, 2, "79", enter=False)
    bench.press("Next: train")
    bench.tab("Data")
    expect(bench.cell(2, 2)).to_have_text("79")
    bench.edit(3, 2, "80", enter=False)
    bench.tab("Train")
    bench.method("Projection")
    bench.train(epochs=1, restarts=1)
    (trained,) = tmp_path.glob("neuroplane-out/workbench/*-project/masses.csv")
    assert trained.read_text().endswith(";-1.000,25;80;\n") and ";79;" in trained.read_text()

    # While one window types in a row, another deletes the rows above it.
    bench.tab("Data")
    page.get_by_label("mass Filter Input").fill("")
    expect(status).to_have_text("301 rows.")
    other = bench.second_tab()
    expect(other.cell(2, 0)).to_have_text("S3")
    other.edit(2, 2, "81", enter=False)
    page.get_by_label("name Filter Input").fill("=S1")
    expect(status).to_contain_text("shows 1 of")
    page.get_by_role("button", name="Tick all shown").click()
    page.get_by_role("button", name="Delete ticked rows").click()
    bench.role("<b>age", "target")
    expect(other.page.get_by_label("Role of <b>age")).to_have_value("target")
    other.page.keyboard.press("Enter")
    expect(other.cell(0, 0)).to_have_text("S2")
    expect(other.cell(1, 2)).to_have_text("81")
    expect(other.cell(2, 2)).to_have_text("4")
    expect(changes).to_have_text("Changed: 4 edited cells, 1 added row, 1 deleted row.")
    other.edit(0, 1, "heavy")
    expect(page.locator(".problem")).to_have_text(
        "masses.csv: row 1, column 'mass': 'heavy' is not a number like the others. "
        "Mend it, empty it, or give its column the role ignored"
    )
    bench.fits_a_telephone()
    page.emulate_media(media="print")
    expect(page.locator(".q-header")).to_have_css("position", "static")
    expect(page.get_by_role("button")).to_have_count(0)


def test_opening_predicting_and_restarting_lose_nothing(serving, visit, page, cli, tmp_path):
    iris = example_table("iris")
    with pd.ExcelWriter(tmp_path / "two.xlsx") as book:
        iris.to_excel(book, sheet_name="All", index=False)
        iris[:5].assign(**{"sepal width (cm)": None}).to_excel(book, sheet_name="Few", index=False)
    (tmp_path / "binary.csv").write_bytes(bytes(range(256)) * 20)
    (tmp_path / "towns.csv").write_text("people;age\n4.007;20\n893;21\n1.500;22\n12;23\n")
    spectra = pd.DataFrame(np.random.default_rng(0).random((6, 2000)), columns=range(400, 2400))
    spectra.round(3).to_csv(tmp_path / "spectra.csv", index=False)
    models = [
        cli("project", "example:iris", "--method", "pca", "--epochs", epochs).folder / "model.npz"
        for epochs in (1, 2)
    ]
    summary, refusal, changes = map(page.locator, (".summary", ".refusal", ".changes"))

    def choose_beside_the_refusal(option):
        refusal.locator(".option-sheet").click()
        expect(page.get_by_role("listbox").get_by_role("option")).to_have_text(
            ["automatic", "All", "Few"]
        )
        page.get_by_role("listbox").get_by_role("option", name=option).click()
        expect(page.get_by_role("listbox")).to_have_count(0)

    with serving() as address:
        bench = visit(address)
        expect(page.locator(".version")).to_contain_text(".")
        bench.open(tmp_path / "spectra.csv")
        page.get_by_label("Find columns").fill("1000..1499")
        page.get_by_label("Tick every column found").click()
        page.get_by_label("Role of the ticked columns").select_option("ignored")
        bench.role("1777", "target")
        expect(summary).to_contain_text("1,499 features")

        bench.open(tmp_path / "towns.csv")
        expect(summary).to_contain_text("Choose comma or point under “Decimal mark”")
        bench.edit(1, 1, "99")
        bench.role("age", "target")
        bench.choose("decimal", "comma")
        expect(summary).to_contain_text("4 rows, 1 feature")
        expect(bench.cell(1, 1)).to_have_text("99")

        bench.upload("Open a file", tmp_path / "binary.csv")
        expect(refusal).to_contain_text("binary data")
        bench.upload("Open a file", tmp_path / "two.xlsx")
        expect(refusal).to_contain_text("Choose a sheet under “Sheet”")
        assert "neuroplane-out" not in refusal.inner_text()
        choose_beside_the_refusal("All")
        expect(page.locator(".question")).to_contain_text("lose 1 edited cell, the role of age")
        bench.press("Cancel")
        expect(refusal).to_be_hidden()
        expect(page.locator(".option-decimal")).to_contain_text("comma")
        expect(changes).to_have_text("Changed: 1 edited cell.")

        bench.tab("Predict")
        bench.upload("Load a saved model", models[0])
        expect(page.locator(".model")).to_contain_text("model.npz")
        bench.upload("Predict a table", tmp_path / "two.xlsx")
        choose_beside_the_refusal("All")
        expect(page.locator(".read-as")).to_contain_text("Read two.xlsx: 150 rows")
        expect(refusal).to_be_hidden()
        bench.choose("sheet", "Few")
        expect(page.locator(".read-as")).to_contain_text("filled in every row: sepal width (cm)")
        bench.upload("Predict a table", tmp_path / "towns.csv")
        expect(refusal).to_contain_text("no column")
        bench.upload("Load a saved model", models[1].rename(tmp_path / "second.npz"))
        expect(page.locator(".outdated")).to_contain_text("earlier model: model.npz")
        expect(page.locator(".read-as")).to_contain_text("5 rows")
        bench.fits_a_telephone()

        page.set_viewport_size({"width": 1280, "height": 400})
        bench.upload("Load a saved model", tmp_path / "binary.csv")
        expect(page.locator(".error")).to_have_text(
            "binary.csv is not a Neuroplane model, or it is damaged"
        )
        page.evaluate("scrollTo(0, 1e6)")
        expect(page.locator(".error")).to_be_in_viewport()
        page.set_viewport_size({"width": 1280, "height": 800})
        bench.tab("Data")
        bench.edit(0, 0, "5.000")
        expect(changes).to_have_text("Changed: 2 edited cells.")
    expect(page.locator(".q-layout")).to_have_attribute("inert", "")
    page.goto("about:blank")

    with serving() as address:
        bench = visit(address)
        expect(changes).to_have_text("Changed: 2 edited cells.")
        expect(bench.cell(0, 0)).to_have_text("5.000")
        expect(page.get_by_label("Role of age")).to_have_value("target")
        expect(page.locator(".option-decimal")).to_contain_text("comma")
        bench.tab("Predict")
        expect(page.locator(".model")).to_contain_text("second.npz")
        bench.press("Predict again")
        expect(page.locator(".read-as")).to_contain_text("5 rows")

        bench.tab("Data")
        bench.choose("or an example", "iris")
        saved = bench.download("Save the table first", tmp_path / "saved.csv")
        assert saved.read_text() == "people;age\n5.000;20\n893;99\n1.500;22\n12;23\n"
        expect(summary).to_contain_text("example:iris")
        bench.tab("Train")
        expect(page.get_by_label("Epochs")).to_have_attribute("placeholder", "automatic")
        expect(page.locator(".option-epochs")).to_contain_text("from the table's size")
        page.goto("about:blank")
