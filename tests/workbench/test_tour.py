"""Every tab and every method, in the order that a user meets them."""

import shlex

import pandas as pd
from playwright.sync_api import expect

from neuroplane.data.examples import example_table


def test_from_an_upload_to_predictions(verilator, bench, cli, tmp_path):
    page, iris = bench.page, example_table("iris").replace("setosa", "<b>=1+1")
    iris.to_csv(tmp_path / "my iris.csv", sep=";", decimal=",", index=False)
    bench.shot("start")
    bench.upload("Open a file", tmp_path / "my iris.csv")
    expect(page.locator(".summary")).to_contain_text("150 rows, 4 features, 3 classes")

    bench.edit(0, 0, "five")
    expect(page.locator(".problem")).to_contain_text("row 1, column 'sepal length (cm)': 'five'")
    bench.edit(0, 0, "5,55")
    expect(page.locator(".problem")).to_be_hidden()
    bench.tick(2)
    bench.press("Delete ticked rows")
    expect(page.locator(".summary")).to_contain_text("149 rows")
    bench.press("Add a row")
    bench.edit(149, 1, "3,0")
    expect(page.locator(".summary")).to_contain_text("3 missing cells")
    bench.shot("data")
    (tmp_path / "binary.csv").write_bytes(bytes(range(256)) * 20)
    bench.upload("Open a file", tmp_path / "binary.csv")
    expect(page.locator(".refusal")).to_contain_text("binary data")
    saved = pd.read_csv(
        bench.download("Save the table", tmp_path / "saved.csv"), sep=";", decimal=","
    )
    assert (len(saved), saved.iloc[0, 0], saved.iloc[2, 0]) == (150, 5.55, iris.iloc[3, 0])

    bench.train(epochs=8, restarts=2)
    expect(page.locator(".key")).to_contain_text("<b>=1+1")
    digest = page.locator(".digest").text_content()
    bench.drag(".nsewdrag", (0.01, 0.01), (0.5, 0.99))
    expect(page.locator(".row-count")).to_contain_text("selected rows")
    selected = pd.read_csv(bench.download("Export these rows", tmp_path / "selected.csv"))
    points = pd.read_csv(bench.download("Download points.csv", tmp_path / "points.csv")).set_index(
        "row"
    )
    assert 0 < len(selected) < 150
    assert points.x[selected.row].max() < points.x.drop(selected.row).min()
    bench.shot("results")
    bench.drag(".epoch", (0.5, 0.5), (0, 0.5))
    expect(page.locator(".caption")).to_contain_text("Epoch 0,")
    bench.press("Copy command")
    page.wait_for_function(
        "async () => (await navigator.clipboard.readText()).startsWith('neuroplane')"
    )
    copied = shlex.split(page.evaluate("navigator.clipboard.readText()"))
    assert digest == f"weights_sha256 {cli(*copied[1:]).result['weights_sha256']}"
    assert (
        "<neuroplane-plot>"
        in bench.download("Download the report", tmp_path / "report.html").read_text()
    )
    bench.download("Save the model", tmp_path / "kept.npz")

    bench.tab("Train")
    bench.choose("Device", "sim")
    bench.train()
    expect(page.locator(".command")).to_contain_text("--device sim")
    assert page.locator(".digest").text_content() == digest

    bench.tab("Train")
    bench.fill("epochs", 1000000)
    bench.press("Start")
    expect(page.locator(".status")).to_contain_text("samples a second")
    frame = page.locator(".live").get_attribute("src")
    expect(page.locator(".live")).not_to_have_attribute("src", frame)
    bench.shot("train")
    bench.press("Stop")
    expect(page.locator(".status")).to_have_text("Stopped.")

    bench.tab("Predict")
    bench.upload("Load a saved model", tmp_path / "kept.npz")
    expect(page.locator(".model")).to_contain_text("kept.npz")
    bench.upload("Predict a table", tmp_path / "saved.csv")
    expect(page.locator(".row-count")).to_have_text("150 predicted rows")
    bench.shot("predict")
    predicted = pd.read_csv(bench.download("Export all predictions", tmp_path / "predicted.csv"))
    assert predicted[["x", "y"]].to_numpy().tolist() == points[["x", "y"]].to_numpy().tolist()

    bench.reload()
    expect(page.locator(".row-count")).to_have_text("150 predicted rows")
    bench.tab("Data")
    expect(page.locator(".summary")).to_contain_text("3 missing cells")


def test_every_other_method(bench, cli, tmp_path):
    page = bench.page
    bench.press("Generate 3-sigma data")
    expect(page.locator(".summary")).to_contain_text("1,000 rows")
    bench.method("Self-organising")
    bench.train(epochs=4, grid="6x8")
    bench.drag(".nsewdrag", (0.01, 0.01), (0.99, 0.99))
    expect(page.locator(".row-count")).to_have_text("1,000 selected rows")
    bench.shot("map")
    for method, finding in (
        ("Projection", "found 4 directions"),
        ("Factors", "matters most"),
        ("Model", "balanced accuracy"),
    ):
        bench.method(method)
        if method == "Model":
            bench.choose("trainer", "drs")
        bench.train(epochs=20)
        expect(page.locator(".findings")).to_contain_text(finding)
        bench.shot(method.lower())
    tested = bench.download("Download the tested predictions", tmp_path / "tested.csv")
    assert "fold" in pd.read_csv(tested)

    bench.tab("Data")
    bench.example("disk-drive")
    expect(page.locator(".summary")).to_contain_text("100 rows")
    bench.method("Circle segments")
    bench.press("Start")
    expect(page.locator(".error")).to_contain_text("needs a column with the role target")
    bench.tab("Data")
    for column, features in (("settling_time", 4), ("overshoot", 3)):
        bench.role(column, "target")
        expect(page.locator(".summary")).to_contain_text(f"{features} features")
    bench.train()
    expect(page.locator(".row-count")).to_have_text("100 feasible rows")
    bench.drag(".limit .q-slider >> nth=1", (0.999, 0.5), (0.2, 0.5))
    expect(page.locator(".command")).to_contain_text("--where 'settling_time<=")
    bench.shot("segments")
    feasible = cli(*shlex.split(page.locator(".command").text_content())[1:]).result[
        "feasible_rows"
    ]
    assert 0 < len(feasible) < 100
    assert bench.text(".row-count") == f"{len(feasible)} feasible rows"
