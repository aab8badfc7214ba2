"""What `factors` found, in sentences."""

from collections.abc import Iterator

import numpy as np

from neuroplane.methods.result import Detail
from neuroplane.wording import column_title, figure, listing

from .estimator import FactorMiner
from .evidence import detectable_share
from .outcome import FEWEST_CASES, FEWEST_ROWS, Outcome
from .response import Response

# If even a factor that explained this share of the variance could be missed, the rows are too few.
_LARGE_SHARE, _WORTH_A_MENTION = 0.25, 0.1
_FEW_CASES, _END_ROWS = 100, 10


def _percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.095 or 0.99 < share < 1 else f"{share:.0%}"


def _amount(outcome: Outcome, mean: float) -> str:
    return _percent(mean) if outcome.binary else figure(mean, 10 * np.ptp(outcome.measured))


def _extreme(outcome: Outcome, highest: bool) -> str:
    return (("lowest", "highest"), ("least likely", "likeliest"))[outcome.binary][int(highest)]


def _level(outcome: Outcome, response: Response) -> tuple[str, str]:
    """The level that stands out most from the others, and the figures for it."""
    table = response.observed.set_index("value")
    rows, total = table["rows"], table["rows"].sum()
    rest = (table[["mean", "adjusted"]].mul(rows, axis=0).pipe(lambda sums: sums.sum() - sums)).div(
        total - rows, axis=0
    )
    gaps = (table["adjusted"] - rest["adjusted"]).abs() * np.sqrt(rows * (total - rows))
    highest = len(table) == 2 or gaps[response.best] >= gaps[response.worst]
    level = response.best if highest else response.worst
    mean, others, count = table["mean"][level], rest["mean"][level], int(rows[level])
    own = f"a mean of {_amount(outcome, mean)}"
    if outcome.binary:
        own = f"{round(mean * count):,} of {count:,} rows" + f" ({_percent(mean)})" * (
            count > _FEW_CASES
        )
    factor = response.factor
    where = (
        f"is {_extreme(outcome, highest)} where {column_title(factor.name)} is {factor.text(level)}"
    )
    figures = f"{own}, against {_amount(outcome, others)} elsewhere"
    if (mean > others) != highest:
        return f"{where}, other things being equal", f"the other factors hide that, with {figures}"
    if len(table) > 2:
        other = factor.text(response.worst if highest else response.best)
        figures += f". It is {_extreme(outcome, not highest)} at {other}"
    return where, figures


def _ends(outcome: Outcome, response: Response) -> str:
    """What was observed in the lowest and the highest rows of a factor."""
    values, means = response.factor.values, []
    known = int((~np.isnan(values)).sum())
    count = min(max(_END_ROWS, known // 10), known // 4 + 1)
    for sign, word in ((1, "or less"), (-1, "or more")):
        edge = np.sort(sign * values)[count - 1]
        rows, beyond = sign * values <= edge, sign * values < edge
        # A value that most rows share belongs to neither end, unless it is one.
        rows = beyond if beyond.any() and rows.sum() > known / 2 else rows
        bound = response.factor.text(sign * (sign * values)[rows].max())
        means.append(
            (outcome.measured[rows].mean(), f"at {bound}" + f" {word}" * bool(np.ptp(values[rows])))
        )
    if (means[1][0] > means[0][0]) != (response.shape == "rises"):
        return ", other things being equal"
    return ": " + ", and ".join(f"{_amount(outcome, mean)} {where}" for mean, where in means)


def effect(outcome: Outcome, response: Response) -> str:
    """What the outcome does, to follow its name."""
    factor = response.factor
    if response.shape == "levels":
        return _level(outcome, response)[0]
    if response.shape in ("peak", "valley"):
        peak = response.shape == "peak"
        where = factor.text(response.best if peak else response.worst)
        return f"is {_extreme(outcome, peak)} where {column_title(factor.name)} is about {where}"
    if response.shape == "none":
        return f"changes with {column_title(factor.name)} only in company with other factors"
    return f"{response.shape} with {column_title(factor.name)}"


def _first(miner: FactorMiner) -> Iterator[str]:
    outcome, response = miner.outcome_, miner.responses_[0]
    factor, opening = (
        response.factor,
        f"{column_title(miner.factor_)} matters most to {outcome.title}, which",
    )
    if miner.linear_ and response.shape != "levels" and isinstance(miner.best_value_, float):
        yield f"{opening} is {_extreme(outcome, True)} at about {factor.text(miner.best_value_)}."
    elif response.shape == "levels":
        yield f"{opening} {': '.join(_level(outcome, response))}."
    elif response.shape == "peak":
        yield f"{opening} is {_extreme(outcome, True)} at about {factor.text(response.best)}."
    elif response.shape == "none":
        yield f"{opening} {effect(outcome, response)}, so it has no best value of its own."
    elif response.shape == "valley":
        yield f"{opening} {effect(outcome, response)}, and rises towards both ends of its range."
    else:
        yield f"{opening} {effect(outcome, response)}{_ends(outcome, response)}."
        if response.best not in response.profile["value"].iloc[[0, -1]].tolist():
            yield f"It may turn at about {factor.text(response.best)}, but few rows lie beyond."
    # Any two causes of a class act together on its probability, which is no news.
    if miner.partners_ and (response.shape == "none" or not outcome.binary):
        yield f"Its effect depends on {listing([*map(column_title, miner.partners_)])}."


def _ranked(miner: FactorMiner) -> Iterator[str]:
    yield from _first(miner)
    outcome, names = miner.outcome_, [column_title(factor.name) for factor in miner.factors_]
    (_, *mates), later = miner.families_[0].members, miner.families_[1:]
    if mates:
        yield (
            f"It moves together with {listing([names[mate] for mate in mates])}, so the cause may "
            "be any of them."
        )
    entries = {True: [], False: []}  # type: dict[bool, list[str]]
    for family in later:
        leader, *others = (names[member] for member in family.members)
        entries[family.adds].append(leader + f" (with {listing(others, 2)})" * bool(others))
    if entries[True]:
        yield f"Then come{'s' * (len(entries[True]) == 1)} {listing(entries[True])}."
        if not miner.linear_:
            effects = "; ".join(effect(outcome, response) for response in miner.responses_[1:])
            yield Detail(f"{outcome.title} {effects}.")
    if entries[False]:
        yield Detail(f"Related too, but not shown to add to those: {listing(entries[False])}.")
    if not later:
        yield "No other factor is shown to matter."
    if miner.linear_:
        yield "Without a hidden layer the network cannot see a peak, so this may be wrong."


def _unranked(miner: FactorMiner) -> Iterator[str]:
    outcome = miner.outcome_
    too_few = f"There are too few rows to tell what matters to {outcome.title}"
    if not miner.enough_cases_:
        cases = f"{FEWEST_CASES} different rows with that outcome, and {FEWEST_CASES} without"
        yield f"{too_few}: it takes {cases if outcome.binary else f'{FEWEST_ROWS} different rows'}."
        return
    share = detectable_share(miner.information_, len(miner.factors_))
    if share > _LARGE_SHARE:
        yield f"{too_few}: no factor stands out from chance, but even a strong one could be missed."
    else:
        yield (
            f"No factor matters to {outcome.title}, as far as these rows show. One that explained "
            f"{_percent(max(share, 0.001))} of its variance would most likely have been found."
        )
    if (p_value := miner.importances_["p_value"][miner.factor_]) < _WORTH_A_MENTION:
        nearest = column_title(miner.factor_)
        yield f"{nearest} comes nearest (p = {p_value:.1g}); more rows would settle it."


def findings(miner: FactorMiner) -> Iterator[str]:
    yield from _ranked(miner) if miner.ranking_ else _unranked(miner)
    if miner.score_:
        yield f"The network, on rows that it had not seen: {miner.score_}."
