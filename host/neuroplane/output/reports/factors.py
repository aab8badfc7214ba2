"""The report of factor mining."""

import numpy as np

from neuroplane.methods.result import Result
from neuroplane.output.page.report import Report, Section
from neuroplane.output.pictures.factors import factors_figure, map_figure

_MOST_LISTED = 100
_STYLES = {"importance": ".4f", "standard_error": ".4f", "alone": ".4f", "p_value": ".1g"}
_EXPLANATION = (
    "Importance is the share of the outcome's variance that is lost without the factor and "
    "those that move with it. Alone is the share that it explains by itself. The p-value "
    "allows for all the factors and shapes that were tried."
)


def report(result: Result) -> Report:
    miner = result.estimator
    sections = [Section("Factors, response and map", "factors", factors_figure(miner))]
    if miner.enough_cases_:
        listed = miner.importances_.head(_MOST_LISTED).fillna({"moves_with": ""})
        rows = [
            (
                name,
                ("no", "yes")[row["matters"]],
                *(
                    "" if np.isnan(row[key]) else f"{row[key]:{style}}"
                    for key, style in _STYLES.items()
                ),
                row["moves_with"],
            )
            for name, row in listed.iterrows()
        ]
        columns = ("factor", "matters", "importance", "standard error", "alone", "p", "moves with")
        sections.append(Section("Ranking", text=_EXPLANATION, columns=columns, rows=rows))
    sections.append(Section("The map", "map", map_figure(miner)))
    return Report("Factors", sections)
