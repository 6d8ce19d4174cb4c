"""Match the words of a question to columns, values, periods, quantities and saved definitions."""

from .condition_base import Conditions, is_number, is_time, rewordings
from .conditions import ConditionReader
from .link import Linked, link
from .readings import settle_readings
from .stream import GLUE, Stream
from .table_choice import reach_cost
from .tokens import Token, is_plural, table_of

__all__ = [
    "GLUE",
    "ConditionReader",
    "Conditions",
    "Linked",
    "Stream",
    "Token",
    "is_number",
    "is_plural",
    "is_time",
    "link",
    "reach_cost",
    "rewordings",
    "settle_readings",
    "table_of",
]
