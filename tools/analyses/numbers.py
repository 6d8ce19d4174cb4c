"""The columns that an analysis or a chart of rows works on."""

from collections.abc import Sequence

from sqlglot import exp

from tabletrace.query import Query, conditions_for_rows, run_query
from tabletrace.workspace import Column, QueryError, Relation, Workspace, as_float, build, name_words, select, term


def columns_for(workspace: Workspace, source: str, formulas: Sequence[str]) -> tuple[Relation, list[Column]]:
    """Rows that have these as plain columns: the source's own, or else a result made for the purpose."""
    defined = [name_words(definition.name) for definition in workspace.definitions]
    if source or len(workspace.tables) == 1:
        relation = workspace.relation(source)
        found = [
            relation.find(formula)
            for formula in formulas
            if is_name(formula, relation) and name_words(formula) not in defined
        ]
        if len(found) == len(formulas):
            columns = [column for column in found if column]
            formulas = [column.name for column in columns]
            if not conditions_for_rows(workspace, source, list(dict.fromkeys(formulas))):
                return relation, columns
    different = list(dict.fromkeys(formulas))
    query = Query.checked(show=different, where=conditions_for_rows(workspace, source, different))
    rows = run_query(workspace, query, source)
    if len(rows.columns) != len(different):
        raise QueryError("Give one column, or one formula, for each.")
    return rows, [rows.columns[different.index(formula)] for formula in formulas]


def is_name(formula: str, relation: Relation) -> bool:
    """ "a - b" has the same words as the column a_b."""
    column = relation.find(formula)
    return column is not None and (
        formula.casefold() == column.label.casefold() or formula.replace(" ", "_").isidentifier()
    )


def number_sql(column: Column, exact: bool = False) -> exp.Expr:
    if column.kind == "boolean":
        return build("CAST($x AS INT)", x=column)
    if not column.numeric:
        raise QueryError(
            f"{column.label} holds {column.kind} values, not numbers. Count it, or choose a number column."
        )
    return term(column) if exact else as_float(column)


def rows_once(source: Relation, measured: list[Column], beside: list[Column]) -> tuple[exp.Select, list[str]]:
    """The source's rows, without the repeats that a join gave the measured columns. Also gives a note."""
    keys = {column.row_key for column in measured}
    if "" in keys or not keys:
        return select(source.name), []
    window = exp.Window(this=exp.RowNumber(), partition_by=[*map(exp.column, sorted(keys)), *map(term, beside)])
    rows = f"rows of {measured[0].origin[0]}" if measured[0].origin else "rows"
    return select(source.name).qualify(window.eq(1)), [f"The join repeats {rows}, so each was counted once."]


def row_count() -> Column:
    return Column(name="row_count", label="Number of rows", kind="integer", role="measure", function="count")
