"""Run a turn's steps again with no model: after an edit to one of them, or on changed or new data."""

from .periods import moved_periods
from .turns import Rerun

__all__ = ["Rerun", "moved_periods"]
