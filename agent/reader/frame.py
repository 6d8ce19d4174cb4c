"""The phrases that cover a question, sorted by the part that each plays."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ..reading import Reading
from .phrase import Guess, Phrase

ASKED = ("rows", "record", "label", "number", "date", "flag", "key", "grain", "figure", "per_each")
CONDITIONS = ("test", "when", "recurring", "bound", "group_test", "absent", "act")
SHAPING = ("group", "every", "trend", "ranking", "sorting", "sort", "direction", "distinct", "breakdown")
WORKING = (
    "function",
    "count",
    "much",
    "share",
    "growth",
    "running",
    "moving",
    "difference",
    "compare",
    "together",
    "so_far",
    "in_percent",
)
ANALYSING = ("analysis", "method", "spread", "overview")
CHARTING = ("chart", "channel", "stacked", "log", "binning")
USEFUL = {*ASKED, *CONDITIONS, *SHAPING, *WORKING, *ANALYSING, "figures", "chart", "shift", "first_in"}
SILENT = {"glue", "filler", "verb", "follows", "pointer"}


class Misfit(Exception):
    """These phrases make no question together. A message is worth showing if no other reading does better."""


@dataclass(frozen=True)
class Candidate:
    readings: tuple[Reading, ...]
    cost: float = 0
    guesses: tuple[Guess, ...] = ()

    def plus(self, cost: float, guesses: Iterable[Guess] = ()) -> "Candidate":
        return Candidate(self.readings, self.cost + cost, tuple(dict.fromkeys((*self.guesses, *guesses))))


@dataclass
class Frame:
    phrases: list[Phrase]
    words: list[str]
    """Of the whole question, by which the phrases' places count."""
    _used: set[int] = field(default_factory=set)

    @classmethod
    def of(cls, cover: Iterable[Phrase], words: list[str]) -> "Frame":
        phrases = []
        for phrase in cover:
            parts = (
                [part.but(start=phrase.start, end=phrase.end, tables=phrase.tables) for part in phrase.parts]
                if phrase.kind == "figures"
                else [phrase]
            )
            phrases += [*(test.but(table=test.table or "attached") for test in phrase.tests), *parts]
        return cls([phrase for phrase in phrases if phrase.kind != "skipped"], words)

    def fresh(self) -> "Frame":
        return Frame(self.phrases, self.words)

    def peek(self, *kinds: str) -> list[Phrase]:
        return [phrase for at, phrase in enumerate(self.phrases) if phrase.kind in kinds and at not in self._used]

    def take(self, *kinds: str) -> list[Phrase]:
        return self.use(*self.peek(*kinds))

    def use(self, *phrases: Phrase) -> list[Phrase]:
        self._used |= {at for at, phrase in enumerate(self.phrases) if any(phrase is used for used in phrases)}
        return list(phrases)

    def check_all_used(self) -> None:
        """A phrase that the query does not account for must not be dropped."""
        if len(self._used) < len(self.phrases):
            raise Misfit

    def says(self, *words: str, before: int | None = None) -> bool:
        return not set(words).isdisjoint(self.words[:before])
