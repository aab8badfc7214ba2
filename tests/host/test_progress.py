"""What a caller sees of training while it goes on."""

from threading import Event

import numpy as np
import pytest

from neuroplane import read_table, write_results
from neuroplane.methods.analysis import analyse
from neuroplane.methods.catalogue import METHODS
from neuroplane.methods.progress import reporting_to
from neuroplane.stopping import stopped_by


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        ("view", {"criterion": "all", "epochs": 2, "restarts": 2}),
        ("som", {"reduce": "pca", "grid": (4, 5)}),
        ("project", {"epochs": 3}),
        ("train", {}),
        ("factors", {"target_class": "setosa", "epochs": 3}),
    ],
)
def test_the_share_that_is_done_only_grows_over_several_jobs(method, settings):
    seen = []
    with reporting_to(seen.append):
        analyse(read_table("example:iris"), METHODS[method].settings(**settings))
    shares = [progress.share for progress in seen]
    assert len({id(progress.job) for progress in seen}) > 1
    assert np.diff([0, *shares, 1]).min() > -1e-9
    assert max(each.share for each in seen if each.job is seen[0].job) < 0.9


def test_a_stop_ends_the_scoring_and_the_drawing_and_leaves_no_file(tmp_path):
    table, settings = read_table("example:iris"), METHODS["train"].settings(epochs=2)
    result, stop, reached = analyse(table, settings), Event(), []
    with stopped_by(stop), reporting_to(lambda progress: progress.share == 1 and stop.set()):
        reached.append(analyse(table, settings))
    with stopped_by(stop):
        reached.append(write_results(result, tmp_path / "out"))
    assert stop.is_set() and not reached and not list(tmp_path.iterdir())
