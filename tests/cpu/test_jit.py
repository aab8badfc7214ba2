"""The cache of compiled code, on a small package and a copy of the reference package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import neuroplane_reference

CALLER = """
from neuroplane.jit import compiled
from neuroplane_reference.formats import MAX_STAGES
from .callee import factor

@compiled
def answer():
    return factor() * MAX_STAGES
"""
CALLEE = """
from neuroplane.jit import inlined

@inlined
def factor():
    return 2
"""
MAIN = """
import logging
logging.basicConfig(level=logging.INFO)
from kernels.caller import answer
print(answer())
"""


@pytest.fixture
def install(tmp_path):
    (tmp_path / "kernels").mkdir()
    (tmp_path / "kernels/caller.py").write_text(CALLER)
    (tmp_path / "kernels/callee.py").write_text(CALLEE)
    reference = Path(neuroplane_reference.__file__).parent
    shutil.copytree(reference, tmp_path / reference.name)
    return tmp_path


def run(install, **variables):
    environment = os.environ | {"NUMBA_CACHE_DIR": ""} | variables
    command = [sys.executable, "-B", "-c", MAIN]
    done = subprocess.run(command, cwd=install, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return int(done.stdout), done.stderr


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def test_code_is_compiled_once_and_again_after_an_edit_to_what_it_takes_in(install):
    answer, said = run(install)
    assert answer == 512 and "Compiling" in said
    assert run(install) == (512, "")
    edit(install / "kernels/callee.py", "return 2", "return 3")
    assert run(install)[0] == 768
    edit(install / "neuroplane_reference/formats.py", "MAX_STAGES = 256", "MAX_STAGES = 1000")
    assert run(install)[0] == 3000


def test_it_runs_with_nowhere_to_keep_compiled_code(install):
    # Files stand where the folders would go, since permissions do not stop root.
    for blocked in ("kernels/__pycache__", "home"):
        (install / blocked).touch()
    home = str(install / "home")
    answer, said = run(install, HOME=home, XDG_CACHE_HOME=home)
    assert answer == 512 and "NUMBA_CACHE_DIR" in said
