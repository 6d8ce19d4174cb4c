"""The built-in reasoner: a small grammar over the linker's tokens."""

from .reasoner import BuiltinReasoner
from .suggestions import suggest

__all__ = ["BuiltinReasoner", "suggest"]
