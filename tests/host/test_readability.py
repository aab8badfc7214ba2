"""Shapes whose inflections are known."""

from math import comb

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from neuroplane.methods.views.readability import Cloud
from neuroplane.methods.views.verdicts import HoldoutScore, fisher_p, verdict

POINTS = np.random.default_rng(0).uniform(-1, 1, (1200, 2))
X, Y = POINTS.T
RADIUS = np.hypot(X, Y)
# For each shape: how far inside the class each point lies, and the inflections.
SHAPES = {
    "line": (X + 0.3 * Y, 0),
    "disc": (0.5 - RADIUS, 0),
    "hole": (RADIUS - 0.5, 0),
    "bean": (np.minimum(0.7 - RADIUS, np.hypot(X - 0.55, Y) - 0.42), 2),
    "S-curve": (Y - 0.5 * np.sin(3 * X), 1),
    "wave": (Y - 0.4 * np.sin(6 * X), 3),
    "noise": (np.random.default_rng(1).choice([-1, 1], len(X)), None),
}
angles = st.floats(0, 2 * np.pi)


def turned(points, angle):
    return points @ [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]] * 3 + 7


@pytest.mark.parametrize("shape", SHAPES)
@settings(max_examples=10)
@given(angles, st.booleans())
def test_known_shapes_at_any_angle_and_with_coincident_points(shape, angle, doubled):
    depth, inflections = SHAPES[shape]
    clear = np.flatnonzero(np.abs(depth) > 0.04).repeat(1 + doubled)
    points, in_class = turned(POINTS[clear], angle), depth[clear] > 0
    found = Cloud(points).separate(in_class)
    assert found.inflections == inflections
    assert (found.strays == 0) == (inflections == 0)
    wrong = (found.curve().on_class_side(points) != in_class).sum()
    assert 0 < wrong <= found.strays if inflections is None else wrong == 0


@pytest.mark.parametrize(
    ("pattern", "inflections", "strays"),
    [("aaabbb", 0, 0), ("aabbaa", 0, 0), ("ab", 0, 0), ("aabbaabb", 1, 2), ("ab" * 12, None, 11)],
)
@settings(max_examples=15)
@given(angles)
def test_points_on_one_line(pattern, inflections, strays, angle):
    points = turned(np.column_stack([np.arange(len(pattern)), np.zeros(len(pattern))]), angle)
    found = Cloud(points).separate(np.array(list(pattern)) == "a")
    assert (found.inflections, found.strays) == (inflections, strays)


def test_no_curve_parts_a_point_from_itself():
    assert Cloud(np.zeros((5, 2))).separate(np.arange(5) < 2).rank[1] == 2
    found = Cloud(np.vstack([POINTS, POINTS[:1]])).separate(np.append(X > 0, X[0] <= 0))
    assert (found.inflections, found.strays) == (None, 1)


def test_a_near_miss_has_just_its_strays():
    clear = np.abs(RADIUS - 0.5) > 0.04
    assert (
        Cloud(POINTS[clear]).separate((RADIUS[clear] < 0.5) ^ (np.arange(clear.sum()) < 4)).strays
        == 4
    )


def test_a_curve_for_new_rows_does_not_reach_for_a_lone_row():
    points = np.vstack([POINTS[:100] / 4 - [1, 0], POINTS[100:200] / 4 + [1, 0], [[0.76, 0]]])
    in_class = np.append(np.arange(200) < 100, True)
    assert Cloud(points).separate(in_class).inflections == 0
    found = Cloud(points).separate(in_class, for_new_rows=True)
    assert (found.inflections, found.strays) == (None, 1)
    assert found.curve().on_class_side(np.array([[-0.2, 0], [0.2, 0]])).tolist() == [True, False]


def test_the_curve_runs_through_the_middle_of_the_gap():
    ring = np.column_stack([np.cos(np.arange(60) / 9.5), np.sin(np.arange(60) / 9.5)])
    curve = Cloud(np.vstack([ring, 3 * ring])).separate(np.arange(120) < 60).curve()
    assert curve.on_class_side(1.9 * ring).all() and not curve.on_class_side(2.7 * ring).any()


@given(*[st.integers(0, 30)] * 4)
def test_fishers_p(hits, misses, false_alarms, rejections):
    members, others, claimed = hits + misses, false_alarms + rejections, hits + false_alarms
    ways = sum(comb(members, n) * comb(others, claimed - n) for n in range(hits, claimed + 1))
    expected = ways / comb(members + others, claimed)
    assert fisher_p(hits, members, false_alarms, others) == pytest.approx(expected)


def test_verdicts():
    in_class, alone = np.arange(40) < 10, np.arange(40)
    right, poor = (
        HoldoutScore.of(in_class, in_class, alone),
        HoldoutScore.of(in_class, alone < 7, alone),
    )
    assert [verdict(s, t, 1) for s in (True, False) for t in (right, poor, None)] == [
        *(
            "separable",
            "training-only",
            "training-only",
            "mostly-separable",
            "overlapping",
            "overlapping",
        )
    ]
    # Ten replicates of one specimen are one piece of evidence.
    assert verdict(True, HoldoutScore.of(in_class, in_class, alone // 10), 1) == "too-few-rows"
    few = HoldoutScore.of(in_class[8:28], in_class[8:28], alone[:20])
    assert (verdict(True, few, 1), verdict(True, few, 4)) == ("separable", "too-few-rows")
