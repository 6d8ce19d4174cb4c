"""The conditions by which a result's query removes rows, each with the loaded columns that it tests."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sqlglot import exp

from tabletrace.query import Query, compile_query, parse, query_of
from tabletrace.tools import behind, parse_sql, unfolded
from tabletrace.workspace import Column, QueryError, Result, Workspace, quoted, render


@dataclass(frozen=True)
class Filter:
    test: exp.Expr
    columns: tuple[Column, ...]
    result: Result
    query: Query | None = None
    """Where the test is one of its formulas, and not SQL."""

    @property
    def values(self) -> list[exp.Expr]:
        nodes = self.test.walk(prune=lambda node: isinstance(node, exp.Query))
        return [node for node in nodes if isinstance(node, exp.Literal | exp.Boolean)]

    @property
    def text(self) -> str:
        return self.test.sql("duckdb", normalize_functions="lower")


def filters_of(workspace: Workspace, result: Result, is_freehand: bool) -> list[Filter]:
    """FILTER, CASE and HAVING remove no rows of the data, and a test of a computed figure is part of a method."""
    query = None if is_freehand else query_of(result)
    if query:
        return list(_of_query(workspace, result, query.innermost))
    tree = parse_sql(result.sql) if is_freehand else None
    found = []
    for select in tree.find_all(exp.Select) if tree else []:
        joins = [join.args.get("on") for join in select.args.get("joins") or [] if not join.side]
        where = select.args.get("where")
        for test in [part for whole in (where and where.this, *joins) if whole for part in _conjuncts(whole)]:
            nodes = test.walk(prune=lambda node: isinstance(node, exp.Query))
            parts = [part for node in nodes if isinstance(node, exp.Column) for part in unfolded(workspace, node)]
            columns = [part for part in parts if isinstance(part, Column)]
            is_computed = any(isinstance(part, exp.AggFunc | exp.Window) for part in parts)
            if columns and not is_computed and all(column.origin for column in columns):
                found.append(Filter(test, _distinct(columns), result))
    return found


def _distinct(columns: list[Column]) -> tuple[Column, ...]:
    return tuple({column.origin: column for column in columns}.values())


def _conjuncts(condition: exp.Expr) -> list[exp.Expr]:
    condition = condition.unnest() if isinstance(condition, exp.Paren) else condition
    return (
        [*_conjuncts(condition.this), *_conjuncts(condition.expression)]
        if isinstance(condition, exp.And)
        else [condition]
    )


def _of_query(workspace: Workspace, result: Result, query: Query) -> Iterator[Filter]:
    tables = sorted(result.versions.keys() & workspace.tables.keys(), key=lambda name: name != query.table)
    headers = [column.label for name in tables for column in workspace.tables[name].columns]
    for test in _conjuncts(parse(query.where, headers)[0]) if query.where else []:
        found = [
            next(filter(None, (workspace.tables[t].find(name.name) for t in tables if name.table in ("", t))), None)
            for name in test.find_all(exp.Column)
        ]
        # A name that is no column is a definition, which has a check of its own.
        is_computed = test.find(exp.AggFunc) or any(
            node.name in ("top", "bottom") for node in test.find_all(exp.Anonymous)
        )
        if found and all(found) and not is_computed:
            yield Filter(test, _distinct([column for column in found if column]), result, query)


def on_kept_rows(workspace: Workspace, filters: list[Filter], output: str) -> list[Any] | None:
    """A formula's different values over the rows that these filters of one table keep; None if that is not known."""
    origins = [column.origin for found in filters for column in found.columns if column.origin]
    if len({table for table, _ in origins}) != 1:
        return None
    table = origins[0][0]
    try:
        if filters[0].query:
            query = Query(table=table, show=(output,), where=[found.text for found in filters])
            rows = f"({render(compile_query(workspace, query).visible)})"
        else:
            tests = " AND ".join(f"({render(_on_table(workspace, found.test))})" for found in filters)
            rows = f"(SELECT {output} FROM {quoted(table)} WHERE {tests})"
        return [row[0] for row in workspace.fetch(f"SELECT DISTINCT * FROM {rows}")]
    except QueryError:
        return None


def _on_table(workspace: Workspace, test: exp.Expr) -> exp.Expr:
    """The test with the loaded table's own names, whatever inner queries have called them."""
    copy = exp.paren(test.copy())
    walks = (tree.walk(prune=lambda node: isinstance(node, exp.Query)) for tree in (test, copy.this))
    for original, node in list(zip(*walks, strict=True)):
        found = behind(workspace, original) if isinstance(original, exp.Column) else None
        if isinstance(found, Column):
            node.replace(exp.column(found.origin[1] if found.origin else found.name))
        elif found:
            node.replace(_on_table(workspace, found))
    return copy
