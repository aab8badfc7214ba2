"""How far onnxruntime is from `predict`, for default models of whole tables.

python benchmarks/deployed_onnx.py TABLE.csv...    The last column is the target.
"""

import sys

import numpy as np
import onnxruntime
import pandas as pd

from neuroplane import BottleneckView, NetworkClassifier, NetworkRegressor
from neuroplane.methods.deployment.kinds import deployable
from neuroplane.methods.storage import Model
from neuroplane.output.deployment.onnx_graph import onnx_model


def run(estimator: object, values: pd.DataFrame) -> list[np.ndarray]:
    graph = onnx_model(deployable(Model.of(estimator))).SerializeToString()
    return onnxruntime.InferenceSession(graph).run(None, {"rows": values.to_numpy(np.float32)})


for path in sys.argv[1:]:
    table = pd.read_csv(path)
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    if y.dtype.kind == "f":
        model = NetworkRegressor().fit(X, y)
        error = np.abs(run(model, X)[0] - model.predict(X)).max() / np.ptp(y)
        print(f"{path}: within {error:.2%} of the target's range")
        continue
    model, view = NetworkClassifier().fit(X, y), BottleneckView(restarts=4).fit(X, y)
    names, probabilities = run(model, X)
    order = np.argsort(model.outputs_[0].classes)
    chances = np.abs(probabilities[:, order] - model.predict_proba(X)).max()
    places = np.abs(np.transpose(run(view, X)) - view.transform(X)).max()
    print(
        f"{path}: {(names != model.predict(X).astype(str)).sum()} of {len(X)} classes differ; "
        f"probabilities within {chances:.4f}; a view's places within {places:.4f}"
    )
