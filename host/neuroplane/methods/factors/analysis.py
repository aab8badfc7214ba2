"""The `factors` analysis."""

from neuroplane.data.tables import Table
from neuroplane.devices import Device
from neuroplane.methods.maps.measures import positions
from neuroplane.methods.result import Result, numbered
from neuroplane.methods.storage import Model
from neuroplane.wording import listing

from .estimator import FEWEST_CASES, FactorMiner
from .nnsom import GRID
from .settings import FactorsSettings


def _findings(miner: FactorMiner) -> list[str]:
    if not miner.enough_cases_:
        return [
            f"There are too few rows to tell what matters to “{miner.class_}”: it takes "
            f"{FEWEST_CASES} different rows with that outcome, and {FEWEST_CASES} without."
        ]
    if not miner.ranking_:
        return [
            f"No factor matters to “{miner.class_}”: none helps to predict it on held-out rows."
        ]
    first, *others = miner.ranking_
    findings = [
        f"{first} matters most to “{miner.class_}”, which is likeliest at about "
        f"{miner.best_value_:.4g}.",
        f"Then come {listing(others)}." if others else "No other factor is shown to matter.",
    ]
    if miner.linear_:
        findings.append(
            "Without a hidden layer the network cannot see a peak, so this may be wrong."
        )
    return findings


def run(table: Table, settings: FactorsSettings, device: Device) -> Result:
    miner = FactorMiner.of(settings, device).fit(table.features, table.labels, table.specimens)
    frames = {
        "points": numbered(positions(GRID, miner.map_.winners).assign(output=miner.levels_), table),
        "importances": miner.importances_.reset_index(),
    }
    values = {"class": miner.class_, "ranking": miner.ranking_, "best_value": miner.best_value_}
    saved = Model.trained_on(table, miner.classifier_)
    return Result(table, settings, _findings(miner), values, frames, miner, saved)
