"""The page names its own controls, wherever the command line names a flag or a file."""

import ast
import re
from pathlib import Path

import pytest

import neuroplane
from neuroplane.data.options import ReadOptions
from neuroplane.errors import InputError
from neuroplane.methods.catalogue import METHODS
from neuroplane.options import options_of
from neuroplane.workbench.form import filled_in
from neuroplane.workbench.language import PHRASES, on_page

PACKAGE = Path(neuroplane.__file__).parent
# Parts that the workbench never runs.
ELSEWHERE = (
    *("cli/", "methods/deployment/", "output/deployment/", "devices/array/benches/"),
    "output/pictures/survey.py",
    *("devices/workers.py", "output/manifest.py", "workbench/server.py", "workbench/language.py"),
)
FOR_A_SHELL = re.compile(r"(?<![\w(-])--[a-z{]|`neuroplane |\w\.(csv|json|npz|html|png|svg)\b")


def sentences():
    """Every text of several words in the source but docstrings, with {} for what is filled in."""
    for path in PACKAGE.rglob("*.py"):
        if path.relative_to(PACKAGE).as_posix().startswith(ELSEWHERE):
            continue
        nodes = list(ast.walk(ast.parse(path.read_text())))
        skipped = {node.value for node in nodes if isinstance(node, ast.Expr)}
        skipped |= {p for node in nodes if isinstance(node, ast.JoinedStr) for p in node.values}
        for node in set(nodes) - skipped:
            parts = node.values if isinstance(node, ast.JoinedStr) else [node]
            text = "".join(str(p.value) if isinstance(p, ast.Constant) else "{}" for p in parts)
            # This one message is told which of three flags to name.
            flags = ("dims", "power", "sphere") if text.startswith("--{} sets up") else ("{}",)
            if " " in text:
                yield from ((path, text.replace("--{}", f"--{flag}")) for flag in flags)


def test_no_sentence_in_the_source_reaches_the_page_with_a_flag_or_a_file():
    found = list(sentences())
    helps = {option.help for each in METHODS.values() for option in options_of(each.settings)}
    left = [
        f"{path.name}: {text}"
        for path, text in found
        if (shown := FOR_A_SHELL.search(on_page(text)))
        and text not in helps
        and not text.startswith("--trace")
        # The workbench's own buttons name the files that they offer.
        and not (path.is_relative_to(PACKAGE / "workbench") and shown[1])
    ]
    assert not left, "give these the page's words, in workbench/language.py"
    stale = [phrase for phrase in PHRASES if not any(phrase in text for _, text in found)]
    assert not stale


def test_advice_names_controls_that_exist():
    declared = [ReadOptions, *(method.settings for method in METHODS.values())]
    labels = {option.label for each in declared for option in options_of(each)}
    own = "".join(
        path.read_text() for path in PACKAGE.glob("workbench/**/*.py") if path.name != "language.py"
    )
    named = set(re.findall("“([A-Z].*?)”", " ".join(PHRASES.values())))
    assert len(named) > 8
    assert not {name for name in named - labels if f'"{name}"' not in own}


def test_users_text_is_left_alone_and_the_workbench_s_folders_are_left_out():
    theirs = "Set aside: --sheet (names), points.csv (empty), /data/workbench/1-a/b (dates)."
    assert on_page(theirs) == theirs
    upload = Path("neuroplane-out/workbench-2/14-upload/my table.csv").absolute()
    assert on_page(f"{upload}: it is empty") == "my table.csv: it is empty"


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"hidden": "wide"}, "“Hidden layers” takes whole numbers, such as 16,8, got 'wide'"),
        ({"rate": "7"}, "“Learning rate” must be from 0.0001 to 1.9, got 7.0"),
    ],
)
def test_a_form_names_its_fields_by_their_labels(typed, message):
    with pytest.raises(InputError, match=re.escape(message)):
        filled_in(METHODS["train"].settings, typed)
