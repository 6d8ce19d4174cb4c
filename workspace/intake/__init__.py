"""Read files as people save them: containers, encodings, layout, then types."""

from . import limits
from .column_types import conversion_for
from .incoming import Incoming
from .reader import read_file
from .sheet import Progress

__all__ = ["Incoming", "Progress", "conversion_for", "limits", "read_file"]
