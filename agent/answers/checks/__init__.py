"""Checks by program on every answer, whichever reasoner gave it."""

from .queries import misfits
from .verdict import revision_for, verdict

__all__ = ["misfits", "revision_for", "verdict"]
