"""The cpu device: vector kernels that give the golden model's bits."""
