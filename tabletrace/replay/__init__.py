"""Repeat a conversation on newer files."""
