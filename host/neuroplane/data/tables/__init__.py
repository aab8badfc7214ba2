"""One reader for every command: file -> sheet of text cells -> named columns -> table."""

from .columns import Columns, naming
from .roles import assign_roles, encode_like, read_table
from .table import Table

__all__ = ["Columns", "Table", "assign_roles", "encode_like", "naming", "read_table"]
