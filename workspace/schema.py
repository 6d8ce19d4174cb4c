"""What the catalog knows about columns, tables and results."""

import datetime as dt
from collections.abc import Callable
from decimal import Decimal
from typing import Any, Literal, Self

import pyarrow as pa
from pydantic import BaseModel, Field, model_validator

from .errors import QueryError
from .names import fold, name_words, nearest

Kind = Literal["integer", "decimal", "float", "text", "date", "timestamp", "boolean"]
Role = Literal["measure", "category", "time", "id", "text"]
Nature = Literal["amount", "typical", "rate", "level", "id", "label"]
"""How values combine. An amount adds up; a typical value can, but is usually averaged; a rate or price never does;
a level is taken at its latest date."""
Row = list[Any]
NO_END = dt.date(2999, 1, 1)
"""Dates from here on, such as 9999-12-31, are how systems write that something has not ended."""

_DECODERS: dict[Kind, Callable[[str], Any]] = {
    "integer": int,
    "decimal": Decimal,
    "date": dt.date.fromisoformat,
    "timestamp": dt.datetime.fromisoformat,
}


def decode(cell: Any, kind: Kind) -> Any:
    """A cell's Python value, whether it came from DuckDB or back from JSON."""
    if isinstance(cell, str) and kind in _DECODERS:
        return _DECODERS[kind](cell)
    if kind == "integer" and isinstance(cell, Decimal):
        return int(cell)
    return cell if kind != "text" or cell is None else str(cell)


def kind_of(arrow_type: pa.DataType) -> Kind:
    if pa.types.is_integer(arrow_type):
        return "integer"
    if pa.types.is_decimal(arrow_type):
        return "decimal" if arrow_type.scale else "integer"
    if pa.types.is_floating(arrow_type):
        return "float"
    if pa.types.is_date(arrow_type):
        return "date"
    if pa.types.is_timestamp(arrow_type):
        return "timestamp"
    return "boolean" if pa.types.is_boolean(arrow_type) else "text"


class Column(BaseModel):
    name: str
    label: str
    """The file's own header, or a phrase built from it such as "Total Revenue"."""
    kind: Kind = "text"
    role: Role = "text"
    unit: str = ""
    places: int | None = None
    description: str = ""
    sources: tuple[str, ...] = ()
    """The file's headers that this column draws on."""
    origin: tuple[str, str] | None = None
    """The loaded table and column whose values these still are."""
    function: str = ""
    """The aggregate or calculation that made the column."""
    period: str = ""
    """The grain, where dates were cut to months, years and so on."""
    row_key: str = ""
    """After a join that repeats this column's rows: the column that tells those rows apart."""
    nature: Nature | Literal[""] = ""
    """Where the user or a formula has settled it."""
    as_is: bool = False
    """The user wants no trait of the catalog applied to it."""
    order: tuple[str, ...] = ()
    """Its labels, where they have an order of their own."""
    fraction: bool = False
    """Its 0.25 reads as 25%."""

    @property
    def numeric(self) -> bool:
        return self.kind in ("integer", "decimal", "float")

    @property
    def temporal(self) -> bool:
        return self.kind in ("date", "timestamp")

    def but(self, **changes: Any) -> "Column":
        return self.model_copy(update=changes)


class Relation(BaseModel):
    """Anything that a tool can read by name."""

    name: str
    columns: list[Column]
    rows: int

    def find(self, name: str) -> Column | None:
        for column in self.columns:
            if name == column.name:
                return column
        wanted = name_words(name)
        for column in self.columns:
            if fold(name) == fold(column.label) or (wanted and wanted == name_words(column.name)):
                return column
        return None

    def column(self, name: str) -> Column:
        if found := self.find(name):
            return found
        close = nearest(name, [column.name for column in self.columns], 8)
        raise QueryError(f"{self.name} has no column {name!r}. Its nearest columns are: {', '.join(close)}.")

    @property
    def measures(self) -> list[Column]:
        return [column for column in self.columns if column.role == "measure"]


class Facts(BaseModel):
    """What a tool says about the rows it made."""

    title: str
    scope: list[str] = []
    """In words, each filter that the rows went through, those of earlier results included."""
    setting: str = ""
    """The same as a colleague would say it, such as "in the North in 2024"."""
    passing: str = ""
    """The conditions on its groups, in words."""
    rows_used: int | None = None
    ranked_by: str = ""
    descending: bool = False
    within: list[str] = []
    """The columns for each of whose values it is ranked."""
    notes: list[str] = []
    warnings: list[str] = []
    breaches: list[str] = []
    """Where it goes against what the catalog knows: a note if the user asked for that, otherwise a warning."""
    premises: dict[str, str] = {}
    """The keys and definitions that it rests on, each as it then stood."""
    query: dict[str, Any] | None = None
    """The query that makes it from the loaded tables, if there is one."""
    follows: str = ""
    """The result of the step before, which its own SQL need not read."""
    computed: bool = False
    """The SQL gives the inputs of a calculation, such as a test, rather than these rows."""
    behind: dict[str, Any] | None = None
    """For such rows: the query whose figure they hold."""
    behind_rows: list[str] = []
    """For each of them, the condition that narrows that query to it; none where it is an estimate."""
    from_own_tool: bool = False
    """Made by the user's own function, whose rows need no table behind them."""
    only_consulted: str = Field("", exclude=True)
    """An input that gave no rows, so that its filters are not part of the scope."""


class Result(Relation, Facts):
    """A named query result. Its rows stay in DuckDB and never change."""

    sql: str
    """Empty for rows that Python made."""
    preview: list[Row]
    inputs: list[str]
    versions: dict[str, int]
    """The version of each loaded table that the result was computed from."""
    stored: bool = True
    """False for a large result, which is kept as a view."""
    edition: int | None = None
    """The edition of the privacy choices under which a model made it."""

    @property
    def is_evidence(self) -> bool:
        """A query of bare literals shows nothing about the data."""
        return bool(self.versions) or self.from_own_tool

    @model_validator(mode="after")
    def _decode_preview(self) -> Self:
        self.preview = decode_rows(self.preview, self.columns)
        return self


def decode_rows(rows: list[Row], columns: list[Column]) -> list[Row]:
    return [[decode(cell, column.kind) for cell, column in zip(row, columns, strict=True)] for row in rows]


def rows_of(data: pa.Table) -> list[Row]:
    return [list(row) for row in zip(*(column.to_pylist() for column in data.columns), strict=True)]


def typed_columns(columns: list[Column], schema: pa.Schema) -> list[Column]:
    """The columns with the kinds that a query really gave them."""
    typed = []
    for column, field in zip(columns, schema, strict=True):
        column = column.but(kind=kind_of(field.type))
        if column.numeric and column.role == "text":
            column.role = "measure"
        elif column.role == "measure" and not column.numeric:
            column.role = "time" if column.temporal else "text"
        typed.append(column)
    return typed
