"""MLHL and CMLHL, one restart a lane."""

import numpy as np

from neuroplane.jit import compiled, inlined
from neuroplane_reference.formats import ONE, WORD_MAX, Indices, Words
from neuroplane_reference.jobs import HebbianJob

from . import vectors as v
from .arithmetic import (
    PAIR,
    activation_index,
    dot,
    empty_vectors,
    look_up,
    multiply,
    to_vectors,
    update_operand,
    update_row,
)
from .vectors import WIDTH


@inlined
def _settle(lateral: Words, outputs: Words, scratch: Words) -> None:
    """One lateral step: outputs = max(0, lateral @ [outputs, 1])."""
    terms = len(outputs)
    for output in range(terms - 1):
        total = dot(lateral, output * terms, 1, outputs, 0, terms, PAIR)
        v.store(scratch, output, v.clip(total, 0, WORD_MAX))
    for output in range(terms - 1):
        v.store(outputs, output, v.load(scratch, output))


@compiled(allocates=False)
def _train(
    vectors: tuple[Words, Words, Words, Words, Words],
    power_table: Words,
    lateral_steps: int,
    rows: Words,
    order: Indices,
    schedule: tuple[Words, Words, int],
) -> None:
    weights, lateral, inputs, outputs, scratch = vectors
    rates, dithers, extra_bits = schedule
    columns, count = len(inputs), len(outputs) - 1
    for step in range(len(order)):
        for column in range(columns):
            v.store(inputs, column, v.splat(rows[order[step], column]))
        for output in range(count):
            v.store(outputs, output, dot(weights, output * columns, 1, inputs, 0, columns, PAIR))
        for _ in range(lateral_steps):
            _settle(lateral, outputs, scratch)

        for column in range(columns):
            feedback = dot(weights, column, columns, outputs, 0, count, PAIR)
            v.store(scratch, column, activation_index(v.subtract(v.load(inputs, column), feedback)))
        look_up(power_table, scratch, scratch, 0, columns)

        for column in range(columns):
            v.store(scratch, column, update_operand(v.load(scratch, column), extra_bits))
        for output in range(count):
            size = multiply(v.load(outputs, output), v.splat(rates[step]))
            update_row(weights, output * columns, size, scratch, columns, dithers[step], extra_bits)


def train(job: HebbianJob, weights: Words, start: int, order: Indices) -> Words:
    """The weights of each restart after the steps from `start` on, which visit the rows `order`."""
    stop, columns = start + len(order), job.rows.shape[1]
    if weights.shape[1] != job.outputs * columns or job.lateral.size != job.outputs * (
        job.outputs + 1
    ):
        raise ValueError(f"these weights do not map {columns} columns to {job.outputs} outputs")
    schedule = job.rates(start, stop), job.dithers(start, stop), job.schedule.extra_fraction_bits
    lateral = to_vectors(np.tile(job.lateral.ravel(), (WIDTH, 1)))
    inputs, outputs = empty_vectors(columns), empty_vectors(job.outputs + 1)
    outputs[-1] = ONE
    scratch = empty_vectors(max(columns, job.outputs))
    rows = np.ascontiguousarray(job.rows)
    trained = np.empty_like(weights)
    for first in range(0, len(weights), WIDTH):
        restarts, vectors = (
            trained[first : first + WIDTH],
            to_vectors(weights[first : first + WIDTH]),
        )
        state = vectors, lateral, inputs, outputs, scratch
        _train(state, job.power_table, job.lateral_steps, rows, order, schedule)
        restarts[:] = vectors.T[: len(restarts)]
    return trained
