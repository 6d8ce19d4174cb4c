"""Read files as people save them: containers, encodings, layout, then types."""

from . import limits
from .column_types import conversion_for, habits_of
from .conversion import Habits
from .incoming import Incoming
from .numbers import CURRENCY_CODES
from .reader import read_file, sheet_of
from .sheet import Progress

__all__ = [
    "CURRENCY_CODES",
    "Habits",
    "Incoming",
    "Progress",
    "conversion_for",
    "habits_of",
    "limits",
    "read_file",
    "sheet_of",
]
