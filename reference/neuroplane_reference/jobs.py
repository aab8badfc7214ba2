"""What a device is asked to train: integers only, with no trace of the table they came from."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from .equations import lateral_matrix
from .formats import (
    ACTIVATION_SHIFT,
    DITHER_BITS,
    ERROR_GAIN_BITS,
    FRACTION_BITS,
    LOG_FRACTION_BITS,
    LOG_RATE_BIAS,
    MAP_MAX,
    MAX_EXTRA_FRACTION_BITS,
    MAX_STAGES,
    ONE,
    OPERAND_MAX,
    TABLE_SIZE,
    UPDATE_SHIFT,
    Words,
    largest_magnitude,
    quantise,
)
from .neighbourhoods import Neighbourhood
from .sampling import dithers, seeded_words
from .shuffle import sample_order
from .tables import TANH, Activation, tabulate

_LN_2 = 0.6931471805599453


@dataclass(frozen=True, eq=False)
class Schedule:
    """Values that change every `stage_steps` steps; the last stage goes on for ever.

    `extra_fraction_bits` trade the range of a weight's step for its resolution.
    """

    rates: Words
    inverse_squared_radii: Words
    stage_steps: int = 1
    extra_fraction_bits: int = 0

    def __post_init__(self) -> None:
        if not 1 <= len(self.rates) == len(self.inverse_squared_radii) <= MAX_STAGES:
            raise ValueError(f"a schedule has 1 to {MAX_STAGES} stages, got {len(self.rates)}")

    @classmethod
    def of_rates(cls, rates: ArrayLike, stage_steps: int = 1, gain_bits: int = 0) -> "Schedule":
        """The finest schedule for signals that have `gain_bits` more fraction bits than data."""
        rates = np.atleast_1d(rates)
        bits = UPDATE_SHIFT - gain_bits
        # With a rate word of at most ONE, no signal can saturate its step.
        fitting = [
            f for f in range(MAX_EXTRA_FRACTION_BITS + 1) if rates.max() * 2 ** (bits + f) <= ONE
        ]
        extra_bits = max(fitting, default=0)
        words = quantise(rates, bits + extra_bits)
        return cls(words, np.zeros_like(words), stage_steps, extra_bits)

    @cached_property
    def log_rates(self) -> Words:
        """For each rate's magnitude, the logarithm whose steps come nearest to it on average."""
        octaves, fractions = np.divmod(
            np.arange(-LOG_RATE_BIAS, LOG_RATE_BIAS), 1 << LOG_FRACTION_BITS
        )
        # A fraction doubles the steps of the errors whose mantissa reaches this threshold.
        thresholds = 2 - fractions / (1 << LOG_FRACTION_BITS)
        means = np.ldexp(ONE / (_LN_2 * thresholds), octaves)
        magnitudes = np.abs(self.rates.astype(np.int64))
        return np.abs(means - magnitudes[:, None]).argmin(axis=1).astype(np.int16)

    def stages(self, start: int, stop: int) -> np.ndarray:
        return np.minimum(np.arange(start, stop) // self.stage_steps, len(self.rates) - 1)


@dataclass(frozen=True, eq=False, kw_only=True)
class Job:
    """Online training: each step takes one of `rows`, in an order that `seed` decides."""

    rows: Words
    schedule: Schedule
    seed: int

    def rates(self, start: int, stop: int) -> Words:
        return self.schedule.rates[self.schedule.stages(start, stop)]

    def dithers(self, start: int, stop: int) -> Words:
        return dithers(self.seed, start, stop, DITHER_BITS + self.schedule.extra_fraction_bits)


@dataclass(frozen=True, eq=False)
class Network:
    """Fully connected layers. Weights are stored by layer, then by neuron, with the bias last."""

    sizes: tuple[int, ...]
    activation: Activation = TANH
    linear_output: bool = False
    cross_entropy: bool = False
    """An output is then tanh(sum / 2), which is 2 p - 1 for the logistic p, with targets of +-1."""

    def __post_init__(self) -> None:
        if self.cross_entropy and self.linear_output:
            raise ValueError("outputs are linear or trained by cross-entropy, not both")
        if self.cross_entropy and not np.array_equal(self.activation.values, TANH.values):
            raise ValueError("cross-entropy outputs need tanh or ReLU neurons")
        if self.activation.rectified and not (self.cross_entropy or self.linear_output):
            raise ValueError("a ReLU network's outputs are linear or trained by cross-entropy")

    @cached_property
    def layer_starts(self) -> tuple[int, ...]:
        """Where each layer's weights begin, and then where the last one ends."""
        counts = [(inputs + 1) * outputs for inputs, outputs in pairwise(self.sizes)]
        return tuple(np.cumsum([0, *counts]).tolist())

    @property
    def weight_count(self) -> int:
        return self.layer_starts[-1]

    def layers(self, weights: np.ndarray) -> list[np.ndarray]:
        """Views of `weights`, shaped (..., neurons, inputs + 1)."""
        return [
            weights[..., start:stop].reshape(*weights.shape[:-1], neurons, -1)
            for (start, stop), neurons in zip(
                pairwise(self.layer_starts), self.sizes[1:], strict=True
            )
        ]

    def initial_weights(self, seed: int, restarts: int, limit: float = 0.5) -> Words:
        """Uniform within +-`limit`, one row for each restart."""
        bound = round(limit * (1 << FRACTION_BITS))
        return np.stack(
            [
                seeded_words(seed, f"weights/{restart}", self.weight_count, bound)
                for restart in range(restarts)
            ]
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class NetworkJob(Job):
    """Backpropagation. A row starts with the inputs and ends with the targets; they may overlap."""

    network: Network
    row_weights: Words | None = None
    """For each row, the factor of its output errors."""
    row_folds: Words | None = None
    """For each row, its fold. One word then follows each restart's weights: the fold it skips."""
    largest_input: int = OPERAND_MAX
    """What every device can update by. The golden model and compact lanes can take any word."""

    def __post_init__(self) -> None:
        sizes = self.network.sizes
        for extra in (self.row_weights, self.row_folds):
            if extra is not None and (extra.shape, extra.dtype) != ((len(self.rows),), np.int16):
                raise ValueError(
                    f"row weights and folds are one word for each of {len(self.rows)} rows, "
                    f"got {extra.dtype} {extra.shape}"
                )
        if self.rows.shape[1] < max(sizes[0], sizes[-1]):
            raise ValueError(f"rows of {self.rows.shape[1]} words are too short for {sizes}")
        if largest_magnitude(self.rows[:, : sizes[0]]) > self.largest_input:
            raise ValueError("a network's training inputs must lie within +-2")

    @property
    def first_target(self) -> int:
        return int(self.rows.shape[1]) - self.network.sizes[-1]


@dataclass(frozen=True, eq=False, kw_only=True)
class ScoreJob(NetworkJob):
    """Scores networks without changing them. The last word of each is its error accumulator.

    Every step raises that by the sum over the outputs of (rate * residual)**2, unless the row
    is in the fold that the network skips.
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.row_weights is not None:
            raise ValueError("a score takes no row weights")


def backprop_schedule(rates: ArrayLike, stage_steps: int = 1) -> Schedule:
    return Schedule.of_rates(rates, stage_steps, ERROR_GAIN_BITS)


@dataclass(frozen=True, eq=False, kw_only=True)
class MapJob(Job):
    """A self-organising map. Rows and weights lie in 0..MAP_MAX.

    A sample's winner is found one step early, before the move of the sample that precedes it. So
    a checkpoint is one row: each unit's columns, unit after unit, then the next winner's grid row
    and grid column.
    """

    neighbourhood: Neighbourhood

    def __post_init__(self) -> None:
        if self.rows.min() < 0 or self.rows.max() > MAP_MAX:
            raise ValueError("a map's rows must lie between 0 and 1")

    def checkpoint(self, codebook: Words, step: int = 0) -> Words:
        """What a device is given to train `codebook` from `step` on."""
        row = self.rows[sample_order(self.seed, len(self.rows), step, step + 1)].astype(np.int64)
        winner = ((codebook.reshape(-1, row.size) - row) ** 2).sum(axis=1).argmin()
        return np.append(codebook, divmod(winner, self.neighbourhood.grid.columns)).astype(
            np.int16
        )[None]

    def codebook(self, checkpoint: np.ndarray) -> np.ndarray:
        """A view of its weights, shaped (units, columns)."""
        return checkpoint.reshape(-1)[:-2].reshape(self.neighbourhood.grid.units, -1)


def map_schedule(rates: ArrayLike, inverse_squared_radii: Words, stage_steps: int) -> Schedule:
    """Rates up to a half. They are negated, because lanes form weight - sample."""
    return Schedule(
        quantise(-np.atleast_1d(rates), UPDATE_SHIFT), inverse_squared_radii, stage_steps
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class HebbianJob(Job):
    """MLHL or, with `lateral_steps`, CMLHL. Weights are stored by output, with no bias."""

    outputs: int
    power_table: Words
    lateral: Words
    """One lateral step as a layer: (outputs, outputs + 1), with the bias last."""
    lateral_steps: int = 0


def power_law(power: float) -> tuple[Words, float]:
    """A table of sign(e) |e|**(power - 1) / scale, within an update's +-2, and that scale."""
    table_end = TABLE_SIZE << ACTIVATION_SHIFT >> FRACTION_BITS + 1
    scale = table_end ** (power - 1) * ONE / OPERAND_MAX
    return tabulate(lambda e: np.sign(e) * np.abs(e) ** (power - 1) / scale), scale


def lateral_layer(outputs: int, strength: float) -> Words:
    """y + strength (1 - A y), as a layer's weights."""
    mixing = np.eye(outputs) - strength * lateral_matrix(outputs)
    return quantise(np.column_stack([mixing, np.full(outputs, strength)]))
