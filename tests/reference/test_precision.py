"""The number formats against float64. Long runs take the golden model's bits from `cpu`."""

import numpy as np
import pytest

from neuroplane import read_table
from neuroplane.data.examples import example_table
from neuroplane.methods.maps.plan import Plan
from neuroplane_reference import equations, golden
from neuroplane_reference.formats import quantise, to_float
from neuroplane_reference.grid import Grid
from neuroplane_reference.jobs import (
    HebbianJob,
    Network,
    NetworkJob,
    Schedule,
    backprop_schedule,
    lateral_layer,
    power_law,
)
from neuroplane_reference.shuffle import sample_order
from neuroplane_reference.tables import RELU


@pytest.mark.parametrize("hidden", [equations.TANH, equations.RELU])
@pytest.mark.parametrize("output", [equations.TANH, equations.LINEAR, equations.CROSS_ENTROPY])
def test_the_gradients_agree_with_finite_differences(hidden, output):
    random, network = np.random.default_rng(3), Network((3, 6, 5, 3))
    weights, inputs, targets = (random.uniform(-1, 1, n) for n in (network.weight_count, 3, 3))

    def error(trial):
        outputs = equations.forward(network.layers(trial), inputs, hidden, output)[-1]
        if output is equations.CROSS_ENTROPY:
            return -(targets * np.log(outputs) + (1 - targets) * np.log(1 - outputs)).sum()
        return ((outputs - targets) ** 2).sum() / 2

    gradient = [
        (error(weights - nudge) - error(weights + nudge)) / 2e-6
        for nudge in 1e-6 * np.eye(len(weights))
    ]
    descent = np.concatenate(
        [
            d.ravel()
            for d in equations.descent(network.layers(weights), inputs, targets, hidden, output)
        ]
    )
    assert descent[: network.layer_starts[1]].any()
    np.testing.assert_allclose(descent, gradient, atol=1e-8)


@pytest.mark.parametrize(
    ("name", "wanted", "epochs", "seeds"),
    [
        ("example:wine", None, 1500, 5),
        # Each row that it gets wrong adds a sixth to this error, so a median of five is noise.
        ("example:breast-cancer", "benign", 200, 40),
        ("mfeat_fac.csv", "1", 45, 5),
    ],
)
def test_networks_end_with_the_error_of_float64(request, cpu, name, wanted, epochs, seeds):
    bundled = name.startswith("example:")
    table = read_table(name if bundled else request.getfixturevalue("data") / "tables" / name)
    values = table.features.to_numpy()
    inputs = (values - values.min(axis=0)) / np.ptp(values, axis=0) * 1.8 - 0.9
    targets = (
        inputs
        if wanted is None
        else np.column_stack([table.labels == wanted, table.labels != wanted]).astype(float)
    )
    network = Network((inputs.shape[1], 16, 8, 2, 8, 16, targets.shape[1]))
    starts = np.concatenate([network.initial_weights(seed, 1) for seed in range(seeds)])
    steps = epochs * len(inputs)
    orders = np.stack([sample_order(seed, len(inputs), 0, steps) for seed in range(seeds)])

    layers = network.layers(to_float(starts))
    equations.train_network(layers, inputs, targets, orders.T, 0.02)
    exact, fixed = [], []
    for seed in range(seeds):
        rows = quantise(np.hstack([inputs, targets]))
        job = NetworkJob(rows=rows, schedule=backprop_schedule(0.02), seed=seed, network=network)
        weights = cpu.train(job, starts[seed : seed + 1], 0, steps)
        fixed.append(
            ((to_float(golden.forward(network, weights, quantise(inputs))) - targets) ** 2).mean()
        )
        exact.append(
            (
                (equations.forward([layer[seed] for layer in layers], inputs)[-1] - targets) ** 2
            ).mean()
        )
    print(name, np.median(exact), np.median(fixed))
    assert np.median(fixed) == pytest.approx(np.median(exact), rel=0.1, abs=1e-4)


@pytest.mark.parametrize(
    ("name", "rate", "epochs"),
    [("breast-cancer", 0.1, 8), ("digits", 0.1, 2), ("diabetes", 0.04, 20)],
)
def test_relu_networks_end_with_the_error_of_float64(cpu, name, rate, epochs):
    """By cross-entropy for classes, and with a linear output for diabetes's number."""

    def scaled(values):
        return np.clip(
            (values - values.mean(axis=0)) / (2 * values.std(axis=0) + 1e-9), -1.99, 1.99
        )

    frame, numeric = example_table(name), name == "diabetes"
    inputs, last = scaled(frame.iloc[:, :-1].to_numpy()), frame.iloc[:, -1:].to_numpy()
    targets = scaled(last) if numeric else (last == np.unique(last)).astype(float)
    network = Network((inputs.shape[1], 64, targets.shape[1]), RELU, numeric, not numeric)
    neurons = equations.RELU, equations.LINEAR if numeric else equations.CROSS_ENTROPY
    stage_steps = epochs * len(inputs) // 100
    rates, steps = rate * (1 - np.arange(100) / 100), 100 * stage_steps
    rows = quantise(np.hstack([inputs, targets if numeric else 2 * targets - 1]))
    errors = []
    for seed in range(5):
        start = network.initial_weights(seed, 1, 0.2)
        schedule = backprop_schedule(rates, stage_steps)
        job = NetworkJob(rows=rows, schedule=schedule, seed=seed, network=network)
        trained = cpu.train(job, start, 0, steps)
        fixed = to_float(cpu.forward(network, trained[0], quantise(inputs), 2))
        layers, order = network.layers(to_float(start[0])), sample_order(seed, len(rows), 0, steps)
        equations.train_network(layers, inputs, targets, order, rates.repeat(stage_steps), *neurons)
        both = (
            equations.forward(layers, inputs, *neurons)[-1],
            fixed if numeric else (1 + fixed) / 2,
        )
        errors.append([((outputs - targets) ** 2).mean() for outputs in both])
    exact, fixed = np.median(errors, axis=0)
    print(name, "ReLU", exact, fixed)
    assert fixed == pytest.approx(exact, rel=0.1)


def test_a_map_with_nnsoms_small_falling_rate(cpu):
    random, grid, plan = np.random.default_rng(0), Grid(12, 12), Plan.straight(0.009, (1.45, 1.45))
    rows = quantise(
        np.clip(
            random.normal(random.uniform(0.2, 0.8, (6, 5))[random.integers(0, 6, 3000)], 0.08), 0, 1
        )
    )
    order, start = (
        sample_order(0, 3000, 0, 256 * 200),
        quantise(random.uniform(size=(grid.units, 5))),
    )
    job = plan.job(rows, grid, "step", len(order), 0)
    fixed = to_float(job.codebook(cpu.train(job, job.checkpoint(start), 0, len(order))))
    exact = to_float(start)
    equations.train_map(
        exact, to_float(rows), order, grid, "step", plan.rates.repeat(200), plan.radii.repeat(200)
    )
    errors = [
        np.linalg.norm(to_float(rows)[:, None] - c.reshape(-1, 5), axis=2).min(axis=1).mean()
        for c in (exact, fixed)
    ]
    print("map", errors)
    assert errors[1] == pytest.approx(errors[0], rel=0.01)


@pytest.mark.parametrize(("power", "rate"), [(1, 0.01), (4, 0.001)])
@pytest.mark.parametrize(("outputs", "lateral_steps"), [(1, 0), (4, 3)])
def test_hebbian_learning(cpu, power, rate, outputs, lateral_steps):
    """By the cost that the rule lowers: two runs of it soon part, whatever their arithmetic."""
    random = np.random.default_rng(0)
    rows = random.normal(size=(3000, 5))
    rows[:, 0] = (
        random.laplace(size=3000) if power > 2 else random.choice([-1, 1], 3000) + 0.3 * rows[:, 0]
    )
    rows /= rows.std(axis=0)
    (table, scale), rates = power_law(power), rate * (1 - np.arange(256) / 256)
    lateral = {"lateral": lateral_layer(outputs, 0.05), "lateral_steps": lateral_steps}
    job = HebbianJob(
        rows=quantise(rows),
        schedule=Schedule.of_rates(rates * scale, 100),
        seed=0,
        outputs=outputs,
        power_table=table,
        **lateral,
    )
    order, start = (
        sample_order(0, 3000, 0, 25_600),
        quantise(random.uniform(-0.3, 0.3, (outputs, 5))),
    )
    fixed, exact = (
        to_float(cpu.train(job, start.reshape(1, -1), 0, len(order))).reshape(outputs, 5),
        to_float(start),
    )
    equations.train_hebbian(exact, rows, order, rates.repeat(100), power, 0.05, lateral_steps)
    costs = []
    for weights in (exact, fixed):
        y = rows @ weights.T
        for _ in range(lateral_steps):
            y = np.maximum(0, y + 0.05 * (1 - y @ equations.lateral_matrix(outputs)))
        costs.append((np.abs(rows - y @ weights) ** power).mean())
    print("hebbian", power, outputs, costs)
    assert costs[1] == pytest.approx(costs[0], rel=0.03)
