"""An exported stream core beside `predict` and the golden model, with both sides stalling."""

import os
from pathlib import Path

import cocotb
import numpy as np
import pandas as pd

from neuroplane import Deployment, load
from neuroplane.cli.main import main
from neuroplane_hdl.deployed.frames import Request
from neuroplane_reference import golden
from neuroplane_reference.jobs import NetworkJob, backprop_schedule
from neuroplane_reference.shuffle import sample_order
from neuroplane_sim.benches.deployed import StreamDriver

LEARNT_ROWS = 1000


def error(deployment, answers, labels):
    found = deployment.decode(answers)
    return found["distance"].mean() if "distance" in found else (found.iloc[:, 0] != labels).mean()


def assert_equals_predict(deployment, answers, model, values):
    found, predicted = deployment.decode(answers), model.predict_frame(values)
    pd.testing.assert_frame_equal(
        found, predicted[list(found)], check_dtype=False, check_exact=True
    )
    if hasattr(model, "levels"):
        sums = np.rint(model.levels(values) * 4096 * len(model.ensemble_))
        assert (np.array(answers)[:, : sums.shape[1]] == sums).all()


@cocotb.test()
async def it_predicts_and_follows_a_drift(dut):
    folder = Path(os.environ["EXPORTED"])
    deployment, table = Deployment.load(folder), pd.read_csv(os.environ["TABLE"])
    values, labels = table.iloc[:, :-1], table.iloc[:, -1]
    core = await StreamDriver.booted(dut)
    core.stall(0.3)
    answers = await core.predict(deployment.rows(values))
    assert_equals_predict(deployment, answers, load(folder), values)
    at_first = error(deployment, answers, labels)

    # Two sensors lose a part of their gain.
    drifted = values.copy()
    drifted.iloc[:, 2:] = 0.55 * values.iloc[:, 2:] + 0.45 * values.iloc[:, 2:].min()
    rows = deployment.rows(drifted, labels)
    after_drift = error(deployment, await core.predict(rows), labels)

    model, order = deployment.golden(), sample_order(0, len(rows), 0, LEARNT_ROWS)
    assert await core.learn(rows[order]) == [model.learn(row) for row in rows[order]]
    answers = await core.predict(rows)
    after_learning = error(deployment, answers, labels)
    print(f"error: {at_first:.4f}, {after_drift:.4f} after the drift, {after_learning:.4f} learnt")
    assert after_drift > 1.5 * at_first
    assert after_learning - at_first < (after_drift - at_first) / 4

    words = await core.ask(Request.READ_WEIGHTS)
    assert (np.array(words)[deployment.image.places] == model.weights).all()
    if hasattr(model, "network"):
        # The rows came in a job's order, so any device would have trained to the same bits.
        schedule = backprop_schedule(deployment.deployed.rate)
        job = NetworkJob(rows=rows, network=model.network, schedule=schedule, seed=0)
        trained = golden.train(job, deployment.golden().weights, 0, LEARNT_ROWS)
        assert (trained == model.weights).all()

    Path("learnt.hex").write_text("".join(f"{word % 2**32:08x}\n" for word in words))
    assert main(["import", str(folder), "learnt.hex", "--out", "learnt"]) == 0
    assert_equals_predict(deployment, answers, load("learnt"), drifted)
