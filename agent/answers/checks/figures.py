"""Lead each number in an answer to a cell, or to simple arithmetic on cells."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import permutations

from tabletrace.workspace import format_number

from ...events import Cell, Figure
from .evidence import Datum, Evidence, Label
from .numerals import Numeral, numerals_in

MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
# Dates, times, list markers and stock phrases: numerals that state no finding.
NOT_FIGURES = re.compile(
    rf"(?im)\d{{4}}-\d\d(?:-\d\d)?|\d\d?:\d\d(?::\d\d(?:\.\d+)?)?|\b\d\d?/\d\d?/\d{{2,4}}"
    rf"|\b{MONTH}(?: \d\d?(?:st|nd|rd|th)?\b(?![.,]\d),?)? (?:19|20)\d\d\b"
    rf"|\b[QH][1-4](?: of)? \d{{4}}|^\s*\d+[.)] |#\d+|\b9[059]% (?:confidence|interval|CI)"
    r"|\b(?:top|bottom|first|last) \d+\b(?![.,]\d)"
    r"|(?:the|at|alpha ?=?) (?:0\.05|5%)(?: significance)?(?: level)?"
)
COUNTED_THING = re.compile(r" (?!(?:and|but|so|which|with|where|for|in|between)\b)\w")
COUNTS = ("count", "count_distinct")
MAX_OPERANDS = 14


@dataclass
class Traced:
    numeral: Numeral
    data: list[Datum] = field(default_factory=list)
    """Every cell that has this value, or the operands of `working`."""
    working: str = ""
    change: float = 0
    """For a difference between two periods: positive where the later is higher."""
    fact_of: str | None = None
    fault: str = ""

    def figure(self) -> Figure:
        cells = [datum.cell for datum in (self.data if self.working else self.data[:1])]
        cells = cells or ([Cell(result=self.fact_of)] if self.fact_of else [])
        return Figure(
            text=self.numeral.text, start=self.numeral.start, cells=cells, working=self.working, fault=self.fault
        )


def mentions(text: str, evidence: Evidence) -> list[tuple[int, int, set[Label]]]:
    """Where the text names rows: the longest spellings first, without overlap."""
    lowered, taken, found = text.lower(), list[tuple[int, int]](), []
    for spelling in sorted((s for s in evidence.spellings if s in lowered), key=len, reverse=True):
        for match in re.finditer(rf"(?<![\w'’$.,]){re.escape(spelling)}(?!\w|[.,]\d)", lowered):
            if len(spelling) == 1 and "/" in text[max(0, match.start() - 1) : match.end() + 1]:
                # The Y of a header such as Paid (Y/N).
                continue
            # One or two letters, such as a grade or a state, count only in capitals.
            if (len(spelling) > 2 or not text[match.start() : match.end()].islower()) and not any(
                a < match.end() and match.start() < b for a, b in taken
            ):
                taken.append(match.span())
                found.append((*match.span(), evidence.spellings[spelling]))
    return sorted(found, key=lambda mention: mention[0])


def _masked(text: str, evidence: Evidence) -> list[tuple[int, int]]:
    lowered, spans = text.lower(), [match.span() for match in NOT_FIGURES.finditer(text)]
    for phrase in evidence.phrases:
        if phrase.lower() in lowered and any(char.isdigit() for char in phrase):
            spans += [m.span() for m in re.finditer(rf"(?<![\w$.,]){re.escape(phrase.lower())}(?![.,]?\d)", lowered)]
    return spans


def trace_figures(text: str, evidence: Evidence, facts: dict[str, list[Numeral]], asked: list[Numeral]) -> list[Traced]:
    """`facts` are the numbers that tools reported about each result as a whole, and `asked` those of the question."""
    masked, traced = _masked(text, evidence), []
    for numeral in numerals_in(text):
        if not any(start < numeral.end and numeral.start < end for start, end in masked):
            # "5 rows" is the result's size, even if some cell holds a 5.
            sized = re.match(r" (rows?|points?|columns?)\b", text[numeral.end :]) or text[: numeral.start].endswith(
                "has all "
            )
            cells = _cells_with(numeral, evidence.data)
            is_size = numeral.value in evidence.result_sizes
            traced.append(
                Traced(
                    numeral,
                    [
                        d
                        for d in cells
                        if not sized or (not is_size and (d.column.function in COUNTS or d.result.computed))
                    ],
                )
            )
    named = {label for *_, labels in mentions(text, evidence) for label in labels}
    for item in [item for item in traced if not item.data]:
        numeral = item.numeral
        holders = [name for name, known in facts.items() if any(_is_fact(numeral, fact) for fact in known)]
        item.fact_of = holders[0] if holders and not _is_one_of_nothing(numeral, text) else None
        if item.fact_of is None and not _work_out(item, _operands(evidence, traced, named), evidence):
            is_year = (
                numeral.text.isdigit()
                and 1900 <= numeral.value <= 2100
                and any(numeral.text in p for p in evidence.phrases)
            )
            if is_year or any(numeral.value == other.value for other in asked):
                traced.remove(item)
            elif any(numeral.states(datum.value) for datum in evidence.data):
                item.fault = f"{numeral.text} has the wrong unit for the cell that holds this number."
            else:
                item.fault = f"{numeral.text} is not in any result, and does not follow from one."
    return traced


def _is_one_of_nothing(numeral: Numeral, text: str) -> bool:
    """Every summary has 1 row, which backs "1 shop" and "the count is 1", but not "the correlation is 1"."""
    sentence = re.split(r"[.!?]\s", text[: numeral.start])[-1]
    is_counted = COUNTED_THING.match(text, numeral.end) or re.search(r"(?i)\b(number of|count|rows?)\b", sentence)
    return numeral.text == "1" and not is_counted


def _is_fact(numeral: Numeral, fact: Numeral) -> bool:
    return numeral.states(fact.value) and (
        numeral.unit in (fact.unit, "") or (not fact.unit and fact.value % 1 != 0 and numeral.unit != "%")
    )


def _unit_fits(numeral: Numeral, datum: Datum) -> bool:
    column = datum.column
    if not numeral.unit or numeral.unit in column.unit:
        return True
    if column.unit or column.function in COUNTS:
        return False
    rate = re.search(
        r"(?i)%|pct|percent|rate|share|ratio|margin|growth|discount|change", f"{column.label} {column.name}"
    )
    return numeral.unit != "%" or bool(rate) or column.function == "formula"


def _cells_with(numeral: Numeral, data: list[Datum]) -> list[Datum]:
    found = []
    for datum in data:
        # "Fell by 12%" states a change of -12.
        values = [
            datum.value,
            *[-datum.value]
            * (datum.value < 0 and datum.column.function in ("change", "change_pct", "formula", "test")),
        ]
        as_fraction = (
            numeral.unit == "%" and not datum.column.unit and abs(datum.value) <= 10 and datum.column.kind != "integer"
        )
        if (any(map(numeral.states, values)) and _unit_fits(numeral, datum)) or (
            as_fraction and any(numeral.states(100 * v) for v in values)
        ):
            found.append(datum)
    return sorted(
        found,
        key=lambda datum: (not datum.column.function, abs(datum.value - numeral.value), -int(datum.result.name[1:])),
    )


def _operands(evidence: Evidence, traced: list[Traced], named: set[Label]) -> list[Datum]:
    """Only cells that the answer points at, or arithmetic over many cells would match any number by chance."""
    stated = [item.data[0] for item in traced if item.data and not item.working]
    summaries = [
        datum
        for datum in evidence.data
        if datum.column.role == "measure" and (datum.column.function or datum.result.ranked_by)
    ]
    pointed = [datum for datum in summaries if datum.labels & named or datum.result.rows <= 3]
    return list(dict.fromkeys([*stated, *reversed(pointed)]))[:MAX_OPERANDS]


def _work_out(item: Traced, operands: list[Datum], evidence: Evidence) -> bool:
    numeral = item.numeral
    for value, unit, working, used in _calculations(operands, evidence):
        fits = numeral.unit in (unit, "") or (
            not unit and numeral.unit != "%" and used[0].column.function not in COUNTS
        )
        if fits and (unit != "%" or numeral.unit == "%") and (numeral.states(value) or numeral.states(abs(value))):
            item.data, item.working = used, working
            in_time = (
                len(used) == 2
                and used[0].result is used[1].result
                and any(c.role == "time" for c in used[0].result.columns)
            )
            if in_time and "−" in working and not used[0].result.ranked_by:
                item.change = (used[0].value - used[1].value) * (used[0].row - used[1].row)
            return True
    return False


def _calculations(operands: list[Datum], evidence: Evidence) -> Iterator[tuple[float, str, str, list[Datum]]]:
    def shown(datum: Datum) -> str:
        return format_number(datum.value, datum.column.unit)

    for first, second in permutations(operands, 2):
        a, b, unit, pair = first.value, second.value, first.column.unit, [first, second]
        if (first.column.sources, first.column.unit) == (second.column.sources, second.column.unit):
            yield a - b, unit, f"{shown(first)} − {shown(second)}", pair
            yield a + b, unit, f"{shown(first)} + {shown(second)}", pair
            if b:
                yield 100 * (a - b) / abs(b), "%", f"({shown(first)} − {shown(second)}) ÷ {shown(second)}", pair
                yield 100 * a / b, "%", f"{shown(first)} ÷ {shown(second)}", pair
        if b:
            yield a / b, unit * (second.column.unit != unit), f"{shown(first)} ÷ {shown(second)}", pair
    columns = {(datum.result.name, datum.column.name): datum for datum in evidence.data if datum.column.function}
    for datum in columns.values():
        column = evidence.column_of(datum)
        total, unit, name = sum(other.value for other in column), datum.column.unit, datum.column.label
        if 1 < len(column) == datum.result.rows and datum.column.function in ("sum", "count", "share"):
            yield total, unit, f"the sum of the {len(column)} rows of {name}", column
            yield total / len(column), unit, f"the mean of the {len(column)} rows of {name}", column
            parts = [other for other in operands if other in column]
            for group in [*([part] for part in parts), *[parts] * (1 < len(parts) < len(column))] if total else []:
                amount, words = sum(part.value for part in group), " + ".join(map(shown, group))
                yield 100 * amount / total, "%", f"({words}) ÷ {format_number(total, unit)}, the sum of all rows", group
                yield amount, unit, words, group
    for datum in operands:
        used = [
            result.rows_used for result in (datum.result, *(other.result for other in operands)) if result.rows_used
        ]
        for rows in [*used, *evidence.row_counts] if datum.column.function in COUNTS else []:
            yield 100 * datum.value / rows, "%", f"{shown(datum)} ÷ {rows:,} rows", [datum]
