"""Fills the folder."""

import math
import re
import zlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from neuroplane.data.sentinels import CODES
from neuroplane.errors import InputError
from neuroplane.methods.deployment.deployment import Deployment
from neuroplane.methods.deployment.kinds import CODES_AN_OCTAVE, DeployedMap, DeployedView
from neuroplane.methods.deployment.sizing import FAMILIES
from neuroplane.methods.deployment.targets import Classes
from neuroplane.output.folder import Folder, results_folder
from neuroplane.wording import printable
from neuroplane_hdl.deployed.frames import Fault, Request, core_signature
from neuroplane_hdl.deployed.stream import AxiStreamPorts, StreamCore
from neuroplane_hdl.deployed.wishbone import STATUS, Register, WishbonePorts
from neuroplane_reference.sampling import seeded_words

from .core_text import MODULE, core_text
from .onnx_graph import INPUT, input_type, onnx_model, output_names
from .words import hex_lines

_TEST_ROWS = 8
_RADII = (0.5, 1, 1.5, 2, 3, 5, 8)


def _c_string(text: object) -> str:
    """Octal for all but the plainest bytes, which also rules out trigraphs and comment marks."""
    encoded = str(text).encode("utf-8", "replace")
    escaped = re.sub(rb"[^\w .,:=+()-]", lambda found: b"\\%03o" % found[0][0], encoded)
    return f'"{escaped.decode()}"'


def _c_number(value: float) -> str:
    return repr(float(value)) if math.isfinite(value) else f"{math.copysign(1e308, value)!r}"


def _c_list(values: Iterable[Any]) -> str:
    texts = [str(value) for value in values]
    lines = (", ".join(texts[first : first + 12]) for first in range(0, len(texts), 12))
    return "{" + ",\n    ".join(lines) + "}"


def _markdown(text: object) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$#@]|:(?=/))", r"\\\1", printable(text))


def _verilog_words(words: Iterable[int], bits: int) -> str:
    return "{" + ", ".join(f"{bits}'h{int(word) % (1 << bits):x}" for word in words) + "}"


@dataclass(frozen=True)
class _Exchange:
    request: Any
    words: list[int]
    answer: list[int]


def _test_vectors(deployment: Deployment) -> list[_Exchange]:
    """Made-up rows in the model's range. Each answer after the first shows what has been learnt."""
    golden, (low, high) = deployment.golden(), deployment.deployed.inputs.limits
    words = seeded_words(0, "test rows", _TEST_ROWS * golden.row_words, (high - low) // 6)
    rows = words.reshape(_TEST_ROWS, -1) + (low + high) // 2
    rows[:, golden.row_words - 1] = np.abs(rows[:, -1])
    exchanges = [_Exchange(Request.LEARN, row, golden.learn(row)) for row in rows[:-1].tolist()]
    last = rows[-1, : golden.inputs].tolist()
    return [*exchanges, _Exchange(Request.PREDICT, last, golden.predict(last))]


def _record(deployment: Deployment) -> dict[str, Any]:
    deployed, image = deployment.deployed, deployment.image
    learner = deployed.learner
    record = {
        "module": MODULE,
        "bus": deployment.bus,
        "family": deployment.family,
        **asdict(deployment.geometry),
        "signature": core_signature(deployment.geometry),
        "hard_blocks": deployment.hard_blocks,
        "kind": deployed.kind,
        "members": deployment.layout.members,
        "weighted": getattr(learner, "weighted", False),
        "notes": deployment.notes,
        "cycles": {
            "latency": image.latency,
            "predict": image.predict_cycles,
            "learn": image.learn_cycles,
            "load": image.load_cycles,
        },
        "words": {
            "predict": learner.inputs,
            "learn": learner.row_words,
            "answer": deployment.layout.answer_words,
        },
        "rate": deployed.rate,
        "rate_code": learner.log_rate,
        "inputs": asdict(deployed.inputs),
        "targets": [asdict(target) for target in deployed.targets],
    }
    if isinstance(deployed, DeployedMap):
        record |= {
            "radius": deployed.radius,
            "radius_code": learner.inverse_squared_radius,
            "squared_limit": deployed.learner.limit,
            "clusters": deployed.estimator.clusters_.tolist(),
        }
    if isinstance(deployed, DeployedView) and (curve := deployed.view.curve) is not None:
        named = {"class": str(deployed.view.class_name), "class_inside": bool(curve.class_inside)}
        record["curve"] = named | {"corners": curve.corners.tolist()}
    return record | {"weight_words": image.weight_words, "weight_places": image.places.ravel()}


def write_deployment(deployment: Deployment, out: str | Path | None, prefix: str) -> Path:
    """`prefix` begins the names in the C header that belong to this model."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,39}", prefix):
        raise InputError(f"--prefix must be a name in C, such as pump_a, got {prefix!r}")
    with results_folder(out, "export") as folder:
        folder.inputs += deployment.sources
        _fill(folder, deployment, prefix)
    return folder.path


def _verilog(deployment: Deployment) -> str:
    core = deployment.component(FAMILIES[deployment.family].primitives)
    ports = AxiStreamPorts(core) if isinstance(core, StreamCore) else WishbonePorts(core)
    return core_text(ports, deployment.family)


def _fill(folder: Folder, deployment: Deployment, prefix: str) -> None:
    deployed, image, record = deployment.deployed, deployment.image, _record(deployment)
    folder.text(f"{MODULE}.sv", _verilog(deployment))
    folder.text("image.hex", hex_lines(image.words))
    folder.text("weights.hex", hex_lines(image.weights))
    folder.json(record)
    deployed.model.save(folder.path / "model.npz")

    shown: dict[str, Any] = {"onnx": None, "radii": {}}
    if isinstance(deployed, DeployedMap):
        shown["radii"] = {radius: deployed.radius_code(radius) for radius in _RADII}
    else:
        (folder.path / "model.onnx").write_bytes(onnx_model(deployed).SerializeToString())
        dtype = input_type(deployed.inputs).__name__
        shown["onnx"] = {"input": INPUT, "type": dtype, "outputs": output_names(deployed)}
    templates = Environment(
        loader=PackageLoader(__package__, "templates"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {"c_string": _c_string, "c_number": _c_number, "c_list": _c_list}
    templates.filters |= {"markdown": _markdown, "verilog_words": _verilog_words}
    templates.tests["classes"] = lambda target: isinstance(target, Classes)
    shown |= {"Request": Request, "Fault": Fault, "Register": Register, "status": dict(STATUS)}
    shown |= {"deployed": deployed, "image": image, "record": record, "prefix": prefix}
    shown |= {
        "exchanges": _test_vectors(deployment),
        "codes": CODES.tolist(),
        "octave": CODES_AN_OCTAVE,
    }
    shown["model_check"] = zlib.crc32(image.words.tobytes())
    for name in ("README.md", "neuroplane_model.h", "testbench.sv"):
        folder.text(name, templates.get_template(f"{name}.jinja").render(shown))
