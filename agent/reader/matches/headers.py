"""Match words to a table's name and to its headers."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

from rapidfuzz.distance import OSA

from tabletrace.workspace import ID_WORDS, Column, Table, name_words, shortens

from ..defaults import yes_and_no
from ..phrase import GUESS
from .lexicon import CLASSES, KNOWN_WORDS, RELATED, ROW_NOUNS, SAME, canonical, phrase_key
from .words import is_noun_for, is_past, stem

OPTIONAL, GENERIC, LINKING, DONE = (set(CLASSES[name]) for name in ("optional", "generic", "linking", "done"))
COUNTING, MONEY = {canonical("number"), canonical("count")}, {*CLASSES["earning"], *CLASSES["spending"]}
SYNONYM, SLIP, LEFT_OUT, WITHOUT_MODIFIER, WITHOUT_KIND = 0.4, 0.3, 0.2, 0.4, 0.45
"""What each step away from the exact header costs. Any is more than the margin within which readings are rivals."""


@lru_cache(maxsize=100_000)
def distance(said: str, named: str) -> float | None:
    """How far a word of the question is from a word of a header."""
    ours, theirs = canonical(said), canonical(named)
    if ours == theirs:
        # Claims are not what was claimed.
        return 0 if said.rstrip("s") == named.rstrip("s") else 0.2 if is_past(named) and said.endswith("s") else 0.05
    if theirs in SAME.get(ours, ()) or is_noun_for(said, named) or is_noun_for(named, said):
        return SYNONYM
    if theirs in (related := RELATED.get(ours, [])):
        return GUESS + 0.05 * related.index(theirs)
    if ours not in KNOWN_WORDS and len(said) > 4 and said.isalpha() and said[0] == named[0]:
        slips = min(OSA.distance(said, named), OSA.distance(said.rstrip("s"), named.rstrip("s")))
        # One letter changed often makes another real word, where a swap or a gap in a long word does not.
        if slips == 1:
            return SLIP if len(said) > 7 or sorted(said) == sorted(named) or len(said) == len(named) - 1 else GUESS
        if slips == 2 and len(said) > 8:
            return GUESS
    is_short_for = 2 < len(named) < len(said) - 1 and theirs not in KNOWN_WORDS and shortens(named, said)
    return GUESS if is_short_for or (len(said) > 3 and len(named) > len(said) + 2 and said in named) else None


@dataclass(frozen=True)
class _Header:
    column: Column
    words: list[str]
    needed: list[int]
    """Where the words are that carry its meaning. The last is the head: "rep" in "sales rep"."""
    is_flag: bool


class Headers:
    def __init__(self, table: Table) -> None:
        self.table = table
        self._name = [word for word in name_words(table.name) if not word.isdigit()] or [table.name]
        own = set(map(canonical, self._name))
        labels = [(column, column.label) for column in table.columns]
        labels += [(column, column.description) for column in table.columns if 0 < len(column.description.split()) < 5]
        self._headers = [self._header(column, label, own) for column, label in labels]
        self._exact: dict[str, list[Column]] = defaultdict(list)
        for column, label in [*labels, *((column, column.name) for column in table.columns)]:
            for key in {"".join(phrase_key(label)).replace("_", ""), "".join(name_words(label))} - {""}:
                self._exact[key] += [column] if column not in self._exact[key] else []
        self._by_word: dict[str, list[_Header]] = defaultdict(list)
        for header in self._headers:
            for word in set(header.words):
                self._by_word[word].append(header)
        everything = own | {canonical(word) for word in self._by_word}
        self._row_nouns = {noun for nouns, signs in ROW_NOUNS if len(signs & everything) > 1 for noun in nouns}
        # A file of donations may call its rows gifts, in Gift ID.
        ids = [
            name_words(c.label)
            for c in table.columns
            if c.role == "id" and table.profiles[c.name].distinct >= 0.97 * table.rows
        ]
        self._own_nouns = {canonical(words[0]) for words in ids[:1] if len(words) == 2 and words[1] in ID_WORDS}

    def _header(self, column: Column, label: str, table_words: set[str]) -> _Header:
        words = name_words(label)
        before_unit = len(name_words(label.partition("(")[0])) or len(words)
        needed = [at for at, w in enumerate(words[:before_unit]) if not w.isdigit() and canonical(w) not in OPTIONAL]
        unsaid = {"dat", "tim"} if column.temporal else DONE if column.role == "measure" else set()
        needed = [at for at in needed if canonical(words[at]) not in unsaid] or needed
        # In a table of orders, "total" is enough for order_total, and "order" is not.
        if len(words) > 1 and not column.temporal:
            is_count = column.role == "measure" and not COUNTING.isdisjoint(map(canonical, words))
            unneeded = set() if is_count else table_words - MONEY
            needed = [at for at in needed if canonical(words[at]) not in unneeded or is_past(words[at])]
            others = [at for at, word in enumerate(words) if canonical(word) not in table_words | LINKING]
            needed = needed or others[:1]
        return _Header(column, words, needed or list(range(len(words)))[-1:], bool(yes_and_no(self.table, column)))

    def rows(self, words: list[str]) -> float | None:
        """What it costs to take these words for the table's rows."""
        if stem("".join(words)) == stem("".join(self._name)) or list(map(canonical, words)) == list(
            map(canonical, self._name)
        ):
            return 0
        steps = [distance(said, named) for said, named in zip(words, self._name[-len(words) :], strict=False)]
        if len(words) <= len(self._name) and all(step is not None and step < GUESS for step in steps):
            return sum(filter(None, steps)) + (0.2 if len(words) < len(self._name) else 0)
        word = canonical(words[0]) if len(words) == 1 else ""
        if word in self._own_nouns:
            return 0.05
        if not SAME.get(word, set()).isdisjoint(self._own_nouns):
            return SYNONYM
        if word in self._row_nouns:
            return 0.5
        return 0.6 if word in map(canonical, self._name) else None

    def columns(self, words: list[str]) -> list[tuple[float, Column]]:
        """Each column that the words may name, with what that costs."""
        found = {column.name: (0.0, column) for column in self._exact.get("".join(words).replace("_", ""), [])}
        said = [word for word in words if word.isalnum()]
        if (
            not said
            or (found and len(said) < len(words))
            or canonical(words[0]) in LINKING
            or len(said) < len([w for w in words if w not in ("-", "_")])
        ):
            return list(found.values())
        near = {
            id(h): h
            for named, headers in self._by_word.items()
            if distance(said[0], named) is not None
            for h in headers
        }
        joined = stem("".join(said))
        near |= {id(header): header for header in self._headers if stem("".join(header.words)) == joined}
        for header in self._headers if len(said) > 1 else []:
            # The last word is cut short, as in lifeExp.
            whole, short = "".join(said), "".join(header.words)
            if header.words[1:] and whole.startswith(short) and len(whole) - len(said[-1]) + 3 <= len(short):
                found.setdefault(header.column.name, (SLIP, header.column))
        for header in near.values():
            cost = 0.03 if stem("".join(header.words)) == joined else self._cost(header, said)
            if cost is not None and cost < found.get(header.column.name, (9,))[0]:
                found[header.column.name] = cost, header.column
        return list(found.values())

    @staticmethod
    def _cost(header: _Header, said: list[str]) -> float | None:
        places: list[int] = []
        cost = 0.0
        for word in said:
            steps = [
                (step, at)
                for at, named in enumerate(header.words)
                if at not in places and (step := distance(word, named)) is not None
            ]
            if steps:
                cost += min(steps)[0]
                places.append(min(steps)[1])
            elif canonical(word) not in LINKING or word is said[-1]:
                return None
        # "Total orders" is not the order total, nor "number of orders" the order number.
        if places != sorted(places):
            if (
                said[0] in ("total", "average", "count", "number", "no", "max", "min")
                and header.column.role != "measure"
            ):
                return None
            cost += 0.35 if said[0] == "total" else 0.05
        missing = [at for at in header.needed if at not in places]
        if not missing:
            # Where the rest of a name is said exactly, one loose word cannot mean another column.
            cost = 0.6 if len(places) > 1 and GUESS <= cost < GUESS + 0.3 else cost
            unsaid = {word for at, word in enumerate(header.words) if at not in places}
            return cost + (0 if not unsaid else 0.05 if unsaid <= {"is", "has", "flag"} else LEFT_OUT)
        if len(missing) == len(header.needed):
            only_kind = [canonical(header.words[at]) for at in places] in (
                ["nam"],
                ["id"],
                ["dat"],
                ["amount"],
                ["cod"],
                ["total"],
            )
            return cost + (0.6 if only_kind else GUESS + 0.2)
        if header.needed[-1] in places:
            # "Guest" is not Is Repeated Guest.
            return cost + (GUESS if header.is_flag else WITHOUT_MODIFIER) + 0.02 * len(missing)
        return cost + (
            WITHOUT_KIND if all(canonical(header.words[at]) in GENERIC for at in missing) and cost < SYNONYM else GUESS
        )
