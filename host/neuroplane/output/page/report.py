"""What a report holds: the answer, and the diagnostics that are folded away below it."""

from dataclasses import dataclass

from matplotlib.figure import Figure

from neuroplane.output.plots.plot import Plot

from .listing import Listing


@dataclass
class Section:
    heading: str
    name: str = ""
    """Of the files that `figure` is saved as."""
    figure: Figure | None = None
    text: str = ""
    listing: Listing | None = None


@dataclass(frozen=True)
class Report:
    title: str
    """What comes before the table's name."""
    answer: list[Section]
    """What follows the findings and the plot: a short table, and a picture if there is no plot."""
    diagnostics: list[Section]
    plot: Plot | None = None
