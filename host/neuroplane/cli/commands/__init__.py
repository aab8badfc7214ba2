"""One module for each command of `tools`, with a `run` that takes its options."""
