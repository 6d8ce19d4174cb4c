"""The steps of a plan that are about the data itself: its blanks and repeats, and cleaning a copy."""

from sqlglot import exp

from tabletrace.tools import Cell, Pen, Prose, plain
from tabletrace.workspace import (
    Cleaning,
    QueryError,
    Result,
    Table,
    Workspace,
    build,
    label_key,
    listed,
    named,
    quality,
    render,
    select,
)

from ...reasoners.stepwise import Steps
from ...run import Call

BLANKS_LISTED = 6


def safe_cleanings(workspace: Workspace, table: Table) -> list[Cleaning]:
    """Only what cannot lose real data: rows that repeat even their id, and labels apart only in case or spacing."""
    cleanings = [
        Cleaning(operation="merge_labels", columns=[name])
        for name, profile in table.profiles.items()
        if table.column(name).role == "category"
        if len(set(map(label_key, profile.values))) < len(profile.values)
    ]
    ids = [table.profiles[column.name].distinct for column in table.columns if column.role == "id"]
    if ids and 0.9 * table.rows <= max(ids) < table.rows:
        remedies = [finding.remedy for finding in quality.repeats_in(workspace, table)]
        cleanings += [remedy for remedy in remedies if remedy == Cleaning(operation="remove_duplicates")]
    return cleanings


def _repeats(table: Table) -> exp.Select:
    repeats = build("COUNT(*) - (SELECT COUNT(*) FROM ($rows))", rows=select(table.name).distinct())
    return select(table.name, named(repeats, "duplicate_rows"))


def repeated_rows(workspace: Workspace, table: Table) -> int:
    return int(workspace.fetch(_repeats(table))[0][0])


def check_quality(table: Table) -> Steps[tuple[Prose, list[Result]]]:
    pen = Pen()
    columns: Result = (
        yield Call("lookup", {"source": table.name}, "I will look at the columns and their blanks.")
    ).result

    def number(count: int) -> str:
        return pen.figure(f"{count:,}", Cell(result=columns.name))

    blanks = [f"{number(count)} in {plain(c.label)}" for c in table.columns if (count := table.profiles[c.name].blanks)]
    blanks = [*blanks[:BLANKS_LISTED], "some in other columns"] if blanks[BLANKS_LISTED:] else blanks
    text = f"The {plain(table.name)} table has {number(table.rows)} row{'' if table.rows == 1 else 's'}."
    text += f" Blank cells, which totals and averages skip: {listed(blanks)}." if blanks else " No cell is blank."
    if table.withheld:
        return pen.prose(text), [columns]
    call = Call("sql", {"query": render(_repeats(table))}, "Now the rows that repeat in every column.")
    repeats: Result = (yield call).result
    if count := repeats.preview[0][0]:
        figure = pen.figure(f"{count:,}", Cell(result=repeats.name, row=0, column=repeats.columns[0].name))
        text += f" {figure} {'row is an exact repeat' if count == 1 else 'rows are exact repeats'} of another."
    else:
        text += " No row is repeated."
    return pen.prose(text), [columns, repeats]


def clean_copy(workspace: Workspace, table: Table) -> Steps[tuple[Prose, list[Result]]]:
    done = []
    for cleaning in safe_cleanings(workspace, table):
        arguments = {"source": table.name, **cleaning.model_dump(exclude_defaults=True)}
        done.append((yield Call("clean_copy", arguments, "This is safe to clean, on the plan's own copy.")))
    if not done:
        raise QueryError("There is nothing that is safe to clean unasked.")
    return Prose(" ".join(observation.summary for observation in done)), [observation.result for observation in done]
