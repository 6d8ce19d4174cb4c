"""Typed rules, which make larger phrases from smaller ones."""
