"""Put an answer together from a result's own cells, so that no figure is ever retyped."""

from typing import Any

from tabletrace.tools import Chart
from tabletrace.workspace import (
    STORED_ROWS,
    Column,
    Result,
    Row,
    Table,
    Workspace,
    clipped,
    counted,
    format_cell,
    format_number,
    listed,
)

from ..events import Observation
from .narration_of_tests import narrate_test

MAX_LISTED = 15
MAX_PERIODS_LISTED = 12
MAX_CELL = 120
PLACES = {2: "second", 3: "third", 4: "fourth", 5: "fifth"}


def where(result: Result) -> str:
    return f" where {listed(result.scope)}" if result.scope else ""


def lowered(label: str) -> str:
    """ "Total Revenue" inside a sentence. A bare header keeps its case."""
    return label[0].lower() + label[1:]


def narrate_observation(workspace: Workspace, observation: Observation, noun: str = "", lead: str = "") -> str:
    result, chart = observation.result, observation.chart
    assert result is not None
    if chart and chart.kind in ("scatter", "histogram", "box") and chart.result == result.name:
        return _narrate_chart(chart, result)
    return narrate(workspace, result, noun, lead)


def narrate(workspace: Workspace, result: Result, noun: str = "", lead: str = "") -> str:
    """`noun` is what the question called the rows, and `lead` what the first sentence should give."""
    rows = workspace.rows(result, STORED_ROWS)
    if not rows or all(cell is None for row in rows for cell in row):
        return f"There are no {noun or 'rows'}{where(result)}." if not rows else f"There are no values{where(result)}."
    if result.computed:
        return narrate_test(result, rows)
    return _Narration(result, rows, noun, lead).text()


class _Narration:
    def __init__(self, result: Result, rows: list[Row], noun: str, lead: str) -> None:
        self._result, self._noun, self._lead = result, noun, lead
        self._rows = [dict(zip((column.name for column in result.columns), row, strict=True)) for row in rows]
        self._values = [c for c in result.columns if c.function or c.name == result.ranked_by]
        self._labels = [column for column in result.columns if column not in self._values]
        self._where = " over all rows" if lead == "whole" else where(result)
        ranked = [column for column in self._values if column.name == result.ranked_by]
        self._part = next((column for column in self._values if column.function == "part"), None)
        shares = [column for column in self._values if column.function == "share" and self._part]
        self._values = list({c.name: c for c in (*ranked, *shares, *self._values)}.values())

    def _name(self, column: Column) -> str:
        if column.function in ("count", "count_distinct") and self._noun and len(self._values) == 1:
            return f"number of {self._noun}"
        return lowered(column.label) if column.function else column.label

    def _cell(self, row: dict[str, Any], column: Column) -> str:
        return clipped(format_cell(row[column.name], column), MAX_CELL)

    def _label(self, row: dict[str, Any]) -> str:
        named = [column for column in self._labels if not column.numeric or column.role == "time"] or self._labels[:1]
        head = ", ".join(
            f"{c.label} " * ((c.numeric and c.role != "time") or c.kind == "boolean") + self._cell(row, c)
            for c in named[:6]
        )
        rest = [f"{column.label} {self._cell(row, column)}" for column in self._labels if column not in named]
        return f"{head} ({', '.join(rest[:6])})" if rest else head

    def _figures(self, row: dict[str, Any]) -> str:
        first, others = (
            self._values[0],
            [c for c in self._values[1:] if row[c.name] is not None and c.function != "change"],
        )
        if self._part:
            whole = next(column for column in others if column is not self._part)
            return f"{self._cell(row, first)} ({self._cell(row, self._part)} of {self._cell(row, whole)})"
        extra = ", ".join(f"{self._name(column)} {self._cell(row, column)}" for column in others[:10])
        return self._cell(row, first) + (f" ({extra})" if extra else "")

    def text(self) -> str:
        if not self._values or (not self._result.ranked_by and not self._labels and len(self._rows) > 1):
            return self._listing()
        if not self._labels and len(self._rows) == 1:
            return self._single(self._rows[0])
        value, timed = self._values[0], any(column.role == "time" for column in self._labels)
        if not self._labels:
            return (
                f"{_capital(self._name(value))}{self._where}: {self._join([self._figures(row) for row in self._rows])}."
            )
        if self._result.ranked_by:
            return self._ranking(value)
        if (
            len(self._rows) == 2
            and self._lead != "list"
            and value.numeric
            and all(row[value.name] is not None for row in self._rows)
        ):
            return self._pair(value, timed)
        if self._lead == "course" or len(self._rows) > (MAX_PERIODS_LISTED if timed else MAX_LISTED):
            return self._overview(value, timed)
        by = listed([column.label for column in self._labels[:2]])
        items = [f"{self._label(row)} {self._figures(row)}" for row in self._rows]
        return f"{_capital(self._name(value))} by {by}{self._where}: {'; '.join(items)}."

    def _single(self, row: dict[str, Any]) -> str:
        first = self._values[0]
        if self._part:
            among = self._where.replace(" where", ", among rows where", 1)
            return f"{self._figures(row)} is the {lowered(first.label)}{among}."
        if (
            len(self._values) == 1
            and first.function in ("count", "count_distinct")
            and (self._noun or not first.sources)
        ):
            noun = f"{'distinct ' * (first.function == 'count_distinct')}{self._noun or 'rows'}"
            if row[first.name] != 1:
                return f"There are {self._cell(row, first)} {noun}{self._where}."
        facts = [f"{self._name(column)} is {self._cell(row, column)}" for column in self._values]
        return f"{_capital(listed(facts))}{self._where}."

    def _join(self, items: list[str]) -> str:
        shown, rows = items[:MAX_LISTED], self._result.rows
        joined = "; ".join(shown) if any("," in item for item in shown) or rows > len(shown) else listed(shown)
        return joined + f"; the table has all {rows:,}" * (rows > len(shown))

    def _ranking(self, value: Column) -> str:
        rows, word = self._rows, "highest" if self._result.descending else "lowest"
        if value.temporal:
            word = "latest" if self._result.descending else "earliest"
        name = self._name(value).removeprefix(f"{word} ")
        # With a tie or too few rows, no one row holds the place, and the ranking is given as it is.
        place = int(self._lead.removeprefix("place ")) if self._lead.startswith("place ") else 0
        if place == len(rows) == len({row[value.name] for row in rows}):
            *ahead, row = rows
            holder = f"{self._label(row)} has the {PLACES[place]} {word} {name}{self._where}: {self._figures(row)}."
            return f"{holder} Ahead of it: {'; '.join(f'{self._label(r)} with {self._figures(r)}' for r in ahead)}."
        if len(rows) == 1:
            return f"{self._label(rows[0])} has the {word} {name}{self._where}: {self._figures(rows[0])}."
        if len({row[value.name] for row in rows}) == 1:
            tied = self._join([self._label(row) for row in rows])
            return f"{tied} tie for the {word} {name}{self._where}: {self._figures(rows[0])}."
        items = [f"{self._label(row)} with {self._figures(row)}" for row in rows]
        return f"By {name}{self._where}, {word} first: {self._join(items)}."

    def _pair(self, value: Column, timed: bool) -> str:
        first, second = self._rows if timed else sorted(self._rows, key=lambda row: row[value.name])
        a, b, name = first[value.name], second[value.name], self._name(value)
        gap = format_number(abs(b - a), value.unit, value.places).replace("%", " percentage points")
        if timed and len(self._labels) == 1:
            moved = "rose" if b > a else "fell" if b < a else "changed"
            percent = f" {format_number(abs(100 * float(b - a) / float(a)), '%')}," if a and value.unit != "%" else ""
            ends = self._from_to(first, second, value)
            return f"{_capital(name)} {moved}{percent} by {gap}, {ends}{self._where.replace(' where', ', where')}."
        both = f"{self._figures(second)} for {self._label(second)} and {self._figures(first)} for {self._label(first)}"
        if self._lead in ("difference", "growth"):
            return f"The difference is {gap}: {name} is {both}{self._where.replace(' where', ', where')}."
        return f"{_capital(name)} is {both}{self._where.replace(' where', ', where')}. The difference is {gap}."

    def _from_to(self, first: dict[str, Any], last: dict[str, Any], value: Column) -> str:
        daily = self._labels[0].temporal and self._labels[0].period in ("", "day")
        start, end = (f"{self._cell(row, value)} {'on' if daily else 'in'} {self._label(row)}" for row in (first, last))
        return f"from {start} to {end}"

    def _overview(self, value: Column, timed: bool) -> str:
        rows = [row for row in self._rows if row[value.name] is not None]
        if len(self._rows) < self._result.rows or not rows:
            return f"{self._result.title}{self._where} has {counted(self._result.rows, 'row')}; see the table."
        top, bottom = (pick(rows, key=lambda row: row[value.name]) for pick in (max, min))
        among = f", among rows{self._where}," if self._part and self._result.scope else self._where
        text = (
            f"{_capital(self._name(value))}{among} is highest for {self._label(top)} at {self._cell(top, value)},"
            f" and lowest for {self._label(bottom)} at {self._cell(bottom, value)}."
        )
        dated = [row for row in rows if row[self._labels[0].name] is not None]
        if timed and len(self._labels) == 1 and dated:
            first, last = (pick(dated, key=lambda row: row[self._labels[0].name]) for pick in (min, max))
            text += f" It went {self._from_to(first, last, value)}."
        return text + f" The table has all {counted(self._result.rows, 'row')}." * (self._lead != "course")

    def _listing(self) -> str:
        columns, rows = self._result.columns[:8], self._rows
        if len(rows) == 1:
            facts = [f"{column.label} is {self._cell(rows[0], column)}" for column in columns]
            return f"{listed(facts)}{self._where}."
        items = [
            self._cell(row, columns[0])
            + (f" ({', '.join(f'{c.label} {self._cell(row, c)}' for c in columns[1:])})" if columns[1:] else "")
            for row in rows[:MAX_LISTED]
        ]
        return f"{columns[0].label}{self._where}, in {counted(self._result.rows, 'row')}: {self._join(items)}."


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]


def _narrate_chart(chart: Chart, result: Result) -> str:
    columns = {column.name: (at, column) for at, column in enumerate(chart.columns)}
    (y_at, y), opening = columns[chart.y], f"{lowered(result.title)}{where(result)}"
    if chart.kind == "scatter":
        return f"The scatter chart shows {result.title}{where(result)}, with {counted(len(chart.rows), 'point')}."
    if not chart.rows:
        return f"There are no values to draw{where(result)}."
    top = max(chart.rows, key=lambda row: row[y_at])
    if chart.kind == "histogram":
        x_at, x = columns[chart.x]
        fullest = f" The fullest bin starts at {format_cell(top[x_at], x)} and holds {counted(top[y_at], 'row')}."
        return f"The histogram shows the {opening}.{fullest * (not chart.color and not chart.facet)}"
    if not chart.x or chart.color or chart.facet:
        return f"The box chart shows the {opening}." + f" The median is {format_cell(top[y_at], y)}." * (
            len(chart.rows) == 1
        )
    x_at, x = columns[chart.x]
    leader = f"{format_cell(top[x_at], x)} at {format_cell(top[y_at], y)}"
    return f"The box chart shows the {opening}. The median is highest for {leader}."


def narrate_overview(table: Table) -> str:
    text = f"{table.name} has {counted(table.rows, 'row')} and {counted(len(table.columns), 'column')}."
    for heading, roles in (("Figures", ("measure",)), ("Dates", ("time",)), ("Labels", ("category", "text", "id"))):
        if labels := [column.label for column in table.columns if column.role in roles]:
            text += f" {heading}: {', '.join(labels[:12])}{', and more' * (len(labels) > 12)}."
    return text
