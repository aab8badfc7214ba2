"""The gateware under Verilator: the `sim` device, cocotb benches and models of other parts."""
