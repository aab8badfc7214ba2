"""The report of circle segments."""

import pandas as pd

from neuroplane.methods.segments.analysis import SegmentsResult
from neuroplane.output.page.report import Report, Section
from neuroplane.output.pictures.segments import contour_figure, segments_figure
from neuroplane.wording import count

_MOST_LISTED = 200


def _spans_a_plane(factors: pd.DataFrame) -> bool:
    if factors.shape[1] != 2 or len(factors) < 3 or not (factors.std() > 0).all():
        return False
    return bool(abs(factors.corr().iloc[0, 1]) < 0.999999)


def report(result: SegmentsResult) -> Report:
    sections = [Section("Circle segments", "segments", segments_figure(result))]
    if result.limits:
        if _spans_a_plane(result.columns.dropna()[result.factors]):
            figure = contour_figure(result.columns, result.factors, result.limits)
            sections.append(Section("Overlaid contours", "contour", figure))
        feasible = result.frames["feasible"]
        rows = [
            [cell if isinstance(cell, str) else f"{cell:.7g}" for cell in row]
            for row in feasible.to_numpy()[:_MOST_LISTED]
        ]
        text = f"feasible.csv has all {count(len(feasible), 'row')}."
        sections.append(Section("Feasible rows", text=text, columns=list(feasible), rows=rows))
    return Report("Segments", sections)
