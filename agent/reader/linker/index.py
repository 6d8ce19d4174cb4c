"""What a table's names and values can be called. Built once for each version of a table."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from weakref import WeakKeyDictionary

from rapidfuzz import process
from rapidfuzz.distance import OSA

from tabletrace.workspace import ID_WORDS, Column, Table, Workspace, name_words, shortens, singular

from .tokens import ColumnMatch, ValueMatch
from .vocabulary import (
    ABBREVIATIONS,
    AMOUNT_WORDS,
    MONEY_WORDS,
    OPTIONAL_WORDS,
    PERSON_WORDS,
    PLAIN_MODIFIERS,
    RELATED,
    RELATED_VALUES,
    canonical,
    with_idioms,
)
from .words import PAST_FORMS, Word, is_noun_for, is_past, key_of, stem

LINKING_WORDS = {"of", "the", "to", "in", "per", "at", "on", "'s"}
PREPOSITIONS = LINKING_WORDS | {"with", "by", "for", "via", "from"}
MAX_VALUE_WORDS = 12
SHORT_UNITS = {"min", "nm", "mm", "ft", "mi", "ml", "l", "s", "t", "kw", "kwh", "mw", "mb", "gb", "c", "f", "m2"}
COUNT_WORDS = {canonical("number"), canonical("count")}
MEASURING_UNITS = {canonical(word) for word in ("km", "mile", "kg", "lb", "kwh", "litre", "tonne")}
# "Units" are the units sold, rather than those returned.
OUTPUT_VERBS = set(map(stem, "sold produced made shipped ordered delivered".split()))
CURRENCY_WORDS = {"usd", "eur", "gbp"}
MIN_SCORE = 0.5
UNIT_ALONE = 0.66


def slips_allowed(word: str) -> int:
    return 0 if len(word) < 5 or not word.isalpha() else 1 if len(word) < 9 else 2


@lru_cache(maxsize=100_000)
def likeness(said: str, named: str, loose: bool) -> float:
    """How surely a word of the question means a word of a name. `loose` allows typos and unlisted abbreviations."""
    ours, theirs = canonical(said), canonical(named)
    if said in (named, f"{named}s") or ours == theirs:
        return 1.0 if said == named or said.rstrip("s") == named.rstrip("s") else 0.96
    if theirs in RELATED.get(ours, {}):
        return RELATED[ours][theirs]
    if is_noun_for(said, named):
        return 0.9
    if (
        len(named) > 2
        and len(said) > len(named) + 2
        and named not in ABBREVIATIONS
        and not said.startswith(named)
        and shortens(named, said)
    ):
        return 0.8
    if not loose:
        return 0.78 if 3 < len(named) < len(said) - 2 and said.startswith(named) and ours in RELATED else 0
    slips = min(OSA.distance(said, named), OSA.distance(ours, theirs) + 1, OSA.distance(said.rstrip("s"), named))
    if said[0] == named[0] and slips <= slips_allowed(said) and len(named) > 3:
        return 0.84
    return 0.78 if len(named) > 3 and len(said) > len(named) + 1 and said.startswith(named) else 0


@dataclass(frozen=True)
class _Name:
    column: Column
    words: list[str]
    needed: list[int]
    """Positions of the words that carry the meaning. The last is the head: "rep" in "sales rep"."""


def _name_of(column: Column, label: str, table_words: set[str]) -> _Name:
    words = [word.text for word in with_idioms([Word(text, 0, 0) for text in name_words(label)])]
    # A unit may be left out: "Wait (min)", "distance_nm".
    unit = len(name_words(label.partition("(")[0])) or len(words)
    unit = min(unit, len(words) - (len(words) > 1 and column.role == "measure" and words[-1] in SHORT_UNITS))
    meaningful = [at for at, w in enumerate(words[:unit]) if not w.isdigit() and canonical(w) not in OPTIONAL_WORDS]
    if column.role == "measure" and len(meaningful) > 1 and stem(words[meaningful[-1]]) in OUTPUT_VERBS:
        meaningful.pop()
    if column.temporal:
        meaningful = [at for at in meaningful if canonical(words[at]) not in ("dat", "tim", "timestamp")] or meaningful
    passed_over = table_words | (PLAIN_MODIFIERS if column.role == "measure" else set())
    is_verb = [column.role == "measure" and is_past(word) and word not in PAST_FORMS for word in words]
    needed = [at for at in meaningful if is_verb[at] or canonical(words[at]) not in passed_over]
    if not needed and column.role == "measure" and words and canonical(words[0]) in COUNT_WORDS:
        # "No. of Tickets" is about tickets, even in a table of ticket sales.
        needed = meaningful
    elif not needed and not column.temporal:
        # In order_total, it is "total" that tells the column from the table.
        needed = [at for at, word in enumerate(words) if canonical(word) not in passed_over | CURRENCY_WORDS][:1]
        needed = needed or [at for at in meaningful if canonical(words[at]) in table_words]
    return _Name(column, words, needed or meaningful or list(range(min(1, len(words)))))


class TableIndex:
    def __init__(self, table: Table) -> None:
        self.table = table
        self.words = [word for word in name_words(table.name) if not word.isdigit()] or [table.name]
        self._table_stems = set(map(stem, self.words))
        # A file of donations may call its rows gifts, in Gift ID and gift_amount.
        own_id = name_words(table.columns[0].label) if table.columns[0].role == "id" else []
        self._alias = {stem(own_id[0])} if len(own_id) == 2 and table.is_unique(table.columns[0]) else set()
        self._names = [
            _name_of(column, column.label, self._table_stems | (self._alias if column.role == "measure" else set()))
            for column in table.columns
        ]
        self._names += [
            _name_of(column, column.description, set())
            for column in table.columns
            if 0 < len(column.description.split()) < 5
        ]
        self.known_words = {word for name in self._names for word in name.words} | set(self.words)
        self._by_word: dict[str, list[_Name]] = defaultdict(list)
        for name in self._names:
            for word in set(name.words):
                self._by_word[word].append(name)
        self._entities = {
            stem(name.words[0]): name.column
            for name in self._names
            if name.column.role == "id" and len(name.words) == 2 and name.words[1] in ID_WORDS
        }
        self._exact: dict[tuple[str, ...], list[tuple[Column, str]]] = defaultdict(list)
        self._stemmed: dict[str, list[tuple[Column, str]]] = defaultdict(list)
        self._partial: dict[str, list[tuple[Column, str, tuple[str, ...]]]] = defaultdict(list)
        for column in table.columns:
            for value in table.profiles[column.name].values:
                self._add_value(column, value)

    def _add_value(self, column: Column, value: str) -> None:
        key = key_of(value) if len(value) < 150 else ()
        if not 0 < len(key) <= MAX_VALUE_WORDS:
            return
        self._exact[key].append((column, value))
        if column.role != "id":
            for form in {" ".join(map(stem, key)), "".join(key)}:
                self._stemmed[form].append((column, value))
            for word in set(key) if len(key) > 1 else ():
                self._partial[singular(word)].append((column, value, key))

    def has_word(self, word: str) -> bool:
        return word in self.known_words or (word,) in self._exact or singular(word) in self._partial

    def table_score(self, words: list[str], loose: bool) -> float:
        if (
            len(words) == 2
            and stem(words[0]) + singular(words[1]) in (singular("".join(self.words)), stem("".join(self.words)))
            and len(self.words) == 1
        ):
            return 1
        if len(words) > 1 and is_past(words[-1]) and singular(words[0]) != words[0]:
            return 0
        ours = self.words[-len(words) :]
        if len(ours) != len(words):
            return 0
        scores = [likeness(said, named, loose) for said, named in zip(words, ours, strict=True)]
        if min(scores) >= 0.84:
            return min(scores) * (1 if len(words) == len(self.words) else 0.9)
        is_alias = any(
            RELATED.get(alias, {}).get(stem(words[0]), 0) > 0.85 or alias == stem(words[0]) for alias in self._alias
        )
        if len(words) == 1 and is_alias and not is_past(words[0]):
            return 0.951
        if len(words) == 1 and stem(words[0]) in self._table_stems:
            # A file of hotel bookings has no row for each of the hotels.
            return 0.6 * (singular(words[0]) == words[0] or words[0] in self.words)
        return 0.95 if len(words) == 1 and stem(words[0]) == stem("".join(self.words)) else 0

    def columns(self, words: list[str], loose: list[bool]) -> list[ColumnMatch]:
        if words[0] in LINKING_WORDS or words[-1] in LINKING_WORDS - {"to", "at", "on"}:
            return []
        near = {
            id(name): name
            for named, names in self._by_word.items()
            if named == "".join(words)
            or any(likeness(said, named, free) for said, free in zip(words, loose, strict=True))
            for name in names
        }
        if len(words) == 1:
            near |= {id(name): name for name in self._names if stem("".join(name.words)) == stem(words[0])}
        matches = (self._match(name, words, loose) for name in near.values())
        return [match for match in matches if match and match.score >= MIN_SCORE]

    def _match(self, name: _Name, words: list[str], loose: list[bool]) -> ColumnMatch | None:
        if "".join(words) == "".join(name.words):
            return ColumnMatch(1.05, name.column)
        if stem("".join(words)) == stem("".join(name.words)):
            return ColumnMatch(1.02, name.column)
        places: list[int] = []
        qualities: list[float] = []
        per = None
        for index, (said, free) in enumerate(zip(words, loose, strict=True)):
            scores = [likeness(said, named, free) * (at not in places) for at, named in enumerate(name.words)]
            if max(scores) > 0:
                places.append(scores.index(max(scores)))
                qualities.append(max(scores))
            elif _spells_in_full(words, name.words, index):
                places.append(index)
                qualities.append(0.8)
            elif index == 0 and len(words) > 1 and self._owns(said, name.column, words[1]):
                per = self._entities.get(stem(said))
            elif (
                index == len(words) - 1
                and places
                and _describes(said, name.column)
                and (name.column.numeric or name.column.temporal or min(qualities) > 0.85)
                and name.column.role != "id"
            ):
                qualities.append(0.95)
            elif said not in LINKING_WORDS or index == len(words) - 1:
                return None
        if not self._is_plausible(name, words, places) or not self._in_order(name, words, places):
            return None
        covered = sum(at in places for at in name.needed) / len(name.needed)
        score = sum(qualities) / len(qualities) * (0.7 + 0.3 * covered) * (0.97 + 0.03 * len(places) / len(name.words))
        score *= 1 if name.needed[-1] in places else 0.8 if covered else 0.75
        # Of Course Title and Course Type, it is the title that says which course.
        score += 0.01 * (name.words[-1] == "title" and len(name.words) - 1 not in places)
        is_unit = canonical(words[0]) in MEASURING_UNITS or words[0] in ("hours", "minutes")
        is_unit = is_unit or (name.column.role == "measure" and stem(words[0]) in OUTPUT_VERBS and min(qualities) > 0.9)
        score = max(score, UNIT_ALONE) if is_unit and len(words) == 1 else score
        repeated = per if per and name.column.role == "measure" and not self.table.is_unique(per) else None
        return ColumnMatch(score, name.column, repeated)

    def _owns(self, word: str, column: Column, following: str) -> bool:
        """ "Order" is part of the name in "order value". In "orders shipped", the plural stands for the rows."""
        is_verb = is_past(following) or following.endswith("ing") or following in ("weigh", "cost")
        if column.role == "time" and not column.temporal and is_past(following):
            return False
        if column.role == "id" and (following == "of" or is_past(word)):
            return False
        is_thing = stem(word) in self._entities or self.table_score([word], False) > (0.6 if is_verb else 0)
        return bool(is_thing) and (singular(word) == word or (column.role == "measure" and not is_verb))

    @staticmethod
    def _is_plausible(name: _Name, words: list[str], places: list[int]) -> bool:
        """A synonym is a weak link: "orders" are not Paid With, nor is "cost" the date of an expense."""
        column, matched = name.column, [name.words[at] for at in places]
        is_literal = not set(map(canonical, words)).isdisjoint(map(canonical, set(matched) - PREPOSITIONS))
        if is_literal or set(matched) <= PREPOSITIONS:
            return is_literal
        if column.role == "measure":
            return not (column.unit == "%" or "pct" in name.words) or MONEY_WORDS.isdisjoint(map(singular, words))
        is_noun_for_verb = (
            any(word in PAST_FORMS for word in matched) and name.words[-1] != "by" and not any(map(is_past, words))
        )
        return not is_noun_for_verb and not (column.temporal and set(words) <= set(AMOUNT_WORDS))

    @staticmethod
    def _in_order(name: _Name, words: list[str], places: list[int]) -> bool:
        """ "Total orders" is not the order total, nor "number of orders" the order number."""
        if words[0] in ("number", "count", "no") and "of" in words:
            return name.column.role == "measure" and canonical(name.words[places[0]]) in COUNT_WORDS
        return places == sorted(places) or words[0] not in ("total", "average", "count", "number", "no", "max", "min")

    def values(self, words: list[str], loose: bool) -> list[ValueMatch]:
        def found(score: float, pairs: list[tuple[Column, str]]) -> list[ValueMatch]:
            return [ValueMatch(score, column, value) for column, value in pairs]

        stems = " ".join(map(stem, words))
        if exact := self._exact.get(tuple(words)):
            return found(1.0, exact)
        # Cut down to stems, a noun and its verb may spell a name by chance.
        inflected = len(words) > 1 and any(word in PAST_FORMS for word in words)
        if stemmed := (not inflected and self._stemmed.get(stems)) or self._stemmed.get("".join(words)):
            return found(0.93, stemmed)
        related = [pair for other in RELATED_VALUES.get(stems, {}) for pair in self._stemmed.get(other, [])]
        if len(words) == 1:
            related += [
                pair for key, pairs in self._exact.items() if is_noun_for(words[0], " ".join(key)) for pair in pairs
            ]
        if related:
            return found(0.88, [pair for pair in related if pair[0].role == "category"])
        return self._partly(words) or (found(0.7, self._guessed(words)) if loose else [])

    def _partly(self, words: list[str]) -> list[ValueMatch]:
        """ "Priya" for Priya Shah."""
        stems = list(map(singular, words))
        return [
            ValueMatch(0.72, column, value)
            for column, value, key in (self._partial.get(stems[0], []) if len("".join(words)) > 1 else [])
            if (len(key) <= 4 * len(words) or key[0] == words[0])
            and not (len(words) == 1 and stems[0] in PERSON_WORDS and singular(key[0]) != stems[0])
            and any(list(map(singular, key[at : at + len(stems)])) == stems for at in range(len(key)))
        ]

    def _guessed(self, words: list[str]) -> list[tuple[Column, str]]:
        """Typos, initials such as NYC, and adjectives such as Japanese."""
        text = "".join(words)
        labels = {
            "".join(key): pairs
            for key, pairs in self._exact.items()
            if pairs[0][0].role != "id" and key[0][0] == text[0]
        }
        close = process.extract(text, list(labels), scorer=OSA.distance, score_cutoff=slips_allowed(text))
        if close and len(text) > 4:
            return [pair for label, slips, _ in close if slips == close[0][1] for pair in labels[label]]
        guesses = []
        for label, pairs in labels.items() if len(words) == 1 else ():
            initials = "".join(word[0] for word in key_of(pairs[0][1]))
            derived = len(label) > 3 and text.rstrip("s") in (label + "n", label + "an", label + "ian", label + "ese")
            if pairs[0][0].role == "category" and (
                derived
                or (len(text) > 4 and label.startswith(text) and len(label) > len(text) + 3)
                or (len(initials) > 1 and text in (initials, initials + "c"))
            ):
                guesses += pairs
        return guesses


def _spells_in_full(said: list[str], named: list[str], at: int) -> bool:
    """Two letters could stand for anything, unless the rest of the name agrees: "credit limit" for cr_limit."""
    if len(said) != len(named) or len(said) < 2:
        return False
    word, short, letters = said[at], named[at], iter(said[at])
    if len(short) < 2 or len(word) < len(short) + 2 or short in ABBREVIATIONS or short in PREPOSITIONS | ID_WORDS:
        return False
    is_cut = short in (word[:2], word[0] + word[-1]) or (short[:4] == word[:4] and all(c in letters for c in short))
    others = [pair for place, pair in enumerate(zip(said, named, strict=True)) if place != at]
    return is_cut and all(likeness(ours, theirs, False) >= 0.8 for ours, theirs in others)


def _describes(word: str, column: Column) -> bool:
    """A last word that only says what kind of thing the column is: "shipping time", "discount amount"."""
    if column.temporal:
        return word in ("date", "dates", "time")
    if column.numeric:
        timed = not {"s", "min", "minut", "hour", "day", "second"}.isdisjoint(map(canonical, name_words(column.label)))
        return (
            stem(word) in ("amount", "valu", "scor", "figur", "level")
            or (word == "count" and column.name.endswith("s"))
            or (timed and word in ("time", "times"))
        )
    return stem(word) in ("nam", "typ", "level", "statu", "status")


_INDEXES: WeakKeyDictionary[Workspace, dict[str, TableIndex]] = WeakKeyDictionary()


def indexes_for(workspace: Workspace) -> list[TableIndex]:
    old = _INDEXES.get(workspace, {})
    _INDEXES[workspace] = current = {
        name: old[name] if name in old and old[name].table is table else TableIndex(table)
        for name, table in workspace.tables.items()
    }
    return list(current.values())
