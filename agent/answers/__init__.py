"""Composing an answer from results, and checking one that a model wrote."""
