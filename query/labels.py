"""Labels that have an order of their own: months, weekdays and bands."""

import calendar
from itertools import pairwise

from sqlglot import exp

from tabletrace.workspace import QueryError, format_number

from .formulas import bare, ours
from .kinds import unit_of
from .periods import WEEKDAYS
from .scope import Scope

MONTHS = tuple(calendar.month_name[1:])


def order_of(scope: Scope, node: exp.Expr) -> tuple[str, ...]:
    node = bare(node)
    if ours(node) == "band":
        return band_labels(scope, node)
    grain = node.expressions[1].name.lower() if ours(node) == "period" else ""
    if grain == "weekday" or isinstance(node, exp.Dayname):
        return WEEKDAYS
    if grain == "month name" or isinstance(node, exp.Monthname):
        return MONTHS
    if found := scope.traits(node):
        return found[0].order(found[1])
    return column.order if (column := scope.plain_column(node)) else ()


def band_edges(band: exp.Expr) -> list[float]:
    edges = [float(edge.to_py()) for edge in band.expressions[1:] if edge.is_number]
    if len(edges) < len(band.expressions) - 1 or edges != sorted(set(edges)):
        raise QueryError("band() needs its edges as rising numbers, as in band(age, 30, 40, 50).")
    return edges


def band_labels(scope: Scope, band: exp.Expr) -> tuple[str, ...]:
    """An edge belongs to the band that it opens."""
    subject, edges = band.expressions[0], band_edges(band)
    column = scope.plain_column(subject)
    whole = column and column.kind == "integer" and all(edge.is_integer() for edge in edges)

    def shown(edge: float) -> str:
        return f"{edge:.0f}" if column and column.role == "time" else format_number(edge, unit_of(scope, subject))

    def between(low: float, high: float) -> str:
        if not whole:
            return f"{shown(low)} to under {shown(high)}"
        return shown(low) if high == low + 1 else f"{shown(low)} to {shown(high - 1)}"

    return (f"under {shown(edges[0])}", *(between(*pair) for pair in pairwise(edges)), f"{shown(edges[-1])} and over")
