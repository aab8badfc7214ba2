"""neuroplane import"""

import numpy as np

from neuroplane.methods.deployment.deployment import Exported
from neuroplane.methods.deployment.kinds import deployable
from neuroplane.methods.storage import Model, model_file
from neuroplane.output.deployment.words import read_words
from neuroplane.output.folder import results_folder
from neuroplane_reference.formats import to_float


def run(exported: str, weights: str, out: str | None) -> None:
    learnt = Exported.read(exported).learnt(read_words(weights))
    before, after = (
        to_float(deployable(m).learner.weights) for m in (Model.load(exported), learnt)
    )
    changed, most = int((before != after).sum()), float(np.abs(after - before).max())
    with results_folder(out, "import") as folder:
        folder.inputs += [model_file(exported), weights]
        learnt.save(folder.path / "model.npz")
        folder.json({"weights": before.size, "changed": changed, "largest_change": most})
    print(f"{changed:,} of {before.size:,} weights have changed, by at most {most:.3g}.")
    print(f"Wrote {folder.path / 'model.npz'}")
