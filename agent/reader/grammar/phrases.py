"""What one clause says, slot by slot, before any default fills the gaps."""

from dataclasses import dataclass, field, replace

from tabletrace.workspace import Column

from ..linker import Conditions
from ..parsed import Test


@dataclass(frozen=True)
class Measured:
    function: str = ""
    """Empty where the question names only the column."""
    column: Column | None = None
    table: str = ""
    """For a count of rows: whose."""
    position: int = 0


@dataclass
class Extreme:
    order: str
    notion: str = ""
    """What a word such as "cheapest" ranks by."""
    target: Measured | None = None
    position: int = 0
    judged: bool = False
    """Best or worst, rather than highest or lowest."""
    table: str = ""
    """The table that the word is said of, as in "the oldest shop"."""
    of_speed: bool = False
    of_one_row: bool = False
    """ "The rep with the largest order" goes by one order, not by each rep's total."""


@dataclass
class ChartWords:
    kind: str = ""
    x: Column | None = None
    y: Column | None = None
    color: Column | None = None
    facet: Column | None = None
    options: dict[str, object] = field(default_factory=dict)


@dataclass
class Phrases:
    table: str
    conditions: Conditions = field(default_factory=Conditions)
    amounts: list[Measured] = field(default_factory=list)
    labels: list[Column] = field(default_factory=list)
    """Columns that are named with no role of their own: they end up shown, ranked or grouped."""
    subject: str = ""
    """A table whose rows are asked for."""
    tables: list[str] = field(default_factory=list)
    acted: str = ""
    """The table that records what the verb says was done."""
    via: list[Column] = field(default_factory=list)
    """The keys that the clause names."""
    groups: list[Column] = field(default_factory=list)
    per: list[Column] = field(default_factory=list)
    grain: str = ""
    date: Column | None = None
    extremes: list[Extreme] = field(default_factory=list)
    limit: int = 0
    place: int = 0
    """In "the third highest", 3."""
    sort: str = ""
    sort_by: Column | None = None
    share_tests: list[Test] = field(default_factory=list)
    analysis: str = ""
    chart: ChartWords | None = None
    marks: set[str] = field(default_factory=set)
    """Words that colour the whole clause: share, growth, difference, versus, distinct, list, spread, much and so on."""
    noun: str = ""
    notes: list[str] = field(default_factory=list)

    @property
    def asks_something(self) -> bool:
        measures = any(amount.column or amount.table for amount in self.amounts)
        return bool(measures or self.extremes or self.labels or self.subject or self.analysis or self.share_tests)

    def after(self, earlier: "Phrases") -> "Phrases":
        """This clause as a follow-up: what it says replaces that part of the earlier one, and the rest stays."""
        resets = "together" in self.marks and not self.conditions.tests and not self.amounts
        conditions = self.conditions if resets else self.conditions.after(earlier.conditions)
        if self._starts_afresh():
            return replace(self, conditions=replace(conditions, having=self.conditions.having))
        merged = replace(
            earlier, conditions=conditions, marks=earlier.marks | self.marks, notes=earlier.notes + self.notes
        )
        merged.amounts = self._amounts_after(earlier.amounts)
        merged.extremes = self._extremes_after(earlier)
        if self.amounts and not self.extremes:
            merged.extremes = [
                replace(extreme, target=None, notion="") for extreme in earlier.extremes if earlier.ranks
            ]
            merged.noun = self.noun
        if self.groups or self.labels:
            adds = "adds" in self.marks or (earlier.chart and "instead" not in self.marks)
            merged.groups = [*(earlier.groups if adds or not self.groups else []), *self.groups]
            merged.labels = [*(earlier.labels if adds else []), *self.labels] if self.labels else earlier.labels
            if self.groups and not adds and not self.grain:
                merged.grain = ""
        for name in ("grain", "date", "limit", "sort", "sort_by", "analysis", "share_tests", "subject", "via"):
            setattr(merged, name, getattr(self, name) or getattr(merged, name))
        if self.conditions.tests and (earlier.labels or earlier.groups):
            # In "only phone orders", the orders just carry the condition.
            merged.subject = earlier.subject
        merged.place = self.place if self.extremes else earlier.place
        if self.chart:
            base = earlier.chart or ChartWords()
            changes = {name: value for name, value in vars(self.chart).items() if value}
            merged.chart = replace(base, **{**changes, "options": base.options | self.chart.options})
        return merged

    @property
    def ranks(self) -> bool:
        return bool(self.extremes and (self.labels or self.subject or self.limit or self.marks & {"who", "which"}))

    def _starts_afresh(self) -> bool:
        """ "How many of them are remote" keeps only the earlier conditions."""
        return (
            "refers" in self.marks and not self.marks & {"instead", "only"} and self.asks_something and not self.chart
        )

    def _amounts_after(self, earlier: list[Measured]) -> list[Measured]:
        if not self.amounts or not earlier:
            return self.amounts or earlier
        first = earlier[0]
        merged = []
        for amount in self.amounts:
            if not amount.column and not amount.table and amount.function != "count":
                amount = replace(amount, column=first.column)
            elif amount.function == first.function == "count":
                # "How many of those" counts the same things as before.
                amount = replace(amount, table=amount.table or first.table)
            elif not amount.function and first.column:
                amount = replace(
                    amount, function=first.function if first.function not in ("count_distinct", "sum") else ""
                )
            merged.append(amount)
        return [*earlier, *merged] if "adds" in self.marks else merged

    def _extremes_after(self, earlier: "Phrases") -> list[Extreme]:
        if not self.extremes:
            return earlier.extremes
        before = earlier.extremes[0] if earlier.extremes else Extreme("")
        return [
            extreme
            if extreme.target or extreme.notion or self.amounts
            else replace(extreme, target=before.target, notion=before.notion)
            for extreme in self.extremes
        ]
