"""Cut a question into the stretches that best match the data and the words of asking."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal

from rapidfuzz import process
from rapidfuzz.distance import OSA

from tabletrace.workspace import Column, Workspace, build, name_words, select, singular

from ..parsed import stand_in
from .index import MAX_VALUE_WORDS, indexes_for, slips_allowed
from .lexicon import CHART_WORDS, LEXICON, LIGHT_STEMS, PHRASE_WORDS, SPELLINGS
from .meanings import flag_values
from .periods import period_at
from .references import follow_references
from .table_choice import settle_table
from .tokens import ColumnMatch, Token, ValueMatch, table_of
from .vocabulary import ABBREVIATIONS, RELATED, RELATED_VALUES, TIME_UNITS, canonical, with_idioms
from .words import PAST_FORMS, SCALES, Word, is_past, key_of, read_number, split_words, stem

MAX_WORDS = 150
DETERMINERS = ("the", "this", "that", "our", "my", "a", "an")
MAX_NAME_WORDS = 6
QUOTED = re.compile(r"""(?<!\w)(?:"([^"]+)"|“([^”]+)”|'([^']+)'|‘([^’]+)’)(?!\w)""")
# A lone word of these kinds may turn out to be a name or a value instead.
YIELDING = {"filler", "rows", "grain", "rate", "chart", "why", "describe", "colour", "list", "share", "axis", "facet"}
YIELDING |= {"sort", "spread", "growth", "analysis", "bins", "blank", "sign", "stacked", "difference", "distinct"}
YIELDING |= {"weekday", "new"}
NAMING_FILLERS = {"level", "value", "company", "business", "kind", "result", "results", "details"}
BEFORE_A_NUMBER = ("than", "least", "most", "between", "exactly", "over", "under")
QUARTILE_WORDS = {"iqr", "interquartile", "quartile", "quartiles"}


@dataclass
class Linked:
    question: str
    tokens: list[Token]
    table: str
    """The table that the question is most likely about."""

    def columns(self) -> list[Column]:
        """The best column for each stretch that names a column or a value."""
        found = [token.values[0].column if token.tag == "value" else token.column() for token in self.tokens]
        return [column for column in found if column]


def link(workspace: Workspace, question: str, near: str = "") -> Linked:
    """`near` is the table of the question before, which settles ties."""
    tokens = _Linker(workspace, question).tokens()
    follow_references(workspace, tokens)
    return Linked(question, tokens, settle_table(workspace, tokens, near))


class _Linker:
    def __init__(self, workspace: Workspace, question: str) -> None:
        self._workspace, self._question = workspace, question
        self._indexes = indexes_for(workspace)
        self._words = [self._respelt(word) for word in with_idioms(split_words(question)[:MAX_WORDS])]
        self._texts = [word.text for word in self._words]
        self._loose = [not self._is_known(text) for text in self._texts]

    def _is_known(self, word: str) -> bool:
        """A known word is never taken for a typo of another."""
        common = (word,) in LEXICON or stem(word) in LIGHT_STEMS or stem(word) in CHART_WORDS or not word.isalpha()
        listed = canonical(word) in RELATED or stem(word) in RELATED_VALUES
        return common or listed or any(index.has_word(word) for index in self._indexes)

    def _respelt(self, word: Word) -> Word:
        if len(word.text) < 6 or word.text in PHRASE_WORDS or self._is_known(word.text):
            return word
        if any(index.columns([word.text], [True]) or index.values([word.text], True) for index in self._indexes):
            return word
        choices = [*SPELLINGS, "revenue", "customer", "customers", "salary", "quantity", "country", "create"]
        choices += [
            spelt
            for spelt in ("weight", "distance", "duration", "amount")
            if any(index.columns([spelt], [False]) for index in self._indexes)
        ]
        choices += [
            ABBREVIATIONS[short] for index in self._indexes for short in sorted(index.known_words & set(ABBREVIATIONS))
        ]
        close = process.extractOne(
            word.text, choices, scorer=OSA.distance, score_cutoff=min(1, slips_allowed(word.text))
        )
        return replace(word, text=close[0]) if close and close[0][0] == word.text[0] else word

    def tokens(self) -> list[Token]:
        """The best path through all readings, where one long match beats several short ones."""
        count = len(self._words)
        best: list[tuple[float, list[Token]]] = [(0, [])] * (count + 1)
        for start in reversed(range(count)):
            paths = []
            for size, token in self._readings(start):
                token.start, token.end = self._words[start].start, self._words[start + size - 1].end
                token.text = self._question[token.start : token.end]
                score, rest = best[start + size]
                paths.append((score + token.score * size + 0.25 * (size - 1), [token, *rest]))
            best[start] = max(paths, key=lambda path: path[0])
        tokens = _merge_unknown(_with_negations(best[0][1]), self._question)
        if len(split_words(self._question)) > MAX_WORDS:
            tokens.append(Token("unknown", text=f"everything after the first {MAX_WORDS} words"))
        for token in tokens:
            if token.tag in ("unknown", "quoted") and (values := self._search_rows(token.text)):
                token.tag, token.values = "value", values
        return tokens

    def _readings(self, start: int) -> list[tuple[int, Token]]:
        readings = [(1, Token("unknown", score=0))]
        texts = self._texts[start:]
        for size in range(1, min(MAX_VALUE_WORDS, len(texts)) + 1):
            entry = LEXICON.get(tuple(texts[:size]))
            data = self._data_token(start, size, entry)
            if entry:
                word = Token(*entry, score=0.6 if entry[0] == "filler" else 0.95)
                floor = 0.6 if entry[0] in ("chart", "why") else 0.9
                word.columns = [match for match in data.columns if match.score > floor] if data else []
                word.values = [match for match in data.values if match.score == 1] if data else []
                readings.append((size, word))
            if data and (not entry or self._outranks(data, entry[0], start, size)):
                data.score = max(data.score, 0.96) if entry else data.score
                readings.append((size, data))
        is_noun = texts[0].endswith("ings") and stem(texts[0][:-4]) in LIGHT_STEMS
        if stem(texts[0]) in LIGHT_STEMS and (texts[0],) not in LEXICON and not is_noun:
            readings.append((1, Token("verb", score=0.45)))
        if number := read_number(texts[0]):
            scale = SCALES.get(texts[1], 0) if len(texts) > 1 and len(texts[1]) > 2 else 0
            token = Token(
                "number",
                number[1],
                1.01 if texts[0] != "one" or self._texts[start - 1] in BEFORE_A_NUMBER else 0.9,
                number=number[0] * 10**scale,
            )
            readings.append((2 if scale else 1, token))
        if (
            texts[0] in ("a", "an")
            and self._texts[start - 1] in BEFORE_A_NUMBER
            and texts[1:2]
            and texts[1] in TIME_UNITS
        ):
            readings.append((1, Token("number", number=Decimal(1))))
        is_quartile = texts[0] in ("q1", "q3") and not QUARTILE_WORDS.isdisjoint(self._texts)
        if (
            not (is_quartile or self._is_header(start))
            and (found := period_at(texts))
            and (texts[0] != "may" or found[1] > 1 or texts[1:2] not in (["i"], ["we"], ["be"], ["have"]))
        ):
            bare = read_number(texts[found[1] - 1]) if found[0].grain == "year" and found[0].year else None
            readings.append((found[1], Token("period", score=1.02, period=found[0], number=bare[0] if bare else None)))
        return readings + self._quoted(start) + self._defined(start)

    def _is_header(self, start: int) -> bool:
        """ "APR" in capitals, where a column is called that, is no month."""
        word = self._words[start]
        written = self._question[word.start : word.end]
        return (
            written.isupper()
            and written.isalpha()
            and any(word.text in i.known_words - set(i.words) for i in self._indexes)
        )

    def _outranks(self, data: Token, tag: str, start: int, size: int) -> bool:
        """Whether a word of asking is here the data's own: a state called Open, or "US" in capitals."""
        written = self._question[self._words[start].start : self._words[start + size - 1].end]
        if data.tag == "value":
            spelt = written == data.values[0].value and (start > 0 or len(written) > 4) and written != "I"
            plain = tag in YIELDING and len(written) > 3 and data.values[0].column.role == "category"
            return (
                (spelt and not written.islower())
                or (plain and data.score > 0.85)
                or (written.isupper() and size == 1 and len(written) > 1 and tag == "filler")
            )
        if data.tag == "table" and data.score > 1 and tag in ("extreme", "function", "analysis"):
            return True
        if (
            tag == "filler"
            and data.tag == "column"
            and data.score > 0.95
            and flag_values(self._workspace, data.columns[0].column)
        ):
            return start > 0 and set(name_words(data.columns[0].column.label)) - {"is", "has", "flag"} == {
                written.lower()
            }
        if written.lower() in NAMING_FILLERS:
            return data.score >= (0.7 if written.lower() == "value" else 0.8)
        if tag in ("filler", "rows"):
            return data.score >= (1 if tag == "filler" else 0.84) and len(written) > 2
        return tag in YIELDING - {"grain", "axis"} and data.score > 1 and tag != "share"

    def _data_token(self, start: int, size: int, entry: tuple[str, str] | None) -> Token | None:
        span = self._words[start : start + size]
        if span[0].is_mark or (span[-1].is_mark and span[-1].text not in "%#+)"):
            return None
        words = [{"&": "and"}.get(word.text, word.text) for word in span if not word.is_mark or word.text in "&+"]
        common = [(word,) in LEXICON for word in words]
        loose = any(self._loose[start : start + size])
        token = Token("column")
        for index in self._indexes:
            values = index.values(words, loose and size <= 3 and not any(common))
            token.values += [match for match in values if match.score > 0.8 or not (common[0] or common[-1])]
        if read_number(words[0]) and size == 1:
            token.values = [match for match in token.values if match.score == 1]
        if size <= MAX_NAME_WORDS and not any(word.text in ",;:?" for word in span):
            marked = [{"%": "pct", "#": "no"}.get(w.text, w.text) for w in span if not w.is_mark or w.text in "%#"]
            free = [not self._is_known(word) for word in marked]
            token.columns = [match for index in self._indexes for match in index.columns(marked, free)]
            if size > 1 and any(
                LEXICON.get((word,), ("filler",))[0] not in ("filler", "of", "in", "to", "rows") for word in words
            ):
                # A word of asking is part of a name only where the name really has it.
                token.columns = [match for match in token.columns if _spells_out(match, words)]
            if size > 1:
                # "Tickets sold" are not the Ticket Revenue, though selling brings revenue.
                is_done = singular(words[0]) != words[0] and words[-1] in PAST_FORMS
                token.columns = [
                    m
                    for m in token.columns
                    if not is_done or {singular(words[0]), words[-1]} <= set(map(singular, name_words(m.column.label)))
                ]
                token.columns = [match for match in token.columns if not self._is_anothers(match.column, words[0])]
                token.columns = [match for match in token.columns if not self._hides_a_value(match.column, words)]
        last = start + size - 1
        if last and self._words[last - 1].text in DETERMINERS and common[-1] and not is_past(words[-1]):
            # After a determiner, a common word is a noun and no verb of a name: "the log" is not Logged Date.
            token.columns = [match for match in token.columns if not _has_as_verb(match.column, words[-1])]
        # A table's name holds no comma or percent sign, so it must not swallow one.
        is_plain = not any(word.text in ",;:?%" for word in span)
        tables = [(index.table_score(words, loose), index.table.name) for index in self._indexes if is_plain]
        if size == 1 and not token.values and not token.columns and words[0].startswith("un") and len(words[0]) > 5:
            flags = [match for index in self._indexes for match in index.columns([words[0][2:]], [False])]
            token.columns = [
                match for match in flags if match.score > 0.95 and flag_values(self._workspace, match.column)
            ]
            token.meaning = "negated"
        return self._tagged(token, max(tables, default=(0, "")), words)

    def _hides_a_value(self, column: Column, words: list[str]) -> bool:
        """ "Electricity usage" is not simply Usage, where Electricity is one of the fuels."""
        own = set(map(canonical, name_words(column.label)))
        others = [word for word in words if canonical(word) not in own and len(word) > 3]
        found = [match for word in others for index in self._indexes for match in index.values([word], False)]
        return any(
            match.score == 1 and match.column is not column and match.column.role == "category" for match in found
        )

    def _is_anothers(self, column: Column, word: str) -> bool:
        """ "Customer name" is not the name of an order, where customers have a table of their own."""
        owners = {index.table.name for index in self._indexes if index.table_score([word], False) > 0.95}
        in_name = stem(word) in map(stem, column.name.split("_"))
        return bool(owners) and table_of(column) not in owners and column.kind == "text" and not in_name

    def _tagged(self, token: Token, table: tuple[float, str], words: list[str]) -> Token | None:
        token.columns.sort(key=lambda match: -match.score)
        token.values.sort(key=lambda match: -match.score)
        token.values = [match for match in token.values if match.score == token.values[0].score]
        scores = {
            "table": table[0] + 0.06 * (table[0] > 0.95),
            "column": token.columns[0].score if token.columns else 0,
            "value": token.values[0].score if token.values else 0,
        }
        if table[0] > 0.85 and token.columns and token.columns[0].column.temporal and not is_past(words[-1]):
            # "Runs" are the rows of production_runs, not their run_date.
            scores["table"] = max(scores["table"], scores["column"] + 0.01)
        if table[0] > 0.85 and len(words) == 1 and not is_past(words[0]):
            # "Claims" are the rows of insurance_claims, not their Amount Claimed.
            token.columns = [
                m for m in token.columns if m.column.role != "measure" or not _has_as_verb(m.column, words[0])
            ]
            scores["column"] = token.columns[0].score if token.columns else 0
        best = token.columns[0].column if token.columns else None
        if best and best.role == "measure" and is_past(words[-1]) and words[-1] in name_words(best.label):
            # What was "claimed" is Amount Claimed, even in a table of claims.
            scores["table"] = 0
        spelt = [m for m in token.columns if m.column.role == "measure" and words[0] in name_words(m.column.label)]
        spelt = spelt or [
            m for m in token.columns if m.column.role == "category" and name_words(m.column.label)[-1:] == words
        ]
        if len(words) == len(spelt) == 1 and 0 < table[0] <= 0.6 and not is_past(words[0]):
            # In store_visits, "store" is Home Store, and in fee_statements, "fee" is fee_amt.
            token.columns.sort(key=lambda match: match is not spelt[0])
            scores["column"] = max(scores["column"], 0.7)
        token.tag = max(scores, key=scores.__getitem__)
        token.score, token.table = scores[token.tag], table[1] if table[0] > 0.8 or token.tag == "table" else ""
        if len(words) == 1 and stem(words[0]) in LIGHT_STEMS:
            inflected = is_past(words[0]) or words[0].endswith("ing") or stem(words[0]) != stem(words[0] + "s")
            token.soft = token.score < 0.97 or (inflected and token.tag != "value")
            if token.tag == "value" and token.score < 0.8:
                # "Net" is not the terms Net 30, but may still be net_amt.
                token.tag, token.score, token.values = "column", scores["column"], []
        return token if token.score else None

    def _quoted(self, start: int) -> list[tuple[int, Token]]:
        match = QUOTED.match(self._question, max(0, self._words[start].start - 1))
        size = sum(match.start() < word.start < match.end() for word in self._words[start:]) if match else 0
        if not match or not size:
            return []
        data = self._data_token(start, size, None)
        token = (
            data
            if data and data.score > 0.9 and data.tag != "table"
            else Token("quoted", values=data.values if data else [])
        )
        token.score = 1.2
        return [(size, token)]

    def _defined(self, start: int) -> list[tuple[int, Token]]:
        readings = []
        for definition in self._workspace.definitions:
            key = [stem(word) for word in key_of(definition.name)]
            if key and [stem(word) for word in self._texts[start : start + len(key)]] == key:
                column = None if definition.kind == "condition" else stand_in(definition)
                columns = [ColumnMatch(1.3, column)] if column else []
                tag = "column" if column else "definition"
                readings.append((len(key), Token(tag, score=1.3, columns=columns, definition=definition)))
        return readings

    def _search_rows(self, text: str) -> list[ValueMatch]:
        """Columns with too many values to index are searched in place."""
        for test in ("LOWER($x) = $text", "CONTAINS(' ' || LOWER($x) || ' ', ' ' || $text || ' ')"):
            found = [
                ValueMatch(1.0 if "=" in test else 0.72, column, value)
                for table in self._workspace.tables.values()
                for column in [c for c in table.columns if c.kind == "text" and not table.profiles[c.name].values][:8]
                for (value,) in self._workspace.fetch(
                    select(table.name, column).distinct().where(build(test, x=column, text=text.lower())).limit(6)
                )
            ]
            if found:
                return found
        return []


def _spells_out(match: ColumnMatch, words: list[str]) -> bool:
    own = {
        canonical(word) for word in key_of(match.column.label.replace("_", " ")) + tuple(match.column.name.split("_"))
    }
    asking = [
        word for word in words if LEXICON.get((word,), ("filler",))[0] not in ("filler", "of", "in", "to", "rows")
    ]
    return all(canonical(word) in own for word in asking)


def _has_as_verb(column: Column, noun: str) -> bool:
    return any(is_past(word) and stem(word) == stem(noun) for word in name_words(column.label))


def _with_negations(tokens: list[Token]) -> list[Token]:
    """ "Unpaid" is "not paid", where Paid is a yes-or-no column."""
    spelt: list[Token] = []
    for token in tokens:
        if token.meaning == "negated":
            spelt.append(Token("not", text=token.text, start=token.start, end=token.start))
        spelt.append(token)
    return spelt


def _merge_unknown(tokens: list[Token], question: str) -> list[Token]:
    merged: list[Token] = []
    for token in tokens:
        if merged and token.tag == merged[-1].tag == "unknown":
            merged[-1].end = token.end
            merged[-1].text = question[merged[-1].start : token.end]
        else:
            merged.append(token)
    return merged
