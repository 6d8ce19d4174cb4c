"""Put an answer together from a result's own cells, so that no figure is ever retyped."""

import re
from dataclasses import dataclass
from typing import Any

from tabletrace.query import Query
from tabletrace.tools import Chart, Pen, Prose
from tabletrace.workspace import (
    STORED_ROWS,
    Column,
    Result,
    Table,
    Workspace,
    clipped,
    counted,
    format_cell,
    format_number,
    listed,
    spoken,
)

from ..events import Cell, Observation
from ..reading import Reading
from .narration_of_tests import narrate_test

MAX_LISTED = 15
MAX_PERIODS_LISTED = 12
MAX_CELL = 120
PLACES = {2: "second", 3: "third", 4: "fourth", 5: "fifth"}
# A header such as units_sold has its own verb.
DONE = re.compile(
    r"(?i)total (?P<things>\w+s) (?P<verb>sold|worked|shipped|ordered|produced|delivered|billed|spent|made)"
)
PLAIN = Reading(Query())


def setting_of(result: Result) -> str:
    """Which rows a result is about, to go inside a sentence."""
    if result.setting or result.passing:
        return f" {result.setting}" if result.setting else ""
    return f" where {listed(result.scope)}" if result.scope else ""


def lowered(label: str) -> str:
    """ "Total Revenue" inside a sentence."""
    return label if label[1:2].isupper() else label[0].lower() + label[1:]


def narrate_observation(workspace: Workspace, observation: Observation, reading: Reading = PLAIN) -> Prose:
    result, chart = observation.result, observation.chart
    assert result is not None
    if observation.writeup:
        return observation.writeup.text
    if chart and chart.kind in ("scatter", "histogram", "box") and chart.result == result.name:
        return _narrate_chart(chart, result)
    return narrate(workspace, result, reading)


def narrate(workspace: Workspace, result: Result, reading: Reading = PLAIN) -> Prose:
    rows, setting = workspace.rows(result, STORED_ROWS), setting_of(result)
    if not rows and result.passing:
        return Prose(f"There is no {spoken(result.columns[0].label)}{setting} whose {result.passing}.", [])
    if not rows or all(cell is None for row in rows for cell in row):
        blank = rows or (result.ranked_by and result.rows_used)
        return Prose(f"There are no {'values' if blank else reading.noun or 'rows'}{setting}.", [])
    if result.computed:
        return Prose(narrate_test(result, rows, setting))
    pen, names = Pen(), [column.name for column in result.columns]
    lines = [_Line(at, dict(zip(names, row, strict=True))) for at, row in enumerate(rows)]
    return pen.prose(_Narration(result, lines, reading, pen).text())


@dataclass(frozen=True)
class _Line:
    at: int
    cells: dict[str, Any]

    def __getitem__(self, column: Column) -> Any:
        return self.cells[column.name]


def _without_both(setting: str, *labels: str) -> str:
    """A sentence that names both groups need not also say that it is about those two."""
    either = f"(?:{'|'.join(map(re.escape, labels))})"
    named = rf" (?:for|in)(?: the)? {either} and {either}(?= (?:in|where) |$)"
    return re.sub(rf"{named}| where [\w ]+? is in {either} or in {either}$", "", setting)


class _Narration:
    def __init__(self, result: Result, rows: list[_Line], reading: Reading, pen: Pen) -> None:
        self._result, self._rows, self._reading, self._pen = result, rows, reading, pen
        figures = [column for column in result.columns if column.function or column.name == result.ranked_by]
        self._labels = [column for column in result.columns if column not in figures]
        filled = [column for column in figures if any(row[column] is not None for row in rows)] or figures
        self._values = sorted(filled, key=lambda column: column.name != result.ranked_by)
        self._setting = " over all rows" if reading.lead == "whole" else setting_of(result)
        self._whose = f", for those whose {result.passing}" if result.passing else ""

    def _name(self, column: Column) -> str:
        counts = [other for other in self._values if other.function in ("count", "count_distinct")]
        if self._reading.noun and counts == [column] and " where " not in column.label:
            return f"number of {self._reading.noun}"
        is_own = column.function and not any(column.label.startswith(header) for header in column.sources)
        return spoken(lowered(column.label) if is_own else column.label)

    def _cell(self, row: _Line, column: Column) -> str:
        text, value = clipped(format_cell(row[column], column), MAX_CELL), row[column]
        if value is None or not column.numeric or column.role in ("id", "time") or isinstance(value, bool):
            return text
        return self._pen.figure(text, self._place(row, column))

    def _place(self, row: _Line, column: Column) -> Cell:
        return Cell(result=self._result.name, row=row.at, column=column.name)

    def _size(self) -> str:
        return self._pen.figure(f"{self._result.rows:,}", Cell(result=self._result.name))

    def _label(self, row: _Line, labels: list[Column] | None = None) -> str:
        labels = self._labels if labels is None else labels
        named = [column for column in labels if not column.numeric or column.role == "time"] or labels[:1]
        head = ", ".join(self._named_cell(row, column) for column in named[:6])
        rest = [f"{spoken(column.label)} {self._cell(row, column)}" for column in labels if column not in named]
        return f"{head} ({', '.join(rest[:6])})" if rest else head

    def _named_cell(self, row: _Line, column: Column) -> str:
        vague = column.kind == "boolean" or (column.numeric and "year" not in column.label.lower())
        return f"{spoken(column.label)} {self._cell(row, column)}" if vague else self._cell(row, column)

    def _figures(self, row: _Line) -> str:
        first, *others = self._values
        if self._is_part_of_whole():
            return f"{self._cell(row, first)} ({self._cell(row, others[0])} of {self._cell(row, others[1])})"
        extra = [self._aside(row, column) for column in others[:10] if row[column] is not None]
        return self._cell(row, first) + (f" ({', '.join(extra)})" if extra else "")

    def _aside(self, row: _Line, column: Column) -> str:
        if column.function == "share" and column.label == f"Share of {self._name(self._values[0])}".replace(
            "number of ", ""
        ):
            return f"{self._cell(row, column)} of the total"
        short = column.function in ("change", "growth") and column.name == column.function
        return f"{column.function if short else self._name(column)} {self._cell(row, column)}"

    def _is_part_of_whole(self) -> bool:
        """A share, then the part and the whole that it is of."""
        if len(self._values) != 3:
            return False
        share, part, whole = self._values
        return share.function == "share" and part.function == whole.function and part.label.startswith(whole.label)

    def text(self) -> str:
        if not self._values or (not self._result.ranked_by and not self._labels and len(self._rows) > 1):
            return self._listing()
        if not self._labels and len(self._rows) == 1:
            return self._single(self._rows[0])
        value, lead = self._values[0], self._reading.lead
        timed = any(column.role == "time" or len(column.order) == 12 for column in self._labels)
        if not self._labels:
            return (
                f"{_capital(self._name(value))}{self._setting}: {self._join([self._figures(r) for r in self._rows])}."
            )
        if self._result.ranked_by:
            return self._within(value) if self._result.within else self._ranking(value)
        comparable = value.numeric and all(row[value] is not None for row in self._rows) and not self._is_split()
        if len(self._rows) == 2 and lead != "list" and comparable and not self._whose:
            return self._pair(value, timed)
        if lead == "course" or len(self._rows) > (MAX_PERIODS_LISTED if timed else MAX_LISTED):
            return self._overview(value, timed)
        by = listed([spoken(column.label) for column in self._labels[:2]])
        items = [f"{self._label(row)} {self._figures(row)}" for row in self._rows]
        return f"{_capital(self._name(value))} by {by}{self._setting}{self._whose}: {'; '.join(items)}."

    def _is_split(self) -> bool:
        """Figures in different currencies have no difference, and no highest."""
        return any("several currencies" in note for note in self._result.notes)

    def _single(self, row: _Line) -> str:
        first, noun = self._values[0], self._reading.noun
        if self._is_part_of_whole():
            among = f" Among rows{self._setting}, the" if self._setting else "The"
            return f"{among.strip()} {self._name(first)} is {self._figures(row)}."
        if moved := self._moved(row):
            return moved
        counts = len(self._values) == 1 and first.function in ("count", "count_distinct")
        if (
            counts
            and first.label.startswith("Number of")
            and (noun or not first.sources)
            and " where " not in first.label
        ):
            things = noun or first.label.removeprefix("Number of ")
            different = "different " if first.function == "count_distinct" else ""
            if row[first] != 1:
                return f"There are {self._cell(row, first)} {different}{things}{self._setting}."
            if things == "rows":
                return f"There is {self._cell(row, first)} row{self._setting}."
        facts = [f"{self._name(column)} is {self._cell(row, column)}" for column in self._values]
        if len(facts) > 1 or " where " in self._setting:
            return f"{_capital(listed(facts))}{self._setting}."
        return f"{_capital(self._name(first))}{self._setting} is {self._cell(row, first)}."

    def _moved(self, row: _Line) -> str:
        """A figure with its growth and its change, as one move."""
        by_function = {column.function: column for column in self._values}
        growth, change = by_function.pop("growth", None), by_function.pop("change", None)
        if not (growth and change and len(self._values) == 3 and row[change] and row[growth] is not None):
            return ""
        (value,) = by_function.values()
        opening = f"growth in {lowered(value.label)}"
        if not lowered(growth.label).startswith(opening):
            return ""
        percent, amount = (
            self._pen.figure(format_cell(abs(row[column]), column), self._place(row, column))
            for column in (growth, change)
        )
        verb, since = "rose" if row[change] > 0 else "fell", growth.label[len(opening) :]
        move = f"{verb} {percent}{since}, by {amount}, to {self._cell(row, value)}"
        return f"{_capital(self._name(value))} {move}{self._setting}."

    def _join(self, items: list[str]) -> str:
        shown = items[:MAX_LISTED]
        if len(items) > len(shown) or self._result.rows > len(self._rows):
            return f"{'; '.join(shown)}; the table has all {self._size()}"
        return "; ".join(shown) if any("," in item for item in shown) else listed(shown)

    def _end(self, value: Column) -> tuple[str, str]:
        """Which end of the ranking this is, and of what."""
        down, name = self._result.descending, self._name(value)
        word = ("latest" if down else "earliest") if value.temporal else "highest" if down else "lowest"
        if name.startswith("number of "):
            return "most" if down else "fewest", name.removeprefix("number of ")
        return word, name.removeprefix(f"{word} ")

    def _ranking(self, value: Column) -> str:
        rows, (word, name), place, setting = (
            self._rows,
            self._end(value),
            self._reading.place,
            self._setting + self._whose,
        )
        different = len({row[value] for row in rows})
        # With a tie or too few rows, no one row holds the place, and the ranking is given as it is.
        if place in PLACES and place == len(rows) == different:
            *ahead, row = rows
            holder = f"{self._label(row)} has the {PLACES[place]} {word} {name}{setting}: {self._figures(row)}."
            return f"{holder} Ahead of it: {'; '.join(f'{self._label(r)} with {self._figures(r)}' for r in ahead)}."
        if len(rows) == 1 and (done := DONE.fullmatch(name)):
            end = "most" if self._result.descending else "fewest"
            return (
                f"{self._label(rows[0])} {done['verb'].lower()} the {end} {done['things'].lower()}{setting}:"
                f" {self._figures(rows[0])}."
            )
        if len(rows) == 1:
            return f"{self._label(rows[0])} has the {word} {name}{setting}: {self._figures(rows[0])}."
        if different == 1:
            tied = self._join([self._label(row) for row in rows])
            return f"{tied} tie for the {word} {name}{setting}: {self._cell(rows[0], value)}."
        items = [f"{self._label(row)} with {self._figures(row)}" for row in rows]
        return f"By {self._name(value)}{setting}, {word} first: {self._join(items)}."

    def _within(self, value: Column) -> str:
        each = [column for column in self._labels if column.name in self._result.within]
        others, (word, name) = [column for column in self._labels if column not in each], self._end(value)
        groups: dict[tuple[Any, ...], list[_Line]] = {}
        for row in self._rows[: 2 * MAX_LISTED]:
            groups.setdefault(tuple(row[column] for column in each), []).append(row)
        items = [
            f"{self._label(rows[0], each)}: "
            + listed(
                [f"{self._label(r, others)} with {self._figures(r)}" if others else self._figures(r) for r in rows]
            )
            for rows in groups.values()
        ]
        more = f" The table has all {self._size()} rows." if len(self._rows) > 2 * MAX_LISTED else ""
        by = listed([spoken(column.label) for column in each])
        return f"The {word} {name} for each {by}{self._setting}{self._whose}. {'; '.join(items)}.{more}"

    def _pair(self, value: Column, timed: bool) -> str:
        first, second = self._rows if timed else sorted(self._rows, key=lambda row: row[value])
        a, b, name = first[value], second[value], self._name(value)
        cells, shown = (
            [self._place(row, value) for row in (second, first)],
            [format_cell(cell, value) for cell in (b, a)],
        )
        size = format_cell(abs(b - a), value).replace("%", " percentage points")
        gap = self._pen.figure(size, *cells, working=f"{shown[0]} − {shown[1]}")
        # A clause before the verb would read as "where it is Y or N is 210".
        setting = _without_both(self._setting, self._label(first), self._label(second))
        before, after = ("", f",{setting}") if " where " in setting else (setting, "")
        if timed and len(self._labels) == 1 and all(c.function in ("change", "growth") for c in self._values[1:]):
            moved = "rose" if b > a else "fell" if b < a else "changed"
            if a > 0 and "%" not in shown[0]:
                percent = format_number(abs(100 * float(b - a) / float(a)), "%")
                moved += (
                    " " + self._pen.figure(percent, *cells, working=f"({shown[0]} − {shown[1]}) ÷ {shown[1]}") + ","
                )
            return f"{_capital(name)}{before} {moved} by {gap}, {self._from_to(first, second, value)}{after}."
        both = f"{self._figures(second)} for {self._label(second)} and {self._figures(first)} for {self._label(first)}"
        if self._reading.lead in ("difference", "growth"):
            return f"The difference is {gap}: {name}{before} is {both}{after}."
        return f"{_capital(name)}{before} is {both}{after}. The difference is {gap}."

    def _from_to(self, first: _Line, last: _Line, value: Column) -> str:
        daily = self._labels[0].temporal and self._labels[0].period in ("", "day")
        start, end = (f"{self._cell(row, value)} {'on' if daily else 'in'} {self._label(row)}" for row in (first, last))
        return f"from {start} to {end}"

    def _overview(self, value: Column, timed: bool) -> str:
        rows = [row for row in self._rows if row[value] is not None]
        if len(self._rows) < self._result.rows or not rows or self._is_split():
            return f"{spoken(self._result.title)}{self._setting}{self._whose} has {self._size()} rows; see the table."
        top, bottom = (pick(rows, key=lambda row: row[value]) for pick in (max, min))
        text = (
            f"{_capital(self._name(value))}{self._setting}{self._whose and self._whose + ','} is highest for"
            f" {self._label(top)} at {self._cell(top, value)}, and lowest for {self._label(bottom)} at"
            f" {self._cell(bottom, value)}."
        )
        dated = [row for row in rows if format_cell(row[self._labels[0]], self._labels[0]) not in ("(blank)", "no end")]
        if timed and len(self._labels) == 1 and dated:
            dated = dated if self._labels[0].order else sorted(dated, key=lambda row: row[self._labels[0]])
            text += f" It went {self._from_to(dated[0], dated[-1], value)}."
        return text if self._reading.lead == "course" else f"{text} The table has all {self._size()} rows."

    def _listing(self) -> str:
        columns, rows = self._result.columns[:8], self._rows
        if len(rows) == 1:
            facts = [f"{spoken(column.label)} is {self._cell(rows[0], column)}" for column in columns]
            return f"{listed(facts)}{self._setting}{self._whose}."
        items = [
            self._cell(row, columns[0])
            + (f" ({', '.join(f'{spoken(c.label)} {self._cell(row, c)}' for c in columns[1:])})" if columns[1:] else "")
            for row in rows[: MAX_LISTED + 1]
        ]
        return f"{spoken(columns[0].label)}{self._setting}{self._whose}, in {self._size()} rows: {self._join(items)}."


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]


def _narrate_chart(chart: Chart, result: Result) -> Prose:
    pen, columns = Pen(), {column.name: (at, column) for at, column in enumerate(chart.columns)}
    (y_at, y), setting = columns[chart.y], setting_of(result)
    if chart.kind == "scatter":
        points = pen.figure(f"{result.rows:,}", Cell(result=result.name))
        return pen.prose(f"The scatter chart shows {spoken(result.title)}{setting}, for {points} rows.")
    if not chart.rows:
        return Prose(f"There are no values to draw{setting}.", [])
    place, top = max(enumerate(chart.rows), key=lambda row: row[1][y_at])

    def cell(at: int, column: Column) -> str:
        text = format_cell(top[at], column)
        return pen.figure(text, Cell(result=result.name, row=place, column=column.name)) if column.numeric else text

    text = (
        f"The {'histogram' if chart.kind == 'histogram' else 'box chart'} shows the"
        f" {spoken(lowered(result.title))}{setting}."
    )
    if chart.color or chart.facet:
        return Prose(text, [])
    if chart.kind == "histogram":
        rows = "row" if top[y_at] == 1 else "rows"
        return pen.prose(
            f"{text} The fullest bin starts at {cell(*columns[chart.x])} and holds {cell(y_at, y)} {rows}."
        )
    if not chart.x:
        return pen.prose(f"{text} The median is {cell(y_at, y)}.")
    return pen.prose(f"{text} The median is highest for {cell(*columns[chart.x])} at {cell(y_at, y)}.")


def narrate_overview(table: Table) -> Prose:
    text = f"{table.name} has {counted(table.rows, 'row')} and {counted(len(table.columns), 'column')}."
    for heading, roles in (("Figures", ("measure",)), ("Dates", ("time",)), ("Labels", ("category", "text", "id"))):
        if labels := [column.label for column in table.columns if column.role in roles]:
            text += f" {heading}: {', '.join(labels[:12])}{', and more' if labels[12:] else ''}."
    return Prose(text)
