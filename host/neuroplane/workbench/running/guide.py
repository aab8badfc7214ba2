"""What Train says of each method, and of the table that it would get."""

from dataclasses import dataclass

import pandas as pd

from neuroplane.data.classes import Classes
from neuroplane.data.tables import Table
from neuroplane.methods.catalogue import Method
from neuroplane.wording import count, listing


@dataclass(frozen=True)
class Guide:
    purpose: str
    needs: str
    common: tuple[str, ...]
    """The settings that are not folded away."""
    trains: bool = True


GUIDES = {
    "view": Guide(
        "Draws the rows in two dimensions, and says whether each class can be told from the rest.",
        "Needs a label for a verdict; without one it only draws.",
        ("target_class", "criterion", "epochs", "restarts"),
    ),
    "som": Guide(
        "Lays similar rows side by side on a map, and finds the groups and the odd rows.",
        "Needs no label and no target.",
        ("grid", "clusters", "reduce", "epochs"),
    ),
    "project": Guide(
        "Finds the few directions in which many columns show clusters or odd rows best.",
        "Needs no label and no target.",
        ("method", "dims", "epochs"),
    ),
    "train": Guide(
        "Learns to predict numbers or classes, and says how well it does on unseen rows.",
        "Needs one target or more, or a label.",
        ("task", "hidden", "epochs"),
    ),
    "segments": Guide(
        "Finds the settings that meet your limits, and the best of them. "
        "You set the limits and the goal afterwards, under Results.",
        "Needs numeric targets, or a model that predicts some.",
        (),
        trains=False,
    ),
    "factors": Guide(
        "Ranks the columns by how much they matter to one outcome, and shows how they act.",
        "Needs one target, or a label.",
        ("target_class", "epochs"),
    ),
}


def table_line(title: str, edited: bool, table: Table, method: Method) -> str:
    """With the roles that the method uses."""
    parts = [count(len(table), "row"), count(table.features.shape[1], "feature")]
    targets = list(table.roles.targets) if "targets" in method.roles else []
    if targets:
        parts.append(f"{'targets' if targets[1:] else 'target'} {listing(targets)}")
    elif "label" in method.roles:
        parts.append("no label" if table.label is None else f"label {table.label}")
    return f"{title}{' (edited)' * edited}: {', '.join(parts)}"


def class_names(table: Table, method: Method) -> list[str]:
    """Those of the column that the method would take for its classes."""
    labels = table.labels
    if "targets" in method.roles and not table.targets.empty:
        name = table.targets.columns[0]
        numeric = pd.api.types.is_float_dtype(table.targets[name])
        labels = None if numeric else table.columns[name].labels()
    classes = Classes.of(labels, len(table))
    return [str(classes.names[code]) for code in classes.display_order]


def lack(method: Method, table: Table, has_model: bool, undecided_classes: int) -> str | None:
    """What must be put right before the method can start."""
    if "targets" not in method.roles or has_model:
        return None
    takes_label = "label" in method.roles
    if table.targets.empty and not (takes_label and table.label is not None):
        return (
            f"This method needs a column with the role target{' or label' * takes_label}. "
            "Give one that role under Data."
        )
    if method.command == "factors" and table.targets.shape[1] > 1:
        return "This method takes one target at a time. Leave just one under Data."
    if method.command == "factors" and undecided_classes > 2:
        return f"There are {undecided_classes:,} classes. Choose the outcome under “Class”."
    return None
