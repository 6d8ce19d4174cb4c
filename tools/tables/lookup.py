"""The look-up tool: which columns and values exist."""

import pyarrow as pa
from sqlglot import exp

from tabletrace.workspace import (
    Column,
    Facts,
    Profile,
    Relation,
    Workspace,
    build,
    clipped,
    counted,
    format_cell,
    name_words,
    named,
    nearest,
    ordered,
    select,
)

from ..analyses.numbers import row_count
from ..base import Arguments, Outcome, Tool

MAX_VALUES = 50


class LookupArguments(Arguments):
    source: str = ""
    column: str = ""
    search: str = ""


def contents(column: Column, profile: Profile | None, examples: int = 5) -> str:
    """A column's range, or its commonest values."""
    if profile is None:
        return ""
    if profile.low is not None:
        return f"{format_cell(profile.low, column)} to {format_cell(profile.high, column)}"
    return ", ".join(clipped(value, 40) for value in profile.values[:examples]) + (
        ", …" if len(profile.values) > examples else ""
    )


def _columns(workspace: Workspace, source: Relation, search: str) -> Outcome:
    close = nearest(" ".join(name_words(search)), [column.name for column in source.columns], 15) if search else None
    columns = source.columns if close is None else [source.column(name) for name in close]
    profiles = [workspace.profile(column) if source.name in workspace.tables else None for column in columns]
    cells = {
        "Column": [column.label for column in columns],
        "Name": [column.name for column in columns],
        "Type": [column.kind for column in columns],
        "Blanks": pa.array([profile.blanks if profile else None for profile in profiles], pa.int64()),
        "Distinct": pa.array([profile.distinct if profile else None for profile in profiles], pa.int64()),
        "Values": [contents(column, profile) for column, profile in zip(columns, profiles, strict=True)],
    }
    outputs = [Column(name=f"{label.lower()}_", label=label) for label in cells]
    facts = Facts(title=f"Columns of {source.name}", computed=True, rows_used=source.rows)
    result = workspace.keep(exp.Describe(this=exp.table_(source.name)), outputs, facts, data=pa.table(cells))
    return Outcome(
        f"{source.name} has {counted(source.rows, 'row')} and {counted(len(source.columns), 'column')}.", result
    )


def _lookup(workspace: Workspace, arguments: LookupArguments) -> Outcome:
    source = workspace.relation(arguments.source)
    if not arguments.column:
        return _columns(workspace, source, arguments.search)
    column, count = source.column(arguments.column), row_count()
    query = select(source.name, column, named(build("COUNT(*)"), count.name)).group_by("1")
    if arguments.search:
        likeness = build(
            "CONTAINS(LOWER(CAST($x AS TEXT)), $text) OR JARO_WINKLER_SIMILARITY(LOWER(CAST($x AS TEXT)), $text) > 0.8",
            x=column,
            text=arguments.search.lower(),
        )
        query = query.where(likeness)
    query = query.order_by(ordered(count, descending=True), ordered(column)).limit(MAX_VALUES)
    facts = Facts(title=f"Values of {column.label}", rows_used=source.rows)
    result = workspace.keep(query, [column.but(role="category", row_key=""), count], facts)
    cut = f"The {MAX_VALUES} commonest values" if result.rows == MAX_VALUES else counted(result.rows, "value")
    return Outcome(f"{cut} of {column.label}.", result)


LOOKUP = Tool(
    "lookup",
    "List a table's columns, or one column's values.",
    LookupArguments,
    _lookup,
)
