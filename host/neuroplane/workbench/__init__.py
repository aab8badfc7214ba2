"""The workbench: a local page over the commands. It has no analysis of its own."""
