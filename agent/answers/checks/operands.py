"""The cells that a sentence is about, and the totals that they belong to."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from tabletrace.workspace import format_number

from .counts import COUNTED
from .cues import CHANGE_WORDS, any_of
from .evidence import COUNTS, Datum, Evidence, Label, Series, limit_of
from .numerals import WORDS
from .passages import Passage, Traced
from .spans import place_of, spans_in

MAX_OPERANDS = 70
FEW_ROWS = 3
SURE_DIGITS = 4
"""A figure with as many is unlikely to match by chance, so it may draw on more cells."""
SOME_ROWS = re.compile(rf"(?i)\b(top|first|largest|biggest|bottom|last|other|remaining) (\d+|{'|'.join(WORDS)})\b")
PARTS = {"half": 1 / 2, "third": 1 / 3, "quarter": 1 / 4, "fifth": 1 / 5}
PART_OF_ROWS = re.compile(rf"(?i)\b(top|bottom) (?:(\d+)%|({'|'.join(PARTS)}))")
EXTREME = any_of(
    "peak\\w* highe?s?t? lowe?s?t? best worst top bottom lead\\w* first last record next runner second \\w+est"
)
THOSE_SHOWN = any_of("top these those they their together combined shown listed")
AVERAGE = any_of("averag\\w+ mean avg typical\\w* per a~(?:day|week|month|quarter|year) monthly")
GOES_ON = re.compile(r"(?i)\W*(?:that|this|it|they|these|those|together|combined)\b")
ADDED_TO = re.compile(r"(?i)^\W*(?:with|add\w*|including)\b|\b(?:together|along|combined) with\b")
OF_A_CHANGE = re.compile(rf"(?i)\)? of (?:the|that|this) (?:\w+ )?(?:{'|'.join(CHANGE_WORDS)})")
WHOLE = "whole"


@dataclass(frozen=True)
class Operand:
    value: float
    shown: str
    unit: str = ""
    data: tuple[Datum, ...] = ()
    series: Series | None = None
    row: object = WHOLE
    """Equal for figures of the same rows."""
    when: str = ""
    fact_of: str = ""
    is_count: bool = False
    is_stated: bool = False
    is_aside: bool = False
    """Not named, but what a named row is commonly held against: the one before, the highest, the lowest."""
    is_worked_out: bool = False
    is_difference: bool = False
    is_loose: bool = False
    """Stated in this very sentence, or alone in its result, so that it may go with another result's figures."""

    @property
    def counts_rows(self) -> bool:
        is_cell = len({datum.series for datum in self.data}) == 1
        return self.data[0].column.function in COUNTS and self.unit != "%" if is_cell else self.is_count

    @property
    def is_change(self) -> bool:
        return self.is_difference or (len(self.data) > 0 and bool(self.data[0].series.words & CHANGE_WORDS))

    @property
    def is_fraction(self) -> bool:
        return not self.unit and not self.is_count and 0 < abs(self.value) < 1

    @cached_property
    def _is_sum(self) -> bool:
        return math.isclose(self.value, sum(datum.value for datum in self.data))

    def is_along(self, other: "Operand") -> bool:
        """Whether both measure the same thing."""
        if self.is_aside and other.is_aside:
            return False
        if self.series and self.series is other.series:
            return True
        if not (self.is_loose or other.is_loose) or self.is_aside or other.is_aside:
            return False
        if not (self.series and other.series):
            return (self.is_count and other.is_count) or (
                self.is_stated and other.is_stated and self.unit == other.unit
            )
        ours, theirs = self.series.column, other.series.column
        is_shared = bool(set(ours.sources) & set(theirs.sources)) or (self.is_count and other.is_count)
        return is_shared and self.is_count == other.is_count and self.series.result is not other.series.result

    def is_across(self, other: "Operand") -> bool:
        """Whether both are about the same rows, or stand side by side in the text."""
        is_same_row = self.row == other.row and not (self.is_aside or other.is_aside)
        return is_same_row or all(operand.is_stated and operand.is_loose for operand in (self, other))

    def is_whole_of(self, other: "Operand") -> bool:
        return bool(other.data) and set(other.data) < set(self.data) and self._is_sum


def operands_for(item: Traced, others: list[Traced], evidence: Evidence) -> list[Operand]:
    passage, is_sure = item.passage, item.numeral.digits >= SURE_DIGITS
    known = [other for other in others if other.value is not None and other is not item]
    own = [other for other in known if other.passage in passage.parts]
    near = [other for other in known if other.passage in passage.around and other not in own]
    # The lead of an answer is what its later sentences go on from.
    far = [other for other in known if other not in own + near and not other.passage.header]
    far = far if is_sure or not (own or near) else far[:1]
    found = [_stated(other, is_loose=True) for other in own]
    found += [_stated(other, is_loose=not passage.labels or not other.passage.labels) for other in [*near, *far[:6]]]
    found += [_stated(other, is_loose=True) for other in known if other not in own and _is_called_on(other, item)]
    if not (passage.header or GOES_ON.match(passage.text)):
        found = [o for o in found if not (o.data and _is_off_topic(o, own, passage))]
    rows = {_row(other.data[0]) for other in own if other.is_cell or len(set(map(_row, other.data))) == 1}
    # "Three products lose money, $500 in all."
    rows |= {_row(datum) for other in own if other.working.startswith(COUNTED) for datum in other.data}
    is_anchored = own or near or passage.carried or any(series.words & passage.words for series in evidence.series)
    # An amount in the lead is about the result, whatever words it uses.
    is_anchored = is_anchored or (passage.start == 0 and item.numeral.unit != "%" and item.numeral.value >= 100)
    if not is_anchored and item.numeral.digits <= 2 and len(evidence.series) > 1:
        return found
    goes_on = bool(GOES_ON.match(passage.text)) or item.numeral.digits > 2
    is_parallel = bool(near) and passage.text[0] == near[0].passage.text[0] == "-"
    topical = _topical(passage, [own + near if goes_on or is_parallel else own, near, far], evidence)
    for series in [*topical, *(series for series in reversed(evidence.series) if series not in topical)]:
        found += _of_series(series, item, rows, is_sure or series in topical, evidence)
    for series in [series for series in topical if series.adds_up and goes_on]:
        # "Together they make up…", or "With Canada, North America makes up…".
        quoted = {other.data[0] for other in near if other.is_cell}
        group = [d for d in series.data if d in quoted or d.labels & passage.labels - series.shared]
        is_added = not passage.labels or ADDED_TO.search(passage.text)
        found += [_sum(group, "quoted")] if is_added and quoted & {*group} and len(group) > 1 else []
    found += _means_of_columns(known) if AVERAGE.search(passage.wording) else []
    if any(operand.is_count for operand in found):
        found += _sizes(evidence)
    unique: dict[object, Operand] = {}
    for operand in sorted(found, key=lambda operand: (not operand.is_stated, operand.is_aside)):
        unique.setdefault((operand.value, operand.unit, operand.data), operand)
    return list(unique.values())[:MAX_OPERANDS]


def _means_of_columns(known: list[Traced]) -> Iterator[Operand]:
    """Of the columns that the model worked out for a table of its own."""
    for header in dict.fromkeys(other.passage.header for other in known if other.passage.header and other.working):
        column = [_stated(other, is_loose=False) for other in known if other.passage.header is header]
        mean, data = sum(o.value for o in column) / len(column), tuple(d for o in column for d in o.data)
        yield Operand(mean, f"the mean of {header.text}", column[0].unit, data, row=header, is_worked_out=True)


def _is_called_on(other: Traced, item: Traced) -> bool:
    """Whether a figure that was worked out anywhere in the answer is one that this figure builds on."""
    if OF_A_CHANGE.match(item.after):
        is_of_its_row = all(not datum.goes_against(item.passage.labels) for datum in other.data)
        return other.is_difference and other.numeral.unit != "%" and (is_of_its_row or not other.passage.labels)
    # A net score leads, and the shares that it is the difference of come after.
    is_net = item.passage.start == 0 and not item.numeral.unit and not item.numeral.is_bare
    return is_net and other.numeral.unit == "%" and len({datum.result.rows for datum in other.data} - {1}) == 0


def _is_off_topic(operand: Operand, own: list[Traced], passage: Passage) -> bool:
    """Stated elsewhere for a third row, while this sentence names both of those that it compares."""
    datum = operand.data[0]
    named = [other for other in datum.series.data if other.labels & passage.labels]
    return len(named) > 1 and datum.goes_against(passage.labels) and not any(datum in other.data for other in own)


def _row(datum: Datum) -> object:
    return datum.labels or (WHOLE if datum.result.rows == 1 else (datum.result.name, datum.row))


def _cell(datum: Datum) -> Operand:
    column = datum.column
    shown = format_number(100 * datum.value, "%") if column.fraction else format_number(datum.value, column.unit)
    is_count = column.function in COUNTS or (column.kind == "integer" and not column.unit)
    operand = Operand(datum.value, shown, column.unit, (datum,), datum.series, _row(datum), datum.when)
    return replace(operand, is_count=is_count, is_loose=datum.result.rows == 1)


def _stated(item: Traced, is_loose: bool) -> Operand:
    if item.is_cell:
        operand = _cell(item.data[0])
        if item.numeral.unit == "%" and operand.is_fraction and item.numeral.states(100 * operand.value):
            operand = replace(operand, value=100 * operand.value, shown=item.numeral.text, unit="%")
    else:
        unit = item.numeral.unit if item.numeral.unit in ("%", "times") or not item.data else item.data[0].column.unit
        operand = Operand(item.value or 0, item.numeral.text, unit, tuple(item.data), row=item)
        operand = replace(operand, fact_of=item.fact_of or "", is_count=item.numeral.is_bare)
        operand = replace(operand, is_difference=item.is_difference)
        if len({datum.series for datum in item.data}) == 1 and item.numeral.unit not in ("%", "times"):
            operand = replace(operand, series=item.data[0].series)
    return replace(operand, is_stated=True, is_loose=is_loose or operand.is_loose)


def _topical(passage: Passage, stated: list[list[Traced]], evidence: Evidence) -> list[Series]:
    """The columns that the passage names or quotes; failing that, those that the text around it quotes."""
    own, *others = ([other.data[0].series for other in group if other.data] for group in stated)
    named = [series for series in evidence.series if series.words & passage.words]
    # A count goes by the name of whatever is counted.
    counts = [series for series in evidence.series if not series.words]
    chosen = next(filter(None, [own + named, *others]), evidence.series[::-1])
    return [series for series in dict.fromkeys(chosen + counts) if series in evidence.series]


def _of_series(
    series: Series, item: Traced, rows: set[object], is_topical: bool, evidence: Evidence
) -> Iterator[Operand]:
    data, passage = series.data, item.passage
    if len(data) == 1:
        yield _cell(data[0])
        return
    shared = series.shared
    labels = passage.labels if any(datum.labels & passage.labels - shared for datum in data) else passage.carried
    named = [d for d in data if _row(d) in rows or (d.labels & labels - shared and not d.goes_against(labels))]
    # A column that the sentence does not name can still be a part of its ratio, as profit is of a margin.
    few = named if len(named) <= 2 * FEW_ROWS else []
    for datum in data if len(data) <= FEW_ROWS and len(named) < 2 and is_topical else few:
        yield _cell(datum) if is_topical else replace(_cell(datum), series=None)
    if series.adds_up and series.is_whole and data:
        for total in _totals(series, passage, named, labels - shared):
            yield total if is_topical else replace(total, series=None, is_worked_out=item.numeral.digits > 2)
    if series.is_whole and series.column.function in COUNTS and AVERAGE.search(passage.wording):
        yield from _mean_of_tally(series)
    if is_topical and series.is_whole and not series.adds_up:
        yield from _weighted(series, named, evidence)
    if is_topical and not named and data:
        ranked = sorted(data, key=lambda datum: datum.value)
        ends = [data[0], *data[-2:]] if data[0].when else []
        yield from map(_cell, [ranked[0], *ranked[-2:], *ends])
    for datum in few if is_topical else []:
        for line in _lines(datum, named):
            at, values = line.index(datum), sorted(line, key=lambda other: other.value)
            a_year_before = [d for d in line if d.when and d.when[4:] == datum.when[4:] and d.when < datum.when]
            beside = [*line[max(0, at - 1) : at + 2], *a_year_before[-1:]]
            beside += [values[0], *values[-2:]] if EXTREME.search(passage.wording) else []
            yield from (replace(_cell(other), is_aside=True) for other in beside if other not in named)
            if series.adds_up and series.is_whole and len(line) < len(data):
                yield _sum(line, frozenset.intersection(*(other.labels for other in line)))


def _mean_of_tally(series: Series) -> Iterator[Operand]:
    """From how often each number occurs."""
    tally = [(place, datum.value) for datum in series.data if (place := place_of(datum)) is not None]
    if len(tally) == len(series.data) and (rows := sum(count for _, count in tally)):
        mean, shown = (
            sum(place * count for place, count in tally) / rows,
            f"the mean, weighted by {series.column.label}",
        )
        yield Operand(mean, shown, data=tuple(series.data), row=series, is_worked_out=True)


def _weighted(series: Series, named: list[Datum], evidence: Evidence) -> Iterator[Operand]:
    """Averages beside their groups' sizes give the totals, and the average over all."""
    for sizes in [s for s in evidence.series if s.result is series.result and s.column.function == "count"][:1]:
        if series.column.function not in ("mean", "formula") or len(sizes.data) != len(series.data):
            return
        products = [datum.value * size.value for datum, size in zip(series.data, sizes.data, strict=True)]
        whole = replace(_cell(series.data[0]), data=tuple(series.data), row=WHOLE, when="", is_worked_out=True)
        if rows := sum(size.value for size in sizes.data):
            shown = f"the mean of {series.column.label}, weighted by {sizes.column.label}"
            yield replace(whole, value=sum(products) / rows, shown=shown)
        total = f"the sum of {series.column.label} × {sizes.column.label}"
        for datum, size, product in zip(series.data, sizes.data, products, strict=True):
            if sum(products) and (datum in named or len(products) <= FEW_ROWS):
                shown = f"{_cell(datum).shown} × {_cell(size).shown} ÷ {total}"
                yield Operand(100 * product / sum(products), shown, "%", (datum, size), row=datum, is_worked_out=True)


def _lines(datum: Datum, named: list[Datum]) -> list[list[Datum]]:
    """The rows that differ from it in one respect, unless the sentence itself names another of them."""
    data = datum.series.data
    lines = [[other for other in data if label in other.labels] for label in sorted(datum.labels)]
    lines = [line for line in lines if 1 < len(line) < len(data)]
    lines += [data] if datum.when or not lines else []
    return [line for line in lines if datum in line and (len(named) > 2 or sum(other in named for other in line) == 1)]


def _sum(data: list[Datum], row: object) -> Operand:
    first, total = _cell(data[0]), sum(datum.value for datum in data)
    if len(data) <= FEW_ROWS and row != WHOLE:
        shown = f"({' + '.join(_cell(datum).shown for datum in data)})"
    else:
        shown = f"the sum of {len(data)} rows of {data[0].column.label} ({format_number(total, first.unit)})"
    years = {datum.when[:4] for datum in data}
    when = years.pop() if len(years) == 1 else ""
    return replace(first, value=total, shown=shown, data=tuple(data), row=row, when=when, is_worked_out=True)


def _totals(series: Series, passage: Passage, named: list[Datum], labels: set[Label]) -> Iterator[Operand]:
    data = series.data
    groups = {frozenset([label]): [datum for datum in data if label in datum.labels] for label in sorted(labels)}
    groups[frozenset(labels)] = named
    groups = {row: group for row, group in groups.items() if 1 < len(group) < len(data)}
    sums = [_sum(group, row) for row, group in groups.items()]
    sums += [_sum(span, (span[0].row, span[-1].row)) for span in spans_in(passage, series) if len(span) > 1]
    for which, number in SOME_ROWS.findall(passage.wording):
        count = int(number) if number.isdigit() else WORDS.index(number.lower()) + 2
        ranked = data if which.lower() in ("first", "last") else sorted(data, key=lambda datum: -datum.value)
        is_end = which.lower() in ("bottom", "last", "other", "remaining")
        sums += [_sum(ranked[-count:] if is_end else ranked[:count], which)] if count else []
    for which, percent, part in PART_OF_ROWS.findall(passage.wording):
        count = round(len(data) * (int(percent) / 100 if percent else PARTS[part.lower()]))
        ranked = sorted(data, key=lambda datum: datum.value, reverse=which.lower() == "top")
        sums += [_sum(ranked[:count], which)] if count else []
    # The rows that a limit kept are not the whole, so they are no base for a share of it.
    if (
        not limit_of(series.result)
        or THOSE_SHOWN.search(passage.wording)
        or "total" in passage.words & _row_words(passage)
    ):
        sums.append(_sum(data, WHOLE))
    yield from sums
    for total in sums if AVERAGE.search(passage.wording) else []:
        mean = total.value / len(total.data)
        shown = f"the mean of {len(total.data)} rows of {series.column.label} ({format_number(mean, total.unit)})"
        yield replace(total, value=mean, shown=shown, row=(total.row, "mean"))


def _row_words(passage: Passage) -> set[str]:
    return {word for part in passage.around[:1] for word in part.text.lower().split()} if passage.header else set()


def _sizes(evidence: Evidence) -> Iterator[Operand]:
    used = {name for result in evidence.results for name in result.versions}
    sizes = [(result.rows_used, result.name) for result in evidence.results]
    for rows, name in sizes + [(table.rows, table.name) for table in evidence.tables if table.name in used]:
        if rows:
            yield Operand(rows, f"{rows:,} rows", row=name, fact_of=name, is_count=True, is_loose=True)
