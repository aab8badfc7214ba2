"""The folder that `export MODEL` writes: all that a core is used with."""
