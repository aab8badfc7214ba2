"""Flashing, with a stand-in for openFPGALoader that answers in the real one's words."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest

from neuroplane.cache import cache_folder
from neuroplane.cli.commands import flash as command
from neuroplane.cli.main import main

BEHIND = str(0x200000)
STARTED = "Wait for CDONE \x1b[32mDONE\x1b[0m"
PROTECTED = "Error: block protection is set\n       can't unlock without --unprotect-flash"

LOADER = """\
import json, pathlib, sys
here, words = pathlib.Path(__file__).parent, sys.argv[1:]
if "--dump-flash" in words:
    size = int(words[words.index("--file-size") + 1])
    pathlib.Path(words[-1]).write_bytes((here / "flash").read_bytes()[:size])
    sys.exit()
with open(here / "writes", "a") as log:
    print(*words[:-1], file=log)
print(words[-1], (here / "says").read_text(), file=sys.stderr)
sys.exit(int((here / "status").read_text()))
"""


def bitstream(seed):
    return b"\xff\x00Part\x00\xff\xff\xbd\xb3" + np.random.default_rng(seed).bytes(50_000)


class Loader:
    def __init__(self, folder):
        self._folder = folder
        self.answer("DONE")
        self.hold(b"\xff" * 50_000)
        (folder / "writes").touch()

    def answer(self, said, status=0):
        (self._folder / "says").write_text(said)
        (self._folder / "status").write_text(str(status))

    def hold(self, contents):
        (self._folder / "flash").write_bytes(contents)

    @property
    def writes(self):
        return (self._folder / "writes").read_text().splitlines()


@pytest.fixture
def loader(tmp_path, monkeypatch):
    (tmp_path / "loader").write_text(f"#!{sys.executable} -S\n{LOADER}")
    (tmp_path / "loader").chmod(0o755)
    monkeypatch.setenv("OPENFPGALOADER", str(tmp_path / "loader"))
    monkeypatch.setenv("NEUROPLANE_CACHE", str(tmp_path))
    # The loader's words are searched for failures, and a file's name is none.
    (built := tmp_path / "error in name.bit").write_bytes(bitstream(0))
    monkeypatch.setattr(command, "built", lambda board: SimpleNamespace(bitstream=built))
    return Loader(tmp_path)


def test_each_board_gets_its_own_arguments_and_every_write_to_flash_is_verified(loader, capsys):
    loader.answer(f"flash chip unknown: use basic protection detection\n{STARTED}")
    for words in (["ulx3s-85f"], ["ulx3s-12f", "--persistent"], ["icebreaker"]):
        assert main(["flash", *words]) == 0
    assert loader.writes == ["-b ulx3s", "-b ulx3s -f --verify", "-b ice40_generic --verify"]
    said = capsys.readouterr().out
    assert (said.count("SRAM"), said.count("flash memory")) == (1, 2)


@pytest.mark.parametrize(
    ("said", "advice"),
    [
        (f"write en: Error\n{STARTED}", "flash does not answer"),
        (f"timeout: ff ff\nwait: Error\n{STARTED}", "flash does not answer"),
        (f"\x1b[31mFail\x1b[0m\nVerification failed at 256\n{STARTED}", "does not hold what"),
        ("Wait for CDONE \x1b[31mFAIL\x1b[0m", "FPGA did not start"),
        (f"{PROTECTED}\n{STARTED}", "write-protected"),
        (f"flash overflow\n{STARTED}", "the one that you named"),
        ("Parse file FAIL", "Parse file"),
    ],
)
def test_an_icebreaker_that_fails_is_reported_though_the_loader_exits_with_0(
    loader, cli, said, advice
):
    loader.answer(said)
    assert advice in cli.refusal("flash", "icebreaker")


@pytest.mark.parametrize(
    ("said", "advice"),
    [
        ("unable to open ftdi device: -4 (usb_open() failed)", "udev rules"),
        ("unable to open ftdi device: -3 (device not found)", "finds no board"),
        ("Error: cannot find board 'ulx3s'", "install a newer one"),
        ("", "the one that you named"),
    ],
)
def test_a_failure_is_explained(loader, cli, said, advice):
    loader.answer(said, 1)
    assert advice in cli.refusal("flash", "ulx3s-85f")


def test_a_protected_flash_gets_its_own_advice_and_stays_protected(loader, cli):
    loader.hold(bitstream(1))
    loader.answer(PROTECTED, 1)
    words = ["flash", "ulx3s-85f", "--persistent", "--bootloader"]
    assert "`--bootloader keep` writes behind it, at 0x200000" in cli.refusal(*words, "overwrite")
    assert "through the bootloader" in (refusal := cli.refusal(*words, "keep"))
    assert "unprotect" not in "".join([refusal, *loader.writes])


@pytest.mark.parametrize("held", [bitstream(1), b""], ids=["foreign", "unreadable"])
def test_what_may_be_a_bootloader_is_overwritten_only_on_request(loader, cli, capsys, held):
    loader.hold(held)
    words = ["flash", "ulx3s-25f", "--persistent"]
    assert "nothing was written" in cli.refusal(*words)
    assert loader.writes == []
    assert main([*words, "--bootloader", "keep"]) == 0
    assert "at 0x200000" in capsys.readouterr().out
    assert main([*words, "--bootloader", "overwrite"]) == 0
    assert loader.writes == [f"-b ulx3s -f --verify -o {BEHIND}", "-b ulx3s -f --verify"]


def test_our_own_bitstreams_are_replaced_unasked(loader):
    (earlier := cache_folder("bitstreams") / "ulx3s-25f-0123").mkdir(parents=True)
    (earlier / "top.bit").write_bytes(bitstream(2))
    for held in (bitstream(0), bitstream(2)[7:]):
        loader.hold(held)
        assert main(["flash", "ulx3s-25f", "--persistent"]) == 0
    assert loader.writes == ["-b ulx3s -f --verify"] * 2


def test_a_choice_about_a_bootloader_that_would_do_nothing_is_refused(loader, cli):
    assert "goes with --persistent" in cli.refusal("flash", "ulx3s-25f", "--bootloader", "keep")
    assert "has none" in cli.refusal("flash", "icebreaker", "--bootloader", "keep")
    assert loader.writes == []


def test_without_the_loader_it_says_so_before_it_builds(cli, monkeypatch):
    monkeypatch.setenv("OPENFPGALOADER", "no-such-loader")
    assert "apt install openfpgaloader" in cli.refusal("flash", "ulx3s-85f")
