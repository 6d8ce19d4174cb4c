"""Checks on SQL that was written freehand: what it filters on, and whether a join inflates a total."""

from contextlib import suppress

from sqlglot import exp

from tabletrace.workspace import QueryError, Workspace, build, counted, named

from .lineage import behind, resolve, scope_of, sources_of

INFLATED_BY_REPEATS = (exp.Sum, exp.Avg, exp.Median, exp.Stddev, exp.StddevSamp, exp.PercentileCont)


def over_same_rows(query: exp.Select, *outputs: exp.Expr) -> exp.Select:
    """The outputs over the rows that `query` works on, before it groups them."""
    rows = exp.Select(expressions=list(outputs))
    for part in ("from_", "joins", "where"):
        value = query.args.get(part)
        rows.set(part, [join.copy() for join in value] if isinstance(value, list) else value and value.copy())
    holder = query
    while holder is not None and not holder.args.get("with_"):
        holder = holder.parent_select  # type: ignore[assignment]
    rows.set("with_", holder.args["with_"].copy() if holder else None)
    return rows


def rows_used(workspace: Workspace, query: exp.Expr) -> int | None:
    if isinstance(query, exp.Select) and sources_of(query):
        with suppress(QueryError):
            return int(workspace.fetch(over_same_rows(query, build("COUNT(*)")))[0][0])
    return None


def in_any_group(workspace: Workspace, query: exp.Select, test: exp.Expr, numbered: str = "") -> bool:
    """Whether a test of a group's rows holds for any group. `_row` tells apart the rows of the source `numbered`."""
    group = query.args.get("group")
    groups = over_same_rows(query, *(output.copy() for output in query.expressions if group), named(test, "_holds"))
    groups.set("group", group and group.copy())
    for source in sources_of(groups):
        if numbered and source.alias_or_name.lower() == numbered:
            rows = exp.select("*", named(build("ROW_NUMBER() OVER ()"), "_row")).from_(source.copy())
            source.replace(rows.subquery(numbered))
    try:
        return bool(workspace.fetch(exp.select("BOOL_OR(_holds)").from_(groups.subquery()))[0][0])
    except QueryError:
        # A correlated subquery cannot run on its own, and an inner query may have left out a column of the test.
        return False


def join_faults(workspace: Workspace, tree: exp.Expr) -> tuple[list[str], list[str]]:
    """Warnings about totals over repeated rows, and notes about rows that a join drops."""
    warnings, notes = [], []
    for query in tree.find_all(exp.Select):
        scope = scope_of(workspace, query)
        for total in query.find_all(*INFLATED_BY_REPEATS):
            used = [(reference, found[1]) for reference in _values_in(total) if (found := resolve(reference, scope))]
            if total.parent_select is not query or not used or total.find(exp.Distinct):
                continue
            # A product such as qty * price is sound as long as one of its tables is not repeated.
            if all(column.row_key or _is_value_repeated(workspace, reference) for reference, column in used):
                label = used[0][1].label
                warnings.append(
                    f"A join repeats the rows that {label} comes from, so {total.sql('duckdb')} counts some of them"
                    " more than once. Aggregate before joining, or filter with IN or EXISTS."
                )
        notes += _dropped(workspace, query)
    return list(dict.fromkeys(warnings)), notes


def _values_in(formula: exp.Expr) -> list[exp.Column]:
    """Without the columns that it only tests."""
    nodes = formula.walk(prune=lambda node: isinstance(node, exp.Predicate | exp.Query))
    return [node for node in nodes if isinstance(node, exp.Column)]


def _is_value_repeated(workspace: Workspace, reference: exp.Column) -> bool:
    query = reference.parent_select
    found = resolve(reference, scope_of(workspace, query)) if query else None
    if query and found and is_repeated(workspace, query, found[0]):
        return True
    # The join may lie in an inner query or an earlier result that passes its rows on.
    formula = behind(workspace, reference)
    inner = formula.parent_select if isinstance(formula, exp.Expr) else None
    if not (isinstance(formula, exp.Expr) and inner) or inner is query or not passes_rows_on(inner):
        return False
    values = _values_in(formula)
    return bool(values) and all(_is_value_repeated(workspace, value) for value in values)


def passes_rows_on(query: exp.Select) -> bool:
    """A window may be there to pick one row of several."""
    combines = any(output.find(exp.AggFunc, exp.Window) for output in query.expressions)
    return not combines and not any(query.args.get(part) for part in ("group", "distinct", "qualify"))


def is_repeated(workspace: Workspace, query: exp.Select, alias: str) -> bool:
    """Whether a join gives a row of this source twice in one group."""
    test = build("COUNT(_row) > COUNT(DISTINCT _row)")
    return bool(query.args.get("joins")) and in_any_group(workspace, query, test, alias)


def _dropped(workspace: Workspace, query: exp.Select) -> list[str]:
    names = {source.name.lower() for source in sources_of(query) if isinstance(source, exp.Table)}
    if any(join.side for join in query.args.get("joins") or []):
        return []
    notes = []
    for link in workspace.relationships:
        if {link.table, link.parent} <= names and link.matched < 1:
            keys = exp.select(build("CAST($x AS TEXT)", x=exp.column(link.key))).from_(link.parent)
            found = build("CAST($x AS TEXT)", x=exp.column(link.column)).isin(query=keys)
            lost = exp.select("COUNT(*)").from_(link.table).where(build("NOT COALESCE($x, FALSE)", x=found))
            rows = counted(workspace.fetch(lost)[0][0], "row")
            notes.append(f"{rows} of {link.table} had no match in {link.parent}: left out.")
    return notes


def filters_in(tree: exp.Expr) -> list[str]:
    """The outermost query's conditions, as written."""
    clauses = [tree.args.get(part) for part in ("where", "having")] if isinstance(tree, exp.Select) else []
    return [clause.this.sql("duckdb") for clause in clauses if clause]
