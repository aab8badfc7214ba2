"""neuroplane example"""

from argparse import Namespace
from typing import Any

from neuroplane.data.examples import EXAMPLES, GENERATED, example_name
from neuroplane.data.examples.disk_head import K1_RANGE, KA_RANGE, performance
from neuroplane.data.examples.synthetic import MARKET_BEST_SHARE, MARKET_FACTOR, market_best_value
from neuroplane.errors import InputError
from neuroplane.methods.estimator import check_between, check_whole
from neuroplane.output.folder import results_folder
from neuroplane.wording import count

_PAPER_SETTING = 200, 0.04


def _settings(arguments: Namespace, name: str) -> dict[str, Any]:
    applies = {
        "rows": name in GENERATED,
        "best": name == "street-market",
        "setting": name == "disk-drive",
    }
    for option in applies:
        if getattr(arguments, option) is not None and not applies[option]:
            raise InputError(f"--{option} does not apply to the example {name}")
    check_whole(
        "--rows", arguments.rows, 2, 10_000 if name == "disk-drive" else 1_000_000, optional=True
    )
    check_whole("--seed", arguments.seed, 0)
    check_between("--best", arguments.best, 0, 1, optional=True)
    given = {"rows": arguments.rows, "seed": arguments.seed, "best": arguments.best}
    return {key: value for key, value in given.items() if value is not None and name in GENERATED}


def run(arguments: Namespace) -> None:
    name = example_name(arguments.name.removeprefix("example:"))
    table = EXAMPLES[name](**_settings(arguments, name))
    origin = (
        "computed"
        if name == "disk-drive"
        else "synthetic"
        if name in GENERATED
        else "from scikit-learn"
    )
    result = {"example": name, "origin": origin, "rows": len(table), "columns": list(table)}
    with results_folder(arguments.out, f"example-{name}") as folder:
        folder.csv(name, table)
        if name == "street-market":
            best = market_best_value(
                MARKET_BEST_SHARE if arguments.best is None else arguments.best
            )
            result |= {"planted_factor": MARKET_FACTOR, "planted_best_value": best}
        if name == "disk-drive":
            from neuroplane.output.pictures.examples import step_response_figure

            ka, k1 = arguments.setting or _PAPER_SETTING
            check_between("Ka", ka, *KA_RANGE)
            check_between("K1", k1, *K1_RANGE)
            result["setting"] = dict(zip(table, (ka, k1, *performance(ka, k1)), strict=True))
            folder.pictures({"example": lambda: step_response_figure(ka, k1)})
        folder.json(result)
    print(f"Wrote {folder.destination / name}.csv: {count(len(table), 'row')}, {origin}.")
