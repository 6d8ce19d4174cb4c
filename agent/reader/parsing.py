"""Build larger phrases from the matches by a table of typed rules, and find the best ways to cover a question."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count

from tabletrace.workspace import Column, Workspace

from .matches.index import columns_about
from .matches.lexicon import kinds_of
from .matches.matcher import Matcher
from .phrase import Guess, Phrase

MAX_GLUE = 3
KEPT_OF_A_KIND = 10
KEPT_COVERS = 60
EACH_PHRASE = 0.2
"""Of two ways to say the same, the one with fewer loose ends wins."""
SKIPPED = 2.0
NEVER_SKIPPED = {"not", "none", "compare_to", "comparative", "or_beyond", "beyond_data", "inquiry", "chart"}


@dataclass(frozen=True)
class Context:
    workspace: Workspace
    matcher: Matcher

    def column(self, phrase: Phrase) -> Column | None:
        return self.workspace.tables[phrase.field.table].column(phrase.field.name) if phrase.field else None

    def children(self, table: str) -> list[str]:
        """The tables whose rows refer to this one's."""
        links = self.workspace.relationships
        return list({link.table: None for link in links if link.parent == table and link.table in self.matcher.tables})

    def columns_about(self, notion: str) -> list[Column]:
        return columns_about(self.matcher.indexes, notion)

    def said(self, first: Phrase, last: Phrase | None = None) -> str:
        return self.matcher.said(first.start, (last or first).end).lower()


Built = Phrase | list[Phrase] | None


@dataclass(frozen=True)
class Rule:
    pattern: str
    """Kinds in order, with | between alternatives. Glue words may stand between them, except before one with !."""
    build: Callable[..., Built]
    """Takes the context and the phrases. What it gives inherits their costs, tables, guesses, notes and tests."""
    takes_tests: bool = False
    """It has used up its phrases' tests."""
    confirms: str = ""
    """The kind of phrase that is no longer a guess, once it fits this rule."""


class Parser:
    def __init__(self, context: Context, rules: Sequence[Rule]) -> None:
        self._context, self._size = context, len(context.matcher.words)
        self._by_first: dict[str, list[tuple[Rule, list[str]]]] = defaultdict(list)
        for rule in rules:
            first, *rest = rule.pattern.split()
            for kind in first.split("|"):
                self._by_first[kind].append((rule, rest))
        self._at: list[dict[str, list[Phrase]]] = [defaultdict(list) for _ in range(self._size + 1)]
        matches = context.matcher.matches()
        for start in reversed(range(self._size)):
            self._grow([match for match in matches if match.start == start])

    def _grow(self, matches: list[Phrase]) -> None:
        """All that starts at one word. Whatever starts later is complete by now."""
        order, seen, kept = count(), set[Phrase](), defaultdict[tuple[str, int], int](int)
        agenda = [(match.end, match.cost, next(order), match) for match in matches]
        heapq.heapify(agenda)
        while agenda:
            phrase = heapq.heappop(agenda)[-1]
            key = phrase.but(cost=0)
            if key in seen or kept[phrase.kind, phrase.end] >= KEPT_OF_A_KIND:
                continue
            seen.add(key)
            kept[phrase.kind, phrase.end] += 1
            self._at[phrase.start][phrase.kind].append(phrase)
            for rule, rest in self._by_first[phrase.kind]:
                for parts in self._completions([phrase], rest):
                    for built in self._apply(rule, parts):
                        heapq.heappush(agenda, (built.end, built.cost, next(order), built))

    def _completions(self, parts: list[Phrase], rest: list[str]) -> Iterator[list[Phrase]]:
        if not rest:
            yield parts
            return
        at = parts[-1].end
        for _ in range(1 if rest[0].startswith("!") else MAX_GLUE + 1):
            for kind in rest[0].lstrip("!").split("|"):
                for phrase in self._at[at].get(kind, []):
                    yield from self._completions([*parts, phrase], rest[1:])
            if not self._at[at].get("glue"):
                break
            at += 1

    def _apply(self, rule: Rule, parts: list[Phrase]) -> list[Phrase]:
        built = rule.build(self._context, *parts)
        inherited = () if rule.takes_tests else tuple(test for part in parts for test in part.tests)
        return [
            phrase.but(
                start=parts[0].start,
                end=parts[-1].end,
                cost=phrase.cost + sum(part.cost for part in parts),
                tables=phrase.tables.union(*(part.tables for part in parts)),
                guesses=tuple(
                    dict.fromkeys(
                        (
                            *phrase.guesses,
                            *(guess for part in parts if part.kind != rule.confirms for guess in part.guesses),
                        )
                    )
                ),
                notes=tuple(dict.fromkeys((*phrase.notes, *(note for part in parts for note in part.notes)))),
                tests=tuple(dict.fromkeys((*inherited, *phrase.tests))),
            )
            for phrase in ([built] if isinstance(built, Phrase) else built or [])
        ]

    def phrases(self, *kinds: str) -> list[Phrase]:
        return [phrase for at in self._at for kind in kinds for phrase in at.get(kind, [])]

    def covers(
        self, useful: set[str], silent: set[str], start: int, end: int
    ) -> list[tuple[float, tuple[Phrase, ...]]]:
        """The cheapest runs of useful phrases that, with the silent ones, take in every word from `start` to `end`."""
        reached: list[dict[tuple[Phrase, ...], float]] = [{} for _ in range(self._size + 1)]
        reached[start][()] = 0
        for at in range(start, end):
            steps = [p for kind in sorted(useful | silent) for p in self._at[at].get(kind, []) if p.end <= end]
            word = self._context.matcher.words[at]
            if word.is_mark and word.text.isascii() and not kinds_of(word.text):
                steps.append(Phrase("glue", at, at + 1))
            compares = any(p.start <= at < p.end for p in self.phrases("compare_to"))
            if (
                not compares
                and not kinds_of(word.text) & NEVER_SKIPPED
                and not any(step.kind in silent and step.end == at + 1 for step in steps)
            ):
                guess = Guess(self._context.matcher.said(at, at + 1), skipped=True)
                is_data = any(step.tables and not step.guesses for step in steps)
                steps.append(Phrase("skipped", at, at + 1, SKIPPED + is_data, guesses=(guess,)))
            for before, cost in heapq.nsmallest(KEPT_COVERS, reached[at].items(), key=lambda item: item[1]):
                for step in steps:
                    quiet = step.kind in silent or step.kind == "glue"
                    run, total = before if quiet else (*before, step), cost + step.cost + (0 if quiet else EACH_PHRASE)
                    if total < reached[step.end].get(run, float("inf")):
                        reached[step.end][run] = total
        return [
            (cost, run) for run, cost in heapq.nsmallest(KEPT_COVERS, reached[end].items(), key=lambda item: item[1])
        ]
