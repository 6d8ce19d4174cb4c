"""Every way in which each stretch of a question can be matched: to the data, to a number, or to a function word."""

import re
from collections.abc import Iterator

from tabletrace.query import writing
from tabletrace.workspace import Column, Learned, Table, Workspace, name_words, quoted, singular

from ..defaults import main_amounts, purchase_id, words_of, yes_and_no
from ..frame import SILENT
from ..phrase import GUESS, Field, Guess, Phrase, on_column
from .cells import CellMatch
from .headers import SLIP
from .index import Index, column_phrases, indexes_for
from .lexicon import CLASSES, FUNCTION_WORDS, KNOWN_WORDS, RELATED, canonical, function_words_like, kinds_of
from .literals import literals_at
from .neighbours import longest_first, minding_movement, without_idle_minus
from .tables import tables_in_play
from .terms import TERMS, sure_columns, terms_in
from .words import Word, is_past, key_of, read_number, split_words, stem

MAX_WORDS = 12
MAX_HEADER_WORDS = 8
MAX_MATCHES = 10
LOOSE_LINKS = {"each": 0.3, "every": 0.3, "by": 0.45, "-": 0.2}
"""What it costs to pass over a word that nearly always links two things."""
ALSO_A_FUNCTION_WORD = 0.35
PLAIN_KINDS = {
    "glue",
    "filler",
    "function",
    "count",
    "by",
    "and",
    "or",
    "not",
    "none",
    "some",
    "extreme",
    "share",
    "sort",
    "pointer",
    "to",
}
"""A header or a label that is spelt like one of these is the less likely reading."""
QUOTED = re.compile(r"""(?<!\w)(?:"([^"]+)"|“([^”]+)”|'([^']+)'(?!\w)|‘([^’]+)’(?!\w))""")


class Matcher:
    def __init__(self, workspace: Workspace, question: str, near: str = "") -> None:
        self._workspace, self._question = workspace, question
        self.tables = tables_in_play(workspace, question, near)
        self.indexes = indexes_for(workspace, self.tables)
        self.words: list[Word] = split_words(question)
        self._texts = [word.text for word in self.words]

    def said(self, start: int, end: int) -> str:
        return self._question[self.words[start].start : self.words[end - 1].end]

    def matches(self) -> list[Phrase]:
        found = [phrase for start in range(len(self.words)) for phrase in self._from(start)]
        found = longest_first(
            without_idle_minus(minding_movement(found, self._texts), self._texts) + self._quotations()
        )
        return found + self._for_unknown_words(found)

    def _from(self, start: int) -> Iterator[Phrase]:
        for end in range(start + 1, min(start + MAX_WORDS, len(self.words)) + 1):
            words = self._texts[start:end]
            data = self._known(start, end) or self._in_data(start, end)
            data.sort(key=lambda phrase: phrase.cost)
            key = (
                tuple(word for word in words if word != "-" or len(words) == 1)
                if "-" not in (words[0], words[-1]) or len(words) == 1
                else ()
            )
            functions = [
                Phrase(kind, cost=self._doubt(kind, data, start, end), meaning=meaning)
                for kind, meaning in FUNCTION_WORDS.get(key, [])
            ]
            yield from (phrase.but(start=start, end=end) for phrase in (*data[: 2 * MAX_MATCHES], *functions))
        yield from (phrase.but(start=start) for phrase in literals_at(self._texts, start, self.said(start, start + 1)))

    def _in_data(self, start: int, end: int) -> list[Phrase]:
        columns, rows = self._columns(start, end), self._rows(start, end)
        if any(phrase.cost == 0 for phrase in rows):
            # A table's own name means its rows sooner than anything that merely contains the word.
            rows = [phrase for phrase in rows if phrase.cost == 0]
            columns = [p.but(cost=p.cost + 0.25) if p.cost > 0.1 and p.kind == "label" else p for p in columns]
        word = self._texts[start]
        for index in self.indexes if end == start + 1 and canonical(word) in CLASSES["purchase"] else []:
            # Where an order has several rows, its id counts the orders.
            loose = [p for p in rows if p.table == index.table.name and p.cost > 0.4]
            if loose and (key := purchase_id(index.table)):
                rows, columns = [p for p in rows if p not in loose], [*columns, on_column("label", key, cost=0.45)]
        if end == start + 1 and word.startswith("un") and not columns:
            flags = [
                p
                for index in self.indexes
                for c in sure_columns(index.headers, word[2:], bool)
                for p in column_phrases(index.table, c)
            ]
            columns = [p.but(kind="test", formula=p.values[1], cost=0.2) for p in flags if p.kind == "flag"]
        return [*columns, *self._labels(start, end), *rows]

    def _doubt(self, kind: str, data: list[Phrase], start: int, end: int) -> float:
        """What it costs to take for a function word something that the data has too."""
        sure = [phrase.cost for phrase in data if not phrase.guesses and phrase.kind != "bare_value"]
        if not sure or kind == "grain":
            return LOOSE_LINKS.get(self._texts[start], 0) if kind in SILENT and end == start + 1 else 0
        if self.said(start, end).isupper() and not self._question.isupper() and kind in SILENT:
            return GUESS
        # In "spend by brand", there is nothing before the verb for it to tie.
        if kind == "verb" and all(kinds_of(word) & {"glue", "follows"} for word in self._texts[:start]):
            return GUESS
        if kind in SILENT:
            return 0.5 if min(sure) < 0.1 else 0.3 if kind != "glue" and min(sure) < 0.7 else 0
        return 0.3 if min(sure) < 0.1 and kind not in PLAIN_KINDS else 0

    def _known(self, start: int, end: int) -> list[Phrase]:
        """The user's own definitions, and the words that they have explained, beat all else."""
        said, found = [stem(word) for word in self._texts[start:end] if word != "_"], []
        for definition in self._workspace.definitions:
            if said == [stem(word) for word in name_words(definition.name)]:
                kind = {"value": "number", "figure": "figure", "condition": "test"}[definition.kind]
                found.append(
                    Phrase(kind, cost=-0.3, formula=quoted(definition.name), tables=frozenset([definition.table]))
                )
        for lesson in self._workspace.knowledge.learned if not found else []:
            table = self._workspace.tables.get(lesson.table)
            if (
                table
                and said == list(map(stem, key_of(lesson.words)))
                and (not lesson.column or table.find(lesson.column))
            ):
                found += [
                    p.but(notes=(f"“{lesson.words}” means {lesson.meaning}, as you chose.",))
                    for p in self._taught(table, lesson)
                ]
        return found

    @staticmethod
    def _taught(table: Table, lesson: Learned) -> list[Phrase]:
        if lesson.formula:
            return [
                Phrase("number", formula=lesson.formula, meaning=quoted(lesson.words), tables=frozenset([table.name]))
            ]
        if not lesson.column:
            return [Phrase("rows", table=table.name, meaning=lesson.words, tables=frozenset([table.name]))]
        column = table.column(lesson.column)
        return [on_column("value", column, values=(lesson.label,))] if lesson.label else column_phrases(table, column)

    def _guesses(
        self, cost: float, start: int, end: int, table: Table, meaning: str, **target: str
    ) -> tuple[Guess, ...]:
        said = self.said(start, end)
        return (
            (Guess(said, Learned(words=said.lower(), table=table.name, meaning=meaning, **target)),)
            if cost >= GUESS
            else ()
        )

    def _columns(self, start: int, end: int) -> list[Phrase]:
        words, found = self._texts[start:end], []
        if len(words) > MAX_HEADER_WORDS:
            return []
        kinds = kinds_of(*words)
        for index in self.indexes:
            matches = sorted(index.headers.columns(words), key=lambda match: match[0])[:MAX_MATCHES]
            matches = [] if words[0] in ("-", "_") or words[-1] in ("-", "_") else matches
            matches = matches or [(0.0, c) for c in index.table.columns if c.label == self.said(start, end)]
            if not any(cost < GUESS for cost, _ in matches) and len(words) == 1:
                matches = [*self._by_content(index, words[0]), *matches]
            twins = [column for cost, column in matches if cost == 0]
            for cost, column in matches:
                if (
                    kinds & PLAIN_KINDS
                    and cost > 0.05
                    and (cost >= GUESS or kinds & {"glue", "by", "and", "or", "not", "count"})
                ):
                    continue
                guesses = self._guesses(cost, start, end, index.table, column.label, column=column.name)
                # Between Amount and amount, the case decides.
                cost += 0.3 if len(twins) > 1 and column in twins and self.said(start, end) != column.label else 0
                cost += ALSO_A_FUNCTION_WORD if kinds & PLAIN_KINDS else -0.1 * (len(words) > 1 and cost < 0.06)
                found += column_phrases(index.table, column, cost=cost, guesses=guesses)
            if not any(cost < 0.1 for cost, _ in matches):
                found += terms_in(index.headers, words)
        return found

    @staticmethod
    def _by_content(index: Index, word: str) -> list[tuple[float, Column]]:
        """ "Revenue" and "spend" name an amount that has no name of its own, and "country" a column of countries."""
        if canonical(word) == canonical("country"):
            labels = [(c, index.table.profiles[c.name].values) for c in index.table.columns if c.role == "category"]
            return [
                (0.45, c)
                for c, values in labels
                if 2 * sum(canonical(v.lower()) in CLASSES["country"] for v in values) > len(values)
            ]
        earns, spends = (canonical(word) in CLASSES[name] for name in ("earning", "spending"))
        plain = (
            [c for c in main_amounts(index.table) if {"amount", "total"} & set(words_of(c))] if earns or spends else []
        )
        is_outgoing = any(
            index.headers.rows([noun]) in (0, 0.05, 0.2, 0.6) for noun in ("expense", "purchase", "spend")
        )
        return [(GUESS if earns and is_outgoing else 0.45, column) for column in plain]

    def _rows(self, start: int, end: int) -> list[Phrase]:
        words = [word for word in self._texts[start:end] if word != "_"]
        if not words or len(words) > 4 or kinds_of(*words) & {"glue", "by", "count"}:
            return []
        if words[-1] in ("revenue", "revenues", "takings", "proceeds") or "glue" in kinds_of(words[0]):
            return []
        said = self.said(start, end).lower()
        # "Claimed" is no name for claims, though it may lead to them from another table.
        verbal = (
            0.1 if is_past(words[-1]) and not any(name.endswith(words[-1]) for name in self._workspace.tables) else 0
        )
        costs = [(index.table.name, index.headers.rows(words)) for index in self.indexes]
        copies = [table for table in self._workspace.tables.values() if table.kin.original in self.tables]
        costs += [(copy.kin.original, 0) for copy in copies if name_words(copy.name) == words]
        return [
            Phrase("rows", cost=cost + verbal, table=name, meaning=said, tables=frozenset([name]))
            for name, cost in costs
            if cost is not None and not (verbal and len(self.indexes) == 1)
        ]

    def _labels(self, start: int, end: int) -> list[Phrase]:
        said = self.said(start, end)
        if self.words[start].is_mark or (
            self.words[end - 1].is_mark and self._texts[end - 1] not in (")", "+", "%", "!", ".")
        ):
            return []
        if not (words := list(key_of(said))):
            return []
        capitalised = said[0].isupper() and start > 0
        is_function_word = bool(kinds_of(*words) & PLAIN_KINDS)
        found = [
            on_column(
                "part_of_label",
                column,
                values=(singular(said.lower()) if said.endswith("s") else said,),
                cost=GUESS + 0.1,
                guesses=(Guess(said),),
            )
            for index in self.indexes
            for column in index.cells.containing(words)
        ]
        for index in self.indexes:
            for match in index.cells.labels(
                words, capitalised or (start == 0 and said[0].isupper() and not kinds_of(*words))
            ):
                if (kinds_of(*words) and match.cost > 0.3) or (
                    self.words[end - 1].is_mark and not match.label.endswith(said[-1])
                ):
                    continue
                # "No", "A" and "5" are labels only beside their column's name, or when written just so.
                written_so = said == match.label and capitalised and len(said) > 1
                weak = (is_function_word and not said.isupper()) or len(said) == 1 or read_number(said.lower())
                is_answer = yes_and_no(index.table, match.column)
                found.append(
                    self._value(match, start, end, "bare_value" if (weak and not written_so) or is_answer else "value")
                )
        return found

    def _value(self, match: CellMatch, start: int, end: int, kind: str = "value") -> Phrase:
        table, column = self._workspace.tables[Field.of(match.column).table], match.column
        guesses = self._guesses(
            match.cost, start, end, table, f"{match.label} in {column.label}", column=column.name, label=match.label
        )
        # Among a column's few labels, a match is less of a coincidence than among its thousands.
        return on_column(
            kind,
            column,
            values=(match.label,),
            cost=match.cost + (0.05 if column.role != "category" else 0),
            guesses=guesses,
            start=start,
            end=end,
        )

    def _quotations(self) -> list[Phrase]:
        found = []
        for match in QUOTED.finditer(self._question):
            inside = [at for at, word in enumerate(self.words) if match.start() <= word.start < match.end()]
            text = next(filter(None, match.groups()))
            start, end = inside[0], inside[-1] + 1
            found.append(Phrase("quotation", start, end, values=(text,)))
            for index in self.indexes:
                exact = (
                    [m for m in index.cells.labels(list(key_of(text)), True) if m.cost < 0.1] if key_of(text) else []
                )
                found += [
                    self._value(m, start, end).but(cost=-0.1)
                    for m in exact or index.cells.search(self._workspace, [text])
                ]
                found += [
                    p
                    for c in index.table.columns
                    if c.label == text
                    for p in column_phrases(index.table, c, start=start, end=end, cost=-0.2)
                ]
        return found

    def _for_unknown_words(self, found: list[Phrase]) -> list[Phrase]:
        """What a word that surely matches nothing might be."""
        sure = {
            at
            for phrase in found
            if not phrase.guesses and phrase.kind != "numeral"
            for at in range(phrase.start, phrase.end)
        }
        unknown = [at for at in range(len(self.words)) if at not in sure and not self.words[at].is_mark]
        spans = {
            self.said(start, end).lower(): (start, end)
            for at in unknown
            for start in range(max(0, at - 3), at + 1)
            for end in range(at + 1, min(start + 6, len(self.words)) + 1)
        }
        more = [
            self._value(match, *spans[match.label.lower()])
            for index in self.indexes
            for match in index.cells.search(self._workspace, list(spans))
            if match.label.lower() in spans
        ]
        for at in unknown:
            text, said = self._texts[at], self.said(at, at + 1)
            more.append(Phrase("unknown", at, at + 1, values=(said,)))
            more += [Phrase(kind, at, at + 1, SLIP, meaning=meaning) for kind, meaning in function_words_like(text)]
            for index in self.indexes if text.isalpha() else []:
                more += [self._value(match, at, at + 1) for match in index.cells.like(text)]
                if (
                    (singular(text) != text or "count" in kinds_of(*self._texts[at + 1 : at + 2]))
                    and (text,) not in TERMS
                    and not said.isupper()
                    and (
                        len(self.indexes) == 1
                        or canonical(text) not in KNOWN_WORDS
                        or canonical(index.table.name) in RELATED.get(canonical(text), [])
                    )
                ):
                    name = index.table.name
                    guesses = self._guesses(GUESS, at, at + 1, index.table, f"the rows of {name}")
                    more.append(
                        Phrase(
                            "rows",
                            at,
                            at + 1,
                            GUESS + 0.3,
                            table=name,
                            meaning=text,
                            tables=frozenset([name]),
                            guesses=guesses,
                        )
                    )
        return more


def labelled(phrase: Phrase) -> str:
    """The condition that a value, or several of one column, stands for."""
    return writing.condition(phrase.formula, "=", phrase.values)
