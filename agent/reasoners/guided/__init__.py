"""The guided reasoner, for small models: they write SQL from a prepared prompt, and a program does the rest."""

from .reasoner import GuidedReasoner

__all__ = ["GuidedReasoner"]
