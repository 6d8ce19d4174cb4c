"""Numbers that claim nothing about the data: dates, scales, thresholds, examples and the like."""

import datetime as dt
import re

from .cues import any_of
from .evidence import Evidence
from .numerals import WORDS, Numeral
from .passages import Traced, comparable

MONTH = (
    r"(?:jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])(?:[a-z]*(?:ary|ch|il|e|y|ust|ber|uar|z|i))?\b\.?"
)
DAY = r"\d\d?(?:st|nd|rd|th)?(?: ?[-–] ?\d\d?)?\b(?![.,]\d|%)"
NEVER_FIGURES = re.compile(
    "|".join(
        [
            r"\d{4}-\d\d(?:-\d\d)?\b|\d\d?:\d\d(?::\d\d(?:\.\d+)?)?|\b\d\d?[/.]\d\d?[/.]\d{2,4}\b",
            r"\b\d\d?(?: ?[-–] ?\d\d?)? ?[ap]\.?m\b|\b(?:19|20)\d\d[–/]\d\d\b",
            rf"\b{MONTH}(?: {DAY},?)? (?:19|20)\d\d\b|\b{MONTH} {DAY}(?! [a-z]+s\b)|(?<![\d.,$]){DAY}\.? {MONTH}",
            r"\b[QH][1-4](?: of)? \d{4}|^\s*\d+[.)] |#\d+|\bno\. ?\d+",
            r"\b9[059]% (?:confidence|interval|CI)|\b(?:top|bottom|first|last|next|past) \d+\b%?(?![.,]\d)",
            r"(?:the|at|alpha ?=?|α ?=?) (?:0\.05|5%)(?: significance| level| threshold)+|(?:alpha|α) ?=? ?0\.\d+",
            r"\b(?:[01] ?(?:[-–]|to) ?(?:5|7|10|100))(?=\)|[ -](?:star|scale|point|score|rating))",
            r"(?<=scale )(?:of |from )?[-−]?[01] ?(?:[-–]|to) ?\+?\d+|\b(?:5|7|10|100)-(?:point|star) scale",
            r"(?<=\.\d)(?: out of | ?/ ?)(?:5|10|100)\b|(?<=\.\d\d)(?: out of | ?/ ?)(?:5|10|100)\b",
            r"\bper (?:100|1,?000|10,000|100,000)\b|\b(?:per|every|each) [$€£]1\b(?![.,]\d)|\b80/20\b",
            r"[-−](?:1|100) (?:to|and) \+?(?:1|100)\b(?![.,]\d)|\b(?:middle|central) \d+%",
            r"(?<![\d.])1(?:\.0+)?[x×](?!\w)",
            r"\b(?:(?:1|one) in \w+|\w{1,5} (?:in|out of) (?:5|five|10|ten)\b(?<!\.\d out of 5))(?![.,]\d)",
            rf"\b(?:top|bottom|first|last) (?:{'|'.join(WORDS)})\b|(?<=\()\d+ ?h \d\d? ?m(?:in)?(?=\))",
            r"\b\d+(?=-(?:day|week|month|year|hour)\b)|\b(?:steps?|rows?|weeks?|ranks?) \d+\b(?![.,]\d|%)",
        ]
    ),
    re.IGNORECASE | re.MULTILINE,
)
GREETING = re.compile(
    r"(?i)\W*(?:hi|hello|hey|hallo|thanks?|help|good \w+|what can you|who are you|how do (?:i|you))\b"
)
SUGGESTING = any_of("consider try recommend\\w* suggest should could for~example e\\.g i~can if~you such~as target aim")
SUPPOSING = any_of("would could might")
SIGNIFICANCE = (0.1, 0.05, 0.01, 0.001)


def masked_spans(text: str, evidence: Evidence) -> list[tuple[int, int]]:
    lowered, spans = comparable(text), [match.span() for match in NEVER_FIGURES.finditer(text)]
    for phrase in [comparable(phrase) for phrase in evidence.phrases if re.search(r"\d", phrase)]:
        if phrase in lowered:
            spans += [m.span() for m in re.finditer(rf"(?<![\w$.,]){re.escape(phrase)}(?![.,]?\d|%)", lowered)]
    return spans


def is_mere_number(item: Traced, evidence: Evidence, asked: list[Numeral], question: str) -> bool:
    """For a number that matches no cell."""
    numeral, passage = item.numeral, item.passage
    value = numeral.value
    if any(value == other.value and numeral.unit in (other.unit, "", "$", "€", "£") for other in asked):
        return True
    if _is_year(item, evidence) or _is_constant(item, evidence):
        return True
    if value in SIGNIFICANCE and passage.words & {"significant", "significance", "p", "threshold", "level"}:
        return True
    is_rest = re.search(r"(?i)\b(?:other|remaining) $", item.before) and any(
        value < r.rows <= 100 for r in evidence.results
    )
    is_step = re.search(r"(?i)\b(?:each|every|per)(?: extra| additional| further)? $", item.before)
    # What is supposed comes before "would", and what would follow from it comes after.
    is_supposed = SUPPOSING.search(item.after) and not SUPPOSING.search(item.before)
    if (is_rest and numeral.is_bare) or ((is_step or is_supposed or is_a_kind(item)) and numeral.digits == 1):
        return True
    is_rank = passage.header and re.fullmatch(r"(?i)#|rank|no\.?|position|place|", passage.header.text)
    is_quoted = (item.before.count('"') + item.before.count("“") + item.before.count("”")) % 2
    is_example = is_quoted or passage.text.endswith("?") or SUGGESTING.search(item.before)
    is_small_talk = not evidence.results and GREETING.match(question)
    is_round = numeral.digits <= 2 and value % 1 == 0
    return bool((is_rank and numeral.is_bare) or (is_round and (is_example or is_small_talk)))


def is_a_kind(item: Traced) -> bool:
    """As in "a 5-mile ride"."""
    is_round = item.numeral.is_bare and item.numeral.digits == 1
    return is_round and bool(re.search(r"(?i)\ban? $", item.before) and re.match(r"-(?!point)[a-z]", item.after))


def _is_year(item: Traced, evidence: Evidence) -> bool:
    if not re.fullmatch(r"(?:19|20)\d\d", item.numeral.text):
        return False
    ends = [end for table in evidence.tables for p in table.profiles.values() for end in (p.low, p.high)]
    years = [end.year for end in ends if isinstance(end, dt.date)]
    is_near = bool(years) and min(years) - 1 <= item.numeral.value <= max(years) + 5
    is_dated = re.search(r"(?i)\b(?:in|since|until|by|for|from|before|after|during|year|fy) $", item.before)
    return is_near or bool(is_dated) or any(item.numeral.text in phrase for phrase in evidence.phrases)


def _is_constant(item: Traced, evidence: Evidence) -> bool:
    """A threshold of a query, said as one. Said as a result, it still needs a cell."""
    numeral = item.numeral
    is_edge = re.search(
        r"(?i)(?:\b(?:over|above|under|below|than|least|most|between|within|beyond|aged?|up to|minimum of|of|and|to)"
        r"|[-–<>≤≥=×±(]) ?$",
        item.before,
    ) or re.match(r"\+|[-–]| ?[×*]| (?:or|to|and) | standard", item.after)
    values = {numeral.value, numeral.value / 100 if numeral.unit == "%" else numeral.value}
    # "Under 30" is also written 18–29.
    values |= {numeral.value - 1, numeral.value + 1} if "–" in item.before[-1:] + item.after[:1] else set()
    # "More than 3 days" may be 72 hours in the query.
    is_duration = re.match(r" (?:hour|day|week|month|year)", item.after)
    values |= {numeral.value * size for size in (7, 12, 24, 30, 60, 365)} if is_duration else set()
    is_fence = numeral.value == 1.5 and "iqr" in item.passage.whole.lower()
    return is_fence or (bool(is_edge or numeral.unit == "times") and bool(values & (evidence.constants | {0})))
