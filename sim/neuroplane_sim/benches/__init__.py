"""cocotb benches for the gateware's components, and the means to run a bench."""
