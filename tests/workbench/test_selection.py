"""What is highlighted in the plot is what is listed and exported."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from plotting import Graph


def exported(bench, rows, path):
    expect(bench.page.locator(".row-count")).to_have_text(f"{len(rows):,} selected rows")
    return pd.read_csv(bench.download("Export these rows", path))


def between(points, graph, low, high):
    left, right = graph.ranges[0]
    return points.x.between(*(left + share * (right - left) for share in (low, high)))


def test_boxes_hidden_classes_restarts_and_units(bench, tmp_path):
    page, path = bench.page, tmp_path / "taken.csv"
    bench.example("wine")
    bench.train(epochs=8, restarts=4)
    graph = Graph(page)
    points = pd.read_csv(bench.download("Download points.csv", path))

    graph.drag((0.01, 0.01), (0.3, 0.99))
    graph.drag((0.7, 0.01), (0.99, 0.99), shift=True)
    wanted = points.row[between(points, graph, 0, 0.3) | between(points, graph, 0.7, 1)].tolist()
    assert 20 < len(wanted) < 178
    graph.highlights(wanted)
    taken = exported(bench, wanted, path)
    assert taken.row.tolist() == wanted

    hidden = taken["class"].iloc[0]
    graph.shows(str(hidden)).uncheck()
    wanted = taken.row[taken["class"] != hidden].tolist()
    graph.highlights(wanted)
    assert exported(bench, wanted, path).row.tolist() == wanted
    graph.drag((0.01, 0.01), (0.99, 0.99))
    wanted = graph.drawn
    assert len(wanted) < 178
    graph.highlights(wanted)
    assert hidden not in set(exported(bench, wanted, path)["class"])

    other = (int(page.locator(".restart").input_value()) + 1) % 4
    page.locator(".restart").fill(str(other))
    expect(page.locator(".caption")).to_contain_text(f"restart {other} (not the view")
    assert graph.highlighted == wanted
    bench.press("Clear")
    expect(page.locator(".row-count")).to_have_count(0)

    bench.method("Self-organising")
    bench.train(epochs=4, grid="4x5")
    expect(page.locator(".title")).to_contain_text("unit of the map")
    graph, points = Graph(page), pd.read_csv(bench.download("Download points.csv", path))
    graph.drag((0.01, 0.01), (0.99, 0.99))
    graph.highlights(list(range(1, 179)))
    for (row, column), unit in list(points.groupby(["unit_row", "unit_col"]))[::-7][:2]:
        graph.click(column + 0.45, -row - 0.45)
        graph.highlights(unit.row.tolist())
        assert exported(bench, unit, path).row.tolist() == unit.row.tolist()


def test_a_sample_says_so_and_its_outline_takes_the_rows_that_are_not_drawn(bench, tmp_path):
    page, random = bench.page, np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(9000, 3)).round(3), columns=list("abc"))
    table.assign(label=random.choice(["in", "out"], 9000)).to_csv(tmp_path / "t.csv", index=False)
    bench.open(tmp_path / "t.csv")
    bench.method("Projection")
    bench.train(epochs=1)
    graph = Graph(page)
    expect(page.locator(".sample")).to_contain_text(f"{len(graph.drawn):,} of the 9,000 rows")

    graph.shows("out").uncheck()
    graph.tool("Lasso Select")
    graph.drag((0.5, 0.3), (0.7, 0.7), (0.3, 0.7), (0.5, 0.3))
    expect(page.get_by_text("that the sample leaves out")).to_be_visible()
    taken = pd.read_csv(bench.download("Export these rows", tmp_path / "taken.csv"))
    assert set(taken.label) == {"in"}
    assert sorted({*taken.row} & {*graph.drawn}) == graph.highlighted

    points = pd.read_csv(bench.download("Download points.csv", tmp_path / "points.csv"))
    low, high = np.transpose(graph.ranges)
    across, up = ((points.iloc[:, 1:3] - low) / (high - low)).to_numpy().T
    room = np.minimum(up - 0.3, (0.7 - up) / 2 - abs(across - 0.5))
    wanted = pd.read_csv(tmp_path / "t.csv").label == "in"
    assert {*points.row[wanted & (room > 0.01)]} <= {*taken.row} <= {*points.row[room > -0.01]}
    assert len(taken) > 1.5 * len(graph.highlighted) > 1000
