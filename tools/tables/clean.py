"""The cleaning tool."""

from pydantic import ConfigDict, Field

from tabletrace.query import computed_column
from tabletrace.workspace import (
    Cleaning,
    CleaningStep,
    Facts,
    Measurement,
    QueryError,
    Relation,
    Table,
    Workspace,
    counted,
    editing,
    rewrite,
)

from ..base import Outcome, Source, Tool


class CleanArguments(Cleaning):
    model_config = ConfigDict(extra="forbid")

    table: str = Field("", description="The loaded table to clean.")


class CopyArguments(Cleaning):
    model_config = ConfigDict(extra="forbid")

    source: Source = ""


def effect_of(step: CleaningStep) -> str:
    rows = f" Rows: {step.rows_before:,} to {step.rows_after:,}." if step.rows_before != step.rows_after else ""
    totals = "".join(f" Total {total.label}: {total.before} to {total.after}." for total in step.totals)
    return f"{counted(step.rows_changed, 'row')} changed.{rows}{totals or ' No total changed.'}"


def _clean(workspace: Workspace, arguments: CleanArguments) -> Outcome:
    step = editing.clean(
        workspace, arguments.table, Cleaning(**arguments.model_dump(exclude={"table"})), computed_column
    )
    return Outcome(f"{step.description}: {effect_of(step)} It can be undone on the Data page.")


def _loaded_table(workspace: Workspace, source: Relation, cleaning: Cleaning) -> Table | None:
    origins = (source.column(name).origin for name in cleaning.columns)
    return next((workspace.tables.get(origin[0]) for origin in origins if origin), None)


def _clean_copy(workspace: Workspace, arguments: CopyArguments) -> Outcome:
    source, cleaning = workspace.relation(arguments.source), Cleaning(**arguments.model_dump(exclude={"source"}))
    whole_rows = cleaning.operation == "remove_duplicates" and not cleaning.columns
    if whole_rows and any(table.withheld for table in workspace.tables.values()):
        raise QueryError("Some columns are hidden, so rows that look alike may differ. Name the key columns.")
    change = rewrite(cleaning, source, workspace, _loaded_table(workspace, source, cleaning), computed_column)
    measurement = Measurement(source, change, workspace.fetch)
    retyped = cleaning.columns[:1] if cleaning.operation in ("change_type", "fill_blanks", "merge_labels") else []
    # The table's profile no longer tells which values these columns hold.
    stale = {source.column(name).name for name in retyped if cleaning.value}
    columns = [column.but(origin=None) if column.name in stale else column for column in change.columns]
    facts = Facts(title="Cleaned copy", notes=[f"On a copy of the data: {change.description}."])
    result = workspace.keep(change.query, columns, facts, store=True)
    return Outcome(f"{change.description}: {effect_of(measurement.step(cleaning, result, result.sql))}", result)


CLEAN_COPY = Tool(
    "clean_copy",
    "Clean the plan's own copy of a table: remove duplicates, fill or drop blanks, merge labels, change a type, "
    "drop or cap outliers, add a computed column, or unpivot. From then on, the table's name means that copy.",
    CopyArguments,
    _clean_copy,
)
CLEAN = Tool(
    "clean",
    "Clean a table, only as the user asked: remove duplicates, fill or drop blanks, merge labels, change a type, "
    "drop or cap outliers, add a computed column, or unpivot. The step can be undone.",
    CleanArguments,
    _clean,
)
