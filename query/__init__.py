"""The query: its formulas, its one compiler, its words, and the way to it from SQL. Knows no tool."""

from . import changes, writing
from .behind import rows_behind
from .compiler import Compiled, compile_query, preview
from .definitions import check_definition, computed_column, definition_of
from .drill import Cells, Point, point_at
from .formulas import is_figure, parse, text_of
from .from_sql import query_from_sql
from .model import Condition, Formulas, Query, query_of
from .periods import (
    GRAINS,
    MONTH_NUMBERS,
    MONTHS_IN,
    WEEKDAYS,
    Period,
    add_months,
    as_day,
    is_relative,
    partial_period_notes,
    period_named,
)
from .row_rules import conditions_for_rows
from .running import on_source, plainly, run_query
from .taking_apart import taken_apart
from .totals import totals_by
from .words import ordinal

__all__ = [
    "GRAINS",
    "MONTHS_IN",
    "MONTH_NUMBERS",
    "WEEKDAYS",
    "Cells",
    "Compiled",
    "Condition",
    "Formulas",
    "Period",
    "Point",
    "Query",
    "add_months",
    "as_day",
    "changes",
    "check_definition",
    "compile_query",
    "computed_column",
    "conditions_for_rows",
    "definition_of",
    "is_figure",
    "is_relative",
    "on_source",
    "ordinal",
    "parse",
    "partial_period_notes",
    "period_named",
    "plainly",
    "point_at",
    "preview",
    "query_from_sql",
    "query_of",
    "rows_behind",
    "run_query",
    "taken_apart",
    "text_of",
    "totals_by",
    "writing",
]
