"""The rows behind one row of a result."""

from dataclasses import dataclass

from sqlglot import exp

from tabletrace.query import Query, query_of, rows_behind
from tabletrace.workspace import Column, Result, Row, Workspace, build, decode_rows, rows_of, typed_columns

from .lineage import output_columns, parse_sql, sources_of
from .sql_audit import over_same_rows

SHOWN_ROWS = 200


@dataclass(frozen=True)
class SourceRows:
    columns: list[Column]
    rows: list[Row]
    count: int


def source_rows(workspace: Workspace, result: Result, row: int | None) -> SourceRows | None:
    """None where the query's form hides them, as a union does, or where its tables have changed since."""
    tree = parse_sql(result.sql)
    if not workspace.is_current(result):
        return None
    if (query := query_of(result)) and isinstance(query.table, str):
        return _of_query(workspace, query, result, row)
    if (result.computed or not result.sql) and result.inputs:
        return _fetch(workspace, exp.select("*").from_(result.inputs[0]))
    if not isinstance(tree, exp.Select) or not sources_of(tree):
        return None
    same = over_same_rows(tree, exp.Star())
    if row is None:
        return _fetch(workspace, same)
    cells = workspace.rows(result, row + 1)[row]
    outputs = [exp.column(column.name) for column in result.columns] if tree.is_star else tree.expressions
    if len(outputs) != len(cells):
        return None
    for output, cell, column in zip(outputs, cells, result.columns, strict=True):
        if not output.find(exp.AggFunc, exp.Window, exp.Select) and (column.kind != "float" or tree.args.get("group")):
            same = same.where(build("($x) IS NOT DISTINCT FROM $cell", x=output.unalias(), cell=cell))
    found = _fetch(workspace, same)
    earlier = workspace.results.get(result.inputs[0]) if len(result.inputs) == 1 else None
    if (
        earlier
        and found.count == 1
        and not tree.find(exp.AggFunc)
        and any(column.function for column in earlier.columns)
    ):
        # A row picked from a summary stands for that summary's rows.
        rows = workspace.rows(earlier, earlier.rows)
        return source_rows(workspace, earlier, rows.index(found.rows[0])) if found.rows[0] in rows else found
    return found


def _of_query(workspace: Workspace, query: Query, result: Result, row: int | None) -> SourceRows:
    cells = (
        dict(zip((column.name for column in result.columns), workspace.rows(result, row + 1)[row], strict=True))
        if row is not None
        else {}
    )
    rows = rows_behind(workspace, query, cells)
    data = workspace.read(rows.visible, SHOWN_ROWS)
    columns = typed_columns(rows.columns, data.schema)
    count = workspace.fetch(exp.select("COUNT(*)").from_(rows.visible.subquery()))[0][0]
    return SourceRows(columns, decode_rows(rows_of(data), columns), count)


def _fetch(workspace: Workspace, query: exp.Select) -> SourceRows:
    data, described = workspace.read(query, SHOWN_ROWS), output_columns(workspace, query)
    if len(described) != data.num_columns:
        described = [Column(name=name, label=name) for name in data.column_names]
    kept = [at for at, column in enumerate(described) if not column.name.startswith("_")]
    data = data.select(kept)
    columns = typed_columns([described[at] for at in kept], data.schema)
    count = workspace.fetch(query.select("COUNT(*)", append=False))[0][0]
    return SourceRows(columns, decode_rows(rows_of(data), columns), count)
