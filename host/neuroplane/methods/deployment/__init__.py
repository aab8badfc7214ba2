"""A saved model in a core of its own, which predicts and learns with no host."""
