"""One reader for every command: file -> sheet of text cells -> named columns -> table."""

from .columns import Columns, naming
from .new_rows import encode_like
from .roles import assign_roles, read_table
from .table import Table

__all__ = ["Columns", "Table", "assign_roles", "encode_like", "naming", "read_table"]
