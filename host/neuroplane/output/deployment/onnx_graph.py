"""A deployed network or view as ONNX, in floating point, from the table's values to its targets."""

from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from neuroplane.data.names import distinct
from neuroplane.data.sentinels import CODES
from neuroplane.methods.deployment.inputs import Inputs
from neuroplane.methods.deployment.kinds import Deployable
from neuroplane.methods.deployment.targets import Classes, Number
from neuroplane_reference.formats import (
    ACTIVATION_SHIFT,
    ONE,
    OPERAND_MAX,
    TABLE_SIZE,
    WORD_MAX,
    WORD_MIN,
    to_float,
)
from neuroplane_reference.online import NetworkLearner
from neuroplane_reference.tables import LOGISTIC

INPUT = "rows"
_OPSET, _IR_VERSION = 17, 8
_TABLE_END = (TABLE_SIZE << ACTIVATION_SHIFT) / ONE / 2


class _Graph:
    """Calling it adds a node. An operand that is not a node's name becomes a constant."""

    def __init__(self, reserved: set[str]) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.dtype: type = np.float32
        """Of the constants that are not whole numbers."""
        self._prefix = "/" * (1 + max(len(name) - len(name.lstrip("/")) for name in reserved))

    def __call__(self, operator: str, *operands: Any, outputs: int = 1, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in operands]
        made = [f"{self._prefix}{operator}_{len(self.nodes)}_{n}" for n in range(outputs)]
        self.nodes.append(helper.make_node(operator, names, made, **attributes))
        return made[0]

    def _constant(self, value: Any) -> str:
        array, name = np.asarray(value), f"{self._prefix}constant_{len(self.constants)}"
        array = array.astype(self.dtype) if array.dtype.kind == "f" else array
        self.constants.append(numpy_helper.from_array(array, name))
        return name

    def clip(self, value: str, low: float, high: float) -> str:
        return self("Clip", value, float(low), float(high))

    def line(self, value: str, gain: Any, offset: Any) -> str:
        return self("Add", self("Mul", value, np.asarray(gain, float)), np.asarray(offset, float))

    def cast(self, value: str, dtype: type) -> str:
        return self("Cast", value, to=_tensor_type(dtype))


def _tensor_type(dtype: type) -> int:
    return int(helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


def input_type(inputs: Inputs) -> type:
    """float32, unless a column lies so far from zero that this would cost it a word's last bit."""
    blur = max(
        np.spacing(np.float32(min(abs(each.centre), 1e38))) * each.gain / (each.spread or 1)
        for each in inputs.columns
    )
    largest = max(max(abs(each.low), abs(each.high), each.gain) for each in inputs.columns)
    return np.float64 if blur > 1 / ONE or largest > 1e30 else np.float32


def _bridged(graph: _Graph, rows: str, channels: int) -> str:
    """Each gap takes the line between the known channels on either side of it."""
    known, places = graph("Not", graph("IsNaN", rows)), np.arange(channels, dtype=float)
    rank = graph("CumSum", graph.cast(known, np.int64), 1)
    last = graph("ReduceMax", rank, axes=[1])
    in_order = graph("Where", known, places, float(channels - 1))
    in_order = graph("TopK", in_order, [channels], largest=0, outputs=2)
    ranks = graph("Sub", rank, 1), graph("Min", rank, graph("Sub", last, 1))
    left, right = (graph("GatherElements", in_order, graph("Max", r, 0), axis=1) for r in ranks)
    low, high = (
        graph("GatherElements", rows, graph.cast(at, np.int64), axis=1) for at in (left, right)
    )
    share = graph("Div", graph("Sub", places, left), graph("Max", graph("Sub", right, left), 1.0))
    return graph("Add", low, graph("Mul", share, graph("Sub", high, low)))


def _levels(graph: _Graph, inputs: Inputs) -> str:
    rows, graph.dtype = INPUT, input_type(inputs)
    fill, centre, spread, gain, offset = (
        np.array([getattr(each, name) for each in inputs.columns], float)
        for name in ("fill", "centre", "spread", "gain", "offset")
    )
    if inputs.spectra:
        rows = _bridged(graph, rows, len(fill))
        rows = graph("Sub", rows, graph("ReduceMean", rows, axes=[1]))
        deviation = graph("Sqrt", graph("ReduceMean", graph("Mul", rows, rows), axes=[1]))
        rows = graph("Div", rows, graph("Where", graph("Greater", deviation, 0.0), deviation, 1.0))
    missing = graph("IsNaN", rows)
    if any(each.plausible for each in inputs.columns):
        low, high = np.array([each.plausible or (-np.inf, np.inf) for each in inputs.columns]).T
        matches = graph.cast(graph("Equal", graph("Unsqueeze", rows, [2]), CODES), np.float32)
        is_code = graph.cast(graph("ReduceMax", matches, axes=[2], keepdims=0), bool)
        beyond = graph("Or", graph("Less", rows, low), graph("Greater", rows, high))
        missing = graph("Or", missing, graph("And", is_code, beyond))
    rows = graph("Sub", graph("Where", missing, fill, rows), centre)
    rows = graph("Mul", rows, np.divide(1, spread, gain.copy(), where=spread > 0))
    rows, graph.dtype = graph.cast(rows, np.float32), np.float32
    if spread.any():
        rows = graph(
            "Where", spread > 0, graph("Mul", graph("Asinh", rows), gain * (spread > 0)), rows
        )
    return graph.clip(graph("Add", rows, offset), *to_float(inputs.limits))


def _forward(graph: _Graph, signals: str, learner: NetworkLearner) -> str:
    """All members at once. Sums and tables end where the core's do."""
    network = learner.network
    layers = network.layers(to_float(learner.weights))
    for layer in layers:
        sums = graph("MatMul", signals, layer[..., :-1].swapaxes(1, 2))
        sums = graph("Add", sums, layer[:, None, :, -1])
        if layer is layers[-1] and network.linear_output:
            signals = graph.clip(sums, WORD_MIN / ONE, WORD_MAX / ONE)
        elif layer is layers[-1] and network.cross_entropy:
            signals = graph("Tanh", graph.clip(graph("Mul", sums, 0.5), -_TABLE_END, _TABLE_END))
        elif network.activation.rectified:
            signals = graph.clip(sums, 0, OPERAND_MAX / ONE)
        else:
            function = "Sigmoid" if network.activation.linear == LOGISTIC.linear else "Tanh"
            signals = graph(function, graph.clip(sums, -_TABLE_END, _TABLE_END))
    return graph("ReduceMean", signals, axes=[0], keepdims=0)


def _number(graph: _Graph, levels: str, target: Number, dtype: type) -> str:
    level = graph.clip(graph("Gather", levels, target.word, axis=1), *target.limits)
    level, graph.dtype = graph.cast(level, dtype), dtype
    value = graph.line(level, target.scale, target.offset)
    if target.spread:
        up, down = (target.spread * each / 2 for each in target.smearing)
        falling = graph("Mul", graph("Exp", graph("Neg", value)), down)
        value = graph("Sub", graph.line(graph("Exp", value), up, target.centre), falling)
    graph.dtype = np.float32
    return value


def _classes(graph: _Graph, levels: str, target: Classes) -> tuple[str, str]:
    """The class's name, and each class's probability."""
    low, high = target.levels
    own = graph("Gather", levels, target.word + np.arange(target.width), axis=1)
    shares = graph.line(own, 1 / (high - low), -low / (high - low))
    if target.width == 1:
        shares = graph("Concat", graph("Sub", 1.0, shares), shares, axis=1)
    best = graph("ArgMax", shares, axis=1, keepdims=0)
    tail = graph("Exp", graph("Min", graph("Sub", shares, target.floor), 0.0))
    odds = graph("Pow", graph("Max", shares, graph("Mul", tail, target.floor)), target.sharpness)
    odds = graph("Div", odds, np.array(target.class_weights, float))
    probabilities = graph("Div", odds, graph("ReduceSum", odds, [1]))
    return graph("Gather", np.array(target.names, object), best), probabilities


def output_names(deployed: Deployable) -> list[str]:
    """Each target and, after one that has classes, its probabilities."""
    names = [INPUT]
    for target in deployed.targets:
        names += [
            target.name or "target",
            *[f"probability_{target.name}"] * isinstance(target, Classes),
        ]
    return distinct(names)[1:]


def onnx_model(deployed: Deployable) -> Any:
    assert isinstance(deployed.learner, NetworkLearner)
    names = output_names(deployed)
    graph = _Graph(set(names))
    levels = _forward(graph, _levels(graph, deployed.inputs), deployed.learner)
    made: list[tuple[str, int, list[Any]]] = []
    for target in deployed.targets:
        if isinstance(target, Number):
            # A level's last bit must not be lost beside a large offset.
            dtype = np.float64 if abs(target.offset) > 1000 * abs(target.scale) else np.float32
            made.append((_number(graph, levels, target, dtype), _tensor_type(dtype), ["n"]))
        else:
            label, probabilities = _classes(graph, levels, target)
            made.append((label, TensorProto.STRING, ["n"]))
            made.append((probabilities, TensorProto.FLOAT, ["n", len(target.names)]))
    outputs = []
    for name, (node, kind, shape) in zip(names, made, strict=True):
        graph.nodes.append(helper.make_node("Identity", [node], [name]))
        outputs.append(helper.make_tensor_value_info(name, kind, shape))
    kind, shape = _tensor_type(input_type(deployed.inputs)), ["n", deployed.learner.inputs]
    rows = helper.make_tensor_value_info(INPUT, kind, shape)
    model = helper.make_model(
        helper.make_graph(graph.nodes, deployed.kind, [rows], outputs, graph.constants),
        producer_name="neuroplane",
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
    )
    onnx.checker.check_model(model)
    return model
