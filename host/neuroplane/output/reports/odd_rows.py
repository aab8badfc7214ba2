"""The section on odd rows, for maps and projections and for new rows under them."""

import pandas as pd

from neuroplane.data.tables import Table
from neuroplane.methods.outliers.reasons import ranked
from neuroplane.output.page.report import Section

MOST_LISTED = 500


def odd_rows_sections(verdicts: pd.DataFrame, table: Table) -> list[Section]:
    if "outlier" not in verdicts or not verdicts["outlier"].any():
        return []
    odd = ranked(verdicts)[["oddness", "reason"]].head(MOST_LISTED)
    rows = [(table.name_of(row), f"{n:.1f}", reason) for row, n, reason in odd.itertuples()]
    text = "Oddest first. Oddness is a row's distance over the limit that good rows keep within."
    return [Section("Odd rows", text=text, columns=("row", "oddness", "why"), rows=rows)]
