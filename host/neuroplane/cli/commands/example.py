"""neuroplane example"""

from typing import Any

from neuroplane.data.examples import EXAMPLES, GENERATED, example_name
from neuroplane.data.examples.disk_head import K1_RANGE, KA_RANGE, performance
from neuroplane.data.examples.synthetic import MARKET_BEST_SHARE, MARKET_FACTOR, market_best_value
from neuroplane.errors import InputError
from neuroplane.options import Number, Numbers, Option
from neuroplane.output.folder import results_folder
from neuroplane.wording import count

_PAPER_SETTING = 200, 0.04


def _checked(
    name: str, rows: int | None, best: float | None, setting: str | None
) -> dict[str, Any]:
    """The arguments that were given for the example's generator."""
    for option, value, applies in (
        ("rows", rows, name in GENERATED),
        ("best", best, name == "street-market"),
        ("setting", setting, name == "disk-drive"),
    ):
        if value is not None and not applies:
            raise InputError(f"--{option} does not apply to the example {name}")
    given = {key: value for key, value in (("rows", rows), ("best", best)) if value is not None}
    Number(2, 10_000 if name == "disk-drive" else 1_000_000).check("--rows", given.get("rows", 2))
    Number(0, 1.0).check("--best", given.get("best", 0))
    return given


def _gains(setting: str | None) -> tuple[float, float]:
    kind = Numbers(Number(0, 1e9), "KA,K1", range(2, 3))
    gains = Option("", kind, "setting").parse(setting) if setting else _PAPER_SETTING
    kind.check("--setting", gains)
    for label, gain, (low, high) in zip(("Ka", "K1"), gains, (KA_RANGE, K1_RANGE), strict=True):
        Number(low, float(high)).check(label, gain)
    return gains


def run(
    name: str, rows: int | None, seed: int, setting: str | None, best: float | None, out: str | None
) -> None:
    name = example_name(name.removeprefix("example:"))
    Number(0).check("--seed", seed)
    seeded = {"seed": seed} if name in GENERATED else {}
    table = EXAMPLES[name](**_checked(name, rows, best, setting), **seeded)
    origin = (
        "computed"
        if name == "disk-drive"
        else "synthetic"
        if name in GENERATED
        else "from scikit-learn"
    )
    result = {"example": name, "origin": origin, "rows": len(table), "columns": list(table)}
    with results_folder(out, f"example-{name}") as folder:
        folder.csv(name, table)
        if name == "street-market":
            best = market_best_value(MARKET_BEST_SHARE if best is None else best)
            result |= {"planted_factor": MARKET_FACTOR, "planted_best_value": best}
        if name == "disk-drive":
            from neuroplane.output.pictures.examples import step_response_figure
            from neuroplane.output.pictures.style import styled

            ka, k1 = _gains(setting)
            result["setting"] = dict(zip(table, (ka, k1, *performance(ka, k1)), strict=True))
            with styled():
                folder.picture("example", step_response_figure(ka, k1))
        folder.json(result)
    print(f"Wrote {folder.path / name}.csv: {count(len(table), 'row')}, {origin}.")
