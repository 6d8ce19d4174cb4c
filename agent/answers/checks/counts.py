"""A count of rows that the model made itself, as in "four states lose money", is made again over the whole result."""

import re
from collections.abc import Iterator

from sqlglot import exp

from tabletrace.tools import parse_sql
from tabletrace.workspace import Result, Workspace, counted

from .cues import FILLERS, HOW_MANY, LOSS, any_of, words_in
from .evidence import COUNTS, Datum, Evidence, Series, limit_of
from .numerals import numerals_in
from .passages import Passage, Traced

NOUN = re.compile(r"(?: (?:out )?of(?: the| all| our| your)?(?: [\d,]+| [a-z]+(?= \w+s\b))?)?((?:[ -][^\W\d]+){1,2})")
PICKED = re.compile(r"(?i)\b(?:the|these|those|other|next|remaining|both|latest|past|final|every) $")
COUNTED = "a count of"
GAIN = any_of("profitabl\\w+ positive grew gain\\w* rose increas\\w+")
FALLING = any_of("fell declin\\w+ dropp\\w+ decreas\\w+ shrank")


def noun_of(item: Traced) -> set[str]:
    found = NOUN.match(item.after) if item.numeral.is_bare else None
    return words_in(found[1]) - FILLERS if found else set()


def counts_rows_of(item: Traced, result: Result) -> bool:
    """Whether what it counts is what the result has a row for."""
    kinds = " ".join(f"{c.name} {c.label} {c.period}" for c in result.columns if c.role != "measure")
    return result.rows > 1 and bool(noun_of(item) & words_in(kinds))


def is_the_count_asked(item: Traced, figures: list[Traced], question: str) -> bool:
    first = next((other for other in figures if other.numeral.is_bare), None)
    return item is first and item.passage.start == 0 and bool(HOW_MANY.search(question))


def count_again(item: Traced, passages: list[Passage], evidence: Evidence, question: str, is_asked: bool) -> bool:
    """Traces the count, or gives it a fault where the result has another."""
    if not item.numeral.is_bare:
        return False
    stated = item.numeral.value
    listing = [item.passage, *(p for p in passages if item.passage in p.around or p.header)]
    labels = {label for passage in listing for label in passage.labels}
    for series in [s for s in reversed(evidence.series) if is_asked or counts_rows_of(item, s.result)]:
        tests = list(_tests(item, series, question if is_asked else "")) if series.is_whole else []
        named = [datum for datum in series.data if datum.labels & labels and not datum.goes_against(labels)]
        for words, rows in tests:
            if len(rows) == stated:
                return _counted(item, rows, f"the rows of {series.result.name} where {words}")
        if named and len(named) == stated:
            wider = next(((words, rows) for words, rows in tests if set(named) < set(rows)), None)
            if wider and not PICKED.search(item.before):
                total = counted(len(wider[1]), "row")
                item.fault = f"{item.numeral.text} is too few: {series.result.name} has {total} where {wider[0]}."
                return False
            if not is_asked or _are_extremes(named, series):
                return _counted(item, named, f"the rows of {series.result.name} that are named")
        elif is_asked and tests and len(series.data) > 1 and not item.fault:
            total = counted(len(tests[0][1]), "row")
            item.fault = f"{item.numeral.text} is not the count: {series.result.name} has {total} where {tests[0][0]}."
    return False


def _counted(item: Traced, rows: list[Datum], working: str) -> bool:
    item.data, item.working, item.value, item.fault = rows, f"{COUNTED} {working}", len(rows), ""
    return True


def _tests(item: Traced, series: Series, question: str) -> Iterator[tuple[str, list[Datum]]]:
    """The conditions that the sentence may mean, each with the rows that meet it."""
    wording, label, data = f"{item.passage.text} {question}", series.column.label, series.data
    has_both_signs = any(datum.value < 0 for datum in data)
    if has_both_signs and (LOSS.search(wording) or FALLING.search(wording)):
        yield f"{label} is negative", [datum for datum in data if datum.value < 0]
    if has_both_signs and GAIN.search(wording):
        yield f"{label} is positive", [datum for datum in data if datum.value > 0]
    if re.search(r"(?i)\b(?:(?:only|just|exactly) (?:one|1|once)|a single)\b(?![.,]\d)", wording):
        yield from [(f"{label} is 1", [d for d in data if d.value == 1])] if series.column.function in COUNTS else []
    edges = [
        (numeral.text, numeral.value, wording[: numeral.start]) for numeral in numerals_in(wording) if numeral.start
    ]
    edges += [("its mean", sum(d.value for d in data) / len(data), wording[: found.start()])
              for found in re.finditer(r"(?:the )?(?:average|mean)", wording) if data]  # fmt: skip
    for text, edge, before in edges:
        edge /= 100 if text.endswith("%") and all(abs(datum.value) <= 1 for datum in data) else 1
        if re.search(r"(?i)\b(?:over|above|(?:more|greater|higher) than|exceed\w*|topp?\w*|pass\w*)[ -]$", before):
            yield f"{label} is over {text}", [datum for datum in data if datum.value > edge]
        elif re.search(r"(?i)\bat least $", before):
            yield f"{label} is at least {text}", [datum for datum in data if datum.value >= edge]
        elif re.search(r"(?i)\b(?:under|below|(?:less|fewer|lower) than)[ -]$", before):
            yield f"{label} is under {text}", [datum for datum in data if datum.value < edge]


def _are_extremes(named: list[Datum], series: Series) -> bool:
    inside, outside = ([d.value for d in series.data if (d in named) is wanted] for wanted in (True, False))
    return series.is_whole and (not outside or min(inside) >= max(outside) or max(inside) <= min(outside))


def cut_by_limit(workspace: Workspace, item: Traced, evidence: Evidence) -> str:
    """The fault of a count that is only the size at which the query was cut off."""
    holders = [item.data[0].result] if item.data and item.working else []
    for result in holders or [result for result in evidence.results if result.name == item.fact_of]:
        tree = parse_sql(result.sql)
        # A ranking that was cut is counted rightly where its last row no longer meets the condition.
        if tree and limit_of(result) == item.numeral.value:
            whole = tree.copy()
            whole.set("limit", None)
            rows = workspace.fetch(exp.select("COUNT(*)").from_(exp.Subquery(this=whole)))[0][0]
            if rows > result.rows:
                return f"{item.numeral.text} is only the LIMIT of {result.name}, which without it has {rows:,} rows."
    return ""
