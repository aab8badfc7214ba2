"""neuroplane export"""

from dataclasses import asdict

from neuroplane.errors import InputError
from neuroplane.output.folder import results_folder
from neuroplane_hdl.core import Core
from neuroplane_hdl.ecp5 import Ecp5Primitives
from neuroplane_hdl.geometry import Geometry
from neuroplane_hdl.ice40 import DEPTHS, Ice40Primitives
from neuroplane_hdl.primitives import Primitives
from neuroplane_hdl.verilog import convert
from neuroplane_sim.models import ModelPrimitives
from neuroplane_sim.top import model_text

MODULE = "neuroplane_core"


def run(tiles: int, lanes: int, data_words: int, family: str, out: str | None) -> None:
    families: dict[str, Primitives] = {
        "generic": ModelPrimitives(),
        "ecp5": Ecp5Primitives(),
        "ice40": Ice40Primitives(),
    }
    try:
        depths = DEPTHS if family == "ice40" else {}
        geometry = Geometry(tiles, lanes, data_words=data_words, **depths)
    except ValueError as error:
        raise InputError(str(error)) from error
    with results_folder(out, "export") as folder:
        text = convert(Core(geometry, families[family]), MODULE)
        folder.text(f"{MODULE}.sv", text + (model_text("model_ram") if family == "generic" else ""))
        folder.json({"module": MODULE, "family": family, **asdict(geometry)})
    print(f"Wrote {folder.path / MODULE}.sv, with {geometry.total_lanes} lanes.")
