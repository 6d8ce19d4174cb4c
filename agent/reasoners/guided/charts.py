"""Turn the query behind a chart request into that chart. The question names the kind, the SQL the columns."""

from dataclasses import replace
from typing import Any

from ...reader.hints import Hints
from ...reader.linker import is_time
from ...reader.parsed import Query


def chart_kind(hints: Hints) -> str | None:
    """None where no chart is asked for, and empty where its kind is left open."""
    kinds = [token.meaning for token in hints.linked.tokens if token.tag == "chart"]
    if not kinds and not hints.has("spread"):
        return None
    return next(filter(None, kinds), "")


def with_chart(query: Query, hints: Hints) -> Query:
    kind = chart_kind(hints)
    if kind is None:
        return query
    named = [column for _, column in hints.columns]
    columns = list({column.origin: column for column in named or query.columns()}.values())
    numbers = [column for column in columns if column.role == "measure"]
    labels = [column for column in columns if column.role in ("category", "time")]
    if not kind and not hints.has("function") and not hints.has("trend") and not hints.has("grain"):
        kind = "scatter" if len(numbers) == 2 else "histogram" if numbers and not labels else ""
    chart: dict[str, Any] = {}
    # These three draw rows, whatever the SQL made of them.
    if kind == "scatter" and len(numbers) > 1:
        chart = {"x": numbers[1], "y": numbers[0], "color": next(iter(labels), "")}
    elif kind == "histogram" and numbers:
        chart = {"x": numbers[0], "color": next(iter(labels), "")}
    elif kind == "box" and numbers:
        chart = {"y": numbers[0], "x": next(iter(labels), "")}
    if chart:
        return Query(query.table, query.tests, chart={"kind": kind, **chart})
    if not query.amounts and (labels := [column for column in query.shown if column.role != "measure"]):
        value = next((column for column in query.shown if column.role == "measure"), "")
        chart = {"kind": kind or ("line" if is_time(labels[0]) else "bar"), "x": labels[0], "y": value}
        return Query(query.table, query.tests, chart=chart) if not query.limit else replace(query, chart={"kind": kind})
    return replace(query, chart={"kind": kind})
