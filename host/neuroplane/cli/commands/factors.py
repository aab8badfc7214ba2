"""neuroplane factors"""

from argparse import Namespace

import numpy as np

from neuroplane.methods.factors.estimator import FactorMiner
from neuroplane.methods.factors.nnsom import GRID
from neuroplane.methods.storage import Model
from neuroplane.output.pictures.factors import factors_figure
from neuroplane.output.report.page import Report, Section
from neuroplane.wording import listing

from . import common


def _findings(miner: FactorMiner) -> list[str]:
    if not miner.ranking_:
        return [
            f"No factor matters to “{miner.class_}”: none helps to predict it on held-out rows."
        ]
    first, *others = miner.ranking_
    findings = [
        f"{first} matters most to “{miner.class_}”, which is likeliest at about "
        f"{miner.best_value_:.4g}."
    ]
    findings.append(
        f"Then come {listing(others)}." if others else "No other factor is shown to matter."
    )
    if not miner.hidden:
        findings.append(
            "Without a hidden layer the network cannot see a peak, so this may be wrong."
        )
    return findings


def run(arguments: Namespace) -> common.Finished:
    table = common.read(arguments)
    miner = FactorMiner(
        **common.parameters(arguments, "target_class", "hidden", "rate", "restarts")
    )
    with common.results(arguments) as folder:
        miner.fit(table.features, table.labels)
        Model(miner.classifier_, table.encoding).save(folder.folder / "model.npz")
        unit_row, unit_col = np.divmod(miner.map_.winners, GRID.columns)
        folder.csv(
            "points",
            common.numbered({"unit_row": unit_row, "unit_col": unit_col, "output": miner.levels_}),
        )
        folder.csv("importances", miner.importances_.reset_index())
        folder.pictures({"factors": lambda: factors_figure(miner)})
        rows = [
            (
                name,
                f"{row['importance']:.4f}",
                f"{row['standard_error']:.4f}",
                "yes" if row["matters"] else "no",
            )
            for name, row in miner.importances_.head(100).iterrows()
        ]
        sections = [
            Section("Factors, response and map", picture="factors"),
            Section(
                "Ranking", columns=("factor", "importance", "standard error", "matters"), rows=rows
            ),
        ]
        result = common.describe(arguments, table, miner)
        result |= {
            "class": miner.class_,
            "ranking": miner.ranking_,
            "best_value": miner.best_value_,
        }
        common.finish(
            folder,
            arguments,
            result,
            Report(f"Factors of {table.columns.title}", _findings(miner), sections),
            table.summary(),
        )
    return common.Finished(folder, table, miner)
