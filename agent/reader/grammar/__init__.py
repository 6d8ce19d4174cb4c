"""The built-in reasoner: a small grammar over the linker's tokens."""

from .suggestions import suggest

__all__ = ["suggest"]
