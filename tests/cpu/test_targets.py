"""The kernels, compiled for CPUs other than this one."""

import json
import os
import platform
import re
import subprocess
import sys
from pathlib import Path

import pytest

ASSEMBLY = """
import json
from numba import typeof
from neuroplane.devices.cpu import CpuDevice, backprop, kohonen, layout
from neuroplane.devices.cpu.kernel import Steps
from neuroplane_reference.random_jobs import *

def assembly(module, kernel, test_job, chosen):
    train = module._train
    module._train = lambda *arguments: train.compile(tuple(map(typeof, arguments)))
    job, weights = test_job
    indices, words = np.zeros(1, np.int64), np.zeros(1, np.int16)
    kernel(job, weights, chosen).advance(job.rows, Steps(indices, indices, words, words, 0))
    module._train = train
    return train.inspect_asm(train.signatures[-1])

network, som = random_network_job((5, 3, 2)), random_map_job(Grid(3, 3), 2)
print(json.dumps([
    assembly(backprop, backprop.Backpropagation, network, layout.ALONG_LAYERS),
    assembly(backprop, backprop.Backpropagation, network, layout.ACROSS_RESTARTS),
    assembly(kohonen, kohonen.MapTraining, som, layout.ACROSS_RESTARTS),
]))
"""


def python(arguments, folder, **variables):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder)} | variables
    done = subprocess.run(
        [sys.executable, *arguments], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_portable_code_passes_every_kernels_test(tmp_path):
    tests = Path(__file__).with_name("test_kernels.py")
    options = ["-q", "-p", "no:cacheprovider", "-n", "0"]
    python(["-m", "pytest", *options, str(tests)], tmp_path, NUMBA_CPU_NAME="generic")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="LLVM compiles for x86 only on x86")
def test_avx512_and_vnni_are_used_where_a_cpu_has_them(tmp_path):
    """The code is only compiled. Its bits are those of the 32-word layouts, which any CPU runs."""
    features = "+avx2,+avx512f,+avx512bw,+avx512dq,+avx512vl,+avx512vnni"
    printed = python(
        ["-c", ASSEMBLY], tmp_path, NUMBA_CPU_NAME="znver4", NUMBA_CPU_FEATURES=features
    )
    for assembly in json.loads(printed):
        for instruction in ("vpdpwssd", "vpmulhrsw"):
            assert re.search(rf"{instruction}\s.*%zmm", assembly), instruction
