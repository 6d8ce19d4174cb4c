"""Turn the query behind a chart request into that chart. The question names the kind, the SQL the columns."""

from dataclasses import replace
from typing import Any

from tabletrace.query import Query

from ...reader.hints import Hints
from ...reading import Reading


def chart_kind(hints: Hints) -> str | None:
    """None where no chart is asked for, and empty where its kind is left open."""
    kinds = [token.meaning for token in hints.linked.tokens if token.tag == "chart"]
    if not kinds and not hints.has("spread"):
        return None
    return next(filter(None, kinds), "")


def with_chart(reading: Reading, hints: Hints) -> Reading:
    kind, query = chart_kind(hints), reading.query
    if kind is None:
        return reading
    columns = list({column.origin: column for _, column in hints.columns}.values())
    numbers = [".".join(column.origin or ()) for column in columns if column.role == "measure"]
    labels = [".".join(column.origin or ()) for column in columns if column.role in ("category", "time")]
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
    elif labels and not (query.by or query.limit):
        chart, kind = {"x": labels[0], "y": next(iter(numbers), "")}, kind or "bar"
    rows = Query(table=query.table, show=("*",), where=query.where) if chart else query
    return replace(reading, query=rows, tool="chart", arguments={"kind": kind, **chart})
