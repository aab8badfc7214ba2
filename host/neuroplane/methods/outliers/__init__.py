"""Odd rows: how odd each is, beyond what limit, and why."""
