"""A board in a file of the user's."""

import json
import pickle
import re
from types import SimpleNamespace

import numpy as np
import pytest
from serial.tools import list_ports

import neuroplane
from neuroplane.cli.commands import flash
from neuroplane.cli.main import main
from neuroplane.methods.storage import Model

OWN = """\
from neuroplane_boards.icebreaker import BOARDS as SUPPORTED, IceBreaker
from neuroplane_boards.usb import UsbSerial

class Mine(IceBreaker):
    loader_options = ("--cable", "ft232")
    usb = UsbSerial(0x1209, 0x0001, interface=2)

BOARDS = [Mine("Mine", SUPPORTED[0].geometry, 33_000_000)]
"""
SECOND = 'BOARDS.append(Mine("slow", SUPPORTED[0].geometry, 24_000_000))\n'


@pytest.fixture
def own(tmp_path, cli):
    (tmp_path / "My Board.py").write_text(OWN)
    return "My Board.py"


def test_it_is_flashed_with_its_own_options(own, tmp_path, monkeypatch, capsys):
    (tmp_path / "loader").write_text(f'#!/bin/sh\necho "$@" > "{tmp_path}/log"')
    (tmp_path / "loader").chmod(0o755)
    monkeypatch.setenv("OPENFPGALOADER", str(tmp_path / "loader"))
    monkeypatch.setattr(flash, "built", lambda board: SimpleNamespace(bitstream=board.name))
    assert main(["flash", own]) == 0
    assert (tmp_path / "log").read_text() == "-b ice40_generic --cable ft232 --verify Mine\n"
    assert "neuroplane devices 'My Board.py'" in capsys.readouterr().out


def test_its_port_is_found_by_its_own_ids(own, monkeypatch, capsys):
    ports = [
        SimpleNamespace(device=f"/dev/none{n}", vid=vid, pid=pid, location=f"1-2:1.{n}")
        for n, (vid, pid) in enumerate([(0x0403, 0x6015), (0x1209, 1), (0x1209, 1)])
    ]
    monkeypatch.setattr(list_ports, "comports", lambda: ports)
    assert main(["devices", own]) == 0
    assert re.findall(r"none(\d) +probably (\w+)", capsys.readouterr().out) == [("2", "Mine")]


def test_it_is_simulated_under_a_name_that_opens_it_again(verilator, own):
    with neuroplane.open_device(f"sim:{own}") as device:
        assert device.geometry.compact and pickle.loads(pickle.dumps(device)) == f"sim:{own}"


@pytest.mark.parametrize(
    ("text", "suffix", "cause"),
    [
        (None, "", "there is no board file"),
        ("BOARDS = [", "", "SyntaxError"),
        ("\nimport no_such_module", "", "line 2: ModuleNotFoundError"),
        ("BOARDS = []", "", "must set BOARDS"),
        (OWN.replace('"Mine"', '"../mine"'), "", "a name has letters"),
        (OWN + SECOND, "", "name one, as b.py:NAME"),
        (OWN + SECOND, ":fast", "there are mine, slow"),
        (OWN.replace("33_000_000", "34_000_000"), ":MINE", "Mine cannot be built"),
    ],
    ids=range(8),
)
def test_a_file_that_is_wrong_gets_one_message(cli, tmp_path, text, suffix, cause):
    if text is not None:
        (tmp_path / "b.py").write_text(text)
    assert cause in cli.refusal("build", f"b.py{suffix}")


def test_an_unknown_name_lists_the_boards(cli):
    assert re.search("ulx3s-45f.*FILE.py", cli.refusal("build", "arty"))


def test_a_model_file_cannot_name_a_board_file_to_be_run(tmp_path):
    Model.of(neuroplane.Projection(epochs=1).fit(np.eye(9))).save(path := tmp_path / "model.npz")
    with np.load(path) as saved:
        arrays = dict(saved)
    described = json.loads(arrays["model"].item())
    described["estimator"]["fields"]["device"] = "sim:board.py"
    np.savez(path, **arrays | {"model": json.dumps(described)})
    assert Model.load(path).estimator.device == "cpu"
