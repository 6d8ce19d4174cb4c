"""Questions worth asking of the loaded tables. Each is read first, so that it is sure to get an answer."""

from collections.abc import Iterator

from tabletrace.workspace import Column, Table, Workspace, is_additive, spoken, traits_of

from ..reader import looked_up_from, main_amounts, main_dates, mentions_in, read, yes_and_no
from ..reading import Unanswerable

MAX_CATEGORIES = 25


def suggest(workspace: Workspace, count: int = 4, near: str = "") -> list[str]:
    """`near` is a question whose columns the suggestions should prefer."""
    if not workspace.tables:
        return []
    mentioned, found = mentions_in(workspace, near[:300]), list[str]()
    for question in _questions(workspace, workspace.tables[mentioned.table], mentioned.columns):
        if question not in found and _is_read(workspace, question):
            found.append(question)
        if len(found) == count:
            break
    return found


def _is_read(workspace: Workspace, question: str) -> bool:
    try:
        return bool(read(workspace, question))
    except Unanswerable:
        return False


def _is_in_several_currencies(workspace: Workspace, column: Column) -> bool:
    return bool(column.origin and traits_of(workspace, workspace.tables[column.origin[0]]).currency(column))


def _questions(workspace: Workspace, table: Table, preferred: list[Column]) -> Iterator[str]:
    def distinct(column: Column) -> int:
        profile = workspace.profile(column)
        return profile.distinct if profile else 0

    near = [
        column
        for other in looked_up_from(workspace, table.name)[:4]
        for column in other.columns
        if distinct(column) > 1
    ]
    near.sort(key=lambda column: column not in preferred)
    amounts = main_amounts(table)
    measures = [column for column in near if column.role == "measure" and column in table.columns + preferred]
    measures.sort(key=lambda column: (column not in preferred, column not in amounts, distinct(column) < 3))
    categories = [spoken(c.label) for c in near if c.role == "category" and distinct(c) <= MAX_CATEGORIES]
    labels = [spoken(c.label) for c in near if c.role in ("category", "text") and distinct(c) > 5]
    dates = main_dates(workspace, table.name)
    for measure in measures[:1]:
        name, how = spoken(measure.label), "total" if is_additive(measure) else "average"
        is_flag = measure in table.columns and yes_and_no(table, measure)
        figure = f"{name} rate" if is_flag else name if name.lower().startswith(how) else f"{how} {name}"
        yield from (f"{figure[0].upper()}{figure[1:]} by {category}" for category in categories[:1])
        if dates:
            yield f"Plot {figure} by {spoken(dates[0].label)}" if len(dates) > 1 else f"Plot {figure} over time"
        yield from (f"Top 3 {label} by {figure}" for label in labels[:1])
        if _is_in_several_currencies(workspace, measure):
            break
        others = [c for c in measures[1:] if distinct(c) > 2 and not _is_in_several_currencies(workspace, c)]
        yield from (f"Correlation between {name} and {spoken(other.label)}" for other in others[:1])
        if distinct(measure) > 2:
            yield f"Histogram of {name}"
    yield from (f"Number of rows by {category}" for category in categories[:3])
    yield "What is in this file?"
