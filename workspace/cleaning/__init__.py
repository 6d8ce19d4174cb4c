"""Cleaning steps, which can be measured and undone."""
