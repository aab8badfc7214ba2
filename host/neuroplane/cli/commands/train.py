"""neuroplane train"""

from argparse import Namespace
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from neuroplane.data.classes import natural_key
from neuroplane.data.scaling import filled
from neuroplane.data.splitting import holdout_mask, row_groups
from neuroplane.data.tables import Table
from neuroplane.errors import InputError
from neuroplane.methods.estimator import check_between
from neuroplane.methods.models.estimators import NetworkModel, strata
from neuroplane.methods.models.scores import confusion, quadratic_surface, r_squared
from neuroplane.methods.storage import Model
from neuroplane.output.pictures.models import errors_figure, fit_figure
from neuroplane.output.report.page import Report, Section
from neuroplane.wording import count

from . import common

_SETTINGS = ("hidden", "activation", "trainer", "rate", "restarts", "validation", "max_error")


def _fit(arguments: Namespace, table: Table, model: NetworkModel) -> np.ndarray:
    """Says what each row was used as."""
    check_between("--test", arguments.test, 0, 0.9)
    known = np.flatnonzero(table.targets.notna().all(axis=1))
    if len(known) < 2:
        raise InputError(
            f"{table.columns.source}: fewer than two rows have a value for every target"
        )
    kin = row_groups(table.features.to_numpy(), table.specimens)
    tested = holdout_mask(
        kin[known], strata(table.targets.iloc[known]), arguments.test, arguments.seed, "test"
    )
    seen = known[~tested]
    model.fit(table.features.iloc[seen], table.targets.iloc[seen], groups=kin[seen])
    roles = np.full(len(table), "no target", object)
    roles[known[tested]], roles[seen] = (
        "test",
        np.where(model.validating_, "validation", "training"),
    )
    if len(known) < len(table):
        model.notes_.append(
            f"{count(len(table) - len(known), 'row')} without a target, only predicted."
        )
    return roles


def _scores(
    table: Table, model: NetworkModel, predicted: pd.DataFrame, roles: np.ndarray
) -> dict[str, dict[str, Any]]:
    tested, seen = roles == "test", np.isin(roles, ["training", "validation"])
    scores: dict[str, dict[str, Any]] = defaultdict(dict, r2={}, baseline_r2={})
    numeric = [output.name for output in model.outputs_ if output.classes is None]
    if numeric and tested.any():
        scaled = model.scaling_.scaled(filled(table.features.to_numpy(), model.scaling_.fill))
        surface = quadratic_surface(
            scaled[seen], table.targets[numeric].to_numpy()[seen], scaled[tested]
        )
    for output in model.outputs_ if tested.any() else ():
        name = output.name
        actual, ours = table.targets[name].to_numpy()[tested], predicted[name].to_numpy()[tested]
        if output.classes is None:
            for prefix, guesses in (("", ours), ("baseline_", surface[:, numeric.index(name)])):
                scores[f"{prefix}r2"][name] = r_squared(actual, guesses)
                scores[f"{prefix}mse"][name] = float(((actual - guesses) ** 2).mean())
        else:
            scores["accuracy"][name] = float((actual == ours).mean())
    return dict(scores)


def _caption(name: str, scores: dict[str, dict[str, Any]]) -> str:
    if name in scores.get("accuracy", {}):
        return f"test accuracy {scores['accuracy'][name]:.1%}"
    if scores["r2"].get(name) is None:
        return "no test score"
    return f"test R² {scores['r2'][name]:.3f}; quadratic {scores['baseline_r2'][name]:.3f}"


def run(arguments: Namespace) -> common.Finished:
    table = common.read(arguments)
    model = NetworkModel(**common.parameters(arguments, *_SETTINGS))
    with common.results(arguments) as folder:
        roles = _fit(arguments, table, model)
        Model(model, table.encoding).save(folder.folder / "model.npz")
        predicted = model.predict_frame(table.features)
        folder.csv("points", common.numbered(predicted))
        sides = [table.targets.add_prefix("actual "), predicted.add_prefix("predicted ")]
        folder.csv("predictions", common.numbered(pd.concat(sides, axis=1).assign(used_as=roles)))

        scores = _scores(table, model, predicted, roles)
        counted = roles == ("test" if (roles == "test").any() else "training")
        confusions = {
            output.name: confusion(
                table.targets[output.name].to_numpy()[counted],
                predicted[output.name].to_numpy()[counted],
                sorted(output.classes, key=natural_key),
            )
            for output in model.outputs_
            if output.classes is not None
        }
        captions = {name: _caption(name, scores) for name in predicted}
        folder.pictures(
            {
                "train": lambda: fit_figure(table.targets, predicted, roles, confusions, captions),
                "errors": lambda: errors_figure(model),
            }
        )

        used = {role: int((roles == role).sum()) for role in ("training", "validation", "test")}
        findings = [
            *(f"{name}: {caption}." for name, caption in captions.items()),
            f"A {'-'.join(map(str, model.sizes_))} {model.activation} network: restart "
            f"{model.restart_}, after "
            f"{count(model.epoch_, 'pass', 'passes')}. Rows: "
            f"{', '.join(f'{n:,} {role}' for role, n in used.items())}.",
        ]
        sections = [
            Section("Predicted against actual", picture="train"),
            Section("Error curves", picture="errors"),
        ]
        if "mse" in scores:
            keys = ("r2", "baseline_r2", "mse", "baseline_mse")
            rows = [
                [name, *(f"{scores[key][name] or 0:.4g}" for key in keys)] for name in scores["mse"]
            ]
            columns = ("target", "R²", "quadratic's R²", "MSE", "quadratic's MSE")
            sections.insert(0, Section("On the test rows", columns=columns, rows=rows))
        result = common.describe(arguments, table, model) | scores
        result |= {
            "sizes": model.sizes_,
            "restart": model.restart_,
            "epoch": model.epoch_,
            "split": used,
        }
        result["passes"] = model.history_["epochs"][-1]
        if confusions:
            result["confusion"] = {
                name: {"classes": list(c.index), "counts": c.to_numpy()}
                for name, c in confusions.items()
            }
        common.finish(
            folder,
            arguments,
            result,
            Report(f"Model of {table.columns.title}", findings, sections),
            table.summary(),
        )
    return common.Finished(folder, table, model)
