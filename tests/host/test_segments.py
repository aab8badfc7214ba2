import numpy as np
import pytest

from neuroplane import InputError
from neuroplane.data.examples.disk_head import disk_drive
from neuroplane.methods.segments.limits import Limit, parse_limits

RESPONSES = ["overshoot", "settling_time", "disturbance"]
LIMITS = ["--where=overshoot<0.05", "--where=settling_time<0.25", "--where=disturbance<0.002"]


def test_the_limits_select_the_feasible_region_from_the_table_and_from_a_model(cli):
    grid = disk_drive()
    output = cli("segments", "example:disk-drive", "--target", ",".join(RESPONSES), *LIMITS)
    expected = np.flatnonzero((grid.Ka >= 120) & grid.K1.between(0.03, 0.05)) + 1
    assert (
        output.result["feasible_rows"]
        == output.csv("feasible")["row"].tolist()
        == expected.tolist()
    )
    assert (output.folder / "contour.png").exists()

    model = cli(
        "train", "example:disk-drive", "--target", ",".join(RESPONSES), "--hidden", 13
    ).folder
    feasible = cli("segments", "example:disk-drive", "--model", model, *LIMITS).csv("feasible")
    assert 90 < feasible.Ka.min() < 120 and feasible.Ka.max() == 200
    assert 0.02 < feasible.K1.min() < 0.03 and 0.05 < feasible.K1.max() < 0.06


def test_limits_are_parsed_and_never_run():
    names = ["a b", "x<y", "2"]
    assert parse_limits(["A B >= -1e3", "1<x<y≤2,5", "2=3"], names) == [
        *(
            Limit("a b", ">=", -1000),
            Limit("x<y", "<=", 2.5),
            Limit("x<y", ">", 1),
            Limit("2", "=", 3),
        )
    ]
    for text in ("__import__('os').getcwd()<1", "a b<1+1", "a b", "a b<1,250", "a b<1 or 1<2"):
        with pytest.raises(InputError):
            parse_limits([text], names)
