"""The array with one model in it, which takes rows one at a time and needs no host."""
