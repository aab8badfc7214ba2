"""Train small neural networks on an FPGA or the CPU, and draw what is in a table."""

import lazy_loader

# The public names are in __init__.pyi. Each is imported on first use, so commands start at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
