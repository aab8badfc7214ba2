"""Pictures of factor mining."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuroplane.methods.factors.estimator import FactorMiner
from neuroplane.methods.factors.nnsom import BINS

from .style import ACCENT, COLOURS, INK, MUTED, given_or_current, panels, text

_MOST_FACTORS = 15


def _own_units(miner: FactorMiner, shares: np.ndarray) -> np.ndarray:
    low, high = miner.factor_range_
    return low + shares * (high - low)


def draw_profile(miner: FactorMiner, ax: Axes | None = None) -> Axes:
    ax, observed = given_or_current(ax), miner.observed_
    error = np.sqrt(observed["rate"] * (1 - observed["rate"]) / observed["rows"])
    ax.errorbar(
        observed["value"],
        observed["rate"],
        error,
        fmt="o",
        color=INK,
        markersize=3,
        linewidth=0.7,
        label="observed",
    )
    ax.plot(miner.profile_["value"], miner.profile_["chance"], color=COLOURS[0], label="model")
    if miner.best_value_ is not None:
        ax.axvline(
            miner.best_value_, color=ACCENT, linestyle="--", label=f"best: {miner.best_value_:.4g}"
        )
    ax.set(xlabel=text(miner.factor_), ylabel=f"share of rows that are {text(miner.class_, 18)}")
    ax.set_ylim(bottom=0)
    ax.set_title(
        "Response to the top factor"
        if miner.ranking_
        else "No factor matters; this is the likeliest"
    )
    ax.legend()
    return ax


def _draw_ranking(miner: FactorMiner, ax: Axes) -> None:
    shown = miner.importances_.head(_MOST_FACTORS)[::-1]
    colours = np.where(shown["matters"], COLOURS[0], MUTED)
    ax.barh(
        range(len(shown)),
        shown["importance"],
        xerr=shown["standard_error"],
        color=colours,
        tick_label=[text(name, 24) for name in shown.index],
    )
    ax.locator_params(axis="x", nbins=5)
    ax.set(
        title="Factors (grey: not shown to matter)", xlabel="rise in held-out error when shuffled"
    )


def _draw_map(miner: FactorMiner, ax: Axes) -> None:
    units, centres = miner.map_.units, miner.map_.centres
    across, above = _own_units(miner, units[:, 0]), units[:, 1] > miner.map_.boundary
    ax.plot(across[~centres], units[~centres, 1], ".", color="#C4CAD0", markersize=2.5)
    ax.plot(across[centres & above], units[centres & above, 1], "^", color=ACCENT, markersize=3.5)
    ax.plot(
        across[centres & ~above], units[centres & ~above, 1], "o", color=COLOURS[0], markersize=3
    )
    ax.axhline(miner.map_.boundary, color=INK, linestyle=":")
    ax.set(
        title="The map's units; cluster centres in colour",
        xlabel=text(miner.factor_),
        ylabel="the network's output, scaled",
    )


def _draw_centres(miner: FactorMiner, ax: Axes) -> None:
    edges = _own_units(miner, np.linspace(0, 1, BINS + 1))
    width = (edges[1] - edges[0]) * 0.4 or 0.4
    sides = zip(miner.map_.centre_counts(), (ACCENT, COLOURS[0]), ("above", "below"), strict=True)
    for index, (counts, colour, side) in enumerate(sides):
        ax.bar(
            edges[:-1] + (0.75 + index) * width,
            counts,
            width,
            color=colour,
            label=f"{side} the boundary",
        )
    ax.set(title="Cluster centres", xlabel=text(miner.factor_), ylabel="centres")
    ax.margins(y=0.25)
    ax.legend(ncols=2, loc="upper center")


def factors_figure(miner: FactorMiner) -> Figure:
    figure, axes = panels(4, 2, (3.8, 2.9), (0.9, 0.85), top=-0.45, right=-0.6, left=0.9)
    _draw_ranking(miner, axes[0])
    draw_profile(miner, axes[1])
    _draw_map(miner, axes[2])
    _draw_centres(miner, axes[3])
    return figure
