"""neuroplane example"""

from typing import Any

from neuroplane.data.examples import EXAMPLES, GENERATED, example_name
from neuroplane.data.examples.disk_head import K1_RANGE, KA_RANGE, performance
from neuroplane.data.examples.synthetic import MARKET_BEST_SHARE, MARKET_FACTOR, market_best_value
from neuroplane.errors import InputError
from neuroplane.options import Number
from neuroplane.output.folder import results_folder
from neuroplane.wording import count

_PAPER_SETTING = 200, 0.04


def run(name: str, seed: int, out: str | None, **options: Any) -> None:
    name = example_name(name.removeprefix("example:"))
    given = {option: value for option, value in options.items() if value is not None}
    applies = {"rows": GENERATED, "best": ["street-market"], "setting": ["disk-drive"]}
    if wrong := [option for option in given if name not in applies[option]]:
        raise InputError(f"--{wrong[0]} does not apply to the example {name}")
    ka, k1 = given.pop("setting", _PAPER_SETTING)
    Number(2, 10_000 if name == "disk-drive" else 1_000_000).check("rows", given.get("rows", 2))
    Number(0, 1.0).check("best", best := given.get("best", MARKET_BEST_SHARE))
    Number(0).check("seed", seed)
    Number(KA_RANGE[0], float(KA_RANGE[1])).check("Ka", ka)
    Number(*K1_RANGE).check("K1", k1)
    table = EXAMPLES[name](**given, seed=seed) if name in GENERATED else EXAMPLES[name]()
    origin = "synthetic" if name in GENERATED else "from scikit-learn"
    origin = "computed" if name == "disk-drive" else origin
    result = {"example": name, "origin": origin, "rows": len(table), "columns": list(table)}
    with results_folder(out, f"example-{name}") as folder:
        folder.csv(name, table)
        if name == "street-market":
            result |= {
                "planted_factor": MARKET_FACTOR,
                "planted_best_value": market_best_value(best),
            }
        if name == "disk-drive":
            from neuroplane.output.pictures.examples import step_response_figure
            from neuroplane.output.pictures.style import styled

            result["setting"] = dict(zip(table, (ka, k1, *performance(ka, k1)), strict=True))
            with styled():
                folder.picture("example", step_response_figure(ka, k1))
        folder.json(result)
    print(f"Wrote {folder.path / name}.csv: {count(len(table), 'row')}, {origin}.")
