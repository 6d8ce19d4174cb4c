"""Describe the output columns of any query: their labels, units and the file's headers behind them."""

from collections.abc import Iterator
from functools import lru_cache

import sqlglot
from sqlglot import exp

from tabletrace.query import GRAINS
from tabletrace.workspace import Column, Result, Workspace

from ..analyses.numbers import row_count

Scope = dict[str, list[Column]]
AGGREGATES: dict[type[exp.Expr], str] = {
    exp.Sum: "sum",
    exp.Avg: "mean",
    exp.Median: "median",
    exp.Min: "min",
    exp.Max: "max",
    exp.Count: "count",
    exp.Stddev: "std",
    exp.StddevSamp: "std",
}
WORDS = {
    "sum": "Total",
    "mean": "Average",
    "median": "Median",
    "min": "Lowest",
    "max": "Highest",
    "count": "Number of",
    "count_distinct": "Number of distinct",
    "std": "Standard deviation of",
}
KEEPS_MEANING = (exp.Alias, exp.Paren, exp.Round, exp.Cast, exp.Coalesce, exp.Filter)


@lru_cache(maxsize=256)
def parse_sql(sql: str) -> exp.Expr | None:
    """The tree is shared between callers, so copy it before changing it."""
    try:
        return sqlglot.parse_one(sql, read="duckdb") if sql else None
    except (sqlglot.errors.SqlglotError, RecursionError):
        return None


def sources_of(query: exp.Select) -> list[exp.Expr]:
    start = query.args.get("from_")
    return [*([start.this] if start else []), *(join.this for join in query.args.get("joins") or [])]


def scope_of(workspace: Workspace, query: exp.Select) -> Scope:
    """The columns of each table that the query reads, by alias."""
    scope = {}
    for source in sources_of(query):
        inner = source.this if isinstance(source, exp.Subquery) else _cte_for(source)
        if inner is not None:
            scope[source.alias_or_name.lower()] = output_columns(workspace, inner)
        elif source.name.lower() in workspace.names:
            scope[source.alias_or_name.lower()] = workspace.relation(source.name.lower()).columns
    return scope


def _cte_for(source: exp.Expr) -> exp.Expr | None:
    node, inside = source.parent, None
    while node is not None:
        inside = node if isinstance(node, exp.CTE) else inside
        for cte in node.ctes if isinstance(node, exp.Query) else []:
            if cte is inside:
                break
            if cte.alias.lower() == source.name.lower():
                return cte.this  # type: ignore[no-any-return]
        node = node.parent
    return None


def behind(workspace: Workspace, reference: exp.Column) -> exp.Expr | Column | None:
    """What a name stands for: a formula of an inner query or an earlier result, or else a column."""
    name, query = reference.name.lower(), reference.parent_select
    while query:
        sources = [s for s in sources_of(query) if reference.table.lower() in ("", s.alias_or_name.lower())]
        if found := next(filter(None, (_output(workspace, source, name) for source in sources)), None):
            return found
        for output in query.expressions if not reference.table else []:
            if output.alias.lower() == name and not any(node is reference for node in output.walk()):
                return output.unalias()  # type: ignore[no-any-return]
        query = query.parent_select
    return None


def _output(workspace: Workspace, source: exp.Expr, name: str) -> exp.Expr | Column | None:
    inner = source.this if isinstance(source, exp.Subquery) else _cte_for(source)
    if inner is None:
        relation = workspace.relation(source.name.lower()) if source.name.lower() in workspace.names else None
        column = next((column for column in relation.columns if column.name == name), None) if relation else None
        return (column and formula_of(relation, column)) or column if isinstance(relation, Result) else column
    while isinstance(inner, exp.SetOperation | exp.Subquery):
        inner = inner.this
    if not isinstance(inner, exp.Select):
        return None
    named = [output.unalias() for output in inner.expressions if output.alias_or_name.lower() == name]
    passed = sources_of(inner) if inner.is_star else []
    return next(filter(None, [*named, *(_output(workspace, deeper, name) for deeper in passed)]), None)


def formula_of(result: Result, column: Column) -> exp.Expr | None:
    """The output of the result's SQL that made this column."""
    tree = None if result.computed else parse_sql(result.sql)
    while isinstance(tree, exp.SetOperation | exp.Subquery):
        tree = tree.this
    if not isinstance(tree, exp.Select):
        return None
    if not tree.is_star and len(tree.expressions) == len(result.columns):
        return tree.expressions[result.columns.index(column)].unalias()  # type: ignore[no-any-return]
    return next((output.unalias() for output in tree.expressions if output.alias_or_name.lower() == column.name), None)


def unfolded(workspace: Workspace, formula: exp.Expr) -> Iterator[exp.Expr | Column]:
    """Every node that a formula is made of, through inner queries and earlier results, down to columns."""
    pending, seen = [formula], set()
    while pending:
        for node in pending.pop().walk():
            yield node
            found = behind(workspace, node) if isinstance(node, exp.Column) and not node.is_star else None
            if isinstance(found, Column):
                yield found
            elif found and id(found) not in seen:
                seen.add(id(found))
                pending.append(found)


def resolve(reference: exp.Column, scope: Scope) -> tuple[str, Column] | None:
    for alias, columns in scope.items():
        if reference.table.lower() in ("", alias):
            for column in columns:
                if column.name == reference.name.lower():
                    return alias, column
    return None


def output_columns(workspace: Workspace, query: exp.Expr) -> list[Column]:
    while isinstance(query, exp.SetOperation | exp.Subquery):
        query = query.this
    if not isinstance(query, exp.Select):
        return []
    scope, columns = scope_of(workspace, query), []
    for output in query.expressions:
        if output.is_star:
            table = output.table.lower() if isinstance(output, exp.Column) else ""
            columns += [column for alias, found in scope.items() if table in ("", alias) for column in found]
        else:
            column = _describe(workspace, output, scope)
            columns.append(column.but(name=(output.alias_or_name or column.name).lower(), row_key=""))
    grouped = bool(query.args.get("group"))
    return [c.but(role="category") if grouped and c.role == "measure" and c.origin else c for c in columns]


def _measured(function: str, column: Column) -> Column:
    counts, extreme = function.startswith("count"), function in ("min", "max")
    words = {"min": "Earliest", "max": "Latest"}[function] if extreme and column.temporal else WORDS[function]
    return Column(
        name=f"{'total' if function == 'sum' else function}_{column.name}",
        label=column.label
        if function == "sum" and column.label.lower().startswith("total")
        else f"{words} {column.label}",
        role=column.role if extreme else "measure",
        unit="" if counts else column.unit,
        places=None if counts else column.places,
        period=column.period if extreme else "",
        sources=column.sources,
        function=function,
    )


def _describe(workspace: Workspace, output: exp.Expr, scope: Scope) -> Column:
    node = output
    while isinstance(node, KEEPS_MEANING):
        node = node.this
    if isinstance(node, exp.Column) and (found := resolve(node, scope)):
        return found[1] if node is output.unalias() else found[1].but(origin=None)
    if isinstance(node, exp.Subquery) and (inner := output_columns(workspace, node)):
        return inner[0]
    used = [found[1] for reference in node.find_all(exp.Column) if (found := resolve(reference, scope))]
    for nested in node.find_all(exp.Select):
        used += output_columns(workspace, nested)
    function, argument = AGGREGATES.get(type(node), ""), node.this
    if function == "count" and isinstance(argument, exp.Distinct):
        function, argument = "count_distinct", argument.expressions[0]
    # An aggregate of only some rows must not be labelled as the total.
    label = output.alias.replace("_", " ").capitalize() or output.sql("duckdb")
    partial = {"label": label} if output.find(exp.Filter) else {}
    if function == "count" and not used:
        return row_count().but(**partial)
    if function and isinstance(argument, exp.Column | exp.Cast) and len(used) == 1:
        return _measured(function, used[0]).but(**partial)
    grain = node.text("unit").lower() if isinstance(node, exp.DateTrunc | exp.TimestampTrunc) else ""
    if grain in GRAINS and len(used) == 1:
        name, label = f"{used[0].name}_{grain}", f"{used[0].label} ({grain})"
        return Column(name=name, label=label, sources=used[0].sources, role="time", period=grain)
    aggregated = node.find(exp.AggFunc) is not None or any(column.function for column in used)
    same_unit = len({column.unit for column in used}) == 1 and not node.find(exp.Div, exp.Mul, exp.Count, exp.Corr)
    is_percent = bool(node.find(exp.Div, exp.Avg)) and any(
        number.name in ("100", "100.0") and isinstance(number.parent, exp.Mul) for number in node.find_all(exp.Literal)
    )
    return Column(
        name="value",
        label=label,
        role="time" if not aggregated and used and used[0].temporal and len(used) == 1 else "text",
        unit="%" if is_percent else used[0].unit if same_unit else "",
        sources=tuple(dict.fromkeys(header for column in used for header in column.sources)),
        function=function or ("formula" if aggregated else ""),
    )
