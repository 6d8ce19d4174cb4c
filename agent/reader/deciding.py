"""Say it, or offer it: a reading is answered only when every word is sure and no rival gives another result."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from numbers import Real
from typing import Any

from tabletrace.query import preview
from tabletrace.workspace import QueryError, Result, Workspace, listed, nearest, spoken

from ..reading import NotInTheData, Offer, Reading, Unanswerable
from .candidates import Search
from .frame import Candidate
from .matches.lexicon import RELATED, canonical, kinds_of
from .matches.tables import choice_of
from .matches.terms import TERMS
from .phrase import GUESS
from .sentences import sentence_for

MAX_WORDS = 80
MARGIN = 0.17
"""Readings whose costs are this close are rivals."""
MAX_RIVALS = 4
MAX_OFFERS = 3
MAX_GUESSES = 3
CAUSING = {"cause", "causes", "caused", "because", "blame"}
NO_CAUSES = (
    "The data can show what went together, not what caused it."
    " That takes an experiment, or a like group that was left unchanged."
)
MAX_JOINED = 4
COMPARED_ROWS = 200
SLOT_KINDS = {"by", "function", "extreme", "versus", "per"}
"""The word after one of these is what the question is about, so it cannot be passed over."""


@dataclass(frozen=True)
class _Tried:
    candidate: Candidate
    error: str = ""


def read(
    workspace: Workspace, question: str, earlier: Reading | None = None, after_unanswered: bool = False
) -> list[Reading]:
    """Raises Unanswerable with the readings to choose from, or with what is missing."""
    if len(question.split()) > MAX_WORDS:
        raise Unanswerable(f"That is over {MAX_WORDS} words. Ask one thing at a time.")
    search = Search(workspace, question, earlier, after_unanswered)
    found = search.candidates()
    sure = _different(workspace, [candidate for candidate in found if not candidate.guesses], MAX_RIVALS, MARGIN)
    if sure and sure[0].candidate.cost > found[0].cost + 0.5:
        # A guess that fits far better than the sure reading is a reason to doubt that one.
        sure = []
    working = [tried.candidate for tried in sure if not tried.error]
    if sure and not working:
        raise NotInTheData(f"I cannot answer that. {sure[0].error}")
    if len(working) > 1:
        working = _disagreeing(workspace, working)
    if len(working) == 1:
        return list(working[0].readings)
    if working:
        near = [other for other in found if other.guesses and other.cost < working[0].cost + GUESS]
        near = [other for other in near if not any(guess.skipped or not guess.words for guess in other.guesses)]
        working += [tried.candidate for tried in _different(workspace, near, 1, MARGIN) if not tried.error]
        raise _choice(workspace, "That can be read in more than one way. Which do you mean?", working, rivals=True)
    raise _without_sure_reading(workspace, search, found)


def read_in_turn(workspace: Workspace, question: str, earlier: Reading | None, unanswered: list[str]) -> list[Reading]:
    """`unanswered` are the questions since `earlier`. This one may complete them, or build on what was never read."""
    if not unanswered:
        return read(workspace, question, earlier)
    try:
        return read(workspace, question, after_unanswered=True)
    except Unanswerable as alone:
        with suppress(Unanswerable):
            return read(workspace, ", ".join(text.rstrip("?. ") for text in [*unanswered[-MAX_JOINED:], question]))
        if earlier is None:
            raise
        try:
            readings = tuple(read(workspace, question, earlier))
        except Unanswerable:
            raise alone from None
    text = "The last question was not answered. Do you mean this, which builds on the one before?"
    raise _choice(workspace, text, [_stored(workspace, Candidate(readings)).candidate])


def _stored(workspace: Workspace, candidate: Candidate) -> _Tried:
    try:
        readings = tuple(
            replace(reading, query=preview(workspace, reading.query).query) for reading in candidate.readings
        )
    except QueryError as error:
        return _Tried(candidate, str(error))
    return _Tried(replace(candidate, readings=readings))


def _key(candidate: Candidate) -> object:
    return [
        (reading.query, reading.tool, sorted(map(str, reading.arguments.items()))) for reading in candidate.readings
    ]


def _different(workspace: Workspace, candidates: list[Candidate], most: int, margin: float) -> list[_Tried]:
    """The best few that are different queries, in the form in which they are stored."""
    found: list[_Tried] = []
    seen: list[object] = []
    for candidate in candidates:
        if (
            candidate.cost > candidates[0].cost + margin
            or sum(not tried.error for tried in found) == most
            or len(seen) > 8 * most
        ):
            break
        if _key(candidate) not in seen:
            tried = _stored(workspace, candidate)
            found += [tried] if tried.error or _key(tried.candidate) not in seen else []
            seen += [_key(candidate), _key(tried.candidate)]
    return found


def _outcome(workspace: Workspace, reading: Reading) -> Any:
    compiled = preview(workspace, reading.query)
    if reading.tool == "analyse":
        return reading.query.where, re.sub(r"overall\(|sum\(|\)", "", str(reading.arguments))
    if reading.tool in ("chart", "statistics") and reading.query.only_filters:
        drawn = sorted(str(value).rpartition(".")[2].rstrip(")") for value in reading.arguments.values() if value)
        return reading.query.where, drawn
    rows = workspace.fetch(
        compiled.visible.limit(compiled.shape.limit)
        if compiled.shape.limit and not compiled.shape.within
        else compiled.visible,
        COMPARED_ROWS,
    )
    return _comparable(rows)


def _comparable(rows: list[Any]) -> list[list[str]]:
    return sorted(
        sorted(f"{float(cell):.9g}" if isinstance(cell, Real | Decimal) else str(cell) for cell in row) for row in rows
    )


def gives_same_rows(workspace: Workspace, readings: list[Reading], result: Result) -> bool:
    """One may have more columns than the other."""
    if len(readings) != 1 or readings[0].tool or not 0 < result.rows <= COMPARED_ROWS:
        return False
    try:
        return _agree([_outcome(workspace, readings[0])], [_comparable(workspace.rows(result, COMPARED_ROWS))])
    except QueryError:
        return False


def _agree(first: list[Any], second: list[Any]) -> bool:
    """The same rows, of which one may have more columns."""
    if first == second or len(first) != len(second):
        return first == second
    return all(
        isinstance(ours, list)
        and isinstance(theirs, list)
        and len(ours) == len(theirs)
        and any(
            all(any(set(row) <= set(wider) for wider in b) for row in a) for a, b in ((ours, theirs), (theirs, ours))
        )
        for ours, theirs in zip(first, second, strict=True)
    )


def _disagreeing(workspace: Workspace, rivals: list[Candidate]) -> list[Candidate]:
    """One for each different result. A reading that finds nothing is no rival to one that does."""
    outcomes: list[tuple[Any, Candidate]] = []
    for rival in rivals:
        try:
            outcome = [_outcome(workspace, reading) for reading in rival.readings]
        except QueryError:
            continue
        outcomes += [] if any(_agree(outcome, other) for other, _ in outcomes) else [(outcome, rival)]
    return [rival for outcome, rival in outcomes if all(outcome)] or rivals[:1]


def _choice(workspace: Workspace, text: str, candidates: list[Candidate], rivals: bool = False) -> Unanswerable:
    offers: dict[str, Offer] = {}
    plain = [" and ".join(sentence_for(workspace, reading) for reading in one.readings) for one in candidates]
    for candidate, sentence in zip(candidates, plain, strict=True):
        if rivals and plain.count(sentence) > 1:
            sentence = " and ".join(sentence_for(workspace, reading, spell_out=True) for reading in candidate.readings)
        lessons = [guess.lesson for guess in candidate.guesses if guess.lesson]
        table = str(candidate.readings[0].query.innermost.table)
        if workspace.rivals_of(table) and len({other.readings[0].query.innermost.table for other in candidates}) > 1:
            lessons.append(choice_of(workspace, table))
            sentence += f", from {spoken(table)}"
        elif rivals and sentence in offers:
            sentence += f", from {spoken(table)}"
        passes_over = any(guess.skipped for guess in candidate.guesses)
        offer = Offer(text=sentence, readings=list(candidate.readings), lessons=lessons, passes_over=passes_over)
        offers.setdefault(sentence, offer)
    return Unanswerable(text, offers=list(offers.values())[:MAX_OFFERS])


def _is_missing_thing(search: Search, word: str) -> bool:
    """Whether a word that matches nothing names something that the question needs, as "budget" or a name does."""
    text, words = word.lower(), search.words
    at = words.index(text) if text in words else 0
    before = next((other for other in reversed(words[:at]) if "glue" not in kinds_of(other) or other == "each"), "")
    is_name = word[0].isupper() and at > 0 and not search.question.istitle() and not search.question.isupper()
    is_verb = text.endswith(("ed", "ing", "ly"))
    may_be_a_column = any(p.start == at for p in search.parser.phrases("label", "number", "date", "flag"))
    is_known_noun = (canonical(text) in RELATED or (text,) in TERMS) and not (is_verb and may_be_a_column)
    in_slot = bool(kinds_of(before) & SLOT_KINDS) or before == "which"
    return not kinds_of(text) and not word[0].isdigit() and (is_name or is_known_noun or (in_slot and not is_verb))


def _without_sure_reading(workspace: Workspace, search: Search, found: list[Candidate]) -> Unanswerable:
    columns = search.parser.phrases("label", "number", "date", "flag", "value")
    for word in search.parser.phrases("beyond_data"):
        if not any(column.start <= word.start < column.end for column in columns):
            said = search.context.said(word)
            return NotInTheData(f"The data cannot answer “{said}”: it records what happened, not the reasons.")
    if not CAUSING.isdisjoint(search.words) and search.parser.phrases("unknown") and not columns:
        return NotInTheData(NO_CAUSES)
    if lacking := next((text for text in search.misfits if " has no " in text or "only years" in text), ""):
        return Unanswerable(f"I cannot answer that. {lacking}")
    plausible = [
        candidate
        for candidate in found
        if len(candidate.guesses) <= MAX_GUESSES
        if not any(guess.skipped and _is_missing_thing(search, guess.words) for guess in candidate.guesses)
    ]
    if offers := [
        tried.candidate for tried in _different(workspace, plausible, 2 * MAX_OFFERS, 2.5) if not tried.error
    ]:
        doubts = list(dict.fromkeys(guess.words for guess in offers[0].guesses if guess.words))
        opening = (
            f"I am not sure what {listed([f'“{words}”' for words in doubts])} {'mean' if doubts[1:] else 'means'} here."
            if doubts
            else "That leaves something open."
        )
        return _choice(workspace, f"{opening} Do you mean {'one of these' if len(offers) > 1 else 'this'}?", offers)
    unknown = [phrase.values[0] for phrase in search.parser.phrases("unknown", "quotation")]
    missing = [word for word in unknown if _is_missing_thing(search, word)] or ([] if search.misfits else unknown)
    if missing:
        labels = list({column.label: None for table in workspace.tables.values() for column in table.columns})
        some = listed(labels if len(labels) <= 6 else nearest(missing[0], labels, 4))
        words = listed([f"“{word}”" for word in missing[:4]])
        return Unanswerable(
            f"I found nothing in the data for {words}, so I cannot answer that. Its columns include {some}."
        )
    if search.misfits:
        return Unanswerable(f"I cannot answer that. {search.misfits[0]}")
    if not search.parser.phrases("rows", "label", "number", "date", "flag", "value", "figure", "test"):
        return Unanswerable("What would you like to know? Name a column, or the values that you mean.", ask=True)
    return Unanswerable("I could not fit all of those words together, so I have not guessed.")
