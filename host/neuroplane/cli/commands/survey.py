"""neuroplane survey"""

import hashlib
from argparse import Namespace
from pathlib import Path

import pandas as pd

from neuroplane.devices.workers import LocalWorkers
from neuroplane.errors import InputError
from neuroplane.methods.estimator import check_whole
from neuroplane.methods.views.criteria import CRITERIA
from neuroplane.methods.views.survey import Outcome, read_list, survey
from neuroplane.output.pictures.survey import cell_text, survey_figure
from neuroplane.output.report.page import Report, Section
from neuroplane.wording import count

from . import common


def _line(outcome: Outcome, criteria: list[str]) -> str:
    found = outcome.error or "; ".join(
        f"{name} {cell_text(outcome.views[name])}" for name in criteria
    )
    return f"{outcome.entry.file}, class {outcome.entry.target_class}: {found}"


def run(arguments: Namespace) -> None:
    entries = read_list(arguments.data)
    check_whole("--jobs", arguments.jobs, 1, 4096, optional=True)
    settings = {"criterion": "all"} | common.parameters(
        arguments, "criterion", "hidden", "rate", "restarts", "holdout"
    )
    criteria = list(CRITERIA) if settings["criterion"] == "all" else [settings["criterion"]]
    device = arguments.attachment.device
    if device.cycles is None:
        workers = arguments.attachment.cluster or LocalWorkers(arguments.jobs)
        settings |= {"device": "cpu", "verbose": False}
    else:
        workers = LocalWorkers(1)

    with common.results(arguments) as folder:
        outcomes = []
        for outcome in survey(entries, Path(arguments.data).parent, settings, workers):
            common.say(_line(outcome, criteria))
            outcomes.append(outcome)
        done = [outcome for outcome in outcomes if outcome.error is None]
        if not done:
            raise InputError(
                f"no table of the list could be judged; the first: {outcomes[0].error}"
            )

        inflections = {name: [o.views[name]["inflections"] for o in done] for name in criteria}
        separated = {name: len(done) - counts.count(None) for name, counts in inflections.items()}
        simple = {name: counts.count(0) for name, counts in inflections.items()}
        records = [{"file": o.entry.file, **o.views[name]} for o in done for name in criteria]
        failed = [{"file": o.entry.file, "error": o.error} for o in outcomes if o.error]
        folder.csv(
            "survey", pd.DataFrame(records).drop(columns="heldout").astype({"inflections": "Int64"})
        )
        folder.pictures({"survey": lambda: survey_figure(outcomes, criteria)})

        findings = [
            f"{name}: {separated[name]} of {count(len(done), 'table')} separated, "
            f"{simple[name]} with no inflections."
            for name in criteria
        ]
        sections = [Section("Each table's best view", picture="survey")]
        if failed:
            findings.append(f"{count(len(failed), 'table')} could not be judged.")
            sections.append(
                Section("Failures", columns=("file", "cause"), rows=[[*f.values()] for f in failed])
            )
        result = {
            "device": device.name,
            "seed": arguments.seed,
            "rows": len(entries),
            "features": [],
            "ignored": {},
            "weights_sha256": hashlib.sha256(
                "".join(o.weights_sha256 for o in done).encode()
            ).hexdigest(),
            **({} if device.cycles is None else {"cycles": device.cycles}),
            "separated": separated,
            "no_inflections": simple,
            "tables": records,
            "failed": failed,
        }
        report = Report(f"Survey of {Path(arguments.data).name}", findings, sections)
        common.finish(folder, arguments, result, report, [])
