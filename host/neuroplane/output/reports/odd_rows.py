"""The section on odd rows, for maps and projections and for new rows under them."""

import pandas as pd

from neuroplane.data.tables import Table
from neuroplane.methods.outliers.reasons import ranked
from neuroplane.output.page.listing import Listing
from neuroplane.output.page.report import Section

_EXPLANATION = (
    "Oddest first. Oddness is a row's distance over the limit that good rows keep within."
)


def odd_rows_sections(verdicts: pd.DataFrame, table: Table, file: str) -> list[Section]:
    if "outlier" not in verdicts or not verdicts["outlier"].any():
        return []
    odd = ranked(verdicts)
    said = pd.DataFrame({"oddness": odd["oddness"].round(1), "why": odd["reason"]})
    return [Section("Odd rows", text=_EXPLANATION, listing=Listing.by_row(said, table, file))]
