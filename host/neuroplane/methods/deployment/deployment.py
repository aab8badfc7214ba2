"""A model, with the core that holds it."""

import json
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from neuroplane.devices.array.compiler.deployed import Image, Layout
from neuroplane.errors import CapacityError, InputError
from neuroplane.methods.storage import Model, model_file
from neuroplane_hdl.deployed.stream import StreamCore
from neuroplane_hdl.deployed.wishbone import WishboneCore
from neuroplane_hdl.geometry import Geometry
from neuroplane_hdl.primitives import Primitives
from neuroplane_reference.formats import Indices, Words
from neuroplane_reference.online import Learner
from neuroplane_sim.models import AmaranthPrimitives

from .kinds import Deployable, DeployedMap, DeployedNetwork, deployable
from .sizing import FAMILIES, hard_blocks, placed, sized, within_chip

BUSES = ("stream", "wishbone")


@dataclass(frozen=True)
class Exported:
    """What an exported folder says of its core."""

    folder: Path
    bus: str
    family: str
    geometry: Geometry
    weight_words: int
    weight_places: Indices

    @classmethod
    def read(cls, folder: str | Path) -> "Exported":
        folder = Path(folder).expanduser()
        try:
            said = json.loads((folder / "result.json").read_text("utf-8"))
            geometry = Geometry(**{field.name: said[field.name] for field in fields(Geometry)})
            places, words = np.array(said["weight_places"], np.int64), int(said["weight_words"])
            if said["bus"] not in BUSES or said["family"] not in FAMILIES or places.max() >= words:
                raise ValueError("damaged")
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{folder} is not a folder that `export MODEL` wrote") from error
        return cls(folder, said["bus"], said["family"], geometry, words, places)

    def learnt(self, words: ArrayLike) -> Model:
        """By the places that were recorded, since a later compiler may choose others."""
        model = deployable(Model.load(self.folder))
        if self.weight_places.size != model.learner.weights.size:
            raise InputError(f"{self.folder}: its model.npz is not the one that was exported")
        places = self.weight_places.reshape(model.learner.weights.shape)
        return _learnt(model, words, self.weight_words, places)


def _learnt(model: Deployable, words: ArrayLike, expected: int, places: Indices) -> Model:
    held = np.asarray(words).astype(np.int16)
    if held.shape != (expected,):
        raise InputError(f"this core holds {expected:,} words of weights, got {held.size:,}")
    return model.with_weights(held[places])


@dataclass(frozen=True)
class Deployment:
    """Make one with `of` or `load`. `notes` say what differs from the model that was given."""

    deployed: Deployable
    layout: Layout
    bus: str
    family: str
    notes: tuple[str, ...] = ()
    sources: tuple[Path, ...] = ()
    """The model files that it was made of, which `write` never replaces."""

    @classmethod
    def of(
        cls,
        model: Any,
        bus: str | None = None,
        family: str | None = None,
        *,
        tiles: int | None = None,
        lanes: int | None = None,
        one_member: bool = False,
        core: str | Path | None = None,
    ) -> "Deployment":
        """`model` is a fitted estimator or a model file. The options are those of `export`."""
        existing = None if core is None else Exported.read(core)
        if existing and (bus, family, tiles, lanes) != (None,) * 4:
            raise InputError("--core sets the bus, family, tiles and lanes, so leave those out")
        bus, family = (existing.bus, existing.family) if existing else (bus, family)
        bus, family = bus or BUSES[0], family or "generic"
        if bus not in BUSES or family not in FAMILIES:
            raise InputError(f"buses are {BUSES} and families {(*FAMILIES,)}, got {bus}, {family}")
        sources = tuple(model_file(each) for each in (model, core) if isinstance(each, str | Path))
        if isinstance(model, str | Path):
            model = Model.load(model)
        elif not isinstance(model, Model):
            check_is_fitted(model)
            model = Model.of(model)
        chip, with_rom = FAMILIES[family], bus == "stream"
        room = f"the core in {core}" if existing else chip.chip
        room = room if tiles is None else f"a core with --tiles {tiles}"

        def fitted(deployed: Deployable, *notes: str) -> "Deployment":
            if existing:
                layout = within_chip(placed(deployed.learner, existing.geometry), chip, with_rom)
            else:
                layout = sized(deployed.learner, chip, with_rom, tiles, lanes)
            return cls(deployed, layout, bus, family, (*notes, *deployed.notes), sources)

        deployed, notes = deployable(model), []
        if isinstance(deployed, DeployedNetwork) and (members := len(deployed.learner.weights)) > 1:
            why = "As asked,"
            if not one_member:
                try:
                    return fitted(deployed)
                except CapacityError as error:
                    why = f"The ensemble does not fit {room}: {error}. So"
            deployed = deployed.one_member()
            notes.append(
                f"{why} one member of its {members} is deployed, the nearest to their mean. It may "
                "be less accurate; `neuroplane predict` with the exported model.npz shows."
            )
        try:
            return fitted(deployed, *notes)
        except CapacityError as error:
            option = "--grid" if isinstance(deployed, DeployedMap) else "--hidden"
            advice = f"Train it with a smaller {option}, or on fewer columns"
            if with_rom and not existing:
                with suppress(CapacityError):
                    sized(deployed.learner, chip, False, tiles, lanes)
                    advice += "; or use --bus wishbone, which needs no ROM and fits"
            raise CapacityError(
                f"{deployed.title} does not fit {room}: {error}. {advice}"
            ) from error

    @classmethod
    def load(cls, folder: str | Path) -> "Deployment":
        """From a folder that `export` wrote."""
        return cls.of(folder, core=folder)

    @property
    def model(self) -> Any:
        """The estimator as it is deployed."""
        return self.deployed.estimator

    @property
    def geometry(self) -> Geometry:
        return self.layout.code.geometry

    @property
    def image(self) -> Image:
        return self.layout.image

    @property
    def hard_blocks(self) -> dict[str, int]:
        return hard_blocks(self.layout, FAMILIES[self.family], self.bus == "stream")

    def component(self, primitives: Primitives | None = None) -> StreamCore | WishboneCore:
        """The Amaranth component. A generic one is plain Amaranth, which `amaranth.sim` can run."""
        own = AmaranthPrimitives() if self.family == "generic" else FAMILIES[self.family].primitives
        if self.bus == "stream":
            return StreamCore(self.geometry, primitives or own, self.image.words)
        return WishboneCore(self.geometry, primitives or own)

    def write(self, out: str | Path | None = None, prefix: str = "neuroplane") -> Path:
        """Writes the folder that `export` does, and returns its path."""
        from neuroplane.output.deployment.writer import write_deployment

        return write_deployment(self, out, prefix)

    def golden(self) -> Learner:
        """A new golden model of the core, with `predict(row)`, `learn(row)` and `weights`."""
        return deepcopy(self.deployed.learner)

    def rows(self, X: Any, y: Any = None) -> Words:
        """The words to send for each row. With targets, they are rows to learn from."""
        return self.deployed.rows(X, y)

    def decode(self, answers: ArrayLike) -> pd.DataFrame:
        """The core's answers, as `predict_frame` would put them."""
        return self.deployed.decode(
            np.asarray(answers, np.int64).reshape(-1, self.layout.answer_words)
        )

    def rate_code(self, rate: float) -> int:
        return self.deployed.rate_code(rate)

    def radius_code(self, radius: float) -> int:
        if not isinstance(self.deployed, DeployedMap):
            raise InputError("only a map has a radius")
        return self.deployed.radius_code(radius)

    def learnt(self, words: ArrayLike) -> Any:
        """The estimator with the weights that were read from the core."""
        return _learnt(self.deployed, words, self.image.weight_words, self.image.places).estimator
