"""How good the model behind a search is."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from neuroplane.data.tables import Table
from neuroplane.methods.models.scores import r_squared
from neuroplane.methods.predict.truth import true_values

_UNKNOWN = "it kept no score, and this file has no measured values to judge it by", None, None


@dataclass(frozen=True)
class Quality:
    """For one response."""

    phrase: str
    r2: float | None
    rmse: float | None
    learnt_range: tuple[float, float]


def _on_the_file(model: Any, table: Table, name: str) -> tuple[str, float | None, float | None]:
    """For a model that kept no score. It may have learnt from these very rows."""
    if name not in (measured := true_values(model, table)[0]):
        return _UNKNOWN
    actual = measured[name].to_numpy()
    known = ~np.isnan(actual)
    predicted = model.predict_frame(model.as_fitted(table.features))[name].to_numpy()[known]
    if (r2 := r_squared(actual[known], predicted)) is None:
        return _UNKNOWN
    return (
        f"R² {r2:.3f} on this file's rows, which flatters it if it learnt from them",
        r2,
        float(np.sqrt(np.mean((actual[known] - predicted) ** 2))),
    )


def _judged(model: Any, table: Table, name: str) -> tuple[str, float | None, float | None]:
    if score := model.scores_.get(name):
        return f"out-of-fold {score}", score.value, score.error
    return _on_the_file(model, table, name)


def qualities(model: Any, table: Table, responses: list[str]) -> dict[str, Quality]:
    return {name: Quality(*_judged(model, table, name), model.ranges_[name]) for name in responses}
