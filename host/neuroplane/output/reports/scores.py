"""Tables of scores, for a model that was trained or applied."""

from collections.abc import Iterator, Mapping

from neuroplane.methods.models.scores import ClassScores, Score, Scores
from neuroplane.output.page.listing import Listing
from neuroplane.output.page.report import Section
from neuroplane.wording import figure


def _with_interval(score: Score, name: str) -> dict[str, str]:
    ends = " to ".join(map(score.written, (score.low, score.high)))
    return {name: score.written(score.value), "95% interval": ends}


def scores_section(
    scores: dict[str, Scores], baselines: Mapping[str, dict[str, float | None]]
) -> Section:
    rows = []
    for name, own in scores.items():
        row = {"target": name}
        if headline := own.headline:
            others = baselines.get(name, {}).items()
            row |= {"measure": headline.measure, **_with_interval(headline, "score")}
            row |= {model: headline.written(value) for model, value in others if value is not None}
        rows.append(row)
        if not isinstance(own, ClassScores):
            row["root mean squared error"] = figure(own.mse**0.5)
    text = "The other models' scores are on the same folds." * bool(baselines)
    return Section("Scores", text=text, listing=Listing.of(rows))


def recall_sections(scores: dict[str, Scores]) -> Iterator[Section]:
    for name, own in scores.items():
        if isinstance(own, ClassScores):
            counts = own.confusion
            rows = [
                {
                    "class": label,
                    "found": f"{counts.loc[label, label]:,} of {counts.loc[label].sum():,}",
                    **_with_interval(recall, "recall"),
                    "other rows taken for it": counts[label].sum() - counts.loc[label, label],
                }
                for label, recall in sorted(own.recalls.items(), key=lambda pair: pair[1].value)
            ]
            heading = f"The classes of “{name}”" if len(scores) > 1 else "The classes"
            yield Section(f"{heading}, worst first", listing=Listing.of(rows))
