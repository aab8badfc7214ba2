"""The report of a survey."""

from neuroplane.methods.survey.analysis import SurveyResult
from neuroplane.output.page.listing import Listing
from neuroplane.output.page.report import Report, Section
from neuroplane.output.pictures.survey import survey_figure
from neuroplane.wording import count

_COUNTS = {"separated": "separated", "no_inflections": "with no inflections"}


def report(result: SurveyResult) -> Report:
    verdicts = [
        {"file": entry.file, "class": entry.target_class}
        | {name: f"{view.verdict}, {view.readability}" for name, view in entry.views.items()}
        for entry in result.entries
        if not entry.error
    ]
    counted = _COUNTS | (
        {"confirmed": "at least mostly separated"} if result.settings.holdout else {}
    )
    counts = [
        {"criterion": name}
        | {heading: result.values[key][name] for key, heading in counted.items()}
        for name in result.criteria
    ]
    figure = survey_figure(result.entries, result.criteria)
    answer = [
        Section("Each table's best view", "survey", figure),
        Section(f"Of {count(len(verdicts), 'table')}", listing=Listing.of(counts)),
    ]
    if failed := [{"file": e.file, "cause": e.error} for e in result.entries if e.error]:
        answer.append(Section("Failures", listing=Listing.of(failed)))
    every = Section("Each table's verdicts", listing=Listing.of(verdicts, "survey.csv"))
    return Report("Survey of", answer, [every])
