"""All the readings of a question, the likeliest first."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from tabletrace.query import Query, changes
from tabletrace.workspace import Workspace

from ..reading import Reading
from .continuation import QUESTION_WORDS, carries_on, is_complete, needs_an_earlier, points_back
from .frame import SILENT, USEFUL, Candidate, Frame, Misfit
from .matches.matcher import Matcher
from .parsing import Context, Parser
from .phrase import GUESS, Guess, Phrase
from .questions import charts, inquiries
from .questions.building import Builder
from .questions.choices import Chooser, every_way
from .questions.follow_ups import about_winner, asks_for_nothing, changed, year_of
from .questions.kinds import question_of
from .questions.statistics import analysis_of, overview_of
from .rules import bounds, conditions, durations, figures, groups, periods

RULES = [
    rule for part in (figures, durations, groups, conditions, bounds, periods, charts, inquiries) for rule in part.RULES
]
WORTH_TRYING = 1.6
"""Covers that cost this much more than the best candidate so far are not built."""
KEPT_FIRST_PARTS = 4
NEARLY_AS_GOOD = 0.25


@dataclass
class Search:
    workspace: Workspace
    question: str
    earlier: Reading | None = None
    after_unanswered: bool = False
    """Then "their" may point to something that was never worked out."""
    misfits: list[str] = field(default_factory=list)
    """What was wrong with readings that came close."""

    def __post_init__(self) -> None:
        near = str(self.earlier.query.innermost.table) if self.earlier else ""
        self.context = Context(self.workspace, Matcher(self.workspace, self.question, near))
        self.parser = Parser(self.context, RULES)
        self.words = [word.text for word in self.context.matcher.words]

    def candidates(self) -> list[Candidate]:
        size = len(self.words)
        cut = self._second_part()
        is_one = not cut or self.words[cut] not in QUESTION_WORDS or "each" in self.words[-2:]
        found = self._of_part(0, size, self.earlier) if is_one else []
        if cut and not any(not candidate.guesses for candidate in found):
            for first in self._of_part(0, cut, self.earlier)[:KEPT_FIRST_PARTS]:
                for second in self._of_part(cut, size, first.readings[-1], second=True):
                    readings = (
                        *first.readings,
                        *(r for r in second.readings if r.query != first.readings[-1].query or r.tool),
                    )
                    found.append(Candidate(readings, first.cost, first.guesses).plus(second.cost, second.guesses))
        return sorted(found, key=lambda candidate: candidate.cost)

    def _second_part(self) -> int:
        """Where a second question starts: at a question word after "and", or after the end of a sentence."""
        data = [
            phrase
            for phrase in self.parser.phrases("rows", "label", "number", "value", "flag", "figure")
            if not phrase.guesses
        ]
        for at in range(2, len(self.words) - 1):
            after_and = self.words[at - 1] == "and" and self.words[at] in QUESTION_WORDS
            after_stop = self.words[at - 1] in ("?", ".", ";") and not any(p.start < at - 1 < p.end - 1 for p in data)
            asks = not QUESTION_WORDS.isdisjoint(self.words[:at]) or after_and or self.words[at] not in QUESTION_WORDS
            if (after_and or after_stop) and asks and any(phrase.end <= at for phrase in data):
                return at
        return 0

    def _of_part(self, start: int, end: int, earlier: Reading | None, second: bool = False) -> list[Candidate]:
        words = ["" if not start <= at < end else word for at, word in enumerate(self.words)]
        charted = any(
            start <= p.start < end
            for p in self.parser.phrases("chart", "channel", "stacked", "binning")
            if self.context.said(p) not in ("x", "y", "line", "color", "colour")
        )
        charted = charted or bool(earlier and earlier.tool == "chart")
        analysed = any(start <= p.start < end for p in self.parser.phrases("analysis", "difference", "compare"))
        useful, silent = USEFUL | (charts.USEFUL if charted else set()), SILENT | (charts.SILENT if charted else set())
        silent |= {"between", "testword", "versus", "than"} if analysed else set()
        if any(start <= p.start < end for p in self.parser.phrases("inquiry")):
            useful, silent = useful | inquiries.USEFUL, silent | inquiries.SILENT
        found: list[Candidate] = []
        covers = self.parser.covers(useful, silent, start, end)
        best = [Frame.of(cover, words) for cost, cover in covers if cost <= covers[0][0] + NEARLY_AS_GOOD]
        if not second and any(map(is_complete, best)):
            earlier = None
        for cost, cover in covers:
            sure = [candidate.cost for candidate in found if not candidate.guesses]
            if cost > (min(sure) + 0.6 if sure else min((c.cost for c in found), default=cost) + WORTH_TRYING):
                break
            guesses = [guess for phrase in cover for guess in phrase.guesses]
            misfits: list[str] = []
            for candidate in self._of_cover(cover, words, earlier, second, misfits):
                dropped = self._dropped(candidate, cover, start, end)
                found.append(candidate.plus(cost + GUESS * len(dropped), [*guesses, *dropped]))
            self.misfits += [] if guesses else misfits
        return sorted(found, key=lambda candidate: candidate.cost)

    def _dropped(self, candidate: Candidate, cover: tuple[Phrase, ...], start: int, end: int) -> list[Guess]:
        """A verb is not idle where it names a column, as "live" does Is Live, and the query leaves that column out."""
        text, dropped = repr(candidate.readings), []
        for verb in self.parser.phrases("verb", "filler"):
            if not start <= verb.start < end or any(p.start < verb.end and verb.start < p.end for p in cover):
                continue
            named = [
                p.field.name
                for p in self.parser.phrases("number", "flag", "value", "label")
                if p.field and (p.start, p.end) == (verb.start, verb.end)
                if p.cost < (0.3 if verb.kind == "verb" and p.kind != "label" else 0.11 if p.kind == "value" else 0.05)
            ]
            if named and not any(name in text for name in named):
                dropped.append(Guess(self.context.said(verb)))
        return dropped

    def _of_cover(
        self, cover: tuple[Phrase, ...], words: list[str], earlier: Reading | None, second: bool, misfits: list[str]
    ) -> Iterator[Candidate]:
        frame = Frame.of(cover, words)
        near, year = (str(earlier.query.innermost.table), year_of(earlier.query)) if earlier else ("", "")

        def anew(chooser: Chooser, near: str = "") -> Candidate:
            return _candidate(Builder(self.context, frame.fresh(), chooser, near))

        def as_change(chooser: Chooser) -> Candidate:
            assert earlier is not None
            builder = Builder(self.context, frame.fresh(), chooser, near, year)
            builder.table = builder.dates.table = near
            return changed(builder, earlier)

        def on_same_rows(chooser: Chooser) -> Candidate:
            assert earlier is not None
            return _about(anew(chooser, near), earlier.query)

        if earlier is None:
            leans = self.after_unanswered and (points_back(frame) or carries_on(frame))
            lone = [Guess("")] if leans or needs_an_earlier(frame) else []
            yield from (candidate.plus(0, lone) for candidate in every_way(anew, misfits))
            return
        points, goes_on = points_back(frame), carries_on(frame, second)
        if second and not frame.peek("test", "when", "group", "ranking", "share") and _repeats(frame, earlier):
            yield Candidate((earlier,))
        elif asks_for_nothing(frame) or (earlier.tool == "chart" and not frame.peek("figure", "number", "chart")):
            yield from every_way(as_change, misfits)
        elif points and not (frame.peek("chart") or (frame.peek("share") and not frame.peek("test"))):
            yield from every_way(on_same_rows, misfits)
        elif goes_on or points or (second and frame.peek("share") and not frame.peek("test")):
            changes_found = list(every_way(as_change, misfits))
            yield from changes_found or (
                other.plus(0.5) for other in every_way(on_same_rows if goes_on or points else anew, misfits)
            )
        elif second and earlier.query.innermost.where and not frame.peek("test", "when"):
            # Nothing says whether the first part's conditions still hold, so both are given.
            for alone in every_way(anew, misfits):
                both = (
                    *_about(alone, earlier.query.but(limit=0)).readings,
                    *(replace(r, lead="whole") for r in alone.readings),
                )
                yield replace(alone, readings=both)
        else:
            yield from every_way(lambda chooser: anew(chooser, near if second else ""), misfits)


def _repeats(frame: Frame, earlier: Reading) -> bool:
    """ "...and how much did it make" asks for the figure that the ranking has given already."""
    shown = " ".join(earlier.query.show)
    asked = [part for phrase in frame.peek("number", "figure", "label", "rows") for part in (phrase.parts or (phrase,))]
    counts = bool(frame.peek("count")) or any(p.values == ("count",) for p in frame.peek("figure"))
    if not earlier.query.limit or not frame.phrases:
        return False
    if counts and all(part.kind != "number" for part in asked):
        return shown.startswith("count(")
    return all(part.field and part.field.name in shown for part in asked) and not any(
        p.values and p.values[0] not in ("sum", "counted") for p in frame.peek("figure")
    )


def _about(candidate: Candidate, earlier: Query) -> Candidate:
    """The same readings, on the rows that the earlier query was about, or on its winner's."""
    inner = earlier.innermost
    tests = [*changes.conditions_of(inner.where), *([about_winner(inner)] if inner.limit and inner.order else [])]
    if inner.having:
        raise Misfit

    def narrowed(query: Query) -> Query:
        if isinstance(query.table, Query):
            return query.but(table=narrowed(query.table))
        kept = Query(where=tests)
        for own in changes.conditions_of(query.where):
            kept = changes.narrowed(kept, own)
        return query.but(where=kept.where)

    return replace(
        candidate, readings=tuple(replace(reading, query=narrowed(reading.query)) for reading in candidate.readings)
    )


def _candidate(b: Builder) -> Candidate:
    frame = b.frame
    if not frame.phrases:
        raise Misfit
    if frame.peek("inquiry"):
        return inquiries.inquiry_of(b)
    if frame.peek("overview"):
        return overview_of(b)
    if frame.peek("chart", "placed", "stacked", "binning") or (frame.peek("spread") and frame.peek("number")):
        return charts.chart_of(b)
    if frame.peek("analysis"):
        return analysis_of(b)
    if spread := frame.take("spread"):
        frame.phrases = [*frame.phrases, Phrase("breakdown", spread[0].start, spread[0].end)]
    return question_of(b)
