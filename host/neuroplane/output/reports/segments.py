"""The report of circle segments."""

from neuroplane.methods.segments.analysis import SegmentsResult
from neuroplane.output.page.report import Report, Section
from neuroplane.output.pictures.contours import contour_figure
from neuroplane.output.pictures.segments import MOST_WEDGES, segments_figure
from neuroplane.wording import count, figure

_MOST_LISTED = 200


def _cell(value: str | float, span: float) -> str:
    return value if isinstance(value, str) else figure(value, span / 100).replace("nan", "")


def _choice(result: SegmentsResult, kind: str, row: int) -> Section:
    found = result.found
    settings = zip(found.factors, found.settings[row], strict=True)
    rows = [(factor.name, factor.text(value), "") for factor, value in settings]
    for name in found.responses:
        basis = f"predicted; {result.quality[name].phrase}" if result.quality else "measured"
        rows.append((name, found.text(name, row), basis))
    return Section(f"The {kind} setting", columns=("column", "value", ""), rows=rows)


def report(result: SegmentsResult) -> Report:
    found = result.found
    sections = [_choice(result, *found.choice)] if found.choice else []
    columns = found.columns.shape[1]
    text = f"{MOST_WEDGES} of the {columns:,} columns are drawn." * (columns > MOST_WEDGES)
    sections.append(Section("Circle segments", "segments", segments_figure(result), text))
    if contours := contour_figure(result):
        sections.append(Section("Overlaid contours", "contour", contours))
    if found.aim.limits:
        feasible = result.frames["feasible"]
        spans = (found.columns.max() - found.columns.min()).reindex(feasible.columns, fill_value=1)
        rows = [
            [_cell(value, span) for value, span in zip(row, spans, strict=True)]
            for row in feasible.head(_MOST_LISTED).to_numpy()
        ]
        text = f"feasible.csv has all {count(len(feasible), 'row')}."
        sections.append(Section("Feasible rows", text=text, columns=list(feasible), rows=rows))
    return Report("Segments", sections)
