"""The array on a board or in the simulator: its compiler, driver and link."""
