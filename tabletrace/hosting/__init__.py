"""Conversations as a server holds them: who owns each, and what each person may use."""

from .people import OWNER, Person
from .registry import Registry
from .session import Session

__all__ = ["OWNER", "Person", "Registry", "Session"]
