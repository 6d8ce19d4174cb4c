"""The rows behind one figure of a result."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from sqlglot import exp

from tabletrace.query import Query, preview, query_of, rows_behind
from tabletrace.workspace import (
    STORED_ROWS,
    Column,
    QueryError,
    Relation,
    Result,
    Row,
    Workspace,
    build,
    decode_rows,
    render,
    rows_of,
    select,
    to_csv,
    typed_columns,
)

from .lineage import output_columns, parse_sql, sources_of
from .sql_audit import over_same_rows

SHOWN_ROWS = 1000
WORKED_OUT = "These are the rows that this line of the analysis is about."
CALCULATED_FROM = "These are all the rows that the calculation read."
WHOLE_INPUT = "These are all the rows that the step read. Which of them make this figure cannot be told from its form."
Cells = dict[str, Any]


@dataclass(frozen=True)
class SourceRows:
    columns: list[Column]
    rows: list[Row]
    """The first of them."""
    count: int
    sql: str
    total: tuple[Column, Any] | None = None
    """Where the figure is a total: the column that it adds up, and its sum over all these rows."""
    remark: str = ""

    def csv(self, workspace: Workspace) -> str:
        return to_csv(workspace, Relation(name="", columns=self.columns, rows=self.count), sql=self.sql)


def source_rows(workspace: Workspace, result: Result, row: int | Cells | None, column: str = "") -> SourceRows | None:
    """`row` is a place in the result, or some of a row's cells; None is the whole. `column` names the figure.

    Gives None where the result read no table, or its tables have changed since.
    """
    if not workspace.is_current(result) or not result.inputs:
        return None
    names = [output.name for output in result.columns]
    cells = dict(zip(names, workspace.rows(result, row + 1)[row], strict=True)) if isinstance(row, int) else row or {}
    # Written SQL may have a query too, but with its columns named or chosen otherwise.
    if (query := query_of(result)) and {output.name for output in preview(workspace, query).columns} == set(names):
        return _of_query(workspace, query, result, cells, column)
    if result.behind:
        with suppress(QueryError):
            return _of_analysis(workspace, result, cells, column)
    tree = parse_sql(result.sql)
    if tree and not result.computed:
        with suppress(QueryError):
            places = {at: cells[name] for at, name in enumerate(names) if name in cells}
            if found := _of_sql(workspace, tree, places):
                return found
    return _fetch(workspace, select(result.inputs[0]), remark=CALCULATED_FROM if result.computed else WHOLE_INPUT)


def _of_query(workspace: Workspace, query: Query, result: Result, cells: Cells, column: str) -> SourceRows | None:
    inner = next((workspace.results[name] for name in result.inputs if name in workspace.results), None)
    inner = inner if isinstance(query.table, Query) else None
    behind = rows_behind(workspace, query, cells, column, inner)
    found = _fetch(workspace, behind.rows.visible, behind.rows.columns, behind.summed, behind.remark)
    if inner and found.count == 1 and not behind.summed and any(output.function for output in inner.columns):
        # A row picked from a summary stands for that summary's rows.
        picked = dict(zip((output.name for output in inner.columns), found.rows[0], strict=False))
        return source_rows(workspace, inner, picked, column)
    return found


def _of_analysis(workspace: Workspace, result: Result, cells: Cells, column: str) -> SourceRows:
    query, names = Query.model_validate(result.behind), [output.name for output in result.columns]
    records = [dict(zip(names, row, strict=True)) for row in workspace.rows(result, len(result.behind_rows))]
    own = [test for record, test in zip(records, result.behind_rows, strict=True) if cells.items() <= record.items()]
    narrowed = [" OR ".join(f"({test})" for test in own)] if cells and own and all(own) else []
    behind = rows_behind(workspace, query.but(where=[*filter(None, [query.where]), *narrowed]), {})
    found = _fetch(workspace, behind.rows.visible, behind.rows.columns, behind.summed)
    if found.total and _same(found.total[1], cells.get(column)):
        return found
    return replace(found, total=None, remark=WORKED_OUT if narrowed else CALCULATED_FROM)


def _of_sql(workspace: Workspace, tree: exp.Expr, cells: dict[int, Any]) -> SourceRows | None:
    """`cells` are by their place among the outputs."""
    if isinstance(tree, exp.Subquery):
        return _of_sql(workspace, tree.this, cells)
    if isinstance(tree, exp.Union) and cells and not tree.args.get("by_name"):
        holders = [side for side in (tree.this, tree.expression) if _gives(workspace, side, cells)]
        return _of_sql(workspace, holders[0], cells) if len(holders) == 1 else None
    if not isinstance(tree, exp.Select) or not sources_of(tree):
        return None
    outputs, group = _outputs(workspace, tree), tree.args.get("group")
    has_subtotals = bool(group and group.find(exp.Rollup, exp.Cube, exp.GroupingSets))
    same = over_same_rows(tree, exp.Star())
    same.set("with_", _with_clause(tree))
    for at, cell in cells.items():
        if outputs[at].find(exp.AggFunc, exp.Window, exp.Select) or (isinstance(cell, float) and not group):
            continue
        if has_subtotals and (cell is None or not isinstance(outputs[at], exp.Column)):
            if cell is not None:
                return None
            continue
        same = same.where(build("($x) IS NOT DISTINCT FROM $cell", x=outputs[at], cell=cell))
    shown = [output for at, output in enumerate(outputs) if at in cells]
    if group and cells and not all(_is_among(key, shown, tree) for key in group.expressions if not has_subtotals):
        return None
    found = _fetch(workspace, _with_every_column(workspace, same))
    if found.count == 1 and not group and not any(output.find(exp.AggFunc) for output in outputs):
        return _of_summary(workspace, tree, found) or found
    return found if found.count or not cells else None


def _with_every_column(workspace: Workspace, rows: exp.Select) -> exp.Select:
    """Where they come from a list of a few of a table's columns, the same rows of the table."""
    source, *joined = sources_of(rows)
    earlier = workspace.results.get(source.name) if isinstance(source, exp.Table) and not joined else None
    query = query_of(earlier) if earlier else None
    if not earlier or not query or query.by or query.limit or query.show == ("*",) or rows.args.get("with_"):
        return rows
    if any(column.function or column.origin != (query.table, column.name) for column in earlier.columns):
        return rows
    return rows.from_(preview(workspace, query.but(show="*", order=())).visible.subquery(source.alias_or_name))


def _outputs(workspace: Workspace, tree: exp.Select) -> list[exp.Expr]:
    if any(output.is_star for output in tree.expressions):
        return [exp.column(name, quoted=True) for name in workspace.read(_whole(tree), 1).column_names]
    return [output.unalias() for output in tree.expressions]


def _is_among(key: exp.Expr, outputs: list[exp.Expr], tree: exp.Select) -> bool:
    """Whether the row says which group it is."""
    aliases = [output.alias.lower() for output in tree.expressions if output.unalias() in outputs]
    names = [output.name.lower() for output in outputs if isinstance(output, exp.Column)]
    return key.is_int or key in outputs or (isinstance(key, exp.Column) and key.name.lower() in names + aliases)


def _whole(tree: exp.Expr) -> exp.Select:
    rows = exp.select("*").from_(exp.Subquery(this=tree.copy()))
    rows.set("with_", _with_clause(tree.parent))
    return rows


def _with_clause(part: exp.Expr | None) -> exp.Expr | None:
    """The nearest one around a part of a query."""
    while part and not part.args.get("with_"):
        part = part.parent
    return part.args["with_"].copy() if part else None


def _gives(workspace: Workspace, tree: exp.Expr, cells: dict[int, Any]) -> bool:
    rows = workspace.fetch(_whole(tree), STORED_ROWS)
    return any(all(_same(row[at], cell) for at, cell in cells.items()) for row in rows)


def _same(first: Any, second: Any) -> bool:
    try:
        return bool(first == second) or math.isclose(first, second, rel_tol=1e-9)
    except TypeError:
        return False


def _of_summary(workspace: Workspace, tree: exp.Select, found: SourceRows) -> SourceRows | None:
    """A row picked from a summary stands for that summary's rows."""
    source, *joined = sources_of(tree)
    if joined:
        return None
    ctes = {cte.alias.lower(): cte.this for cte in tree.root().find_all(exp.CTE)}
    if inner := source.this if isinstance(source, exp.Subquery) else ctes.get(source.name.lower()):
        is_recursive = any(node is tree for node in inner.walk())
        return None if is_recursive else _of_sql(workspace, inner, dict(enumerate(found.rows[0])))
    earlier = workspace.results.get(source.name.lower())
    if earlier and any(column.function for column in earlier.columns):
        return source_rows(workspace, earlier, dict(zip((c.name for c in found.columns), found.rows[0], strict=True)))
    return None


def _fetch(
    workspace: Workspace, query: exp.Select, described: list[Column] | None = None, summed: str = "", remark: str = ""
) -> SourceRows:
    data, described = workspace.read(query, SHOWN_ROWS), described or output_columns(workspace, query)
    if len(described) != data.num_columns:
        described = [Column(name=name, label=name) for name in data.column_names]
    kept = [at for at, column in enumerate(described) if not column.name.startswith("_")]
    if len(kept) < len(described):
        query = exp.select(*(f"#{at + 1}" for at in kept), dialect="duckdb").from_(query.subquery())
    data = data.select(kept)
    columns = typed_columns([described[at] for at in kept], data.schema)
    added = next((column for column in columns if column.name == summed and column.numeric), None)
    sums = [build("SUM($x)", x=added)] if added else []
    count, *total = workspace.fetch(exp.select("COUNT(*)", *sums).from_(query.subquery()))[0]
    rows = decode_rows(rows_of(data), columns)
    return SourceRows(columns, rows, count, render(query), (added, total[0]) if added else None, remark)
