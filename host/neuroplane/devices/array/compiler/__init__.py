"""Turns a job into the two programs that the array runs for each sample."""
