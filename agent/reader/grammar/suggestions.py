"""Questions worth asking of the loaded tables, each checked against the grammar first."""

from collections.abc import Iterator

from tabletrace.workspace import Column, QueryError, Table, Workspace, is_additive, singular

from ...reading import Unanswerable
from ..linker import Linked, link, rewordings
from ..linker.meanings import flag_values, main_amount, names_rows, tables_near
from .understanding import understand

MAX_CATEGORIES = 25


def suggest(workspace: Workspace, count: int = 4, near: str = "") -> list[str]:
    """`near` is a question whose columns the suggestions should prefer."""
    if not workspace.tables:
        return []
    linked = link(workspace, near)
    preferred = linked.columns()
    table = (
        workspace.tables[linked.table] if preferred else max(workspace.tables.values(), key=lambda table: table.rows)
    )
    found = [question for question in _with_rows_for_unknown(near, linked) if _reads(workspace, question, [])]
    for question, columns in _candidates(workspace, table, preferred):
        if question not in found and _reads(workspace, question, columns):
            found.append(question)
        if len(found) == count:
            break
    return found


def _reads(workspace: Workspace, question: str, columns: list[Column]) -> bool:
    try:
        used = [column for query in understand(workspace, question, []).queries for column in query.columns()]
    except (Unanswerable, QueryError):
        return False
    return {column.origin for column in columns} <= {column.origin for column in used}


def _with_rows_for_unknown(question: str, linked: Linked) -> list[str]:
    """One unknown plural is often just the asker's word for the rows, as "passengers" is. They can say so."""
    unknown = [token for token in linked.tokens if token.tag == "unknown"]
    is_plural = len(unknown) == 1 and unknown[0].text.isalpha() and singular(unknown[0].text) != unknown[0].text
    return rewordings(question, unknown[0], ["rows"]) if is_plural else []


def _candidates(workspace: Workspace, table: Table, preferred: list[Column]) -> Iterator[tuple[str, list[Column]]]:
    def distinct(column: Column) -> int:
        profile = workspace.profile(column)
        return profile.distinct if profile else 0

    def name(column: Column) -> str:
        return column.label.replace("_", " ")

    reachable = [
        column for near in tables_near(workspace, table.name)[:4] for column in near.columns if distinct(column) > 1
    ]
    reachable.sort(key=lambda column: column not in preferred)
    amount = main_amount(workspace, table.name)
    measures = [column for column in reachable if column.role == "measure" and column in table.columns + preferred]
    measures.sort(key=lambda column: (column not in preferred, column is not amount, distinct(column) < 3))
    categories = [c for c in reachable if c.role == "category" and distinct(c) <= MAX_CATEGORIES]
    categories.sort(key=lambda column: column not in preferred and names_rows(workspace, column))
    labels = [c for c in reachable if c.role in ("category", "text") and distinct(c) > 5]
    dates = [column for column in reachable if column.role == "time"]
    for measure in measures[:1]:
        how = "total" if is_additive(measure) else "average"
        phrase = name(measure) if name(measure).lower().startswith(how) else f"{how} {name(measure)}"
        phrase = f"{name(measure)} rate" if flag_values(workspace, measure) else phrase
        for category in categories[:1]:
            yield f"{phrase[0].upper()}{phrase[1:]} by {name(category)}", [measure, category]
        for date in dates[:1]:
            yield f"Plot {phrase} by {name(date)}" if len(dates) > 1 else f"Plot {phrase} over time", [measure, date]
        for label in labels[:1]:
            yield f"Top 3 {name(label)} by {phrase}", [measure, label]
        for other in [column for column in measures[1:] if distinct(column) > 2][:1]:
            yield f"Correlation between {name(measure)} and {name(other)}", [measure, other]
        if distinct(measure) > 2:
            yield f"Histogram of {name(measure)}", [measure]
    for category in categories[:3]:
        yield f"Number of rows by {name(category)}", [category]
    yield "What is in this file?", []
