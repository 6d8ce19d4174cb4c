"""Named measures and filters, read from the analyst's words and tried on the data before they are kept."""

import re

from tabletrace.tools import predicate_for
from tabletrace.workspace import Condition, Definition, QueryError, Workspace, listed

from .reader.grammar.clause import ClauseReader
from .reader.linker import Stream, link, table_of
from .reader.parsed import Unanswerable

REQUESTS = (
    re.compile(r"(?i)(?:please )?define (?P<name>.{1,60}?) (?:as|to be|to mean) (?P<meaning>.+)"),
    re.compile(r"(?i)(?!wh|how)(?P<name>[^?]{1,40}?) (?:means|is defined as|should mean) (?P<meaning>[^?]+)"),
)


def definition_request(question: str) -> tuple[str, str] | None:
    """The name and meaning in "define revenue as amt_usd without cancelled orders"."""
    for pattern in REQUESTS:
        if match := pattern.fullmatch(question.strip().rstrip(".")):
            return match["name"].strip("\"'“” "), match["meaning"]
    return None


def define(workspace: Workspace, name: str, meaning: str) -> str:
    """Saves the definition and says how it was read. Raises QueryError unless every word finds its place."""
    name = name.strip()
    if not name or not meaning.strip():
        raise QueryError("A definition needs a name and a meaning.")
    linked = link(workspace, meaning)
    reader = ClauseReader(workspace, Stream(meaning, linked.tokens), linked.table)
    try:
        phrases = reader.read()
    except Unanswerable as error:
        raise QueryError(error.text) from error
    if unplaced := reader.unplaced():
        raise QueryError(f"Nothing was saved: {listed([f'“{token.text}”' for token in unplaced])} could not be placed.")
    tests, columns = phrases.conditions.tests, [amount.column for amount in phrases.amounts if amount.column]
    if not columns:
        # "Revenue means excluding test accounts" narrows what the word means already.
        columns = [column for column in link(workspace, name).columns()[:1] if column.role == "measure"]
    simple = len(columns) < 2 and all(amount.function in ("", "sum") for amount in phrases.amounts)
    if not simple or phrases.groups or phrases.extremes or phrases.conditions.any_test or not (columns or tests):
        raise QueryError("A definition is one number column, conditions, or both: “amount without cancelled orders”.")
    if any(test.against_mean for test in tests) or phrases.conditions.absent or phrases.conditions.having:
        raise QueryError("A definition's conditions must compare columns with plain values.")
    conditions, words = [], []
    for test in tests:
        condition = Condition.model_validate(
            {"column": test.column.name, "operator": test.operator, "values": test.values}
        )
        words += predicate_for(workspace, workspace.tables[table_of(test.column)], [condition]).words
        conditions.append((table_of(test.column), condition))
    table = table_of(columns[0] if columns else tests[0].column)
    reading = (columns[0].label if columns else f"rows of {table}") + (f" where {listed(words)}" if words else "")
    saved = Definition(
        name=name, table=table, meaning=reading, column=columns[0].name if columns else "", conditions=conditions
    )
    with workspace.change() as change:
        change.learn(definitions=[*_others(workspace, name), saved])
    return reading


def forget(workspace: Workspace, name: str) -> None:
    with workspace.change() as change:
        change.learn(definitions=_others(workspace, name))


def _others(workspace: Workspace, name: str) -> list[Definition]:
    return [definition for definition in workspace.definitions if definition.name.casefold() != name.casefold()]
