"""The runs that are started, under way and finished. Nothing here draws."""
