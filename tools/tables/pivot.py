"""PIVOT as a plain SELECT. DuckDB's own creates a type to find the columns, which the guard cannot allow."""

from itertools import product
from math import prod

import sqlglot
from sqlglot import exp
from sqlglot.tokenizer_core import TokenType

from tabletrace.workspace import QueryError, Workspace, render

MAX_COLUMNS = 100
STATEMENT_STARTS = (TokenType.L_PAREN, TokenType.R_PAREN)
Heading = tuple[str, exp.Expr]
"""A column's name, and the condition on its rows."""


def without_pivots(workspace: Workspace, sql: str) -> str:
    """Any other SQL comes back as it is. The values are read under the guard, like every query."""
    if "pivot" not in sql.lower():
        return sql
    try:
        tree, *more = sqlglot.parse(_with_order_outside(sql), read="duckdb")
    except (sqlglot.errors.SqlglotError, RecursionError):
        return sql
    if more or tree is None or not _pivots(tree):
        return sql
    while pivots := _pivots(tree):
        # First those that read no other.
        pivot = next(p for p in pivots if not any(map(_pivots, [p.this, *_ctes_for(p)])))
        select = _as_select(workspace, pivot)
        tree = select if pivot is tree else tree
        pivot.replace(select)
    return render(tree)


def _with_order_outside(sql: str) -> str:
    """sqlglot cannot read ORDER BY or LIMIT after a PIVOT, so that one becomes a subquery."""
    tokens = sqlglot.tokenize(sql, "duckdb")
    for at, token in enumerate(tokens):
        if token.token_type != TokenType.PIVOT or (at and tokens[at - 1].token_type not in STATEMENT_STARTS):
            continue
        depth, has_keys = 0, False
        for later in tokens[at + 1 :]:
            depth += {TokenType.L_PAREN: 1, TokenType.R_PAREN: -1}.get(later.token_type, 0)
            has_keys = has_keys or (not depth and later.token_type == TokenType.ON)
            if depth < 0:
                break
            if has_keys and not depth and later.token_type in (TokenType.ORDER_BY, TokenType.LIMIT):
                before, pivot, after = sql[: token.start], sql[token.start : later.start], sql[later.start :]
                return _with_order_outside(f"{before} SELECT * FROM ({pivot}\n) {after}")
    return sql


def _pivots(tree: exp.Expr) -> list[exp.Pivot]:
    """The standard form, `FROM t PIVOT (… FOR x IN (…))`, lists its values and passes the guard as it is."""
    return [pivot for pivot in tree.find_all(exp.Pivot) if pivot.this and not pivot.args.get("unpivot")]


def _ctes_for(node: exp.Expr) -> list[exp.Expr]:
    own = node.args["with_"].expressions if node.args.get("with_") else []
    if isinstance(node, exp.CTE) and node.parent:
        holder = node.parent.parent
        outer = _ctes_for(holder.parent) if holder and holder.parent else []
        return [*outer, *node.parent.expressions[: node.index]]
    return [*(_ctes_for(node.parent) if node.parent else []), *own]


def _values(workspace: Workspace, pivot: exp.Pivot, value: exp.Expr, source: exp.Expr) -> list[str | None]:
    text = exp.cast(value.copy(), "TEXT")
    query = exp.select(text).from_(source.copy()).group_by(value.copy()).order_by(value.copy())
    if ctes := _ctes_for(pivot):
        query.set("with_", exp.With(expressions=[cte.copy() for cte in ctes]))
    return [row[0] for row in workspace.fetch(query, MAX_COLUMNS + 1)]


def _headings(workspace: Workspace, pivot: exp.Pivot, key: exp.Expr) -> list[Heading]:
    listed = key.expressions if isinstance(key, exp.In) else []
    value = key.this if isinstance(key, exp.In) else key.unalias()
    operand = value if isinstance(value, exp.Column | exp.Func) else exp.paren(value)
    if listed:
        return [(item.alias_or_name or item.sql("duckdb"), operand.eq(_as_literal(item.unalias()))) for item in listed]
    if isinstance(key, exp.In) and (query := key.args.get("query")):
        source = query.unnest().subquery(
            exp.TableAlias(this=exp.to_identifier("listed"), columns=[exp.to_identifier("v")])
        )
        values = _values(workspace, pivot, exp.column("v"), source)
    else:
        values = _values(workspace, pivot, value, pivot.this)
    return [
        ("blank", operand.is_(exp.null())) if text is None else (text or "empty", operand.eq(text)) for text in values
    ]


def _as_literal(item: exp.Expr) -> exp.Expr:
    return exp.Literal.string(item.name) if isinstance(item, exp.Column) else item


def _only_where(figure: exp.Expr, condition: exp.Expr) -> exp.Expr:
    holder = exp.paren(figure)
    for aggregate in list(holder.find_all(exp.AggFunc)):
        if isinstance(aggregate.parent, exp.Filter):
            aggregate.parent.expression.set("this", exp.and_(aggregate.parent.expression.this, condition))
        else:
            aggregate.replace(exp.Filter(this=aggregate.copy(), expression=exp.Where(this=condition.copy())))
    if not holder.find(exp.AggFunc):
        return exp.Filter(this=holder.this, expression=exp.Where(this=condition.copy()))
    return holder.unnest()


def _as_select(workspace: Workspace, pivot: exp.Pivot) -> exp.Select:
    figures = pivot.args.get("using") or [exp.Count(this=exp.Star())]
    keys = [_headings(workspace, pivot, key) for key in pivot.expressions]
    if prod(map(len, keys)) * len(figures) > MAX_COLUMNS:
        raise QueryError(f"This PIVOT would have over {MAX_COLUMNS} columns. Use GROUP BY, or list values with IN.")
    cells = []
    for headings, figure in product(product(*keys), figures):
        names = [name for name, _ in headings]
        if figure.alias or len(figures) > 1:
            names.append(figure.alias or figure.sql("duckdb").lower())
        cell = (
            _only_where(figure.unalias(), exp.and_(*(test for _, test in headings))) if headings else figure.unalias()
        )
        cells.append(exp.alias_(cell, "_".join(names) or "value", quoted=True))
    if group := pivot.args.get("group"):
        kept = [key.copy() for key in group.expressions]
    else:
        parts = [key.this if isinstance(key, exp.In) else key for key in pivot.expressions] + figures
        used = sorted({column.name.lower() for part in parts for column in part.find_all(exp.Column)})
        kept = [exp.Star(except_=[exp.column(name, quoted=True) for name in used])]
    select = exp.select(*kept, *cells).from_(pivot.this.copy()).order_by(exp.var("ALL"))
    select.set("group", exp.Group(all=True))
    select.set("with_", pivot.args.get("with_"))
    return select
