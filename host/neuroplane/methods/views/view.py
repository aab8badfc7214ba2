"""One chosen view, and what can be said about it."""

from dataclasses import dataclass
from typing import Any

from neuroplane.wording import count
from neuroplane_reference.formats import Floats, Words

from . import verdicts
from .columns import ColumnShare
from .encoder import Encoder
from .readability import Curve
from .verdicts import HoldoutScore


@dataclass(frozen=True, eq=False)
class View:
    """For a table without labels, everything from `class_name` on is None."""

    criterion: str
    restart: int
    epoch: int
    sizes: tuple[int, ...]
    weights: Words
    frame: Floats | None = None
    """What scales the bottleneck's sums. None for a view of its outputs."""
    class_name: Any = None
    inflections: int | None = None
    strays: int | None = None
    margin: float | None = None
    curve: Curve | None = None
    holdout_score: HoldoutScore | None = None
    verdict: str | None = None
    column_shares: tuple[ColumnShare, ...] = ()

    @property
    def confirmed(self) -> bool:
        return self.verdict in (verdicts.SEPARABLE, verdicts.MOSTLY_SEPARABLE)

    @property
    def separated(self) -> bool:
        """A curve separates the training rows and, if there was a holdout, it is confirmed."""
        return self.inflections is not None and (self.confirmed or self.holdout_score is None)

    @property
    def columns(self) -> list[str]:
        """Those that do most to separate the class, the most important first."""
        return [column.name for column in self.column_shares]

    @property
    def encoder(self) -> Encoder:
        return Encoder.of(self.sizes, self.weights, self.frame)

    def place(self, inputs: Words) -> Floats:
        return self.encoder.place(inputs)

    def record(self) -> dict[str, Any]:
        score = self.holdout_score
        counts = ("class_right", "class_rows", "rest_right", "rest_rows", "p_value")
        return {
            "criterion": self.criterion,
            "class": self.class_name,
            "restart": self.restart,
            "epoch": self.epoch,
            "inflections": self.inflections,
            "strays": self.strays,
            "margin": self.margin,
            "heldout_balanced_accuracy": score and score.balanced_accuracy,
            "heldout": score and {name: getattr(score, name) for name in counts},
            "verdict": self.verdict,
            "columns": self.columns,
            "column_shares": [column.share for column in self.column_shares],
        }

    @property
    def readability(self) -> str:
        if self.strays is None:
            return "no labels"
        if self.inflections is None:
            return count(self.strays, "stray")
        return count(self.inflections, "inflection") if self.inflections else "no inflections"

    def sentence(self) -> str:
        """The verdict in plain words, with the counts behind it."""
        if self.verdict is None:
            return "The table has no labels, so this is the view with the least error."
        if self.inflections is None:
            found = (
                f"the best simple curve leaves {count(self.strays or 0, 'training row')} "
                "on the wrong side"
            )
        else:
            found = f"a curve with {self.readability} separates the training rows"
        tested = "no rows were held out to check it"
        if (score := self.holdout_score) is not None:
            tested = (
                f"of the held-out rows, {score.class_right:,} of "
                f"{score.class_rows:,} in the "
                f"class and {score.rest_right:,} of {score.rest_rows:,} others fall on "
                "their own side"
            )
        claim = {
            verdicts.SEPARABLE: "is separable",
            verdicts.MOSTLY_SEPARABLE: "is mostly separable",
            verdicts.TRAINING_ONLY: "separates in training only, which may be memorised",
            verdicts.OVERLAPPING: (
                "overlaps the rest in the best view found, though another might separate it"
            ),
            verdicts.TOO_FEW_ROWS: "has too few held-out rows for a verdict",
        }[self.verdict]
        if self.verdict == verdicts.TRAINING_ONLY and score and score.beats_chance(1):
            claim = "separates in training, but not well enough on other rows to be confirmed"
        return f"Class “{self.class_name}” {claim}: {found}; {tested}."
