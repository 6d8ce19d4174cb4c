"""The formula for a definition that is given in words."""

from tabletrace.workspace import QueryError, Workspace, listed, name_words

from ..reading import Unanswerable
from .deciding import read
from .mentions import mentions_in
from .phrase import Field

PLAIN = {"number", "test", "when", "recurring", "bound", "absent", "rows", "record"}


def formula_for(workspace: Workspace, name: str, meaning: str) -> tuple[str, str]:
    """The formula, and its table."""
    others = [found for found in workspace.definitions if name_words(found.name) != name_words(name)]
    workspace = workspace.with_definitions(others)
    found = mentions_in(workspace, meaning)
    if found.unplaced:
        raise QueryError(
            f"Nothing was saved: {listed([f'“{words}”' for words in found.unplaced])} could not be placed."
        )
    values = [
        *(formula.partition(" AS ")[0] for formula in found.formulas),
        *(str(Field.of(column)) for column in found.columns),
    ]
    if not values:
        # "Revenue means excluding test accounts" narrows what the word means already.
        own = mentions_in(workspace, name)
        values = [str(Field.of(column)) for column in own.columns[:1] if column.role == "measure" and not own.unplaced]
    if found.kinds <= PLAIN and len(values) < 2 and (values or found.where):
        if not values:
            return found.where, found.table
        return f"CASE WHEN {found.where} THEN {values[0]} END" if found.where else values[0], found.table
    try:
        reading, *more = read(workspace, meaning)
    except Unanswerable as refusal:
        raise QueryError(f"Nothing was saved. {refusal.text}") from refusal
    query = reading.query
    if (
        more
        or reading.tool
        or query != query.but(by=(), limit=0, having="")
        or len(query.show) != 1
        or not isinstance(query.table, str)
    ):
        raise QueryError("A definition is one figure, one number column or a condition, with no groups or ranking.")
    figure = query.show[0].partition(" AS ")[0]
    return f"({figure}) FILTER (WHERE {query.where})" if query.where else figure, query.table
