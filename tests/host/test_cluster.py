import os
import signal
import threading
import time

import pytest
from distributed import LocalCluster


@pytest.fixture
def cluster():
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    ) as running:
        yield running


def test_a_survey_on_a_cluster_equals_the_local_one_though_a_worker_stops(cli, cluster, tmp_path):
    entries = [
        f"example:{name},{label}"
        for name, label in (("iris", "virginica"), ("wine", "class_1"), ("cubes", "first"))
    ]
    (tmp_path / "list.csv").write_text("\n".join(["file,class", *entries * 2]))
    words = "survey", "list.csv", "--epochs", 100, "--restarts", 4
    stopped = threading.Event()

    def stop_a_busy_worker():
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline and not all(
            w.processing for w in cluster.scheduler.workers.values()
        ):
            time.sleep(0.01)
        os.kill(cluster.workers[0].pid, signal.SIGKILL)
        stopped.set()

    threading.Thread(target=stop_a_busy_worker, daemon=True).start()
    remote = cli(*words, "--scheduler", cluster.scheduler_address)
    assert stopped.is_set()
    assert remote.result == cli(*words).result

    sweep = "view", "example:wine", "--epochs", 4, "--restarts", 40
    assert cli(*sweep, "--scheduler", cluster.scheduler_address).result == cli(*sweep).result
