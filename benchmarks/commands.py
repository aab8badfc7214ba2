"""Whole commands, warm, on a labelled table and on ten times its rows: commands.py FILE CLASS"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from neuroplane import read_table


def measure(*words: object) -> str:
    started = time.perf_counter()
    command = [sys.executable, "-m", "neuroplane", *map(str, words)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {' '.join(command)}")
    return f"{time.perf_counter() - started:.2f} s, {usage.ru_maxrss / 1024:.0f} MB"


table, wanted = read_table(sys.argv[1]), sys.argv[2]
with tempfile.TemporaryDirectory() as folder:
    out = ("--out", Path(folder, "out"))
    measure("view", "example:wine", *out)
    print("--help:", measure("--help"))
    print("view example:wine:", measure("view", "example:wine", *out))
    print("view, with defaults:", measure("view", sys.argv[1], "--class", wanted, *out))

    files = [Path(folder, f"{copies}.csv") for copies in (1, 10)]
    for file in files:
        rows = table.features.assign(label=table.labels).sample(frac=int(file.stem), replace=True)
        # Noise, so that the copies are not identical rows.
        noise = np.random.default_rng(0).normal(0, 0.01, (len(rows), table.features.shape[1]))
        rows[table.features.columns] += noise * table.features.std().to_numpy()
        rows.to_csv(file, index=False, float_format="%.5g")
    for name, *options in (
        ("view", "--class", wanted),
        ("som", "--grid", "20x20"),
        ("project",),
        ("train", "--target", "label", "--hidden", "16"),
        ("factors", "--class", wanted),
    ):
        figures = (measure(name, file, *options, "--epochs", 2, *out) for file in files)
        print(f"| `{name}` | {' | '.join(figures)} |", flush=True)
