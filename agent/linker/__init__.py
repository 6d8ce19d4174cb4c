"""Match the words of a question to columns, values, periods, quantities and saved definitions."""

from .condition_base import Conditions, is_number, is_time, rewordings
from .conditions import ConditionReader
from .link import Linked, link, reach_cost
from .readings import settle_readings
from .stream import GLUE, Stream
from .tokens import Token, table_of

__all__ = [
    "GLUE",
    "ConditionReader",
    "Conditions",
    "Linked",
    "Stream",
    "Token",
    "is_number",
    "is_time",
    "link",
    "reach_cost",
    "rewordings",
    "settle_readings",
    "table_of",
]
