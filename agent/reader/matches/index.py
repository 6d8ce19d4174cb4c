"""What is built once for each table, to match words against it."""

from weakref import WeakKeyDictionary

from tabletrace.workspace import Column, Table, Workspace

from ..defaults import yes_and_no
from ..phrase import Phrase, on_column
from .cells import Cells
from .headers import Headers
from .terms import sure_columns

MAX_NUMBER_LABELS = 60
NOTIONS = {
    "price": ["price|cost|fare"],
    "sold": ["quantity", "revenue"],
    "salary": ["salary|pay|income"],
    "rating": ["rating|score"],
}


class Index:
    def __init__(self, table: Table) -> None:
        self.table, self.headers, self.cells = table, Headers(table), Cells(table)


_INDEXES: WeakKeyDictionary[Workspace, dict[str, Index]] = WeakKeyDictionary()


def indexes_for(workspace: Workspace, tables: dict[str, Table]) -> list[Index]:
    """Built once for each version of a table."""
    kept = {name: old for name, old in _INDEXES.get(workspace, {}).items() if old.table is workspace.tables.get(name)}
    _INDEXES[workspace] = kept | {name: Index(table) for name, table in tables.items() if name not in kept}
    return [_INDEXES[workspace][name] for name in tables]


def column_phrases(table: Table, column: Column, **more: object) -> list[Phrase]:
    if flag := yes_and_no(table, column):
        return [on_column("flag", column, values=flag, **more)]
    phrase = on_column({"measure": "number", "time": "date"}.get(column.role, "label"), column, **more)
    # Numbers of few values can be labels too, as cylinders are.
    distinct = table.profiles[column.name].distinct
    few = (
        column.role == "measure"
        and not column.unit
        and not column.places
        and column.kind == "integer"
        and distinct <= min(MAX_NUMBER_LABELS, table.rows / 2)
    )
    return [phrase, phrase.but(kind="label", cost=phrase.cost + 0.3)] if few else [phrase]


def columns_about(indexes: list[Index], notion: str) -> list[Column]:
    """The number columns that a word such as "oldest" or "cheapest" is about."""
    names = NOTIONS.get(notion, [notion])
    return [column for index in indexes for name in names for column in sure_columns(index.headers, name)]
