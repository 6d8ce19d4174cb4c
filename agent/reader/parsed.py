"""What the grammar makes of a question, before the adapter writes it as a query."""

from dataclasses import dataclass, field
from typing import Any

from tabletrace.workspace import Column, Definition, Relationship, safe_name

DEFINED = "defined"
"""The function of a column that stands in for a definition."""


@dataclass(frozen=True)
class Test:
    column: Column
    operator: str
    values: tuple[str, ...] = ()
    against_mean: bool = False
    """Compare with the column's own mean, which has to be computed first."""
    position: int = field(default=0, compare=False)
    """Where in the question it was said."""
    against: Column | None = None
    """Compare with this column of the same row."""

    @property
    def names_period(self) -> bool:
        return self.column.role == "time" and bool(self.values) and self.operator != "weekday"


@dataclass(frozen=True)
class Amount:
    function: str
    column: Column | None = None
    """None counts the rows of the query's table."""
    percentile: float = 50


@dataclass
class Query:
    table: str
    tests: list[Test] = field(default_factory=list)
    any_test: bool = False
    absent: str = ""
    """Keep only rows with no match in this table. Tests on that table then say which matches count."""
    without: tuple[Column, list[Test]] | None = None
    """Keep only the values of this column that have no row which passes these tests."""
    inner_joins: list[str] = field(default_factory=list)
    """Tables that SQL joined, so that counts are of the joined rows."""
    keys: list[Relationship] = field(default_factory=list)
    """Where two keys join the same tables, the one that is meant."""
    amounts: list[Amount] = field(default_factory=list)
    groups: list[Column] = field(default_factory=list)
    grain: str = "none"
    per: list[Column] = field(default_factory=list)
    """First add up within these, as in "average revenue per customer"."""
    outer: str = ""
    """What to then take of those sums or counts."""
    having: tuple[str, tuple[str, ...]] | None = None
    count_groups: bool = False
    ratio: bool = False
    """Divide the first amount by the second."""
    in_percent: bool = False
    share: bool = False
    share_tests: list[Test] = field(default_factory=list)
    change: bool = False
    order: str = ""
    """highest or lowest: by the first amount, or by `rank_by` for single rows."""
    limit: int = 0
    rank_by: Column | None = None
    within: Column | None = None
    shown: list[Column] = field(default_factory=list)
    distinct: bool = False
    analysis: str = ""
    method: str = "pearson"
    chart: dict[str, Any] | None = None
    """The chart tool's arguments, with Columns in place of names."""
    describe: bool = False
    winner_of: "Query | None" = None
    """Keep only the rows of whatever that ranking puts first."""
    lead: str = ""
    """How the answer opens: with a difference, growth, a list, only names, or a place such as "place 2"."""
    noun: str = ""
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def columns(self) -> list[Column]:
        charted = [value for value in (self.chart or {}).values() if isinstance(value, Column)]
        found = [
            *(test.column for test in self.tests + self.share_tests),
            *(amount.column for amount in self.amounts),
            *(test.column for test in (self.without[1] if self.without else [])),
            *(*self.groups, *self.per, *self.shown, self.rank_by, self.within, *charted),
            *(self.winner_of.groups or self.winner_of.shown[:1] if self.winner_of else []),
        ]
        return [column for column in found if column]


def stand_in(definition: Definition) -> Column:
    is_test = definition.kind == "condition"
    return Column(
        name=safe_name(definition.name),
        label=definition.name,
        kind="boolean" if is_test else "float",
        role="category" if is_test else "measure",
        origin=(definition.table, f"{DEFINED} {definition.name}"),
        function=DEFINED,
        nature="rate" if definition.kind == "figure" else "amount",
    )
