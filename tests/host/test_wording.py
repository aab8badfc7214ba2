import pytest
from hypothesis import given
from hypothesis import strategies as st

from neuroplane.wording import abbreviated, width

WHEAT = "Winter wheat from the north field, variety {}, harvested in late August {}"


def test_short_names_stay_whole():
    assert abbreviated(["area", "卡马小麦", "area", "a\nb"]) == [
        "area",
        "卡马小麦",
        "area",
        "a\\nb",
    ]


@pytest.mark.parametrize(
    ("pattern", "parts"),
    [
        (WHEAT, [("Kama", "2021"), ("Rosa", "2021"), ("Canadian", "2021")]),
        (WHEAT, [("Kama", "2021"), ("Kama", "2022"), ("Rosa", "2021"), ("Rosa", "2022")]),
        ("plant_north_line_2_{}_sensor_reading_after_calibration", [("inlet",), ("outlet",)]),
        ("MeasuredBySoftXRayOnTheBench{}OfTheKernelInMillimetres", [("Area",), ("Length",)]),
        ("华北平原试验田冬小麦品种{}二零二一年八月下旬收获的样品", [("卡马",), ("罗莎",)]),
        ("قمح شتوي من الحقل الشمالي صنف {} حصد في أواخر شهر أغسطس", [("كاما",), ("روزا",)]),
    ],
)
def test_long_names_keep_what_tells_them_apart(pattern, parts):
    short = abbreviated([pattern.format(*own) for own in parts], 24)
    for text, own in zip(short, parts, strict=True):
        assert width(text) <= 24
        assert own[0] in text
        assert own[-1] in text or len({each[-1] for each in parts}) == 1


def test_a_name_that_shares_nothing_keeps_its_start():
    assert abbreviated(["temperature of the inlet water", "pH"], 20) == [
        "temperature of the…",
        "pH",
    ]


@given(st.lists(st.text("ab 麦,…\u0301", max_size=40), max_size=12), st.integers(10, 30))
def test_distinct_names_stay_distinct_and_fit(ends, most):
    names = [f"{end}{'ab ' * 9}{end[::2]}" for end in ends] + ends
    short = abbreviated(names, most)
    assert len(set(short)) == len(set(names)) == len(set(zip(names, short, strict=True)))
    assert all(width(text) <= most for text in short)
