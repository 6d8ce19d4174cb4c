"""The cells that an answer may draw on, each with the labels of its row."""

import calendar
import datetime as dt
import re
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from sqlglot import exp

from tabletrace.tools import parse_sql
from tabletrace.workspace import Column, Result, Workspace, format_cell

from ...events import Cell

MAX_ROWS = 1000
MAX_ROWS_OF_RAW = 50
MAX_KNOWN_LABELS = 300
Label = tuple[str, str]
"""What kind of thing a row is, such as a region, and which one."""


@dataclass(frozen=True, eq=False)
class Datum:
    value: float
    result: Result
    row: int
    column: Column
    labels: frozenset[Label]

    @property
    def cell(self) -> Cell:
        return Cell(result=self.result.name, row=self.row, column=self.column.name)


@dataclass
class Evidence:
    data: list[Datum] = field(default_factory=list)
    spellings: dict[str, set[Label]] = field(default_factory=dict)
    """Lower-case text that names a row, including rows that exist only in the loaded table."""
    phrases: set[str] = field(default_factory=set)
    """Labels and cell text. Digits inside these are not figures."""
    row_counts: list[int] = field(default_factory=list)
    result_sizes: set[int] = field(default_factory=set)

    def column_of(self, datum: Datum) -> list[Datum]:
        return [other for other in self.data if other.result is datum.result and other.column is datum.column]


def lineage(workspace: Workspace, names: list[str]) -> list[Result]:
    """These results and all that they were built from, oldest first."""
    found: dict[str, Result] = {}
    pending = list(names)
    while pending:
        if (name := pending.pop()) in workspace.results and name not in found:
            found[name] = workspace.results[name]
            pending += [*found[name].inputs, found[name].follows]
    return sorted(found.values(), key=lambda result: int(result.name[1:]))


def gather(workspace: Workspace, results: list[Result]) -> Evidence:
    evidence = Evidence()
    for table in workspace.tables.values():
        evidence.row_counts += [table.rows] * any(table.name in result.versions for result in results)
        evidence.phrases |= {table.name, *(text for column in table.columns for text in (column.label, column.name))}
    for result in results:
        evidence.phrases |= {result.title, *result.scope, *(column.label for column in result.columns)}
        evidence.result_sizes |= {result.rows} - {1}
        if result.is_evidence:
            _add(workspace, evidence, result)
    return evidence


def _add(workspace: Workspace, evidence: Evidence, result: Result) -> None:
    summarised = result.ranked_by or any(column.function for column in result.columns)
    rows = workspace.rows(result, MAX_ROWS if summarised else MAX_ROWS_OF_RAW if result.rows <= MAX_ROWS_OF_RAW else 20)
    scope, literal = _scope_labels(workspace, evidence, result), _literal_columns(result)
    naming = [
        (at, column) for at, column in enumerate(result.columns) if column.role != "measure" or not column.numeric
    ]
    for _, column in naming:
        _learn_values(workspace, evidence, column)
    for index, row in enumerate(rows):
        labels = {_label(evidence, row[at], column) for at, column in naming if row[at] is not None}
        evidence.data += [
            Datum(float(cell), result, index, column, frozenset(labels | scope))
            for cell, column in zip(row, result.columns, strict=True)
            if isinstance(cell, int | float | Decimal) and not isinstance(cell, bool) and column.name not in literal
        ]


def _kind(column: Column) -> str:
    return f"{'/'.join(column.sources) or column.label}/{column.period}"


def _label(evidence: Evidence, cell: Any, column: Column) -> Label:
    shown = format_cell(cell, column)
    label, spellings = (_kind(column), shown.lower()), [shown]
    if isinstance(cell, dt.date) and column.period == "month":
        name, short = calendar.month_name[cell.month], calendar.month_abbr[cell.month]
        spellings += [f"{short} {cell.year}", f"{cell:%Y-%m}", *[name] * (name != "May")]
    elif isinstance(cell, dt.date) and column.period == "quarter":
        spellings.append(shown[:2])
    if column.numeric and column.role != "time":
        spellings = [f"{column.label} {shown}", f"{shown} {column.label}"]
    for spelling in spellings if column.kind != "boolean" else []:
        evidence.spellings.setdefault(spelling.lower(), set()).add(label)
        evidence.phrases |= (
            {spelling, spelling[:119]} if not re.fullmatch(r"[\d.,]+", spelling) or column.role == "time" else set()
        )
    evidence.phrases |= {shown} if column.kind == "text" else set()
    return label


def _learn_values(workspace: Workspace, evidence: Evidence, column: Column) -> None:
    profile = workspace.profile(column)
    if profile and len(profile.values) <= MAX_KNOWN_LABELS:
        for value in profile.values:
            _label(evidence, value, column)


def _scope_labels(workspace: Workspace, evidence: Evidence, result: Result) -> set[Label]:
    """A total over rows filtered to North is North's, although no cell says so."""
    labels = set()
    for step in lineage(workspace, [result.name]):
        tree = parse_sql(step.sql) if step.scope else None
        where = tree.args.get("where") if tree else None
        for test in where.find_all(exp.EQ) if where and not where.find(exp.Or, exp.Not) else []:
            if isinstance(test.this, exp.Column) and test.expression.is_string:
                for column in filter(
                    None,
                    (workspace.relation(name).find(test.this.name) for name in step.inputs if name in workspace.names),
                ):
                    _learn_values(workspace, evidence, column)
                    labels.add(_label(evidence, test.expression.name, column))
    return labels


def _literal_columns(result: Result) -> set[str]:
    """Such as SELECT 42 AS total FROM sales."""
    tree = (
        parse_sql(result.sql)
        if any(not column.sources and column.function != "count" for column in result.columns)
        else None
    )
    if not isinstance(tree, exp.Select) or result.computed or len(tree.expressions) != len(result.columns):
        return set()
    outputs = zip(tree.expressions, result.columns, strict=True)
    return {column.name for output, column in outputs if not output.find(exp.Column, exp.Star, exp.Window, exp.Count)}
