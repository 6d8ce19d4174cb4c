"""Lead each number in an answer to a cell, to a fact about a result or table, or to arithmetic on those."""

import re
from contextlib import suppress

from tabletrace.workspace import Workspace

from .arithmetic import work_out
from .counts import NOUN, count_again, counts_rows_of, cut_by_limit, is_the_count_asked, noun_of
from .cues import BELOW, FELL, FILLERS, LOSS, SHORTFALL, any_of, is_english, words_in
from .evidence import COUNTS, Datum, Evidence
from .mere_numbers import is_a_kind, is_mere_number, masked_spans
from .numerals import Numeral, numerals_in
from .passages import Passage, Traced

MANY_ROWS = 12
COUNTED_THING = re.compile(r" (?!(?:and|but|so|which|with|where|for|in|between)\b)\w")
RATE = re.compile(r"(?i)%|pct|percent|rate|share|ratio|margin|growth|discount|change|retention")
SPREAD = any_of("between rang\\w+ from around about roughly most others? rest typical\\w* next each all every")
SIZES = {1e3: any_of("thousands? k 000s?"), 1e6: any_of("millions? m mn mm mio"), 1e9: any_of("billions? bn b")}


class Tracer:
    def __init__(
        self, workspace: Workspace, evidence: Evidence, facts: dict[str, list[Numeral]], questions: list[str]
    ) -> None:
        """`facts` are the numbers that tools reported about each result as a whole. The latest question is first."""
        self._workspace, self._evidence, self._facts, self._question = workspace, evidence, facts, questions[0]
        self._asked = [numeral for question in questions for numeral in numerals_in(question)]

    def trace(self, text: str, passages: list[Passage]) -> list[Traced]:
        masked, items = masked_spans(text, self._evidence), list[Traced]()
        for numeral in numerals_in(text):
            passage = next((p for p in passages if p.start <= numeral.start < p.end), None)
            is_masked = any(start < numeral.end and numeral.start < end for start, end in masked)
            if passage and not passage.is_header and not is_masked:
                items.append(Traced(numeral, passage))
        items = [item for item in items if not self._repeats_the_question(item)]
        matches = {item: [] if is_a_kind(item) else self._cells_with(item) for item in items}
        # The most exact go first, since they show which rows the others are about.
        by_digits = sorted(items, key=lambda item: -item.numeral.digits)
        for item in by_digits:
            self._find(item, matches[item], items)
        mere = [i for i in items if i.value is None and is_mere_number(i, self._evidence, self._asked, self._question)]
        constants = {passage: [_factor(i.numeral) for i in mere if i.passage is passage] for passage in passages}
        # A second round, for what builds on a figure that was itself worked out.
        for item in [item for item in by_digits if item not in mere] * 2:
            is_asked = is_the_count_asked(item, items, self._question)
            # A number in a tool's note may equal a count by chance.
            is_noted = item.fact_of and not item.data and all(r.rows != item.value for r in self._evidence.results)
            if is_noted and count_again(item, passages, self._evidence, self._question, is_asked=False):
                item.fact_of = None
            if item.value is not None or count_again(item, passages, self._evidence, self._question, is_asked):
                continue
            is_count = (
                any(counts_rows_of(item, result) for result in self._evidence.results) and item.numeral.digits < 3
            )
            if not (item.fault and item.numeral.is_bare) and not (is_count and is_asked) and not item.numeral.is_spelt:
                factors = [*constants[item.passage], *map(_factor, self._asked[:3])]
                with suppress(OverflowError):
                    work_out(item, items, self._evidence, factors)
        for item in items:
            is_asked = is_the_count_asked(item, items, self._question)
            if item.value is not None and is_asked and not item.is_cell:
                item.fault = cut_by_limit(self._workspace, item, self._evidence)
            elif item.value is None and item not in mere:
                self._give_up(item, matches[item], is_asked)
        traced = [item for item in items if item.value is not None or item.fault]
        for item in traced:
            item.passage.figures.append(item)
        return traced

    def _repeats_the_question(self, item: Traced) -> bool:
        """A threshold that is said again is no finding, even where some cell equals it."""
        is_edge = re.search(r"(?i)(?:\b(?:over|above|under|below|than|least|most)|[<>≤≥]) ?$", item.before)
        return bool(is_edge) and any(item.numeral.value == other.value for other in self._asked)

    def _find(self, item: Traced, cells: list[Datum], items: list[Traced]) -> None:
        numeral, passage = item.numeral, item.passage
        beside = [other.data[0] for other in items if other.is_cell and other.passage in passage.parts]
        rows = {(datum.result.name, datum.row) for datum in beside}
        header = passage.header.words if passage.header else passage.words
        cells.sort(
            key=lambda datum: (
                datum.goes_against(passage.labels),
                -len(datum.labels & passage.labels),
                (datum.result.name, datum.row) not in rows,
                not datum.series.words & header,
                not datum.column.function,
                -int(datum.result.name[1:]),
                abs(datum.value - numeral.value),
            )
        )
        fitting = [d for d in cells if (d.result.name, d.row) in rows or _is_about(item, d)]
        # "5 rows" is the result's size, even if some cell holds a 5.
        is_size = re.match(r" (rows?|columns?)\b", item.after) or item.before.endswith("has all ")
        is_size = is_size or numeral.unit == "points" or any(counts_rows_of(item, r) for r in self._evidence.results)
        is_counted = any(datum.column.function in COUNTS for datum in fitting) and not item.before.endswith("has all ")
        if (not fitting or (is_size and not is_counted)) and (holder := self._holder_of(item)) is not None:
            item.fact_of, item.value = holder, numeral.value
        elif fitting:
            item.data = [*fitting, *(datum for datum in cells if datum not in fitting)]
            item.value = fitting[0].value

    def _give_up(self, item: Traced, cells: list[Datum], is_asked: bool) -> None:
        numeral = item.numeral
        if item.fault or (numeral.is_spelt and not is_asked):
            return
        if cells and cells[0].goes_against(item.passage.labels):
            # Whether it stands with the wrong name is for the check of labels to say.
            item.data, item.value = cells, cells[0].value
        elif cells:
            item.fault = f"{numeral.text} does not follow from the rows that its sentence is about."
        elif numeral.digits > 2 and any(numeral.states(-datum.value) for datum in self._evidence.data):
            item.fault = f"{numeral.text} has the opposite sign in the result."
        elif numeral.digits > 2 and any(numeral.states(datum.value) for datum in self._evidence.data):
            item.fault = f"{numeral.text} has the wrong unit for the cell that holds this number."
        else:
            item.fault = f"{numeral.text} is not in any result, and does not follow from one."

    def _holder_of(self, item: Traced) -> str | None:
        """The result or table of which this is a size, a range or another fact."""
        numeral = item.numeral
        # Every summary has 1 row, which backs "1 shop" and "the count is 1", but not "the correlation is 1".
        is_counted = COUNTED_THING.match(item.after) or re.search(r"(?i)\b(number of|count|rows?)\b", item.before)
        if numeral.text == "1" and not is_counted:
            return None
        for name, known in self._facts.items():
            if any(_is_fact(numeral, fact) for fact in known):
                return name
        for table in self._evidence.tables:
            sizes = [table.rows]
            sizes += [len(table.columns)] if item.passage.words & {"column", "field", "variable"} else []
            sizes += [len(self._evidence.tables)] if noun_of(item) & {"table", "file"} else []
            ends = []
            for column in table.columns:
                profile, words = table.profiles[column.name], words_in(column.label) - FILLERS
                sizes += [profile.distinct] if words & noun_of(item) else []
                if words & item.passage.words and item.passage.words & {"blank", "missing", "empty", "null", "no"}:
                    sizes += [profile.blanks, table.rows - profile.blanks]
                is_ranged = column.numeric and item.passage.words & {"range", "between", "from"}
                if words & item.passage.words and is_ranged and (numeral.unit == "%") == (column.unit == "%"):
                    ends += [float(end) for end in (profile.low, profile.high) if end is not None]
            if any(map(numeral.states, ends)) or (not numeral.unit and any(map(numeral.states, sizes))):
                return table.name
        return None

    def _cells_with(self, item: Traced) -> list[Datum]:
        numeral, wording = item.numeral, item.passage.wording
        # "Lost $11K" and "fell by 12%" state negative numbers.
        says_sign = any(cue.search(wording) for cue in (LOSS, FELL, BELOW, SHORTFALL))
        says_sign = says_sign or not is_english(item.passage.whole)
        found = []
        for datum in self._evidence.data:
            column, values = datum.column, [datum.value]
            if datum.value < 0 and (says_sign or column.function in ("change", "change_pct", "test")):
                values.append(-datum.value)
            is_fraction = not column.unit and abs(datum.value) <= 10 and column.kind != "integer"
            is_percent = numeral.unit in ("%", "points") or (item.passage.header and "%" in item.passage.header.text)
            if is_percent and is_fraction and any(numeral.states(100 * value) for value in values):
                found.append(datum)
            elif numeral.scale > 1 or item.passage.header:
                scales = [1, *_scales(item, datum)]
                if any(numeral.states(v * scale) for v in values for scale in scales) and _unit_fits(item, datum):
                    found.append(datum)
            elif any(map(numeral.states, values)) and _unit_fits(item, datum):
                found.append(datum)
        return found


def _factor(numeral: Numeral) -> float:
    return numeral.value / 100 if numeral.unit == "%" else numeral.value


def _scales(item: Traced, datum: Datum) -> list[float]:
    """For a column that is kept in thousands or millions, or a table whose header says that it is shown so."""
    if item.numeral.scale == 1:
        header = item.passage.header.text if item.passage.header else ""
        return [1 / scale for scale, word in SIZES.items() if word.search(header)]
    named = " ".join([*datum.column.sources, datum.column.name]).replace("_", " ")
    scales = [scale for scale, word in SIZES.items() if word.search(named)]
    # A list of fortunes or budgets is in millions without saying so.
    return scales + ([1e6] if item.numeral.scale >= 1e9 and datum.value >= 1000 else [])


def _is_about(item: Traced, datum: Datum) -> bool:
    """A figure of few digits matches some cell of a long result by chance, so its row must be pointed at."""
    passage, data = item.passage, datum.series.data
    if datum.goes_against(passage.labels):
        return False
    if item.numeral.is_spelt:
        return datum.value == item.numeral.value and datum.column.kind == "integer" and _is_counting(item, datum)
    is_listing = not datum.column.function and len(data) > 1 and not datum.series.words & passage.words
    is_pointed_at = bool(datum.labels - datum.series.shared & passage.carried)
    if is_listing and item.numeral.is_bare and item.numeral.value < 1000 and not (is_pointed_at or passage.header):
        # A listed row's cell is no count of anything, unless the text is about that row or that column.
        return datum.column.role != "measure" and not NOUN.match(item.after)
    if item.numeral.digits > 2 or is_pointed_at or datum.column.role != "measure":
        return not (item.numeral.is_bare and datum.column.role != "measure" and counts_rows_of(item, datum.result))
    if counts_rows_of(item, datum.result) and datum.column.function not in COUNTS and not _is_counting(item, datum):
        return False
    values = [other.value for other in data] or [datum.value]
    is_end = datum.value in (min(values), max(values), values[0], values[-1])
    return len(data) <= MANY_ROWS or is_end or bool(passage.header or SPREAD.search(passage.text))


def _is_counting(item: Traced, datum: Datum) -> bool:
    is_pointed_at = datum.result.rows == 1 or bool(datum.labels & item.passage.labels)
    is_named = bool(datum.series.words & noun_of(item))
    return bool(NOUN.match(item.after)) and is_pointed_at and (is_named or bool(datum.column.function))


def _is_fact(numeral: Numeral, fact: Numeral) -> bool:
    is_amount = not fact.unit and fact.value % 1 != 0 and numeral.unit != "%"
    is_size = numeral.unit == "points" and not fact.unit
    return numeral.states(fact.value) and (numeral.unit in (fact.unit, "") or is_amount or is_size)


def _unit_fits(item: Traced, datum: Datum) -> bool:
    unit, column = item.numeral.unit, datum.column
    if unit in ("", "points", "times") or unit in column.unit:
        return True
    if column.function in COUNTS or column.role != "measure":
        return False
    is_rate = bool(RATE.search(f"{column.label} {column.name}"))
    if unit == "%":
        return is_rate or (column.function == "formula" and not column.unit)
    return not column.unit or (column.function == "formula" and not is_rate)
