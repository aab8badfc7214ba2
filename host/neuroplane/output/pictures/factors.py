"""Pictures of factor mining."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuroplane.methods.factors.estimator import FactorMiner
from neuroplane.methods.factors.nnsom import BINS
from neuroplane.wording import figure

from .style import ACCENT, COLOURS, INK, MUTED, given_or_current, panels, text

_MOST_FACTORS, _MOST_LEVELS = 15, 32


def _own_units(miner: FactorMiner, shares: np.ndarray) -> np.ndarray:
    return np.asarray(np.interp(shares, miner.map_axis_.index, miner.map_axis_))


def _factor_axis(miner: FactorMiner, ax: Axes) -> None:
    """With all of a tick's digits, and drawn in like the factor itself if its tail is heavy."""
    ax.ticklabel_format(useOffset=False, scilimits=(-5, 12))
    shares, values = miner.map_axis_.index.to_numpy(), miner.map_axis_.to_numpy()
    if np.diff(values).max() > 5 * np.diff(values).min() > 0:
        shares = np.r_[-0.04, shares, 1.04]
        values = np.r_[
            values[0] - 4 * np.diff(values)[0], values, values[-1] + 4 * np.diff(values)[-1]
        ]
        bend = partial(np.interp, xp=values, fp=shares), partial(np.interp, xp=shares, fp=values)
        ax.set_xscale("function", functions=bend)
        ticks = [f"{tick:.2g}" for tick in _own_units(miner, np.linspace(0.02, 0.98, 5))]
        ax.set_xticks(list(map(float, ticks)), [figure(float(tick)) for tick in ticks])
        ax.set_xlim(values[0], values[-1])
    elif np.abs(ax.get_xlim()).max() >= 1e5:
        ax.locator_params(axis="x", nbins=3)


def draw_profile(miner: FactorMiner, ax: Axes | None = None) -> Axes:
    ax, response, outcome = given_or_current(ax), miner.responses_[0], miner.outcome_
    factor, observed, profile = response.factor, response.observed, response.profile
    dots: dict[str, Any] = {"fmt": "o", "markersize": 3, "linewidth": 0.7, "label": "observed"}
    ax.errorbar(observed["value"], observed["mean"], observed["error"], color=INK, **dots)
    discrete = bool(factor.labels) or len(profile) <= 2
    style = "D" if discrete else "-"
    ax.plot(
        profile["value"],
        profile["response"],
        style,
        color=COLOURS[0],
        mfc="none",
        label="model, others equal",
    )
    if not discrete:
        _factor_axis(miner, ax)
    elif len(profile) <= _MOST_LEVELS:
        labels = [text(factor.text(value), 12) for value in profile["value"]]
        ax.set_xticks(
            profile["value"], labels, rotation=90 * (sum(map(len, labels)) > 45), fontsize=7.5
        )
        ax.margins(x=0.5 / max(len(profile), 1))
    if isinstance(best := miner.best_value_, float) and not discrete:
        ax.axvline(best, color=ACCENT, linestyle="--", label=f"best: {factor.text(best)}")
    measure = (
        f"share of rows that are {text(outcome.wanted, 18)}"
        if outcome.binary
        else text(outcome.name)
    )
    ax.set(xlabel=text(miner.factor_), ylabel=measure)
    if outcome.binary:
        ax.set_ylim(bottom=0)
    ax.set_title(
        "Response to the top factor"
        if miner.ranking_
        else "No factor is shown to matter; this comes nearest"
    )
    ax.legend()
    return ax


def _draw_ranking(miner: FactorMiner, ax: Axes) -> None:
    table = miner.importances_
    mates = table["moves_with"].value_counts()
    shown = table[table["moves_with"].isna()].head(_MOST_FACTORS)[::-1]
    labels = [text(name, 24) + f" +{mates.get(name)}" * (name in mates) for name in shown.index]
    places, figures = range(len(shown)), shown[["importance", "standard_error"]].fillna(0)
    colours = np.where(shown["matters"], COLOURS[0], MUTED)
    ax.barh(
        places,
        figures["importance"],
        xerr=figures["standard_error"],
        color=colours,
        tick_label=labels,
    )
    if shown["alone"].notna().any():
        ax.plot(shown["alone"], places, "D", color=ACCENT, markersize=3.5, label="alone")
        ax.legend(loc="lower right", handletextpad=0)
    ax.locator_params(axis="x", nbins=5)
    ax.set(title="Factors (grey: not shown to matter)", xlabel="share of the outcome's variance")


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
        xlabel=text(miner.map_axis_.name),
        ylabel="the network's output, scaled",
    )
    _factor_axis(miner, ax)


def _draw_centres(miner: FactorMiner, ax: Axes) -> None:
    sides = zip(miner.map_.centre_counts(), (ACCENT, COLOURS[0]), ("above", "below"), strict=True)
    for index, (counts, colour, side) in enumerate(sides):
        starts = (np.arange(BINS) + 0.1 + 0.4 * index) / BINS
        left, right = _own_units(miner, starts), _own_units(miner, starts + 0.4 / BINS)
        ax.bar(left, counts, right - left, align="edge", color=colour, label=f"{side} the boundary")
    ax.set(title="Cluster centres", xlabel=text(miner.map_axis_.name), ylabel="centres")
    _factor_axis(miner, ax)
    ax.margins(y=0.25)
    ax.legend(ncols=2, loc="upper center")


def factors_figure(miner: FactorMiner) -> Figure:
    page, axes = panels(4, 2, (3.8, 2.9), (0.9, 0.85), top=-0.45, right=-0.6, left=1.2)
    _draw_ranking(miner, axes[0])
    draw_profile(miner, axes[1])
    _draw_map(miner, axes[2])
    _draw_centres(miner, axes[3])
    return page
