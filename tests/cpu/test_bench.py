"""What `bench` reports. No figure is judged."""

import pytest

from neuroplane.devices.bench.peers import peers
from neuroplane.devices.bench.workloads import MapLoad, NetworkLoad


def test_a_missing_peer_is_named_loudly_and_the_rest_are_timed(cli, monkeypatch):
    monkeypatch.setattr(
        "neuroplane.devices.bench.peers.find_spec", lambda name: True if name == "sklearn" else None
    )
    output = cli("bench", "--workload", "single", "--no-board", "--seconds", 0.001)
    single = output.result["workloads"]["single"]
    assert single["missing_peers"] == ["JAX", "JAX (batches of 32)"]
    assert list(single["peers"]) == ["scikit-learn", "scikit-learn (batches of 200)"]
    assert min(single["cpu"], *single["peers"].values()) > 0
    assert single["board"] is None and single["cycles_per_step"] is None
    assert "NOT INSTALLED, so left out: JAX, JAX (batches of 32)" in output.printed


@pytest.mark.parametrize(
    ("workload", "name", "samples"),
    [
        (NetworkLoad((5, 4, 2), 3), "JAX", 3 * 64),
        (NetworkLoad((5, 4, 2), 1), "JAX (batches of 32)", 64),
        (NetworkLoad((5, 4, 2), 1), "scikit-learn", 64),
        (MapLoad(4, 3, "bubble", (1.45, 1.45)), "MiniSom", 64),
    ],
)
def test_a_peer_is_credited_with_the_samples_that_it_trains_on(workload, name, samples):
    peer = peers(workload)[name]
    pytest.importorskip(peer.module)
    assert {setting(64)() for setting in peer.settings} == {samples}
