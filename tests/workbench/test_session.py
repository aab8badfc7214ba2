"""The workbench's state, below the browser."""

import shlex

import numpy as np
import pandas as pd
import pytest

from neuroplane import ReadOptions
from neuroplane.workbench.runs import Form
from neuroplane.workbench.session import Session


@pytest.mark.parametrize("edited", [False, True])
def test_the_table_that_is_shown_trains_and_its_command_gives_the_same(cli, edited):
    random = np.random.default_rng(0)
    pd.DataFrame(
        {
            "+gain": [f"{n}.{random.integers(1000):03}" for n in random.integers(1, 9, 40)],
            "side": random.choice(["-ve", "+ve", "=0"], 40),
            "kind": random.integers(1, 4, 40),
        }
    ).to_csv("odd.csv", sep=";")
    session = Session()
    session.open("odd.csv", ReadOptions(decimal=","))
    session.draft.set_role("kind", "label")
    if edited:
        session.draft.edit(0, 1, "7.250")
        session.draft.delete_rows([5])
    shown = session.draft.table()
    assert shown.features["+gain"].min() >= 1000 and "side=-ve" in shown.features

    form = Form("train", typed={"train": {"epochs": "3", "hidden": "4"}})
    session.runs.start(session.draft, form)
    session.runs.run.join()
    result = session.runs.run.result
    pd.testing.assert_frame_equal(result.table.features, shown.features)
    assert set(result.frames["points"]["kind"]) <= {"1", "2", "3"}
    again = cli(*shlex.split(result.command)[1:]).result
    assert (again["weights_sha256"], again["rows"]) == (
        result.record["weights_sha256"],
        40 - edited,
    )
