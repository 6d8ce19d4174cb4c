"""The typed tools. Each takes flat arguments and gives a named result; none knows a model."""

from typing import Any

from .aggregate import AGGREGATE
from .base import Outcome, Tool
from .chart import CHART
from .chart_spec import Chart, ChartKind
from .clean import CLEAN, effect_of
from .filter import FILTER
from .join import JOIN
from .lineage import AGGREGATES, resolve, scope_of, sources_of
from .lookup import LOOKUP, contents
from .measures import is_additive
from .periods import Period, add_months, as_day
from .picture import obvious_chart
from .predicates import predicate_for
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
    "FILTER",
    "JOIN",
    "LOOKUP",
    "SQL",
    "STATISTICS_TOOL",
    "TOOLS",
    "TOP",
    "Any",
    "Chart",
    "ChartKind",
    "Outcome",
    "Period",
    "Tool",
    "add_months",
    "as_day",
    "contents",
    "effect_of",
    "is_additive",
    "obvious_chart",
    "parse_sql",
    "predicate_for",
    "resolve",
    "scope_of",
    "source_rows",
    "sources_of",
]
