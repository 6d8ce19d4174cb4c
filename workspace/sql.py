"""Build SQL as trees, so that a name or a value can never become syntax."""

import datetime as dt
from decimal import Decimal
from functools import lru_cache

import sqlglot
from sqlglot import exp

from .schema import Column

Value = str | int | float | Decimal | bool | dt.date | None


@lru_cache(maxsize=256)
def _template(text: str) -> exp.Expr:
    return sqlglot.parse_one(text, read="duckdb")


def term(part: exp.Expr | Column | Value) -> exp.Expr:
    if isinstance(part, exp.Expr):
        return part.copy()
    if isinstance(part, Column):
        return exp.column(part.name)
    if isinstance(part, dt.date):
        return exp.cast(exp.Literal.string(str(part)), "TIMESTAMP" if isinstance(part, dt.datetime) else "DATE")
    return exp.Literal.number(format(part, "f")) if isinstance(part, Decimal) else exp.convert(part)


def build(template: str, **parts: exp.Expr | Column | Value) -> exp.Expr:
    """Fill the `$name` places of a fixed template. Plain values become literals."""

    def fill(node: exp.Expr) -> exp.Expr:
        return term(parts[node.name]) if isinstance(node, exp.Placeholder) else node

    return _template(template).transform(fill)


def select(source: str, *outputs: exp.Expr | Column) -> exp.Select:
    return exp.select(*([term(output) for output in outputs] or [exp.Star()])).from_(exp.table_(source))


def named(expression: exp.Expr | Column, name: str) -> exp.Expr:
    node = term(expression)
    return node if isinstance(node, exp.Column) and node.name == name else exp.alias_(node, name)


def ordered(expression: exp.Expr | Column, descending: bool = False) -> exp.Ordered:
    return exp.Ordered(this=term(expression), desc=descending or None, nulls_first=False)


def as_float(column: Column) -> exp.Expr:
    """DuckDB cuts a DECIMAL's median and quantiles to the column's own scale."""
    return build("CAST($x AS DOUBLE)", x=column) if column.kind == "decimal" else term(column)


def render(query: exp.Expr | str) -> str:
    return query if isinstance(query, str) else query.sql("duckdb", pretty=True)
