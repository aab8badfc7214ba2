"""One module for each method, named as its command. `report(result)` lays out its result."""
