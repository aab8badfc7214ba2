"""The gateware, and the one definition of its instructions and wire format."""
