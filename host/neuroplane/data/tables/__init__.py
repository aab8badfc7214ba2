"""One reader for every command: file -> sheet of text cells -> named columns -> table."""

from .options import ReadOptions
from .table import Table, read_table

__all__ = ["ReadOptions", "Table", "read_table"]
