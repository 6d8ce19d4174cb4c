"""The read-only SQL tool."""

from sqlglot import exp

from tabletrace.query import Query, compile_query, query_from_sql, writing
from tabletrace.workspace import (
    STORED_ROWS,
    Column,
    Facts,
    QueryError,
    Workspace,
    as_float,
    listed,
    render,
    safe_name,
)

from ..base import Arguments, Outcome, Tool, summarise
from .lineage import output_columns, parse_sql, resolve, scope_of
from .pivot import without_pivots
from .sql_audit import filters_in, join_faults, rows_used


class SqlArguments(Arguments):
    query: str


def _with_exact_quantiles(workspace: Workspace, tree: exp.Expr) -> bool:
    """Returns whether a quantile of a DECIMAL had to be cast."""
    changed = False
    for quantile in list(tree.find_all(exp.Median, exp.PercentileCont)):
        query, value = quantile.parent_select, quantile.this
        found = resolve(value, scope_of(workspace, query)) if query and isinstance(value, exp.Column) else None
        if found and found[1].kind == "decimal":
            cast = as_float(found[1])
            cast.set("this", value.copy())
            quantile.set("this", cast)
            changed = True
    return changed


def _check_values(workspace: Workspace, tree: exp.Expr) -> None:
    """A misspelt value would give a total of nothing, so it is refused as the filter tool refuses it."""
    for test in tree.find_all(exp.EQ, exp.NEQ, exp.In):
        values = test.expressions if isinstance(test, exp.In) else [test.expression]
        if not isinstance(test.this, exp.Column) or not test.parent_select or not all(v.is_string for v in values):
            continue
        found = resolve(test.this, scope_of(workspace, test.parent_select))
        profile = workspace.profile(found[1]) if found else None
        if found and found[1].origin and profile and found[1].kind == "text":
            table, name = found[1].origin
            for value in values:
                if value.name and value.name not in profile.values:
                    check = Query(
                        table=table, show=("*",), where=writing.condition(f"{table}.{name}", "=", [value.name])
                    )
                    spellings = [
                        text.name for text in compile_query(workspace, check).shape.where[0].find_all(exp.Literal)
                    ]
                    if value.name not in spellings:
                        raise QueryError(f"{name} has no value {value.name!r}. It is spelt {spellings[0]!r}.")


def _sql(workspace: Workspace, arguments: SqlArguments) -> Outcome:
    written = arguments.query.strip().rstrip(";").rstrip()
    sql = without_pivots(workspace, written)
    inputs = workspace.database.check(sql, workspace.names)
    tree = parse_sql(sql)
    if tree:
        tree = tree.copy()
        _check_values(workspace, tree)
        sql = render(tree) if _with_exact_quantiles(workspace, tree) else sql
    data = workspace.read(sql, STORED_ROWS + 1)
    # What is left of PIVOT and UNPIVOT reshapes a table, whose own columns then say nothing of the result's.
    is_reshaped = bool(tree and tree.find(exp.Pivot))
    described = output_columns(workspace, tree) if tree and not is_reshaped else []
    columns: list[Column] = []
    for at, name in enumerate(data.column_names):
        by_name = next((column for column in described if column.name == name.lower()), Column(name="", label=name))
        column = described[at] if len(described) == data.num_columns else by_name
        wanted = name if name.isidentifier() else column.name or name
        columns.append(column.but(name=safe_name(wanted, {other.name for other in columns})))
    names = {column.name for column in columns}
    columns = [column if column.row_key in names else column.but(row_key="") for column in columns]
    values, labels = ([c.label for c in columns if bool(c.function) is wanted] for wanted in (True, False))
    facts = Facts(
        title=f"{listed(values)} by {listed(labels[:3])}" if values and labels else listed((values or labels)[:4])
    )
    if tree:
        facts.scope, facts.rows_used = filters_in(tree), rows_used(workspace, tree) if inputs else None
        facts.warnings, facts.notes = join_faults(workspace, tree)
        _note_ranking(workspace, tree, columns, facts)
        # A pivot's columns come from today's values, which a stored query would freeze.
        if sql == written and not (is_reshaped or facts.warnings) and (query := query_from_sql(workspace, tree)):
            compiled = compile_query(workspace, query)
            facts.query, facts.breaches = query.model_dump(mode="json", exclude_defaults=True), compiled.scope.breaches
            facts.scope = [compiled.words.condition(test) for test in (*compiled.asked, *compiled.shape.having)]
            facts.setting = compiled.words.setting(compiled.asked)
    return summarise(workspace.keep(sql, columns, facts, data=data))


def _note_ranking(workspace: Workspace, tree: exp.Expr, columns: list[Column], facts: Facts) -> None:
    order, limit = tree.args.get("order"), tree.args.get("limit")
    if not isinstance(tree, exp.Select) or not order:
        return
    key = order.expressions[0]
    for at, (output, column) in enumerate(zip(tree.expressions, columns, strict=False), 1):
        if key.this in (output.unalias(), exp.column(output.alias_or_name or "_"), exp.Literal.number(at)):
            facts.ranked_by = column.name if column.function or limit else ""
            facts.descending = bool(key.args.get("desc"))
            if limit and limit.expression.is_int and not tree.args.get("offset") and len(order.expressions) == 1:
                count = int(limit.expression.name)
                values = [row[at - 1] for row in workspace.fetch(tree.limit(count + 1), STORED_ROWS)]
                if len(values) > count > 0 and values[-1] == values[-2]:
                    facts.notes.append("At least one more row ties with the last one shown, so the cut is arbitrary.")
            return


SQL = Tool(
    "sql",
    "One DuckDB SELECT or PIVOT over tables and results.",
    SqlArguments,
    _sql,
)
