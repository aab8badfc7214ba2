"""The section that sets projections beside no projection."""

from neuroplane.methods.projections.neighbours import Neighbours
from neuroplane.output.page.listing import Listing
from neuroplane.output.page.report import Section


def share(value: float) -> str:
    return f"{value:.1%}"


def neighbour_figures(neighbours: Neighbours) -> dict[str, str]:
    figures = {
        "Rows whose nearest neighbour is their own replicate": neighbours.replicate,
        "Rows whose nearest neighbour is of their own class": neighbours.same_class,
    }
    return {name: share(value) for name, value in figures.items() if value is not None}


def comparison_section(figures: dict[str, dict[str, str]]) -> Section:
    """`figures` has a column for each projection."""
    columns = list(figures.values())
    rows = [(name, *(each[name] for each in columns)) for name in columns[0]]
    return Section("With and without the projection", listing=Listing(("", *figures), rows))
