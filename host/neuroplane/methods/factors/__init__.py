"""NNSOM: which factor matters most to an outcome, and at which value."""
