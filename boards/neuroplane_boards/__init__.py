"""The boards that Neuroplane runs on, and how their bitstreams are built."""
