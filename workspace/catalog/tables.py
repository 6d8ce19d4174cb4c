"""A loaded table with its profile, its cleaning steps and its links to other tables."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from ..receipt import ReadOptions, Receipt
from ..schema import Column, Relation, decode

Cardinality = Literal["many-to-one", "one-to-one", "many-to-many"]
Likeness = Literal["same", "separate", "overlapping", "unfit"]
"""How the rows of two alike tables relate. Unfit ones differ in a column or a unit, so they can never be combined."""
Operation = Literal[
    "remove_duplicates",
    "fill_blanks",
    "drop_blanks",
    "merge_labels",
    "change_type",
    "drop_outliers",
    "cap_outliers",
    "add_column",
    "unpivot",
]


class Profile(BaseModel):
    blanks: int
    distinct: int
    exact: bool
    """Whether `distinct` was counted rather than estimated."""
    low: Any = None
    high: Any = None
    open_ended: int = 0
    """How many dates mean "no end". They are no part of the range."""
    values: list[str] = []
    """All of a text column's values, most frequent first; empty where there are too many."""


class Cleaning(BaseModel):
    """One cleaning step. The descriptions double as the tool's schema."""

    operation: Operation
    columns: list[str] = Field(
        [], description="Columns to work on. For remove_duplicates: the key, or none for whole rows."
    )
    value: str = Field(
        "",
        description="fill_blanks: a value, or mean, median or previous. merge_labels: the label to keep. "
        "change_type: text, number, date or boolean. add_column: a formula. unpivot: name of the value column.",
    )
    labels: list[str] = Field(
        [], description="merge_labels: labels to replace; none merges those differing only in case or spacing."
    )
    name: str = Field("", description="add_column: the new column. unpivot: the column for the old headers.")


class TotalChange(BaseModel):
    label: str
    before: str
    after: str


class CleaningStep(BaseModel):
    """A cleaning step in force, with what it did."""

    cleaning: Cleaning
    description: str
    sql: str
    rows_before: int
    rows_after: int
    rows_changed: int
    totals: list[TotalChange]


class Kin(BaseModel):
    """A table's place among those with the same columns."""

    whole: str = ""
    """The table that holds its rows, and that questions use in its place."""
    original: str = ""
    """The table that it duplicates."""
    rivals: list[str] = []


class Table(Relation):
    profiles: dict[str, Profile]
    receipt: Receipt
    upload: str
    """The stored copy of the file, for reading it again."""
    options: ReadOptions
    uploaded_columns: list[Column]
    steps: list[CleaningStep] = []
    description: str = ""
    version: int = 1
    withheld: int = 0
    """In a model's view of the table, how many columns are left out."""
    parts: dict[str, int] = {}
    """For a combined table, the version of each of its parts."""
    likeness: dict[str, Likeness] = {}
    """Against each alike table. Of a pair, the one that changed last holds the verdict."""
    kin: Kin = Kin()

    @property
    def source_column(self) -> str:
        """In a combined table, the column that names each row's part."""
        return self.uploaded_columns[-1].name if self.parts else ""

    @model_validator(mode="after")
    def _decode_ranges(self) -> Self:
        for column in self.columns:
            profile = self.profiles[column.name]
            profile.low, profile.high = decode(profile.low, column.kind), decode(profile.high, column.kind)
        return self

    def is_unique(self, column: Column) -> bool:
        profile = self.profiles[column.name]
        return profile.exact and profile.distinct == self.rows


class Relationship(BaseModel):
    """`table.column` refers to `parent.key`."""

    table: str
    column: str
    parent: str
    key: str
    cardinality: Cardinality
    matched: float
    """The share of the column's distinct values that the parent has."""
    guessed: bool = False
    """Only the values suggest it, and nobody has confirmed it."""
    also: list[tuple[str, str]] = []
    """Further columns of a key of several, each with the parent's."""

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return [(self.column, self.key), *self.also]

    @property
    def ends(self) -> frozenset[tuple[str, str]]:
        return frozenset(end for ours, theirs in self.pairs for end in ((self.table, ours), (self.parent, theirs)))

    def __str__(self) -> str:
        return " and ".join(f"{self.table}.{ours} = {self.parent}.{theirs}" for ours, theirs in self.pairs)


class Definition(BaseModel):
    """A name that the analyst gave to a formula."""

    name: str
    table: str
    formula: str
    meaning: str
    """The formula in words."""
    kind: Literal["value", "figure", "condition"] = "value"
    """A value for each row, a figure for many, or a condition on rows."""


class Learned(BaseModel):
    """A word whose meaning the analyst picked from those offered."""

    model_config = ConfigDict(frozen=True)

    words: str
    table: str
    meaning: str
    column: str = ""
    """With none, the word means the table's rows, or else the formula."""
    label: str = ""
    formula: str = ""


def key_premise(link: Relationship) -> dict[str, str]:
    """For a result that rests on this key. Confirming a guess changes what the answer says, so it counts too."""
    return {f"key {link}": "guessed" if link.guessed else "known"}


def definition_premise(definition: Definition) -> dict[str, str]:
    return {f"definition {definition.name}": definition.formula}


class Privacy(BaseModel):
    """What is kept from a model."""

    hidden: list[tuple[str, str]] = []
    """Each a table and a column."""
    send_values: bool = True
    edition: int = 0
    """Counts the changes, so that nothing made under looser choices is sent later."""

    @property
    def withholds(self) -> bool:
        return bool(self.hidden) or not self.send_values
