"""The word lists in data/, read once."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

from rapidfuzz.distance import OSA

from .words import split_words, stem


def lines_of(name: str) -> Iterator[str]:
    """An indented line goes on from the one before."""
    text = files(__package__).joinpath("data", f"{name}.txt").read_text(encoding="utf-8")
    yield from (line for line in re.sub(r"\n +", " ", text).splitlines() if line and not line.startswith("#"))


def items_in(text: str) -> list[str]:
    return [item.strip().replace("COMMA", ",") for item in text.split(",") if item.strip()]


def _entries(name: str) -> Iterator[tuple[str, list[str]]]:
    for line in lines_of(name):
        head, _, items = line.partition(" = ")
        yield head, items_in(items)


def phrase_key(text: str) -> tuple[str, ...]:
    return tuple(word.text for word in split_words(text) if word.text != "-" or text == "-")


FUNCTION_WORDS: dict[tuple[str, ...], list[tuple[str, str]]] = defaultdict(list)
"""Each phrase's kinds, with their meanings."""
for _head, _items in _entries("function_words"):
    for _key in dict.fromkeys(map(phrase_key, _items)):
        FUNCTION_WORDS[_key].append((_head.partition(":")[0], _head.partition(":")[2]))
FULL_FORMS = {short: full for full, shorts in _entries("abbreviations") for short in shorts}


@cache
def canonical(word: str) -> str:
    return stem(FULL_FORMS.get(word) or word)


CLASSES = {name: [canonical(word) for word in words] for name, words in _entries("word_classes")}
ORDINARY = set(dict(_entries("word_classes"))["ordinary"])
"""As they are spelt, since the stem of "same" is a name."""
ROW_NOUNS = [(set(map(canonical, items_in(nouns))), set(map(canonical, signs))) for nouns, signs in _entries("rows")]
SAME: dict[str, set[str]] = defaultdict(set)
RELATED: dict[str, list[str]] = defaultdict(list)
for _line in lines_of("synonyms"):
    _same, _looser = ([canonical(word) for word in part.split()] for part in _line.split(":"))
    for _word in _same:
        SAME[_word] |= set(_same)
        RELATED[_word] += _looser
SAME_VALUES = [
    ({" ".join(map(stem, item.split())) for item in items_in(labels)}, set(map(canonical, items_in(headers))))
    for labels, _, headers in (line.partition(" : ") for line in lines_of("values"))
]
CODES: dict[tuple[str, ...], list[tuple[str, str]]] = defaultdict(list)
"""For a place's name, the header word and the code under it."""
for _head, _items in _entries("codes"):
    for _item in _items:
        CODES[tuple(_item.lower().split()[1:])].append((canonical(_head), _item.lower().split()[0]))
KNOWN_WORDS = {
    *(canonical(word) for key in FUNCTION_WORDS for word in key),
    *(word for words in (*CLASSES.values(), *RELATED.values()) for word in words),
    *SAME,
}
"""Words that are spelt as they were meant, and so are never taken for a slip."""


def function_words_like(word: str) -> list[tuple[str, str]]:
    """The kinds of "correlate", for "corelate". Only in a long word is a gap or a swap no other word."""
    if len(word) < 7 or canonical(word) in KNOWN_WORDS:
        return []
    near = [
        key
        for key in FUNCTION_WORDS
        if len(key) == 1 and key[0][0] == word[0] and key[0][-1] == word[-1] and OSA.distance(key[0], word) == 1
        if len(key[0]) > len(word) or sorted(key[0]) == sorted(word)
    ]
    return FUNCTION_WORDS[near[0]] if len(near) == 1 else []


def way_of(*words: str) -> str | None:
    """ "fall" or "rise" for a word of movement, and "" for one that may be either."""
    return next((meaning for kind, meaning in FUNCTION_WORDS.get(words, []) if kind == "moved"), None)


def kinds_of(*words: str) -> set[str]:
    return {kind for kind, _ in FUNCTION_WORDS.get(words, [])}
