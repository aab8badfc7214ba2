"""One reader for every command, in four steps.

sources   a file, as a Sheet of text cells                 delimited, arff
layout    its rows of data and their columns' names        profile, header, annotations, asides
columns   each Column's cells, as numbers or categories    column, numbers, spellings
roles     a Table of features, labels and targets          judging, features, summary

For a saved model, `remembered` guides the second step and `new_rows` takes the place of the last.
"""

from .columns import Columns, naming
from .new_rows import encode_like
from .roles import assign_roles, read_table
from .table import Table

__all__ = ["Columns", "Table", "assign_roles", "encode_like", "naming", "read_table"]
