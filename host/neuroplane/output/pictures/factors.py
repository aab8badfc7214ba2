"""Pictures of factor mining."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from neuroplane.data.classes import natural_key
from neuroplane.methods.factors.estimator import FactorMiner
from neuroplane.methods.factors.nnsom import BINS
from neuroplane.wording import figure

from .key import Entry, Key, mark, some_of, stroke
from .labels import fitted, name_columns, name_rows, row_height, short_name, titled
from .sheet import Sheet
from .style import ACCENT, COLOURS, INK, MUTED, given_or_current, inches_of

_MOST_FACTORS = 15
_WIDTH, _LEVEL_INCHES = 4.3, 0.17
_UNIT = "#B4BBC2"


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


def _name(miner: FactorMiner, name: object, most: int = 70) -> str:
    return short_name(name, most, [*miner.importances_.index, miner.outcome_.name])


def _draw_profile(miner: FactorMiner, ax: Axes) -> Key:
    response, outcome, key = miner.responses_[0], miner.outcome_, Key()
    factor, observed, profile = response.factor, response.observed, response.profile
    discrete = bool(factor.labels) or len(profile) <= 2
    if discrete:
        levels, most = observed.set_index("value"), max(int(inches_of(ax)[0] / _LEVEL_INCHES), 2)
        key.notes += some_of(min(most, len(levels)), len(levels), "levels", ": the commonest")
        shown = levels["rows"].nlargest(most).index
        shown = sorted(
            shown, key=lambda at: natural_key(factor.text(at)) if factor.labels else [at]
        )
        name_columns(ax, [factor.text(value) for value in shown])
        observed, profile = (
            each.set_index("value").reindex(shown).assign(value=range(len(shown)))
            for each in (observed, profile)
        )
    dots: dict[str, Any] = {"fmt": "o", "markersize": 3, "linewidth": 0.7, "color": INK}
    seen = ax.errorbar(observed["value"], observed["mean"], observed["error"], **dots)
    style = "D" if discrete else "-"
    (model,) = ax.plot(profile["value"], profile["response"], style, color=COLOURS[0], mfc="none")
    key.entries += [("observed mean ± standard error", seen), ("model, others equal", model)]
    if not discrete:
        _factor_axis(miner, ax)
        if isinstance(best := miner.best_value_, float):
            line = ax.axvline(best, color=ACCENT, linestyle="--")
            key.entries.append((f"best: {factor.text(best)}", line))
    if outcome.binary:
        ax.set_ylim(bottom=0)
        measure = f"share of rows that are {short_name(outcome.wanted, 80)}"
    else:
        measure = _name(miner, outcome.name)
    title = "Response to the top factor"
    nothing = "No factor is shown to matter; this comes nearest"
    titled(ax, title if miner.ranking_ else nothing, _name(miner, miner.factor_), measure)
    return key


def draw_profile(miner: FactorMiner, ax: Axes | None = None) -> Axes:
    ax = given_or_current(ax)
    return _draw_profile(miner, ax).on(ax)


def _draw_ranking(ax: Axes, shown: pd.DataFrame, labels: list[str]) -> list[Entry]:
    places, figures = range(len(shown)), shown[["importance", "standard_error"]].fillna(0)
    colours = np.where(shown["matters"], COLOURS[0], MUTED)
    ax.barh(places, figures["importance"], 0.7, xerr=figures["standard_error"], color=colours)
    entries: list[Entry] = [
        (meaning, Patch(color=colour))
        for meaning, colour in (("matters", COLOURS[0]), ("not shown to matter", MUTED))
        if colour in colours
    ]
    if shown["alone"].notna().any():
        entries += [
            ("explained alone", ax.plot(shown["alone"], places, "D", color=ACCENT, ms=4)[0])
        ]
    name_rows(ax, labels)
    ax.locator_params(axis="x", nbins=5)
    titled(ax, "Importance ± standard error", "share of the outcome's variance", "factor")
    return entries


def factors_figure(miner: FactorMiner) -> Figure:
    table, outcome = miner.importances_, miner.outcome_
    mates, leaders = table["moves_with"].value_counts(), table[table["moves_with"].isna()]
    shown = leaders.head(_MOST_FACTORS)
    names = zip(shown.index, fitted([*shown.index, *table.index[:200]], 1.7, 2), strict=False)
    labels = [label + f" +{mates.get(name)}" * (name in mates) for name, label in names]
    wanted = f" is {short_name(outcome.wanted, 80)}" * outcome.binary
    title = f"What goes with {'whether ' * outcome.binary}{_name(miner, outcome.name, 90)}{wanted}"
    sheet = Sheet(title, [(_WIDTH, max(0.7, row_height(labels) * len(labels))), (_WIDTH, 2.4)])
    ranking, sheet.key = (
        _draw_ranking(sheet.axes[0], shown, labels),
        _draw_profile(miner, sheet.axes[1]),
    )
    sheet.key.entries[:0] = ranking
    sheet.key.notes += some_of(len(shown), len(leaders), "factors", ": the most important")
    if shown.index.isin(mates.index).any():
        sheet.key.notes.append("A factor marked +n stands also for n others that move with it.")
    return sheet.finished()


def map_figure(miner: FactorMiner) -> Figure:
    """The units of the map of the factors and the network's output, along one factor."""
    sheet = Sheet("The map of the factors and the network's output", [(3.7, 2.8)] * 2, 2)
    (ax, bars), found, name = sheet.axes, miner.map_, _name(miner, miner.map_axis_.name)
    across, up, centres = _own_units(miner, found.units[:, 0]), found.units[:, 1], found.centres
    ax.plot(across[~centres], up[~centres], ".", color=_UNIT, markersize=2.5)
    ax.axhline(found.boundary, color=INK, linestyle=":")
    sheet.key.entries = [("unit", mark(".", _UNIT)), ("boundary", stroke(INK, 1.5, ":"))]
    sides = ("above", "^", ACCENT), ("below", "o", COLOURS[0])
    for index, (side, marker, colour) in enumerate(sides):
        own = centres & ((up > found.boundary) == (side == "above"))
        ax.plot(across[own], up[own], marker, color=colour, markersize=3.2)
        starts = (np.arange(BINS) + 0.1 + 0.4 * index) / BINS
        left, right = _own_units(miner, starts), _own_units(miner, starts + 0.4 / BINS)
        bars.bar(left, found.centre_counts()[index], right - left, align="edge", color=colour)
        sheet.key.entries.append((f"cluster centre {side} it", mark(marker, colour)))
    titled(ax, "Units and cluster centres", name, "the network's output, scaled")
    titled(bars, "Cluster centres, counted", name, "centres")
    bars.locator_params(axis="y", integer=True)
    for each in sheet.axes:
        _factor_axis(miner, each)
    return sheet.finished()
