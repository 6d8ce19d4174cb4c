"""The join tool. It audits the keys first, so that later totals are not inflated or silently short."""

from dataclasses import dataclass
from typing import Literal

from sqlglot import exp

from tabletrace.workspace import (
    Column,
    Facts,
    QueryError,
    Relation,
    Result,
    Table,
    Workspace,
    build,
    counted,
    format_cell,
    is_additive,
    key_premise,
    listed,
    named,
    safe_name,
    select,
    term,
)

from ..base import Arguments, Outcome, Tool


class JoinArguments(Arguments):
    left: str
    right: str
    left_on: str = ""
    right_on: str = ""
    keep: Literal["all", "matched", "with_match", "without_match"] = "all"


@dataclass(frozen=True)
class Audit:
    joined_rows: int
    unmatched_rows: int
    unmatched_total: object
    left_repeats: bool
    right_repeats: bool
    duplicate_keys: int


def _keys(workspace: Workspace, left: Relation, right: Relation, arguments: JoinArguments) -> tuple[Column, Column]:
    if arguments.left_on or arguments.right_on:
        return left.column(arguments.left_on or arguments.right_on), right.column(
            arguments.right_on or arguments.left_on
        )
    lefts, rights = ({column.origin: column for column in reversed(side.columns)} for side in (left, right))
    for link in workspace.relationships:
        child, parent = (link.table, link.column), (link.parent, link.key)
        for ours, theirs in ((child, parent), (parent, child)):
            if ours in lefts and theirs in rights:
                if link.also:
                    raise QueryError(
                        "These join on several columns. Name the other table's columns in a formula: it is joined by"
                        " itself."
                    )
                return lefts[ours], rights[theirs]
    known = "; ".join(map(str, workspace.relationships[:20])) or "none"
    raise QueryError(f"No known key joins {left.name} to {right.name}. Give left_on and right_on. Known keys: {known}.")


def _comparable(key: Column, other: Column, table: str = "") -> exp.Expr:
    cell = exp.column(key.name, table or None)
    return cell if key.kind == other.kind or (key.numeric and other.numeric) else build("CAST($x AS TEXT)", x=cell)


def _audit(
    workspace: Workspace, left: Relation, right: Relation, keys: tuple[Column, Column], amount: Column | None
) -> Audit:
    total = build("SUM($x)", x=amount) if amount else term(0)
    ours = select(left.name, named(_comparable(*keys), "k"), build("COUNT(*) AS n"), named(total, "total"))
    theirs = select(right.name, named(_comparable(keys[1], keys[0]), "k"), build("COUNT(*) AS n"))
    query = build(
        "SELECT COALESCE(SUM(a.n * b.n), 0), COALESCE(SUM(a.n) FILTER (WHERE b.n IS NULL), 0),"
        " SUM(a.total) FILTER (WHERE b.n IS NULL), COALESCE(MAX(b.n) > 1, FALSE),"
        " COALESCE(MAX(a.n) FILTER (WHERE b.n > 0) > 1, FALSE), COUNT(*) FILTER (WHERE b.n > 1)"
        " FROM a LEFT JOIN b USING (k)"
    )
    assert isinstance(query, exp.Select)
    joined, unmatched, *rest = workspace.fetch(query.with_("a", ours.group_by("1")).with_("b", theirs.group_by("1")))[0]
    return Audit(int(joined), int(unmatched), *rest)


class _Side:
    """One side's columns under their joined names, with a key for its rows where the join repeats them."""

    def __init__(
        self, workspace: Workspace, relation: Relation, alias: str, repeats: bool, taken: list[Column]
    ) -> None:
        self.source: exp.Expr = exp.table_(relation.name, alias=alias)
        columns = list(relation.columns)
        own = next((column for column in columns if not column.row_key), columns[0])
        owner = own.origin[0] if own.origin else relation.name
        identity = next((c for c in columns if c.role == "id" and _is_unique(workspace, relation, c)), None)
        if repeats and identity is None:
            name = safe_name(f"{owner}_row", {column.name for column in columns})
            identity = Column(name=name, label=f"{owner} row", kind="integer", role="id")
            numbered = select(relation.name, exp.Star(), named(build("ROW_NUMBER() OVER ()"), name))
            self.source, columns = numbered.subquery(alias), [*columns, identity]
        labels, names = {column.label for column in taken}, {}
        used = {column.name for column in taken}
        for column in columns:
            prefix = column.origin[0] if column.origin else relation.name
            clash = column.name in used
            names[column.name] = (
                safe_name(f"{prefix}_{column.name}", used | {c.name for c in columns}) if clash else column.name
            )
            used.add(names[column.name])
        self.outputs = [named(exp.column(column.name, alias), names[column.name]) for column in columns]
        self.columns = [
            column.but(
                name=names[column.name],
                label=f"{column.label} ({(column.origin or [owner])[0]})" if column.label in labels else column.label,
                row_key=names.get(column.row_key or (identity.name if repeats and identity else ""), ""),
            )
            for column in columns
        ]


def _is_unique(workspace: Workspace, relation: Relation, column: Column) -> bool:
    """Filters keep a table's unique column unique; a repeating join marks it with a row key."""
    table = workspace.tables.get(column.origin[0]) if column.origin else None
    if not column.origin or table is None or column.row_key or not table.find(column.origin[1]):
        return False
    plain = isinstance(relation, Table) or (isinstance(relation, Result) and len(relation.versions) == 1)
    return plain and table.is_unique(table.column(column.origin[1])) and not any(c.function for c in relation.columns)


def _join(workspace: Workspace, arguments: JoinArguments) -> Outcome:
    left, right = workspace.relation(arguments.left), workspace.relation(arguments.right)
    ours, theirs = keys = _keys(workspace, left, right, arguments)
    on = _comparable(ours, theirs, "a").eq(_comparable(theirs, ours, "b"))
    other = theirs.origin[0] if theirs.origin else right.name
    known = [link for link in workspace.relationships if link.ends == {ours.origin, theirs.origin}]
    premises = key_premise(known[0]) if known else {}
    if arguments.keep in ("with_match", "without_match"):
        found = exp.Exists(this=exp.select("1").from_(exp.table_(right.name, alias="b")).where(on))
        wanted = arguments.keep == "with_match"
        query = exp.select("*").from_(exp.table_(left.name, alias="a")).where(found if wanted else exp.not_(found))
        words = f"there is {'a' if wanted else 'no'} matching row in {other}"
        if isinstance(right, Result) and right.scope:
            owner = f"the {ours.label} has" if ours.origin == theirs.origin else "there is"
            words = f"{owner} {'a' if wanted else 'no'} row in {other} where {listed(right.scope)}"
        facts = Facts(title=f"Rows where {words}", scope=[words], only_consulted=right.name, premises=premises)
        result = workspace.keep(query, left.columns, facts)
        return Outcome(f"Kept {result.rows:,} of {counted(left.rows, 'row')}.", result)

    amounts = [column for column in left.columns if is_additive(column) and not column.row_key]
    amount = max(amounts, key=lambda column: (bool(column.unit), column.kind == "decimal"), default=None)
    audit = _audit(workspace, left, right, keys, amount)
    if left.rows and right.rows and not audit.joined_rows and isinstance(left, Table) and isinstance(right, Table):
        raise QueryError(f"No {ours.name} of {left.name} matches a {theirs.name} of {right.name}. Check the keys.")
    first = _Side(workspace, left, "a", audit.left_repeats, [])
    second = _Side(workspace, right, "b", audit.right_repeats, first.columns)
    query = exp.select(*first.outputs, *second.outputs).from_(first.source)
    query = query.join(second.source, on=on, join_type="left" if arguments.keep == "all" else "inner")
    rows = audit.joined_rows + audit.unmatched_rows * (arguments.keep == "all")
    facts = Facts(title=f"{left.name} joined to {right.name}", rows_used=rows, premises=premises)
    looks_up = not any(
        (link.parent, link.key) == ours.origin and link.table == other for link in workspace.relationships
    )
    if looks_up and audit.duplicate_keys:
        facts.notes.append(f"{other} has {counted(audit.duplicate_keys, 'repeated value')} of {theirs.label}.")
    if looks_up and audit.unmatched_rows:
        holding = f", with {amount.label} of {format_cell(audit.unmatched_total, amount)}," if amount else ""
        fate = "kept with blanks" if arguments.keep == "all" else "left out"
        facts.notes.append(f"{counted(audit.unmatched_rows, 'row')}{holding} had no match in {other}: {fate}.")
    result = workspace.keep(query, first.columns + second.columns, facts, rows=rows)
    repeated = [side.name for side, repeats in ((left, audit.left_repeats), (right, audit.right_repeats)) if repeats]
    caution = f" Rows of {' and '.join(repeated)} repeat; the typed tools count each once, but SQL would not."
    return Outcome(f"Joined on {ours.name} = {theirs.name}: {counted(rows, 'row')}.{caution * bool(repeated)}", result)


JOIN = Tool(
    "join",
    "Join results, or keep left's rows by match. Known keys are optional.",
    JoinArguments,
    _join,
)
