"""The guided reasoner, for small models: a ReAct loop in SQL, whose query is answered only with evidence."""

from .reasoner import GuidedReasoner

__all__ = ["GuidedReasoner"]
