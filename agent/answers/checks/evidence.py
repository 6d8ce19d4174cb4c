"""The cells that an answer may draw on, each with the labels of its row."""

import calendar
import datetime as dt
import math
import re
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any

from sqlglot import exp

from tabletrace.query import Period
from tabletrace.tools import parse_sql
from tabletrace.workspace import Column, QueryError, Result, Table, Workspace, format_cell, format_period, is_additive

from ...events import Cell
from .cues import FILLERS, words_in

MAX_ROWS = 1000
MAX_ROWS_OF_RAW = 100
MAX_KNOWN_LABELS = 300
COUNTS = ("count", "count_distinct")
WIDER_GRAINS = {"day": ("month", "year"), "week": ("year",), "month": ("quarter", "year"), "quarter": ("year",)}
TOTAL_ROW = re.compile(r"(?i)(grand |sub)?totals?|overall|all( \w+)?")
Label = tuple[str, str]
"""What kind of thing a row is, such as a region, and which one."""


@dataclass(eq=False)
class Series:
    """One column of a result."""

    result: Result
    column: Column
    data: list["Datum"] = field(default_factory=list)
    """Without any row of totals."""

    @cached_property
    def words(self) -> set[str]:
        own = words_in(f"{self.column.name} {self.column.label}") - FILLERS
        return own | words_in(" ".join(self.column.sources[:1])) - FILLERS

    @cached_property
    def shared(self) -> frozenset[Label]:
        """The labels that all of several rows have, and that so point at none of them."""
        return frozenset.intersection(*(datum.labels for datum in self.data)) if len(self.data) > 1 else frozenset()

    @property
    def is_whole(self) -> bool:
        return self.result.rows <= (MAX_ROWS if _is_summary(self.result) else MAX_ROWS_OF_RAW)

    @cached_property
    def adds_up(self) -> bool:
        column = self.column
        if column.function in ("sum", "share", *COUNTS) or self.words & {"share"}:
            return True
        if column.function != "formula":
            return is_additive(column)
        total = sum(datum.value for datum in self.data)
        is_rate = column.unit == "%" or all(abs(datum.value) <= 1 for datum in self.data)
        return not is_rate or any(math.isclose(total, whole, rel_tol=0.01) for whole in (1, 100))


@dataclass(frozen=True, eq=False)
class Datum:
    value: float
    series: Series
    row: int
    labels: frozenset[Label]
    when: str = ""
    """Sorts as the row's period does."""

    @property
    def result(self) -> Result:
        return self.series.result

    @property
    def column(self) -> Column:
        return self.series.column

    @property
    def cell(self) -> Cell:
        return Cell(result=self.result.name, row=self.row, column=self.column.name)

    def goes_against(self, named: set[Label]) -> bool:
        """Whether rows of its kind are named, and its own is not."""
        kinds = {kind for kind, _ in named}
        return any(label[0] in kinds and label not in named for label in self.labels)


@dataclass
class Evidence:
    results: list[Result]
    tables: list[Table]
    data: list[Datum] = field(default_factory=list)
    series: list[Series] = field(default_factory=list)
    spellings: dict[str, set[Label]] = field(default_factory=dict)
    """Lower-case text that names a row, including rows that exist only in the loaded table."""
    phrases: set[str] = field(default_factory=set)
    """Headers and cell text. Digits inside these are not figures."""
    constants: set[float] = field(default_factory=set)
    """The thresholds and factors that the queries were written with."""


def lineage(workspace: Workspace, names: list[str]) -> list[Result]:
    """These results and all that they were built from, oldest first."""
    found: dict[str, Result] = {}
    pending = list(names)
    while pending:
        if (name := pending.pop()) in workspace.results and name not in found:
            found[name] = workspace.results[name]
            pending += [*found[name].inputs, found[name].follows]
    return sorted(found.values(), key=lambda result: int(result.name[1:]))


def limit_of(result: Result) -> int | None:
    """The LIMIT, where the result has as many rows as that allows."""
    tree = parse_sql(result.sql)
    limit = tree.args.get("limit") if tree and not result.computed else None
    is_reached = limit and limit.expression and limit.expression.is_int and limit.expression.to_py() == result.rows
    return result.rows if is_reached else None


def gather(workspace: Workspace, results: list[Result]) -> Evidence:
    evidence = Evidence([result for result in results if result.is_evidence], list(workspace.tables.values()))
    for table in evidence.tables:
        evidence.phrases |= {table.name, *(text for column in table.columns for text in (column.label, column.name))}
    for result in results:
        evidence.phrases |= {result.title, *result.scope, *(column.label for column in result.columns)}
    for result in evidence.results:
        _add(workspace, evidence, result)
        evidence.constants |= _constants(result)
    return evidence


def _is_summary(result: Result) -> bool:
    return bool(result.ranked_by) or any(column.function for column in result.columns)


def _add(workspace: Workspace, evidence: Evidence, result: Result) -> None:
    rows = workspace.rows(result, MAX_ROWS if _is_summary(result) else MAX_ROWS_OF_RAW)
    scope, literal = _scope_labels(workspace, evidence, result), _literal_columns(result)
    naming = [(at, c) for at, c in enumerate(result.columns) if c.role != "measure" or not c.numeric]
    series = {at: Series(result, c) for at, c in enumerate(result.columns) if c.numeric and c.name not in literal}
    evidence.series += [found for found in series.values() if found.column.role == "measure"]
    for _, column in naming:
        _learn_values(workspace, evidence, column)
    has_totals = bool(re.search(r"(?i)\b(rollup|cube|grouping sets|union)\b", result.sql))
    for index, row in enumerate(rows):
        totalled = [at for at, _ in naming if has_totals and (row[at] is None or TOTAL_ROW.fullmatch(str(row[at])))]
        own = [(row[at], column) for at, column in naming if row[at] is not None and at not in totalled]
        # The first and last date of a summary describe it, and name no row.
        found = [(_labels(evidence, cell, column), column) for cell, column in own]
        labels = frozenset(
            scope.union(*(named for named, c in found if not (c.function and c.temporal and len(rows) == 1)))
        )
        when = " ".join(f"{cell!s:0>4}" for cell, column in own if column.role == "time" and str(cell)[:1].isdigit())
        for at, holder in series.items():
            if isinstance(row[at], int | float | Decimal) and math.isfinite(row[at]):
                evidence.data.append(Datum(float(row[at]), holder, index, labels, when))
                if not totalled:
                    holder.data.append(evidence.data[-1])


def _period(cell: Any, column: Column) -> Period | None:
    if isinstance(cell, dt.date):
        return Period.around(cell, column.period or "day") if cell.year < dt.MAXYEAR else None
    if isinstance(cell, str) and re.fullmatch(r"\d{4}-(\d\d|Q\d)|Q\d \d{4}", cell):
        with suppress(QueryError):
            return Period.parse(cell)
    return None


def _spellings(period: Period) -> list[str]:
    start, name = period.start, format_period(period.start, period.grain)
    short_forms = {
        "month": [f"{start:%b %Y}", f"{start:%B}", f"{start:%b}"],
        "quarter": [name[:2], period.code.replace("-", " ")],
        "day": [f"{start:%B} {start.day}, {start.year}", f"{start.day} {start:%B %Y}", f"{start:%B} {start.day}"],
    }
    return [name, period.code, *short_forms.get(period.grain, [])]


def _labels(evidence: Evidence, cell: Any, column: Column) -> set[Label]:
    """The row's own label, and for a period those that it lies in."""
    shown, source = format_cell(cell, column), "/".join(column.sources) or column.label
    period, is_year = _period(cell, column), column.numeric and column.role == "time" and 1000 < cell < 3000
    grain = "year" if is_year else period.grain if period else column.name if column.role == "time" else ""
    label, spellings = (f"{source}/{grain}", shown.lower()), [shown]
    labels = {label}
    if period:
        spellings += _spellings(period)
        for wider in [Period.around(period.start, name) for name in WIDER_GRAINS.get(grain, ())]:
            labels.add(outer := (f"{source}/{wider.grain}", str(wider).lower()))
            for spelling in _spellings(wider):
                evidence.spellings.setdefault(spelling.lower(), set()).add(outer)
    elif column.numeric and not is_year:
        spellings = [f"{column.label} {shown}", f"{shown} {column.label}"]
        if "month" in column.name and column.role == "time" and cell in range(1, 13):
            spellings += [calendar.month_name[int(cell)], calendar.month_abbr[int(cell)]]
        elif "quarter" in column.name and column.role == "time":
            spellings.append(f"Q{cell}")
    for spelling in spellings if column.kind != "boolean" else []:
        evidence.spellings.setdefault(spelling.lower(), set()).add(label)
        evidence.phrases |= {spelling, spelling[:119]}
    return labels


def _learn_values(workspace: Workspace, evidence: Evidence, column: Column) -> None:
    profile = workspace.profile(column)
    if profile and len(profile.values) <= MAX_KNOWN_LABELS:
        for value in profile.values:
            _labels(evidence, value, column)


def _scope_labels(workspace: Workspace, evidence: Evidence, result: Result) -> set[Label]:
    """A total over rows filtered to North is North's, although no cell says so."""
    labels: set[Label] = set()
    for step in lineage(workspace, [result.name]):
        tree = parse_sql(step.sql) if step.scope else None
        where = tree.args.get("where") if tree else None
        for test in where.find_all(exp.EQ) if where and not where.find(exp.Or, exp.Not, exp.Select) else []:
            if isinstance(test.this, exp.Column) and test.expression.is_string:
                inputs = [workspace.relation(name) for name in step.inputs if name in workspace.names]
                for column in filter(None, (relation.find(test.this.name) for relation in inputs)):
                    _learn_values(workspace, evidence, column)
                    labels |= _labels(evidence, test.expression.name, column) if column.kind == "text" else set()
    return labels


def _literal_columns(result: Result) -> set[str]:
    """Such as SELECT 42 AS total FROM sales."""
    tree = parse_sql(result.sql)
    if not isinstance(tree, exp.Select) or result.computed or len(tree.expressions) != len(result.columns):
        return set()
    outputs = zip(tree.expressions, result.columns, strict=True)
    reading = (exp.Column, exp.Star, exp.Window, exp.Count, exp.Columns)
    return {column.name for output, column in outputs if not output.find(*reading)}


def _constants(result: Result) -> set[float]:
    tree, found = parse_sql(result.sql), set[float]()
    for literal in tree.find_all(exp.Literal) if tree else []:
        holder = literal.find_ancestor(
            exp.Predicate, exp.Mul, exp.Div, exp.Quantile, exp.PercentileCont, exp.WindowSpec
        )
        if literal.is_number and holder and (isinstance(holder, exp.WindowSpec) or holder.find(exp.Column, exp.Star)):
            # The 100 that makes a percentage is no threshold.
            is_scale = isinstance(holder, exp.Mul | exp.Div) and float(literal.name) in (1, 100)
            found |= set() if is_scale else {float(literal.name)}
    return found
