"""The true values of a model's targets, where the new rows come with them."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from neuroplane.data.names import loosely
from neuroplane.data.sentinels import without_sentinels
from neuroplane.data.tables import Table
from neuroplane.data.tables.column import Column
from neuroplane.data.tables.roles import target
from neuroplane.data.tables.spellings import Categories
from neuroplane.errors import InputError
from neuroplane.wording import count, listing


def _labels(column: Column, classes: np.ndarray) -> np.ndarray:
    """In the model's spelling. A class that it does not know stays, and counts as missed."""
    known = Categories(map(str, classes))
    spelt = {text: known.find(text) or label for text, label in column.spellings.items()}
    return column.spread([spelt.get(text) for text in column.distinct], object)


def true_values(model: Any, table: Table) -> tuple[pd.DataFrame, list[str]]:
    """And what is amiss with any such column. That is no reason to withhold predictions."""
    spare = {loosely(name): name for name in (*table.ignored, table.label) if name}
    classes = {output.name: output.classes for output in getattr(model, "outputs_", [])}
    mark = next(filter(None, (feature.decimal for feature in table.encoding)), None)
    actual, cautions = {}, []
    for name in getattr(model, "targets_", []):
        if loosely(name) not in spare:
            continue
        column = table.columns[spare[loosely(name)]]
        if classes.get(name) is not None:
            actual[name] = _labels(column, classes[name])
            labels = pd.Series(actual[name]).dropna()
            if len(unknown := labels[~labels.isin(list(map(str, classes[name])))]):
                cautions.append(
                    f"The model never learnt {listing([f'“{n}”' for n in unknown.unique()])}, so "
                    f"{count(len(unknown), 'row counts', 'rows count')} as missed."
                )
            continue
        try:
            numbers = target(replace(column, decimal=mark or column.decimal), "regression")
            actual[name] = without_sentinels(numbers[:, None])[:, 0]
        except InputError as error:
            cautions.append(f"{name} is not scored: {error}.")
    return pd.DataFrame(actual).dropna(axis=1, how="all"), cautions
