"""Gives a chosen view its curve, its strays, its verdict and its columns."""

from dataclasses import dataclass, replace

import numpy as np

from neuroplane_reference.formats import Indices, Words

from .columns import input_shares, leading_columns
from .readability import Cloud
from .verdicts import HoldoutScore, verdict
from .view import View


@dataclass(frozen=True, eq=False)
class Judge:
    """All the rows that were fitted. Those coded -1 have no label."""

    inputs: Words
    input_names: list[str]
    input_columns: list[str]
    codes: Indices
    groups: Indices
    held_out: np.ndarray
    holds_out: bool
    verdicts_given: int

    def __call__(self, view: View, code: int) -> tuple[View, Indices]:
        """The view, and its strays, held out or not."""
        points, in_class, held = view.place(self.inputs), self.codes == code, self.held_out
        trained = ~held & (self.codes >= 0)
        separation = Cloud(points[trained]).separate(in_class[trained], for_new_rows=self.holds_out)
        curve = separation.curve()
        on_class_side = curve.on_class_side(points)
        wrong = (on_class_side != in_class) & (self.codes >= 0)
        members, others = (self.inputs[trained & ~wrong & side] for side in (in_class, ~in_class))
        # Run through the middle of its gap, a curve can win back a stray; with bends, all of them.
        if separation.bypassed and not wrong[trained].any():
            wrong[trained] = separation.bypassed()

        score, separates = None, separation.inflections is not None
        if self.holds_out:
            score = HoldoutScore.of(in_class[held], on_class_side[held], self.groups[held])
        view = replace(
            view,
            inflections=separation.inflections,
            strays=int(wrong[trained].sum()),
            margin=float(separation.margin),
            curve=curve,
            holdout_score=score,
            verdict=verdict(separates, score, self.verdicts_given),
        )
        # Even a view of noise leans on some columns, so they are named only with evidence.
        if score is None or score.beats_chance(self.verdicts_given):
            shares = input_shares(view.encoder, curve, members, others)
            named = leading_columns(shares, self.input_names, self.input_columns, members, others)
            view = replace(view, column_shares=named)
        return view, np.flatnonzero(wrong)
