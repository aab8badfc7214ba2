"""Each kind of model that a core can hold: its words and weights, to and from its own terms.

An estimator keeps its columns in an order of its own. A core takes them in the table's order.
"""

import hashlib
from abc import ABC, abstractmethod
from copy import copy
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from neuroplane.errors import InputError
from neuroplane.methods.maps.estimator import SelfOrganizingMap
from neuroplane.methods.models import defaults
from neuroplane.methods.models.estimators import NetworkModel
from neuroplane.methods.storage import Model
from neuroplane.methods.views.encoder import framed
from neuroplane.methods.views.estimator import BottleneckView
from neuroplane.wording import count
from neuroplane_reference.formats import MAP_MAX, ONE, Floats, Indices, Words, quantise, to_float
from neuroplane_reference.jobs import Network, backprop_schedule, map_schedule
from neuroplane_reference.neighbourhoods import neighbourhood
from neuroplane_reference.online import Learner, MapLearner, NetworkLearner

from .inputs import Inputs
from .targets import Classes, Number, Target, targets_of

# A map's table is made fine enough for any radius from this one up.
_LEAST_RADIUS = 0.5
CODES_AN_OCTAVE = 8


class Deployable(ABC):
    """`learner` is the golden model of the core as it is after a reset."""

    kind: ClassVar[str]
    learner: Learner
    rate: float
    targets: list[Target]

    def __init__(self, model: Model, scaling: Any, spectra: bool) -> None:
        self.model, self.estimator = model, model.estimator
        self.inputs = Inputs.of(model, scaling, spectra)
        self._own_order: Indices = scaling.order
        self._table_order = np.argsort(scaling.order)

    @property
    @abstractmethod
    def title(self) -> str:
        """Such as "a 4-12-3 network"."""

    @property
    def notes(self) -> list[str]:
        return []

    @abstractmethod
    def rows(self, X: Any, y: Any = None) -> Words: ...

    @abstractmethod
    def decode(self, answers: Indices) -> pd.DataFrame: ...

    def with_weights(self, weights: Words) -> Model:
        """The model that predicts as a core does with these weights of its learner's."""
        estimator = copy(self.estimator)
        self._put(estimator, weights)
        estimator.weights_sha256_ = hashlib.sha256(weights.astype("<i2").tobytes()).hexdigest()
        return replace(self.model, estimator=estimator)

    @abstractmethod
    def _put(self, estimator: Any, weights: Words) -> None: ...

    def rate_code(self, rate: float) -> int:
        if not rate > 0:
            raise InputError(f"a rate must be above 0, got {rate}")
        steps = CODES_AN_OCTAVE * np.log2(rate / self.rate)
        return int(np.clip(self.learner.log_rate + np.rint(steps), 1, 255))


class _Layered(Deployable):
    learner: NetworkLearner

    def _set_up(self, network: Network, members: Words, rate: float, **more: Any) -> None:
        schedule, self.rate = backprop_schedule(rate), rate
        self.learner = NetworkLearner(
            network=network,
            weights=_reordered(network, members, self._table_order),
            input_range=self.inputs.limits,
            log_rate=int(schedule.log_rates[0]),
            extra_fraction_bits=schedule.extra_fraction_bits,
            **more,
        )

    @property
    def _sizes(self) -> str:
        return "-".join(map(str, self.learner.network.sizes))

    def rows(self, X: Any, y: Any = None) -> Words:
        estimator = self.estimator
        words = estimator.scaling_.words(estimator.normalised(X), estimator.clip_margin)
        words = words[:, self._table_order]
        if y is None:
            return np.asarray(words)
        wanted = pd.DataFrame(y).rename(columns=str)
        names = [target.name for target in self.targets]
        wanted = wanted[names] if set(names) <= set(wanted) else wanted
        if wanted.shape != (len(words), len(names)) or wanted.isna().any(axis=None):
            raise InputError(
                f"y needs {count(len(names), 'target')} for each of {count(len(words), 'row')}, "
                "with none missing"
            )
        return np.hstack([words, *self._target_words([c.to_numpy() for _, c in wanted.items()])])

    @abstractmethod
    def _target_words(self, columns: list[np.ndarray]) -> list[Words]: ...

    def _levels(self, answers: Indices) -> Floats:
        return to_float(answers[:, : self.learner.network.sizes[-1]]) / len(self.learner.weights)


def _reordered(network: Network, members: Words, order: Indices) -> Words:
    """Sums are exact, so the order of a layer's inputs changes no bit of its outputs."""
    members = members.copy()
    first = network.layers(members)[0]
    first[..., :-1] = first[..., order]
    return members


class DeployedNetwork(_Layered):
    kind = "network"

    def __init__(self, model: Model) -> None:
        fitted = model.estimator
        super().__init__(model, fitted.scaling_, fitted.normalisation_ == "spectra")
        self.targets = targets_of(fitted.outputs_)
        self._set_up(
            fitted.network_,
            fitted.ensemble_,
            fitted.steady_rate_,
            choices=tuple(each.choice for each in self.targets if isinstance(each, Classes)),
            weighted=fitted.outputs_[0].class_weights is not None,
        )

    @property
    def title(self) -> str:
        members = len(self.learner.weights)
        several = f"an ensemble of {members} networks, each {self._sizes}"
        return several if members > 1 else f"one {self._sizes} network"

    def one_member(self) -> "DeployedNetwork":
        """The one that is nearest to the ensemble's mean."""
        return DeployedNetwork(self.with_weights(self.learner.weights[[self.estimator.restart_]]))

    def _target_words(self, columns: list[np.ndarray]) -> list[Words]:
        outputs, first = self.estimator.outputs_, self.targets[0]
        words = [quantise(each.encode(own)) for each, own in zip(outputs, columns, strict=True)]
        if self.learner.weighted and isinstance(first, Classes):
            words.append(np.array(first.row_weights, np.int16)[outputs[0].codes(columns[0]), None])
        return words

    def decode(self, answers: Indices) -> pd.DataFrame:
        frame = self.estimator.decoded(self._levels(answers))
        for output, target in zip(self.estimator.outputs_, self.targets, strict=True):
            if isinstance(target, Classes):
                frame[target.name] = output.classes[answers[:, target.class_word]]
        return frame

    def _put(self, estimator: Any, weights: Words) -> None:
        estimator.ensemble_ = _reordered(self.learner.network, weights, self._own_order)
        # The scores were measured on other weights.
        estimator.restart_, estimator.scores_ = min(estimator.restart_, len(weights) - 1), {}


class DeployedView(_Layered):
    """Only the layers up to the bottleneck. A row to learn from says where it should lie, which
    keeps the view's frame and curve meaningful as the inputs drift.
    """

    kind = "view"

    def __init__(self, model: Model) -> None:
        fitted = model.estimator
        super().__init__(model, fitted.scaling_, fitted.normalisation_ == "spectra")
        self.view = fitted.views_[0]
        self._encoder = encoder = self.view.encoder
        self.targets = [
            Number(name, word, -centre * gain, gain, (centre - 1 / gain, centre + 1 / gain))
            for word, (name, centre, gain) in enumerate(
                zip("xy", *encoder.frame.tolist(), strict=True)
            )
        ]
        self._set_up(
            encoder.network, encoder.weights[None], defaults.rate(encoder.network, "tanh") / 2
        )

    @property
    def title(self) -> str:
        return f"a view's {self._sizes} encoder"

    def _target_words(self, columns: list[np.ndarray]) -> list[Words]:
        centre, gain = self._encoder.frame
        return [quantise(np.column_stack(columns).astype(float) / gain + centre)]

    def decode(self, answers: Indices) -> pd.DataFrame:
        points = framed(self._levels(answers), self._encoder.frame)
        placed = pd.DataFrame(points, columns=["x", "y"])
        if self.view.curve is not None:
            placed["on_class_side"] = self.view.curve.on_class_side(points).astype(int)
        return placed

    def _put(self, estimator: Any, weights: Words) -> None:
        network = self.learner.network
        (own,) = _reordered(network, weights, self._own_order)
        view = replace(self.view, weights=np.append(own, self.view.weights[len(own) :]))
        if view.frame is not None:
            # A last layer that has grown is halved again, and the frame must follow it.
            held, used = (
                np.abs(network.layers(each)[-1].astype(float)).sum(axis=1) + 1
                for each in (own, view.encoder.weights)
            )
            factor = 2 ** np.rint(np.log2(held / used))
            view = replace(view, frame=view.frame * [1 / factor, factor])
        estimator.views_ = [view]


class DeployedMap(Deployable):
    kind = "map"
    learner: MapLearner

    def __init__(self, model: Model) -> None:
        fitted = model.estimator
        if fitted.projection_ is not None:
            raise InputError(
                "this map cannot run on the array: its rows first pass through a projection, in "
                "floating point. Train it without --reduce"
            )
        spectra = "spectra" in (fitted.normalise, fitted.normalisation_)
        super().__init__(model, fitted.map_scaling_, spectra)
        self.targets, self.rate = [], fitted.steady_rate_
        self.radius, self.least_radius = fitted.radius_, min(fitted.radius_, _LEAST_RADIUS)
        near, codes = self._neighbourhood(self.radius)
        self.learner = MapLearner(
            neighbourhood=near,
            weights=fitted.words_[:, self._table_order],
            input_range=self.inputs.limits,
            log_rate=int(map_schedule(self.rate, codes[1:], 1).log_rates[0]),
            inverse_squared_radius=int(codes[1]),
            limit=None if fitted.limit_ is None else fitted.squared_limit_,
        )

    def _neighbourhood(self, radius: float) -> Any:
        fitted = self.estimator
        return neighbourhood(fitted.grid_, fitted.neighbourhood, [self.least_radius, radius])

    def radius_code(self, radius: float) -> int:
        return max(1, int(self._neighbourhood(max(radius, self.least_radius))[1][1]))

    @property
    def title(self) -> str:
        grid = self.estimator.grid_
        return (
            f"a map of {grid.rows}x{grid.columns} units and {count(self.learner.inputs, 'column')}"
        )

    @property
    def notes(self) -> list[str]:
        if self.learner.limit is None:
            return ["This map has no limit for outliers, so the core flags none."]
        if self.estimator.subspace_ is not None:
            return ["The core flags spectra by distance alone, and `predict` by their shape too."]
        return []

    def rows(self, X: Any, y: Any = None) -> Words:
        return np.asarray(self.estimator.words_of(X)[:, self._table_order])

    def decode(self, answers: Indices) -> pd.DataFrame:
        row, column, squared, outlier = answers.T
        return pd.DataFrame(
            {
                "unit_row": row,
                "unit_col": column,
                "cluster": self.estimator.clusters_[row, column],
                "distance": np.sqrt(squared % 2**32) / ONE,
                "outlier": outlier,
            }
        )

    def _put(self, estimator: Any, weights: Words) -> None:
        if weights.min() < 0 or weights.max() > MAP_MAX:
            raise InputError(f"these are not a map's weights, which lie from 0 to {MAP_MAX}")
        estimator.words_ = weights[:, self._own_order]


_KINDS: dict[type, Any] = {
    NetworkModel: DeployedNetwork,
    BottleneckView: DeployedView,
    SelfOrganizingMap: DeployedMap,
}
_REASONS = {
    "ResponseSurface": (
        "`train` found that a linear or quadratic surface fits best, and that is computed in "
        "floating point. Train with --hidden, such as --hidden 64, to get a network"
    ),
    "Projection": "a projection is applied in floating point",
}


def deployable(model: Model) -> Deployable:
    for estimator, kind in _KINDS.items():
        if isinstance(model.estimator, estimator):
            return kind(model)
    reason = _REASONS.get(type(model.estimator).__name__, "it is not a network, view or map")
    raise InputError(f"this model cannot run on the array: {reason}")
