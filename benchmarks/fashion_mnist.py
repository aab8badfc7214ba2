"""Seconds of training on one core until 784-128-10 gets 87% of Fashion-MNIST's test set right.

    fashion_mnist.py [FOLDER] [--seeds N] [--only NAME] [--same-bits DEVICE]

FOLDER holds the four idx files, as Debian's dataset-fashion-mnist installs them. Each contestant
tries its settings with each seed, and its figure is the median of its best setting. Compiling and
testing are not timed. A falling rate has to know its end, so those runs are tested there only.
"""

import argparse
import gzip
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from itertools import pairwise, product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.neural_network import MLPClassifier

from neuroplane.devices import open_device
from neuroplane.devices.bench.contest import one_core
from neuroplane.devices.cpu import CpuDevice
from neuroplane_reference.formats import MAX_STAGES, ONE, Words, quantise
from neuroplane_reference.jobs import Network, NetworkJob, backprop_schedule
from neuroplane_reference.tables import RELU

SIZES = (784, 128, 10)
NETWORK = Network(SIZES, RELU, cross_entropy=True)
GOAL = 0.87
COMPARED_STEPS = 3000
# A run's lengths, in epochs.
LENGTHS = (0.5, 0.75, 1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 6, 8)

Run = Iterator[tuple[float, float, np.ndarray]]
"""Yields the epochs and the seconds so far, and the classes that it gives the test images."""


class Data(NamedTuple):
    images: np.ndarray
    labels: np.ndarray
    test_images: np.ndarray
    test_labels: np.ndarray


def read(folder: Path) -> Data:
    """Every contestant gets the same pixels: 0 to 1, less the training set's mean image."""

    def numbers(name: str, header: int) -> np.ndarray:
        return np.frombuffer(gzip.decompress((folder / name).read_bytes()), np.uint8, offset=header)

    images, test_images = (
        numbers(f"{part}-images-idx3-ubyte.gz", 16).reshape(-1, SIZES[0]) / np.float32(255)
        for part in ("train", "t10k")
    )
    labels, test_labels = (numbers(f"{part}-labels-idx1-ubyte.gz", 8) for part in ("train", "t10k"))
    mean = images.mean(axis=0)
    return Data(images - mean, labels, test_images - mean, test_labels)


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    began = time.process_time()
    result = work()
    return time.process_time() - began, result


def training_rows(data: Data) -> Words:
    targets = np.where(np.eye(SIZES[-1])[data.labels], ONE, -ONE).astype(np.int16)
    return np.hstack([quantise(data.images), targets])


def job_and_weights(rows: Words, seed: int, rate: float, steps: int) -> tuple[NetworkJob, Words]:
    rates = rate * (1 - np.arange(MAX_STAGES) / MAX_STAGES)
    schedule = backprop_schedule(rates, -(-steps // MAX_STAGES))
    job = NetworkJob(rows=rows, schedule=schedule, seed=seed, network=NETWORK)
    return job, NETWORK.initial_weights(seed, 1, (6 / sum(SIZES[:2])) ** 0.5)


def neuroplane(data: Data, seed: int, rate: float) -> Run:
    rows, tests = training_rows(data), quantise(data.test_images)
    with CpuDevice(threads=1) as cpu:
        for epochs in LENGTHS:
            steps = int(epochs * len(rows))
            job, start = job_and_weights(rows, seed, rate, steps)
            cpu.train(job, start, 0, 1)
            seconds, weights = timed(partial(cpu.train, job, start, 0, steps))
            yield epochs, seconds, cpu.forward(NETWORK, weights[0], tests, 2).argmax(axis=1)


def compare_bits(data: Data, name: str) -> None:
    job, start = job_and_weights(training_rows(data), 0, 0.03, len(data.images))
    with CpuDevice() as cpu, open_device(name) as other:
        ours, theirs = (device.train(job, start, 0, COMPARED_STEPS) for device in (cpu, other))
    if differing := (ours != theirs).sum():
        raise SystemExit(f"{differing:,} weights differ on {name}")
    print(f"After {COMPARED_STEPS:,} steps, all {ours.size:,} weights are the same on {name}.")


def scikit_learn(data: Data, seed: int, batch: int, rate: float) -> Run:
    """Its Adam has a constant rate. It is tested after every quarter of an epoch."""
    model = MLPClassifier(SIZES[1:-1], batch_size=batch, learning_rate_init=rate, random_state=seed)
    random, seconds = np.random.default_rng(seed), 0.0
    for epoch in range(int(LENGTHS[-1])):
        for quarter, rows in enumerate(np.split(random.permutation(len(data.images)), 4), 1):
            images, labels = data.images[rows], data.labels[rows]
            fit = partial(model.partial_fit, images, labels, classes=range(SIZES[-1]))
            seconds += timed(fit)[0]
            yield epoch + quarter / 4, seconds, model.predict(data.test_images)


def jax_adam(data: Data, seed: int, batch: int, rate: float) -> Run:
    """Softmax cross-entropy, with a rate that falls to zero as Neuroplane's does."""
    import jax
    import jax.numpy as jnp

    def logits(layers: Any, signals: Any) -> Any:
        (hidden, hidden_bias), (output, output_bias) = layers
        return jax.nn.relu(signals @ hidden + hidden_bias) @ output + output_bias

    def loss(layers: Any, images: Any, labels: Any) -> Any:
        chosen = jax.nn.one_hot(labels, SIZES[-1])
        return -(chosen * jax.nn.log_softmax(logits(layers, images))).sum() / batch

    @jax.jit
    def train(layers: Any, images: Any, labels: Any, order: Any, steps: Any) -> Any:
        def step(index: Any, state: Any) -> Any:
            layers, means, squares = state
            gradients = jax.grad(loss)(layers, images[order[index]], labels[order[index]])
            means = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, means, gradients)
            squares = jax.tree.map(lambda s, g: 0.999 * s + 0.001 * g * g, squares, gradients)
            unbiased = jnp.sqrt(1 - 0.999 ** (index + 1)) / (1 - 0.9 ** (index + 1))
            size = rate * (1 - index / steps) * unbiased
            layers = jax.tree.map(
                lambda w, m, s: w - size * m * jax.lax.rsqrt(s + 1e-16), layers, means, squares
            )
            return layers, means, squares

        zeros = jax.tree.map(jnp.zeros_like, layers)
        return jax.lax.fori_loop(0, steps, step, (layers, zeros, zeros))[0]

    random, count = np.random.default_rng(seed), len(data.images)
    start = [
        (jnp.asarray(random.uniform(-1, 1, shape) * (6 / sum(shape)) ** 0.5), jnp.zeros(shape[1]))
        for shape in pairwise(SIZES)
    ]
    order = np.concatenate([random.permutation(count) for _ in range(int(LENGTHS[-1]))])
    batches = order[: len(order) - len(order) % batch].reshape(-1, batch)
    run = partial(train, start, *map(jnp.asarray, (data.images, data.labels, batches)))
    jax.block_until_ready(run(1))
    for epochs in LENGTHS:
        steps = int(epochs * count) // batch
        seconds, layers = timed(lambda steps=steps: jax.block_until_ready(run(steps)))
        yield epochs, seconds, np.asarray(logits(layers, data.test_images)).argmax(axis=1)


CONTESTANTS: dict[str, tuple[Callable[..., Run], dict[str, tuple[float, ...]]]] = {
    "cpu": (neuroplane, {"rate": (0.01, 0.02, 0.03, 0.04)}),
    "JAX": (jax_adam, {"batch": (64, 128, 256), "rate": (0.003, 0.01)}),
    "scikit-learn": (scikit_learn, {"batch": (200, 500), "rate": (0.001, 0.003)}),
}


def time_to_goal(run: Run, labels: np.ndarray) -> tuple[float, float, float]:
    """Seconds, epochs and accuracy. The seconds are infinite if it never gets there."""
    for epochs, seconds, classes in run:
        if (accuracy := (classes == labels).mean()) >= GOAL:
            return seconds, epochs, accuracy
    return np.inf, epochs, accuracy


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path, default="/usr/share/datasets/fashion-mnist")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--only", choices=CONTESTANTS, action="append")
    parser.add_argument("--same-bits", metavar="DEVICE", help="compare it with cpu instead")
    arguments = parser.parse_args()
    data, best = read(arguments.folder), {}
    if arguments.same_bits:
        compare_bits(data, arguments.same_bits)
        return
    for name in arguments.only or CONTESTANTS:
        if name == "JAX" and find_spec("jax") is None:
            print('WARNING: JAX is NOT INSTALLED, so it is left out: pip install ".[bench]"')
            continue
        contestant, choices = CONTESTANTS[name]
        for values in product(*choices.values()):
            settings = dict(zip(choices, values, strict=True))
            with one_core():
                results = sorted(
                    time_to_goal(contestant(data, seed, **settings), data.test_labels)
                    for seed in range(arguments.seeds)
                )
            seconds, epochs, accuracy = results[len(results) // 2]
            best[name] = min(best.get(name, np.inf), seconds)
            print(
                f"{name} {settings}: {seconds:.2f} s, {epochs:g} epochs, {accuracy:.2%}", flush=True
            )
    for name, seconds in best.items():
        print(f"{name}: {GOAL:.0%} after {seconds:.2f} s")


if __name__ == "__main__":
    main()
