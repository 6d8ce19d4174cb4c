"""Checks by program on every answer, whichever reasoner gave it."""

from .verdict import revision_for, verdict

__all__ = ["revision_for", "verdict"]
