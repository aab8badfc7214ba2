"""Train and Results: which table and settings a run gets, and what becomes of it."""

import gc
import json
import weakref
from pathlib import Path

import pytest
from matplotlib.text import Text
from playwright.sync_api import expect

from neuroplane import read_table
from neuroplane.methods.analysis import analyse
from neuroplane.methods.catalogue import METHODS
from neuroplane.methods.progress import reporting_to
from neuroplane.options import options_of
from neuroplane.output.pictures.live import LivePictures
from neuroplane.workbench.running import history
from neuroplane.workbench.running.guide import GUIDES
from neuroplane.workbench.running.history import SavedModel
from neuroplane.workbench.running.outlook import Outlook
from neuroplane.workbench.running.runs import Form
from neuroplane.workbench.session import Session
from sessions import open_table

HOLD_UPDATES = """() => {
    const [apply] = socket.listeners("update"), held = [];
    socket.off("update").on("update", (message) => held.push(message));
    window.catchUp = () => {
        socket.off("update").on("update", apply);
        held.forEach((message) => apply(message));
    };
}"""


@pytest.fixture
def session(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    open_table(session := Session(), "example:iris")
    return session


def ended(session, method, device="cpu", **typed):
    (run := session.runs.start(session.draft, Form(method, device, {method: typed}))).join()
    return run


def test_every_method_that_takes_a_table_has_a_guide():
    assert set(GUIDES) == {name for name, method in METHODS.items() if method.roles}
    for name, guide in GUIDES.items():
        assert set(guide.common) <= {"task", *(o.name for o in options_of(METHODS[name].settings))}


def test_runs_are_kept_without_a_page_and_old_ones_leave_memory(session, monkeypatch):
    monkeypatch.setattr(history, "MOST_HELD", 1)
    first = weakref.ref(ended(session, "view", epochs="2", hidden="3").result.table)
    assert ended(session, "train", epochs="2").share == 1
    assert "no such port" in ended(session, "train", str(Path("absent").absolute())).error
    older, newer = session.runs.finished
    gc.collect()
    assert first() is None and newer.result is not None
    assert older.findings and older.model.path.exists()
    assert sorted(older.settings) == ["Epochs 2", "Hidden layers 3"]
    assert session.model == newer.model.path

    misfits = Outlook.of(session.draft, [newer.model, SavedModel(Path("gone"), "")]).misfits
    assert list(misfits.values()) == ["it predicts no numbers", "its file cannot be read"]


def test_the_form_can_be_saved_and_restored(session):
    session.runs.form = form = Form("som", "sim", {"som": {"grid": "4x5", "toroidal": True}})
    (later := Session()).runs.restore(json.loads(json.dumps(session.runs.remembered())))
    assert later.runs.form == form


@pytest.mark.parametrize(
    ("method", "roles", "key"),
    [
        ("view", {}, "versicolor"),
        ("som", {}, "like its neighbours"),
        ("project", {}, "rows"),
        ("train", {}, "should be high"),
        ("train", {"targets": "petal width (cm)"}, "a perfect fit"),
    ],
)
def test_live_pictures_have_titles_axis_names_and_a_key(method, roles, key):
    seen = []
    with reporting_to(seen.append):
        analyse(read_table("example:iris", **roles), METHODS[method].settings(epochs=2))
    figures = LivePictures().changed(seen[-1])
    for ax in (figures["live"].axes[0], figures["curve"].axes[0]):
        assert ax.get_title() and ax.get_xlabel() and ax.get_ylabel()
    assert key in [each.get_text() for each in figures["key"].findobj(Text)]


def test_two_tabs_and_earlier_runs(bench, tmp_path):
    page, other = bench.page, bench.second_tab()
    # A page or a server that is busy for a few seconds must not lose its connection.
    greeting = page.request.get(f"{page.url}_nicegui_ws/socket.io/?EIO=4&transport=polling")
    assert json.loads(greeting.text()[1:])["pingTimeout"] >= 20_000
    bench.example("iris")
    bench.method("Circle segments")
    expect(page.locator(".lack")).to_contain_text("needs a column with the role target")
    bench.method("Factors")
    expect(page.locator(".lack")).to_contain_text("There are 3 classes. Choose the outcome")
    bench.method("2-D view")
    expect(page.locator(".purpose")).to_contain_text("Needs a label")
    expect(page.locator(".train-table")).to_contain_text("iris: 150 rows, 4 features, label")
    expect(page.locator(".option-seed")).to_be_hidden()
    for flag, value in (("epochs", 3), ("restarts", 2), ("seed", 7)):
        bench.fill(flag, value)

    # The other tab changes everything, and this one has not heard of it when Start is pressed.
    page.evaluate(HOLD_UPDATES)
    other.example("wine")
    other.method("Projection")
    other.fill("epochs", 5)
    bench.press("Start")
    page.evaluate("catchUp()")
    expect(page.locator(".error")).to_contain_text("has just changed")
    expect(page.locator(".train-table")).to_contain_text("wine: 178 rows")
    bench.train()
    for said in ("Run 1: 2-D view", "wine: 178 rows", "on cpu", "Epochs 3, Seed 7, Restarts 2."):
        expect(page.locator(".run")).to_contain_text(said)
    digest = page.locator(".digest").text_content()
    assert "row,name,class" in bench.fetch("strays.csv", tmp_path).read_text()
    (written,) = tmp_path.glob("neuroplane-out/*/*-view/results")
    bench.press("All files")
    expect(page.locator(".q-menu .q-item")).to_have_count(len(list(written.glob("[!.]*"))))
    page.keyboard.press("Escape")
    bench.fits_a_telephone()

    # The other tab is left where it was, and its own run does not push this one aside.
    expect(other.page.locator(".status")).to_have_text("Finished; see Results.")
    expect(other.page.locator(".q-linear-progress")).to_have_attribute("aria-valuenow", "1")
    other.fits_a_telephone()
    other.train()
    expect(other.page.locator(".run")).to_contain_text("Run 2: Projection")
    expect(page.locator(".newer-run")).to_contain_text("Run 2 has finished")
    expect(page.locator(".run")).to_contain_text("Run 1")
    expect(page.locator(".table-changed")).to_be_hidden()

    other.tab("Data")
    other.example("iris")
    expect(page.locator(".table-changed")).to_be_visible()
    other.tab("Results")
    other.choose("Show run", "Run 1")
    expect(other.page.locator(".digest")).to_have_text(digest)
    other.press("Use this model")
    other.tab("Predict")
    expect(other.page.locator(".model")).to_contain_text("from run 1")
