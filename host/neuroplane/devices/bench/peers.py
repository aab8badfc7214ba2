"""Other tools on the same workloads, each with the settings that might be its fastest."""

import contextlib
import io
import warnings
from functools import partial
from importlib.util import find_spec
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from neuroplane_reference.formats import to_float

from .contest import Contestant, Run
from .workloads import MapLoad, NetworkLoad, Workload

_RATE = 0.02


def _rows(workload: Workload, dtype: type = np.float32) -> np.ndarray:
    return to_float(workload.test_job(1)[0].rows).astype(dtype)


def _jax(workload: NetworkLoad, batch: int, restart_axis: int | None, steps: int) -> Run:
    """Without a `restart_axis`, it trains one network."""
    import jax
    import jax.numpy as jnp

    def loss(layers: Any, row: Any) -> Any:
        signals = row[: workload.sizes[0]]
        for weights, bias in layers:
            signals = jnp.tanh(weights @ signals + bias)
        return ((signals - row[-workload.sizes[-1] :]) ** 2).sum() / 2

    def batch_loss(layers: Any, rows: Any) -> Any:
        return jax.vmap(loss, (None, 0))(layers, rows).mean()

    def step(layers: Any, rows: Any) -> Any:
        gradients = jax.grad(loss if batch == 1 else batch_loss)(layers, rows)
        return jax.tree.map(lambda w, gradient: w - _RATE * gradient, layers, gradients)

    every_restart = (
        step if restart_axis is None else jax.vmap(step, (restart_axis, None), restart_axis)
    )

    @jax.jit
    def train(layers: Any, rows: Any, order: Any) -> Any:
        return jax.lax.scan(
            lambda state, index: (every_restart(state, rows[index]), None), layers, order
        )[0]

    random, rows = np.random.default_rng(0), jnp.asarray(_rows(workload))

    def initial(*shape: int) -> Any:
        values = jnp.asarray(random.uniform(-0.5, 0.5, (workload.restarts, *shape)), np.float32)
        return values[0] if restart_axis is None else jnp.moveaxis(values, 0, restart_axis)

    layers = [
        (initial(neurons, inputs), initial(neurons)) for inputs, neurons in pairwise(workload.sizes)
    ]
    shape = (steps,) if batch == 1 else (-(-steps // batch), batch)
    order = jnp.asarray(random.integers(len(rows), size=shape))

    def run() -> int:
        jax.block_until_ready(train(layers, rows, order))
        return int(order.size) * workload.restarts

    return run


def _scikit_learn(workload: NetworkLoad, batch: int, steps: int) -> Run:
    from sklearn.neural_network import MLPRegressor

    rows = _rows(workload)[:steps]
    epochs = -(-steps // len(rows))
    settings = {
        "solver": "sgd",
        "momentum": 0,
        "alpha": 0,
        "learning_rate_init": _RATE,
        "n_iter_no_change": epochs,
    }
    model = MLPRegressor(
        hidden_layer_sizes=workload.sizes[1:-1],
        activation="tanh",
        batch_size=batch,
        max_iter=epochs,
        **settings,
    )

    def run() -> int:
        with warnings.catch_warnings(action="ignore"):
            model.fit(rows[:, : workload.sizes[0]], rows[:, -workload.sizes[-1] :])
        return int(model.t_)

    return run


def _minisom(workload: MapLoad, steps: int) -> Run:
    from minisom import MiniSom

    rows, side = _rows(workload, np.float64), workload.side
    radius = int(workload.radii[0]) + 1 if workload.shape == "bubble" else workload.radii[0]

    def run() -> int:
        model = MiniSom(side, side, workload.columns, radius, neighborhood_function=workload.shape)
        model.train(rows, steps, random_order=True)
        return steps

    return run


def _numbasom(workload: MapLoad, dtype: type, steps: int) -> Run:
    """It has no setting for the radius, which always falls from half the side to one."""
    from numbasom import SOM

    rows = _rows(workload, dtype)

    def run() -> int:
        with contextlib.redirect_stdout(io.StringIO()):
            SOM((workload.side, workload.side)).train(rows, steps)
        return steps

    return run


def _xpysom(workload: MapLoad, batch: int, steps: int) -> Run:
    with contextlib.redirect_stdout(io.StringIO()):
        from xpysom import XPySom

    rows, side = _rows(workload), workload.side
    epochs = -(-steps // len(rows))

    def run() -> int:
        model = XPySom(side, side, workload.columns, *workload.radii, n_parallel=batch, xp=np)
        with warnings.catch_warnings(action="ignore"):
            model.train(rows, epochs)
        return epochs * len(rows)

    return run


class Peer(NamedTuple):
    module: str
    online: bool
    """Otherwise it is a batch method, which does less work for each sample and needs more."""
    settings: list[Contestant]

    @property
    def installed(self) -> bool:
        return find_spec(self.module) is not None


def peers(workload: Workload) -> dict[str, Peer]:
    if isinstance(workload, MapLoad):
        dtypes, batches = (np.float32, np.float64), (100, 500, 2000)
        return {
            "MiniSom": Peer("minisom", True, [partial(_minisom, workload)]),
            "NumbaSOM": Peer("numbasom", True, [partial(_numbasom, workload, t) for t in dtypes]),
            "XPySom (batch)": Peer(
                "xpysom", False, [partial(_xpysom, workload, n) for n in batches]
            ),
        }
    axes = (None, 0, -1) if workload.restarts == 1 else (0, -1)
    return {
        "JAX": Peer("jax", True, [partial(_jax, workload, 1, axis) for axis in axes]),
        "JAX (batches of 32)": Peer("jax", False, [partial(_jax, workload, 32, a) for a in axes]),
        "scikit-learn": Peer("sklearn", True, [partial(_scikit_learn, workload, 1)]),
        "scikit-learn (batches of 200)": Peer(
            "sklearn", False, [partial(_scikit_learn, workload, 200)]
        ),
    }
