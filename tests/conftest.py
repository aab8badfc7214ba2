import json
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings

from neuroplane.cli import main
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
        """The one line that a bad command prints."""
        status = main(list(map(str, words)))
        lines = self._capsys.readouterr().err.splitlines()
        assert status == 2
        assert len(lines) == 1, lines
        return lines[0]


@pytest.fixture
def cli(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Cli(tmp_path, capsys)
