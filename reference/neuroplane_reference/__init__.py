"""Number formats, the float64 equations and the bit-exact golden model."""
