"""The `factors` analysis."""

from typing import Any

from neuroplane.data.factors import factors_of
from neuroplane.data.tables import Table
from neuroplane.devices import Device
from neuroplane.errors import InputError
from neuroplane.methods.maps.measures import positions
from neuroplane.methods.result import Result, numbered
from neuroplane.methods.storage import Model
from neuroplane.wording import count, listing

from .estimator import FactorMiner
from .findings import findings
from .nnsom import GRID
from .settings import FactorsSettings


def _outcome(table: Table, settings: FactorsSettings) -> Any:
    if table.targets.empty:
        return table.labels
    name, *others = table.targets
    if others:
        raise InputError(f"factors takes one target at a time, got {listing([name, *others])}")
    if settings.target_class is not None:
        return table.columns[name].labels()
    if table.targets[name].nunique() < 2:
        raise InputError(f"target {name!r} does not vary, so no factor can matter to it")
    return table.targets[name]


def run(table: Table, settings: FactorsSettings, device: Device) -> Result:
    texts = [factor for factor in factors_of(table) if factor.labels]
    miner = FactorMiner.of(settings, device)
    miner.fit(table.features, _outcome(table, settings), table.specimens, texts)
    outcome, score = miner.outcome_, miner.score_
    if not table.targets.empty and (unknown := len(table) - len(outcome.rows)):
        miner.notes_.append(f"Left out {count(unknown, 'row')} without a target.")
    frames = {
        "points": numbered(positions(GRID, miner.map_.winners).assign(output=miner.levels_), table),
        "importances": miner.importances_.reset_index(),
    }
    values = {
        "class": miner.class_,
        "target": next(iter(table.targets), table.label),
        "ranking": miner.ranking_,
        "best_value": miner.best_value_,
        "shape": miner.responses_[0].shape if miner.ranking_ else None,
    }
    key = "balanced_accuracy" if outcome.binary else "r2"
    values |= {key: score and score.value, f"{key}_interval": score and [score.low, score.high]}
    saved = Model.trained_on(table, miner.model_)
    return Result(table, settings, list(findings(miner)), values, frames, miner, saved)
