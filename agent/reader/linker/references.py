"""A column that refers to another table stands for that table: "who wrote it" asks for an author, not a number."""

from tabletrace.workspace import ID_WORDS, Workspace, singular

from .tokens import Token
from .words import key_of


def follow_references(workspace: Workspace, tokens: list[Token]) -> None:
    named = {token.table for token in tokens if token.tag == "table"}
    for at, token in enumerate(tokens):
        column = token.column() if token.tag == "column" else None
        if not column or not column.origin or (column.role, column.kind) != ("id", "integer"):
            continue
        if ID_WORDS & {singular(word) for word in key_of(token.text.replace("_", " "))}:
            continue
        links = [link for link in workspace.relationships if link.table == column.origin[0]]
        parent = next((link.parent for link in links if link.column == column.name), "")
        if not parent:
            # In "who leads the project", lead_id relates two tables in a way that no known key does.
            relates = at and tokens[at - 1].tag in ("ask", "it") and tokens[at - 1].meaning in ("who", "")
            if relates and len(named) > 1 and not workspace.tables[column.origin[0]].is_unique(column):
                token.tag, token.soft = "unknown", False
        elif parent in named or token.score > 0.7:
            token.via = column
            token.tag, token.table, token.columns = "verb" if parent in named else "table", parent, []
            token.soft = False
