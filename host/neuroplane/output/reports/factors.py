"""The report of factor mining."""

import pandas as pd

from neuroplane.methods.result import Result
from neuroplane.output.page.listing import Listing
from neuroplane.output.page.report import Report, Section
from neuroplane.output.pictures.factors import factors_figure, map_figure
from neuroplane.wording import listing

_STYLES = {
    "importance": ("importance", "{:.1%}"),
    "standard_error": ("standard error", "{:.1%}"),
    "alone": ("alone", "{:.1%}"),
    "p_value": ("p", "{:.1g}"),
}
_EXPLANATION = (
    "A related factor goes with the outcome, but is not shown to add to those that matter. "
    "Importance is the share of the outcome's variance that is lost without the factor and "
    "those that move with it. Alone is the share that it explains by itself. The p-value "
    "allows for all the factors and shapes that were tried."
)


def _listing(importances: pd.DataFrame) -> Listing:
    frame = pd.DataFrame(
        {
            "factor": importances.index,
            "matters": importances["matters"],
            **{
                heading: importances[key].map(style.format, na_action="ignore")
                for key, (heading, style) in _STYLES.items()
            },
            "moves with": importances["moves_with"],
        }
    )
    return Listing.of(frame, "importances.csv")


def report(result: Result) -> Report:
    miner = result.estimator
    answer, others = [Section("What matters, and how", "factors", factors_figure(miner))], []
    if miner.enough_cases_:
        every = miner.importances_.replace({"moves_with": {"": None}})
        every["matters"] = every["matters"].map({False: "no", True: "yes"})
        for family in (family for family in miner.families_[1:] if not family.adds):
            every.loc[[miner.factors_[at].name for at in family.members], "matters"] = "related"
        # Factors that move together share one line, under the first of them.
        mates = {
            name: listing(list(own), 3) for name, own in every.groupby("moves_with").groups.items()
        }
        leaders = every[every["moves_with"].isna()].assign(
            moves_with=pd.Series(mates, dtype=object)
        )
        answer.append(Section("Ranking", text=_EXPLANATION, listing=_listing(leaders)))
        if len(leaders) < len(every):
            others.append(Section("Each factor by itself", listing=_listing(every)))
    others.append(Section("The map", "map", map_figure(miner)))
    return Report("Factors of", answer, others)
