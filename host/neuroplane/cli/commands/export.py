"""neuroplane export"""

from dataclasses import asdict
from typing import Any

from neuroplane.errors import InputError
from neuroplane.methods.deployment.sizing import FAMILIES, block_count, checked_geometry
from neuroplane.output.deployment.core_text import MODULE, core_text
from neuroplane.output.folder import results_folder
from neuroplane.wording import count
from neuroplane_hdl.core import Core
from neuroplane_hdl.ice40 import DEPTHS


def run(model: str | None, data_words: int | None, out: str | None, **options: Any) -> None:
    given = {
        name: value for name, value in options.items() if value is not None and value is not False
    }
    if model is not None:
        if data_words is not None:
            raise InputError(
                "--data-words is for the core without a model, which has a data memory"
            )
        _with_model(model, out, **given)
    elif unused := sorted(given.keys() - {"tiles", "lanes", "family"}):
        raise InputError(f"--{unused[0].replace('_', '-')} needs a MODEL to deploy")
    else:
        _without_model(out, 1 << 16 if data_words is None else data_words, **given)


def _without_model(
    out: str | None, data_words: int, tiles: int = 1, lanes: int = 8, family: str = "generic"
) -> None:
    depths = DEPTHS if family == "ice40" else {}
    geometry = checked_geometry(tiles, lanes, data_words=data_words, **depths)
    with results_folder(out, "export") as folder:
        folder.text(f"{MODULE}.sv", core_text(Core(geometry, FAMILIES[family].primitives), family))
        folder.json({"module": MODULE, "family": family, **asdict(geometry)})
    print(f"Wrote {folder.path / MODULE}.sv, with {geometry.total_lanes} lanes.")


def _with_model(model: str, out: str | None, prefix: str = "neuroplane", **options: Any) -> None:
    from neuroplane.methods.deployment.deployment import Deployment

    deployment = Deployment.of(model, **options)
    folder, image = deployment.write(out, prefix), deployment.image
    parts = [count(deployment.geometry.total_lanes, "lane")]
    parts += [block_count(*each) for each in deployment.hard_blocks.items()]
    print(
        f"Deployed {deployment.deployed.title}. Its {deployment.bus} core has {', '.join(parts)}."
    )
    print(
        f"A row takes {image.predict_cycles:,} cycles, or {image.learn_cycles:,} if it is learnt."
    )
    for note in deployment.notes:
        print(note)
    print(f"Start with {folder / 'README.md'}")
