"""The quick commands and snippets of the manual, as written."""

import re
import shlex
from pathlib import Path

import pytest

from neuroplane.cli.main import main, neuroplane

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, *languages):
    found = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.M | re.S)
    return [(language, text) for language, text in found if language in languages]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "sh", "python")], ids=lambda page: page.stem
)
def test_the_examples_run(verilator, page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, text in blocks(page, "sh", "python"):
        if language == "python":
            exec(text, names)
            continue
        for program, *words in map(shlex.split, text.splitlines()):
            assert program == "neuroplane"
            assert main(words) == 0, words


def test_the_slow_commands_are_well_formed():
    texts = "".join(text for page in PAGES for _, text in blocks(page, "bash"))
    commands = re.findall(r"^(?:pixi run )?neuroplane (.*)", texts, re.M)
    assert commands
    for command in commands:
        name, *argv = shlex.split(command, comments=True)
        neuroplane.commands[name].make_context(name, argv)


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
