"""Standard business terms, which apply where a table's columns fit them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

from tabletrace.workspace import Column, Table, quoted

from ..defaults import main_amounts, words_of, yes_and_no
from ..phrase import Field, Phrase
from .headers import Headers
from .lexicon import canonical, items_in, lines_of, phrase_key

SLOT = re.compile(r"\{(?:(\w+):)?([^}]+)\}")
TERM = 0.3
CLOSE = 0.5
"""A column fits a term if it is at most one step from the word."""


@dataclass(frozen=True)
class Term:
    formula: str
    unless: str
    """A column whose presence makes the term needless."""


TERMS: dict[tuple[str, ...], list[Term]] = {}
for _line in lines_of("terms"):
    _names, _, _rest = _line.partition(" = ")
    for _name in items_in(_names):
        TERMS.setdefault(phrase_key(_name), []).append(Term(*_rest.partition(" unless ")[::2]))


def sure_columns(
    headers: Headers, words: str, fits: Callable[[Column], bool] = lambda c: c.role == "measure"
) -> list[Column]:
    """The columns that best match any of the words which | parts."""
    found = [
        (cost, c) for name in words.split("|") for cost, c in headers.columns(name.split()) if cost < CLOSE and fits(c)
    ]
    return list({c.name: c for cost, c in found if cost <= min(cost for cost, _ in found) + 0.15}.values())


def _fillers(headers: Headers, kind: str, words: str) -> list[str]:
    table = headers.table
    if kind == "rows":
        nouns = words.split("|")
        ids = [c for c in table.columns if c.role == "id" and set(words_of(c)[:1]) & set(map(canonical, nouns))]
        are_rows = any((cost := headers.rows([noun])) is not None and cost <= CLOSE for noun in nouns)
        return [f"count(DISTINCT {Field.of(c)})" for c in ids] or ([f"count({table.name}.*)"] if are_rows else [])
    if kind == "flag":
        flags = [yes_and_no(table, column) for column in sure_columns(headers, words, lambda column: True)]
        return [flag[0] for flag in flags if flag]
    columns = sure_columns(headers, words) or (_plain_amounts(table) if words == "revenue" else [])
    # A yes-or-no column has a rate of its own.
    columns = [column for column in columns if not yes_and_no(table, column)]
    if kind == "fraction":
        scales = [
            (c, " / 100" if c.unit == "%" else "" if (table.profiles[c.name].high or 0) <= 1 else None) for c in columns
        ]
        return [f"coalesce({Field.of(column)}, 0){scale}" for column, scale in scales if scale is not None]
    return [str(Field.of(column)) for column in columns]


def _plain_amounts(table: Table) -> list[Column]:
    """An amount with no name of its own is what the table's rows brought in."""
    plain = {canonical("amount"), canonical("total")}
    return [c for c in main_amounts(table) if plain & {canonical(word) for word in c.name.split("_")}]


def terms_in(headers: Headers, words: list[str]) -> list[Phrase]:
    found = []
    for term in TERMS.get(tuple(words), []):
        if term.unless and _fillers(headers, "", term.unless):
            continue
        slots = list(dict.fromkeys(match[0] for match in SLOT.finditer(term.formula)))
        for choice in product(*(_fillers(headers, *(SLOT.findall(slot)[0])) for slot in slots)):
            if len(set(choice)) == len(choice):
                formula = term.formula
                for slot, filler in zip(slots, choice, strict=True):
                    formula = formula.replace(slot, filler)
                name = " ".join(words).replace(" - ", "-")
                name = name.upper() if len(name) <= 4 else name
                note = f"“{name}” was worked out from {' and '.join(_labels(headers.table, choice))}."
                kind = "figure" if re.search(r"(sum|rate|count)\(", formula) else "number"
                found.append(
                    Phrase(
                        kind,
                        cost=TERM if len(words) == 1 else 0,
                        formula=f"({formula})",
                        meaning=quoted(name),
                        tables=frozenset([headers.table.name]),
                        notes=(note,),
                    )
                )
    return found


def _labels(table: Table, formulas: tuple[str, ...]) -> list[str]:
    names = [name for formula in formulas for name in re.findall(rf"{table.name}\.(\w+)", formula)]
    return [table.column(name).label for name in names]
