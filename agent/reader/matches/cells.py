"""Match words to the labels in a table's cells."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import process
from rapidfuzz.distance import OSA

from tabletrace.workspace import Column, Table, Workspace, build, label_key, select, singular, term

from ..defaults import words_of
from ..phrase import GUESS
from .lexicon import CODES, KNOWN_WORDS, ORDINARY, SAME_VALUES, canonical, kinds_of
from .words import is_noun_for, key_of, stem

MAX_WORDS = 12
MAX_PARTLY = 4
MAX_LENGTH = 150
MAX_FOUND = 20
MAX_HELD = 200_000
"""A column with more labels is read again for each search."""


@dataclass(frozen=True)
class CellMatch:
    cost: float
    column: Column
    label: str


class Cells:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._exact: dict[tuple[str, ...], list[tuple[Column, str]]] = defaultdict(list)
        self._stemmed: dict[str, list[tuple[Column, str]]] = defaultdict(list)
        self._by_word: dict[str, list[tuple[Column, str, list[str]]]] = defaultdict(list)
        self._held: dict[str, pa.Table] = {}
        for column in table.columns:
            for label in {label_key(value): value for value in reversed(table.profiles[column.name].values)}.values():
                self._add(column, label)

    def _add(self, column: Column, label: str) -> None:
        key = key_of(label) if len(label) < MAX_LENGTH else ()
        if not 0 < len(key) <= MAX_WORDS:
            return
        self._exact[key].append((column, label))
        if column.role != "id":
            for form in {" ".join(map(stem, key)), "".join(key)}:
                self._stemmed[form].append((column, label))
            if column.role == "category" and len(key) == 3 and key[1] == "and":
                self._stemmed[f"{key[0][0]}and{key[2][0]}"].append((column, label))
            words = list(map(singular, key))
            for word in set(words) if len(key) > 1 else ():
                self._by_word[word].append((column, label, words))

    def labels(self, words: list[str], capitalised: bool) -> list[CellMatch]:
        stems = " ".join(map(stem, words))
        if exact := self._exact.get(tuple(words)):
            return [CellMatch(0.05, *pair) for pair in exact]
        if forms := self._stemmed.get(stems) or self._stemmed.get("".join(words)):
            # Only a plural is plainly the same word in a column of names, where Rose is not rising.
            plural = list(map(singular, words))
            return [
                CellMatch(0.2, column, label)
                for column, label in forms
                if column.role == "category" or capitalised or list(map(singular, key_of(label))) == plural
            ]
        return self._coded(words) or self._synonyms(stems, words) or self._partly(words, capitalised)

    def _coded(self, words: list[str]) -> list[CellMatch]:
        """Arizona, where a column of states holds AZ."""
        return [
            CellMatch(0.2, column, label)
            for header, code in CODES.get(tuple(words), [])
            for column, label in self._exact.get((code,), [])
            if header in words_of(column)
        ]

    def containing(self, words: list[str]) -> list[Column]:
        """The columns in which several labels have these words."""
        if all(singular(word) in ORDINARY or len(word) < 3 or kinds_of(word) for word in words):
            return []
        text, found = " ".join([*words[:-1], singular(words[-1])]), Counter[str]()
        for column, label, _ in self._by_word.get(singular(words[0]), []):
            found[column.name] += text in label.lower()
        return [self._table.column(name) for name, labels in found.items() if labels > 1]

    def _synonyms(self, stems: str, words: list[str]) -> list[CellMatch]:
        found = [
            CellMatch(0.3, column, label)
            for same, headers in SAME_VALUES
            if stems in same
            for other in same
            for column, label in self._stemmed.get(other, [])
            if not headers or headers & set(words_of(column)) or (len(other) > 1 and len(same) > 2)
        ]
        done = (
            [
                pairs
                for key, pairs in self._exact.items()
                if len(words) == len(key) == 1 and is_noun_for(words[0], key[0])
            ]
            if len(words[0]) > 6
            else []
        )
        return found + [CellMatch(0.3, *pair) for pairs in done for pair in pairs if pair[0].role == "category"]

    def _partly(self, words: list[str], capitalised: bool) -> list[CellMatch]:
        """ "Priya" for Priya Shah, and "fiber" for Fiber optic."""
        said = list(map(singular, words))
        if all(singular(word) in ORDINARY or len(word) < 3 or word.isdigit() for word in words):
            return []
        known = not capitalised and all(canonical(word) in KNOWN_WORDS for word in words)
        found = []
        for column, label, key in self._by_word.get(said[0], []):
            if len(key) <= 6 and any(key[at : at + len(said)] == said for at in range(len(key))):
                short = len(key) <= len(said) + 2 and not known
                telling = capitalised or (column.role == "category" and key[0] == said[0])
                found.append(CellMatch(0.5 if short and telling else GUESS + 0.2, column, label))
        return found if len(found) <= MAX_PARTLY else []

    def like(self, word: str) -> list[CellMatch]:
        """Labels that a word may be a slip for. These are only ever offered."""
        if len(word) < 5 or canonical(word) in KNOWN_WORDS:
            return []
        labels = {
            "".join(key): pairs
            for key, pairs in self._exact.items()
            if key[0][0] == word[0] and pairs[0][0].role != "id"
        }
        close = process.extract(
            word, list(labels), scorer=OSA.distance, score_cutoff=1 if len(word) < 9 else 2, limit=3
        )
        return [CellMatch(GUESS + 0.2, *pair) for label, _, _ in close for pair in labels[label]]

    def search(self, workspace: Workspace, texts: list[str]) -> list[CellMatch]:
        """Exact matches in the columns whose labels are too many for the profile to list."""
        found = []
        for column in self._table.columns if texts and workspace.shows_rows else []:
            profile = self._table.profiles[column.name]
            if column.kind == "text" and profile.distinct and not profile.values:
                find = self._among_held if profile.distinct <= MAX_HELD else self._in_place
                labels = find(workspace, column, [text.lower() for text in texts])
                found += [CellMatch(0.05, column, label) for label in labels[:MAX_FOUND]]
        return found

    def _among_held(self, workspace: Workspace, column: Column, texts: list[str]) -> list[str]:
        if column.name not in self._held:
            query = select(self._table.name, column, build("LOWER($x)", x=column)).distinct()
            self._held[column.name] = workspace.read(query.where(build(f"LENGTH($x) < {MAX_LENGTH}", x=column)))
        labels, lowered = self._held[column.name].columns
        return sorted(labels.filter(pc.is_in(lowered, pa.array(texts))).to_pylist())

    def _in_place(self, workspace: Workspace, column: Column, texts: list[str]) -> list[str]:
        among = build("LOWER($x)", x=column).isin(*map(term, texts))
        query = select(self._table.name, column).distinct().where(among)
        return [label for (label,) in workspace.fetch(query, MAX_FOUND)]
