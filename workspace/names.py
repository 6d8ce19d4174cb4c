"""Safe SQL names for whatever a file calls its tables and columns."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import cache

import duckdb
from rapidfuzz import fuzz, process, utils

MAX_NAME_LENGTH = 60


@cache
def _keywords() -> frozenset[str]:
    with duckdb.connect() as connection:
        rows = connection.execute(
            "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category IN ('reserved', 'type_function')"
        ).fetchall()
    return frozenset(word for (word,) in rows) | {"values", "rowid"}


@cache
def function_kinds() -> dict[str, str]:
    """Each of DuckDB's functions, and whether it is a scalar, an aggregate and so on."""
    with duckdb.connect() as connection:
        return dict(
            connection.execute("SELECT DISTINCT function_name, function_type FROM duckdb_functions()").fetchall()
        )


def fold(text: str) -> str:
    """Lower case without Latin accents, for comparing what people type with what files hold."""
    if text.isascii():
        return text.lower()
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).casefold()


def shortens(short: str, word: str) -> bool:
    """Whether `short` is the start of `word`, or its start with letters left out and no more vowels: acct, svc."""
    letters = iter(word)
    clipped = len(short) > 2 and short[0] == word[:1] and not re.search("[aeiou]", short[1:])
    return word.startswith(short) or (clipped and all(letter in letters for letter in short))


def label_key(label: str) -> str:
    """The same for labels that differ only in case or spacing."""
    return " ".join(label.casefold().split())


def name_words(header: str) -> list[str]:
    # A lone small letter stays with what follows: kWh, pH.
    spaced = re.sub(r"(?<=[A-Za-z\d][a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", header)
    return re.findall(r"[^\W_]+", fold(spaced.replace("%", " pct ").replace("#", " no ")))


def safe_name(header: str, taken: Collection[str] = (), fallback: str = "column") -> str:
    """A snake_case name that needs no quotes and is not in `taken`."""
    name = "_".join(name_words(header))[:MAX_NAME_LENGTH].rstrip("_") or f"{fallback}_1"
    if name[0].isdigit():
        name = f"{fallback}_{name}"
    if name in _keywords():
        name += "_"
    candidate, copy = name, 1
    while candidate in taken:
        copy += 1
        candidate = f"{name.rstrip('_')}_{copy}"
    return candidate


def distinct_labels(labels: Iterable[str]) -> list[str]:
    """The same labels, with repeats numbered."""
    seen: dict[str, None] = {}
    for label in labels:
        candidate, copy = label, 1
        while candidate in seen:
            copy += 1
            candidate = f"{label} ({copy})"
        seen[candidate] = None
    return list(seen)


def singular(word: str) -> str:
    if len(word) > 4 and word.endswith("ies"):
        return word[:-3] + "y"
    if word.endswith(("sses", "ches", "shes", "xes", "tuses", "nuses", "puses")):
        return word[:-2]
    return word[:-1] if len(word) > 2 and word.endswith("s") and not word.endswith(("ss", "us", "is")) else word


def nearest(wanted: str, choices: Iterable[str], count: int = 5) -> list[str]:
    found = process.extract(wanted, list(choices), scorer=fuzz.WRatio, processor=utils.default_process, limit=count)
    return [choice for choice, _, _ in found]


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def text_literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
