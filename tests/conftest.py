import json
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings

from neuroplane.cli.main import main
from neuroplane.devices import open_device

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
os.environ.setdefault("MPLBACKEND", "Agg")

SHARED = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def data():
    if not SHARED.is_dir():
        pytest.skip("the public data sets are not beside the checkout")
    return SHARED


@pytest.fixture(scope="session")
def verilator():
    if shutil.which("verilator") is None:
        pytest.skip("Verilator is not on the PATH; use `pixi run test`")


@pytest.fixture(scope="session")
def cpu():
    with open_device("cpu") as device:
        yield device


@pytest.fixture(scope="session")
def sim(verilator):
    with open_device("sim") as device:
        yield device


class Output:
    def __init__(self, folder, printed):
        self.folder, self.printed = folder, printed

    @property
    def result(self):
        return json.loads((self.folder / "result.json").read_text())

    def csv(self, name="points"):
        return pd.read_csv(self.folder / f"{name}.csv")

    def text(self, name):
        return (self.folder / name).read_text()


class Cli:
    def __init__(self, folder, capsys):
        self._folder, self._capsys, self._runs = folder, capsys, 0

    def __call__(self, *words):
        self._runs += 1
        out = self._folder / f"out {self._runs}"
        status = main([*map(str, words), "--out", str(out)])
        captured = self._capsys.readouterr()
        assert status == 0, captured.err
        return Output(out, captured.out + captured.err)

    def refusal(self, *words):
        """The one line that a bad command prints, besides any notice of a first compilation."""
        status = main(list(map(str, words)))
        said = self._capsys.readouterr().err.splitlines()
        lines = [line for line in said if not line.startswith("Compiling ")]
        assert status == 2
        assert len(lines) == 1, lines
        return lines[-1]


@pytest.fixture
def cli(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Cli(tmp_path, capsys)


@pytest.fixture(scope="module")
def browser():
    sync_api = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("Chromium is not on the PATH")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """At a laptop's size. The test fails if a script does, or if anything is fetched from afar."""
    context = browser.new_context(
        viewport={"width": 1366, "height": 768}, permissions=["clipboard-read", "clipboard-write"]
    )
    context.set_default_timeout(60_000)
    opened, faults = context.new_page(), []
    local = ("file:", "data:", "blob:", "http://127.0.0.1")
    opened.on("pageerror", lambda error: faults.append(error))
    opened.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    opened.on(
        "request", lambda request: request.url.startswith(local) or faults.append(request.url)
    )
    yield opened
    context.close()
    assert not faults
