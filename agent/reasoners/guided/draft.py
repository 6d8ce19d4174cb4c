"""The grammar's reading of a question as SQL, for the model to accept or correct."""

from collections.abc import Sequence

from sqlglot import exp

from tabletrace.workspace import Column, Relationship, Workspace, build, is_additive, join_path, ordered, term

from ...reader.hints import condition_sql
from ...reader.linker import table_of
from ...reader.parsed import Amount, Query

FUNCTIONS = {"sum": "SUM($x)", "mean": "AVG($x)", "median": "MEDIAN($x)", "min": "MIN($x)", "max": "MAX($x)"}
FUNCTIONS |= {"count": "COUNT($x)", "count_distinct": "COUNT(DISTINCT $x)", "std": "STDDEV($x)"}


def joined_tables(workspace: Workspace, tables: list[str], keys: Sequence[Relationship] = ()) -> str:
    """A FROM clause that reaches all these tables along known keys."""
    source, joined = tables[0], tables[:1]
    for name in tables:
        for link in join_path([*keys, *workspace.relationships], joined, name) or []:
            joined.append(link.parent if link.table in joined else link.table)
            source += f" JOIN {joined[-1]} ON {link}"
    return source


def _amount(amount: Amount, only: exp.Expr | None = None) -> exp.Expr:
    template = FUNCTIONS.get(amount.function, "QUANTILE_CONT($x, $at)") if amount.column else "COUNT(*)"
    sql = build(template, x=amount.column, at=amount.percentile / 100)
    return exp.Filter(this=sql, expression=exp.Where(this=only)) if only else sql


def draft_sql(workspace: Workspace, query: Query) -> str:
    """Kept short, since a small model has to copy it. It states the query's core; the typed tools add the rest."""

    def group(column: Column) -> exp.Expr:
        dated = column.temporal and query.grain in ("day", "week", "month", "quarter", "year")
        return build(f"DATE_TRUNC('{query.grain}', $x)", x=column) if dated else term(column)

    charted = [value for value in (query.chart or {}).values() if isinstance(value, Column)]
    groups, values = [group(column) for column in query.groups + query.per], [_amount(a) for a in query.amounts]
    chart = query.chart or {}
    if chart.get("kind") in ("bar", "line", "area", "pie") and chart.get("x"):
        value, function = chart.get("y"), chart.get("function", "auto")
        function = function if function != "auto" else "sum" if value and is_additive(value) else "mean"
        groups, values = [term(c) for c in charted if c is not value], [_amount(Amount(function, value))]
    if query.share_tests:
        part = _amount(query.amounts[0], exp.and_(*(condition_sql(workspace, test) for test in query.share_tests)))
        values = [build("100.0 * $part / $whole", part=part, whole=values[0])]
    if query.analysis == "correlation" and len(query.shown) == 2:
        values = [build("CORR($a, $b)", a=query.shown[0], b=query.shown[1])]
    plain = [] if values else list(dict.fromkeys(term(c) for c in [*query.shown, *charted, query.rank_by] if c))
    own = [test for test in query.tests if not query.absent or table_of(test.column) == query.table]
    tables = [query.table, *(table_of(column) for column in query.columns() if not query.absent)]
    select = exp.select(*groups, *values, *plain) if groups or values or plain else exp.select("*")
    select = select.distinct(distinct=query.distinct).from_("_source")
    if own:
        select = select.where(
            (exp.or_ if query.any_test else exp.and_)(*(condition_sql(workspace, test) for test in own))
        )
    if query.absent and (path := join_path(query.keys + workspace.relationships, [query.table], query.absent)):
        (_, ours), (other, theirs) = sorted(path[0].ends, key=lambda end: end[0] != query.table)
        tests = [test for test in query.tests if test not in own]
        inner = (
            f"SELECT {other}.{theirs} FROM {joined_tables(workspace, [other, *(table_of(t.column) for t in tests)])}"
        )
        inner += (
            f" WHERE {' AND '.join(condition_sql(workspace, test).sql('duckdb') for test in tests)}" if tests else ""
        )
        select = select.where(f"{ours} NOT IN ({inner})", dialect="duckdb")
    if query.without:
        key, lacking = query.without
        found = " AND ".join(condition_sql(workspace, test).sql("duckdb") for test in lacking)
        inner = f"SELECT {key.name} FROM {joined_tables(workspace, tables)} WHERE {found}"
        select = select.where(f"{key.name} NOT IN ({inner})", dialect="duckdb")
    if groups and values:
        select = select.group_by(*groups)
    if query.having and query.having[0] != "between":
        select = select.having(f"{values[0].sql('duckdb')} {query.having[0]} {query.having[1][0]}", dialect="duckdb")
    if query.order and (query.rank_by or values):
        select = select.order_by(ordered(query.rank_by or values[0], query.order == "highest"))
    select = select.limit(query.limit) if query.limit else select
    return select.sql("duckdb").replace("FROM _source", f"FROM {joined_tables(workspace, tables, query.keys)}", 1)
