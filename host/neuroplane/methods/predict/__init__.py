"""A saved model, applied to new rows."""
