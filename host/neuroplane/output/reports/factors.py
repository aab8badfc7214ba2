"""The report of factor mining."""

from neuroplane.methods.result import Result
from neuroplane.output.page.report import Report, Section
from neuroplane.output.pictures.factors import factors_figure

_MOST_LISTED = 100


def report(result: Result) -> Report:
    miner = result.estimator
    sections = [Section("Factors, response and map", "factors", factors_figure(miner))]
    if miner.enough_cases_:
        rows = [
            (
                row.Index,
                f"{row.importance:.4f}",
                f"{row.standard_error:.4f}",
                ("no", "yes")[row.matters],
            )
            for row in miner.importances_.head(_MOST_LISTED).itertuples()
        ]
        columns = ("factor", "importance", "standard error", "matters")
        sections.append(Section("Ranking", columns=columns, rows=rows))
    return Report("Factors", sections)
