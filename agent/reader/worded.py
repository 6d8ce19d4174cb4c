"""The formula for a definition that is given in words."""

from tabletrace.workspace import QueryError, Workspace, listed

from ..reading import Unanswerable
from .adapter import condition_of
from .grammar.clause import ClauseReader
from .linker import Stream, link, table_of


def formula_for(workspace: Workspace, name: str, meaning: str) -> tuple[str, str]:
    """The formula, and its table."""
    workspace = workspace.with_definitions([found for found in workspace.definitions if found.kind == "condition"])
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
    plain = not (phrases.conditions.any_test or phrases.conditions.absent or phrases.conditions.having)
    if not simple or not plain or phrases.groups or phrases.extremes or not (columns or tests):
        raise QueryError("In words, a definition is one number column, conditions, or both. For more, write a formula.")
    table = table_of(columns[0] if columns else tests[0].column)
    where = condition_of(workspace, table, tests)
    if not columns:
        return where, table
    return f"CASE WHEN {where} THEN {table}.{columns[0].name} END" if where else f"{table}.{columns[0].name}", table
