"""Scores and models, in sentences."""

from collections.abc import Callable, Iterator

import numpy as np

from neuroplane.methods.result import Detail
from neuroplane.wording import abbreviated, column_title, count, figure, listing

from .estimators import NetworkModel
from .scores import ClassScores, Scores
from .surface import ResponseSurface

_MOST_CLASSES, _MOST_TERMS = 6, 10


def scored(scores: Scores) -> str:
    if isinstance(scores, ClassScores):
        return f"{scores.balanced_accuracy}, {scores.accuracy}"
    error = f"root mean squared error {figure(scores.mse**0.5)}"
    return f"{scores.r2}, {error}" if scores.r2 else error


def recalls(scores: ClassScores) -> str:
    counts = scores.confusion
    worst_first = sorted(scores.recalls, key=lambda name: scores.recalls[name].value)
    found = [
        f"{short} {counts.loc[name, name]:,} of {counts.loc[name].sum():,}"
        for name, short in zip(worst_first, abbreviated(worst_first), strict=True)
    ]
    return Detail(f"Found, worst first: {listing(found, _MOST_CLASSES)}.")


def verdicts(
    scores: dict[str, Scores],
    baselines: dict[str, dict[str, float | None]],
    name_row: Callable[[int], str],
) -> Iterator[str]:
    several = len(scores) > 1
    if several:
        yield f"Out of fold: {headlines(scores)}."
    for name, own in scores.items():
        compared = [(model, value) for model, value in baselines[name].items() if value is not None]
        sentence = f"{column_title(name)}: {scored(own)}."
        if (headline := own.headline) and compared:
            others = ", ".join(f"{model} {headline.written(value)}" for model, value in compared)
            sentence += f" For comparison: {others}."
        yield Detail(sentence) if several else sentence
        yield from _remarks(column_title(name), own, name_row)


def headlines(scores: dict[str, Scores]) -> str:
    said = [
        f"{score.measure} {score.written(score.value)} for {column_title(name)}"
        if (score := own.headline)
        else f"no score for {column_title(name)}"
        for name, own in scores.items()
    ]
    return listing(said, _MOST_CLASSES)


def _remarks(name: str, scores: Scores, name_row: Callable[[int], str]) -> Iterator[str]:
    if isinstance(scores, ClassScores):
        yield recalls(scores)
        if not scores.beats_guessing:
            yield f"These rows do not show that {name} is predicted better than by guessing."
    elif scores.r2_of_others is not None:
        rows = listing([name_row(row) for row in scores.worst_rows], _MOST_CLASSES)
        yield f"Nearly all of the error is in {rows}. The others have R² {scores.r2_of_others:.3f}."
    elif scores.r2 and scores.r2.low <= 0:
        yield f"These rows do not show that {name} is predicted better than by its mean."


def surface_saved(surface: ResponseSurface) -> Iterator[str]:
    yield f"A {surface.degree} response surface clearly beats the networks, and is the saved model."
    for name in surface.targets_:
        if 0 < len(terms := list(surface.effects(name).index)) <= 4 * _MOST_TERMS:
            yield Detail(f"Its terms for {name}, largest first: {listing(terms, _MOST_TERMS)}.")


def networks_saved(model: NetworkModel) -> Iterator[str]:
    networks = count(len(model.ensemble_), f"{model.activation_} network")
    passes = count(model.epoch_, "pass", "passes")
    yield Detail(f"The model is {networks} of {'-'.join(map(str, model.sizes_))}, after {passes}.")
    output = model.outputs_[0]
    if output.class_weights is not None:
        rare = abbreviated(np.asarray(output.classes)[output.class_weights > 1].tolist())
        yield (
            f"Weighted up as rare: {listing(rare, _MOST_CLASSES)}. Predictions "
            "keep that weight; probabilities are at the real frequencies."
        )


def testing(model: NetworkModel) -> str:
    if model.groups_.max() == 0:
        return "All rows are of one specimen, or alike, so none could test the others."
    if model.held_out_ is None:
        return "No row was left out, so there is no score."
    folds = model.member_folds_.max() + 1
    return f"Scores are from {folds} folds, each left out in turn. Brackets hold 95% intervals."
