"""The report of a survey."""

from neuroplane.methods.survey.analysis import SurveyResult
from neuroplane.output.page.report import Report, Section
from neuroplane.output.pictures.survey import survey_figure


def report(result: SurveyResult) -> Report:
    figure = survey_figure(result.entries, result.criteria)
    sections = [Section("Each table's best view", "survey", figure)]
    if failed := [(entry.file, entry.error) for entry in result.entries if entry.error]:
        sections.append(Section("Failures", columns=("file", "cause"), rows=failed))
    return Report("Survey", sections)
