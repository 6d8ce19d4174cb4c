"""The cleaning tool."""

from pydantic import ConfigDict, Field

from tabletrace.workspace import Cleaning, CleaningStep, Workspace, counted, editing

from .base import Outcome, Tool


class CleanArguments(Cleaning):
    model_config = ConfigDict(extra="forbid")

    table: str = Field("", description="The loaded table to clean.")


def effect_of(step: CleaningStep) -> str:
    rows = f" Rows: {step.rows_before:,} to {step.rows_after:,}." if step.rows_before != step.rows_after else ""
    totals = "".join(f" Total {total.label}: {total.before} to {total.after}." for total in step.totals)
    return f"{counted(step.rows_changed, 'row')} changed.{rows}{totals or ' No total changed.'}"


def _clean(workspace: Workspace, arguments: CleanArguments) -> Outcome:
    step = editing.clean(workspace, arguments.table, Cleaning(**arguments.model_dump(exclude={"table"})))
    return Outcome(f"{step.description}: {effect_of(step)} It can be undone on the Data page.")


CLEAN = Tool(
    "clean",
    "Clean a table, only as the user asked: remove duplicates, fill or drop blanks, merge labels, change a type, "
    "drop or cap outliers, add a computed column, or unpivot. The step can be undone.",
    CleanArguments,
    _clean,
)
