"""The report of circle segments."""

import numpy as np

from neuroplane.methods.segments.analysis import SegmentsResult
from neuroplane.output.page.listing import Listing
from neuroplane.output.page.report import Report, Section
from neuroplane.output.pictures.contours import contour_figure
from neuroplane.output.pictures.segments import segments_figure


def _choice(result: SegmentsResult, kind: str, row: int) -> Section:
    found, rows = result.found, []
    for name in found.responses:
        basis = f"predicted; {result.quality[name].phrase}" if result.quality else "measured"
        rows.append({"column": name, "value": found.text(name, row), "": basis})
    rows += [{"column": name, "value": text} for name, text in found.setting_texts(row)]
    which = "setting" if result.quality else f"row: {result.table.name_of(row)}"
    return Section(f"The {kind} {which}", listing=Listing.of(rows))


def _feasible(result: SegmentsResult) -> Section:
    found = result.found
    # A wide table is cut, so the columns that were judged go first.
    rows = found.uncoded[found.feasible]
    judged = rows.columns.isin([*found.aim.columns, *found.responses])
    rows = rows.iloc[:, np.argsort(~judged, kind="stable")]
    if result.quality:
        return Section("Feasible settings", listing=Listing.of(rows, "feasible.csv"))
    return Section("Feasible rows", listing=Listing.by_row(rows, result.table, "feasible.csv"))


def report(result: SegmentsResult) -> Report:
    found = result.found
    tables = [_choice(result, *found.choice)] if found.choice else []
    if found.aim.limits and found.feasible.any():
        tables.append(_feasible(result))
    answer = [Section("Circle segments", "segments", segments_figure(result)), *tables[:1]]
    diagnostics = tables[1:]
    if contours := contour_figure(result):
        diagnostics.insert(0, Section("Overlaid contours", "contour", contours))
    return Report("Segments of", answer, diagnostics)
