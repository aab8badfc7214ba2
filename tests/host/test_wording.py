import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from neuroplane.wording import abbreviated, isolated, isolated_name, width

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


def test_a_short_shared_start_is_kept():
    names = ["How satisfied were you with the speed", "How likely are you to come again"]
    assert abbreviated(names, 24) == ["How satisfied were you…", "How likely are you to…"]


@given(st.lists(st.text("ab 麦,…\u0301", max_size=40), max_size=12), st.integers(10, 30))
def test_distinct_names_stay_distinct_and_fit(ends, most):
    names = [f"{end}{'ab ' * 9}{end[::2]}" for end in ends] + ends
    short = abbreviated(names, most)
    assert len(set(short)) == len(set(names)) == len(set(zip(names, short, strict=True)))
    assert all(width(text) <= most for text in short)


@pytest.mark.parametrize(
    "marked",
    [
        "Found, worst first: <قمح كندي> 69 of 70, <שלום> 1,204 of 1,300.",
        "Class “<قمح 5 (B)>” is separable: 3 strays.",
        "The oddest: <عينة 12> (row 12), <عينة B 7> (row 7).",
        "<طول> is high in row 3 and sample 4 (row 4).",
        '<طول الحبة> = 5.5, <عرض_2> < 3, <סה"כ> 4',
        "There is no column '<طول (mm)>'; the class's name is <قمح>.",
        "卡马小麦 3 of 4, and Zürich 5.",
    ],
)
def test_each_right_to_left_name_is_isolated_and_nothing_else(marked):
    sentence = re.sub(r"<(\S[^>]*)>", r"\1", marked)
    expected = re.sub(r"<(\S[^>]*)>", "\u2068\\1\u2069", marked)
    assert isolated(sentence) == isolated(expected) == expected


def test_a_name_cannot_override_the_direction_of_its_sentence():
    assert isolated("a\u202eb is 12") == "ab is 12"
    assert isolated_name("\u2069قمح\u202e 1") == "\u2068قمح 1\u2069"
