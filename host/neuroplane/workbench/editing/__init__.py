"""The table that is open, with its edits and roles. Nothing here draws."""
