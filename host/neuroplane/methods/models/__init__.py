"""Networks that predict numbers or classes."""
