"""The typed tools. Each takes flat arguments and gives a named result; none knows a model."""

from typing import Any

from .aggregate import AGGREGATE
from .base import Outcome, Tool
from .chart import CHART
from .chart_spec import PALETTE, Chart, ChartKind, plain_label
from .clean import CLEAN, CLEAN_COPY, effect_of
from .filter import FILTER
from .join import JOIN
from .lineage import AGGREGATES, resolve, scope_of, sources_of
from .lookup import LOOKUP, contents
from .measures import is_additive
from .own import own_tool
from .periods import WEEKDAYS, Period, add_months, as_day, partial_period_notes
from .picture import obvious_chart
from .predicates import predicate_for
from .python import PythonSession
from .sandbox.base import CodeLimits
from .sandbox.choice import best_sandbox
from .source_rows import source_rows
from .sql import SQL, parse_sql
from .statistics import STATISTICS_TOOL
from .top import TOP

TOOLS: dict[str, Tool[Any]] = {
    tool.name: tool for tool in (FILTER, AGGREGATE, STATISTICS_TOOL, TOP, CHART, JOIN, LOOKUP, SQL, CLEAN)
}

__all__ = [
    "AGGREGATE",
    "AGGREGATES",
    "CHART",
    "CLEAN",
    "CLEAN_COPY",
    "FILTER",
    "JOIN",
    "LOOKUP",
    "PALETTE",
    "SQL",
    "STATISTICS_TOOL",
    "TOOLS",
    "TOP",
    "WEEKDAYS",
    "Chart",
    "ChartKind",
    "CodeLimits",
    "Outcome",
    "Period",
    "PythonSession",
    "Tool",
    "add_months",
    "as_day",
    "best_sandbox",
    "contents",
    "effect_of",
    "is_additive",
    "obvious_chart",
    "own_tool",
    "parse_sql",
    "partial_period_notes",
    "plain_label",
    "predicate_for",
    "resolve",
    "scope_of",
    "source_rows",
    "sources_of",
]
