"""Reads new rows as a model's own table was read."""

from dataclasses import replace

from neuroplane.data.names import loosely

from .columns import Columns, naming
from .features import NUMBER, Feature
from .roles import feature_frame, naming_column
from .table import Table


def _decimal(columns: Columns, encoding: list[Feature]) -> str | None:
    """The user's or the format's mark or, if a column's numbers contradict the model's, theirs."""
    numeric = [feature for feature in encoding if feature.kind == NUMBER and feature.decimal]
    marks = ((feature.decimal, columns[feature.column].own_decimal) for feature in numeric[:200])
    return columns.stated_decimal or next(
        (own for was, own in marks if own not in (None, was)), None
    )


def encode_like(
    columns: Columns, encoding: list[Feature], label: str | None = None, named_by: str | None = None
) -> Table:
    """The model's columns are found by name, in any order."""
    with naming(columns.source):
        decimal, read, values = _decimal(columns, encoding), set(), []
        # The table's own encoding says how these rows were read.
        encoding = [replace(f, decimal=decimal) if decimal and f.decimal else f for f in encoding]
        for feature in encoding:
            column = columns[feature.column]
            if feature.kind == NUMBER:
                column = replace(column, decimal=feature.decimal or column.decimal)
            values.append(feature.read(column, columns.layout.units.get(column.name, "")))
            read.add(column.name)
        present = {loosely(name): name for name in columns.names if name not in read}
        label, named_by = (
            present.get(loosely(name)) if name else None for name in (label, named_by)
        )
        spare = [name for name in present.values() if name != label]
        return Table(
            columns=columns,
            encoding=encoding,
            features=feature_frame(encoding, values),
            label=label,
            labels=None if label is None else columns[label].labels(),
            named_by=named_by or naming_column(columns, spare),
            ignored=dict.fromkeys(spare, "not in the model"),
        )
