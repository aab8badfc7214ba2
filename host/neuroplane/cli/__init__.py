"""The `neuroplane` command."""

from .main import main

__all__ = ["main"]
