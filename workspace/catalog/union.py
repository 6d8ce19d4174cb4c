"""The combined table of several parts: its name, its columns, its SQL and its receipt."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import PurePath

from ..formatting import counted, some_of
from ..names import distinct_labels, name_words, quoted, safe_name, text_literal
from ..receipt import ReadOptions, Receipt
from ..schema import Column
from .likeness import own_columns
from .tables import Table


@dataclass(frozen=True)
class Union:
    sql: str
    columns: list[Column]
    receipt: Receipt


def name_for(parts: list[Table], taken: Collection[str]) -> str:
    """Prefixed, so that a file loaded later can still have its own name."""
    files = [PurePath(part.receipt.file).stem for part in parts]
    for titles in ([part.name for part in parts], files):
        words = [name_words(re.sub(r"\d+", " ", title)) for title in titles]
        shared = [word for word in words[0] if len(word) > 2 and all(word in others for others in words)]
        if shared := [word for word in shared if word not in ("sheet", "table", "csv")]:
            return safe_name(" ".join(["combined", *shared]), taken)
    return safe_name("combined rows", taken)


def _sources(parts: list[Table]) -> list[str]:
    one_file = len({part.receipt.file for part in parts}) == 1
    receipts = [part.receipt for part in parts]
    return distinct_labels((one_file and r.part) or f"{r.file} {r.part}".strip() for r in receipts)


def _in_order(parts: list[Table]) -> list[Table]:
    for column in parts[0].columns:
        starts = [part.profiles[column.name].low if column.name in part.profiles else None for part in parts]
        if column.role == "time" and None not in starts:
            return sorted(parts, key=lambda part: str(part.profiles[column.name].low))
    return parts


def union_of(parts: list[Table], name: str) -> Union:
    parts = _in_order(parts)
    notices = [f"{name} holds the rows of {some_of([part.name for part in parts])}, which have the same columns."]
    held = [{column.name: column for column in part.columns} for part in parts]
    names = [name for part in parts for name in own_columns(part)]
    names += [name for name in held[0] if all(name in own for own in held)]
    columns, cells = [], list[list[str]]()
    for column_name in dict.fromkeys(names):
        column, own_cells = _merged(parts, [own.get(column_name) for own in held], notices)
        columns.append(column)
        cells.append(own_cells)
    label = next(label for label in ("Source", "Source file", name) if safe_name(label) not in names or label == name)
    columns.append(Column(name=safe_name(label, names), label=label, sources=(label,)))
    cells.append([text_literal(source) for source in _sources(parts)])
    selects = [
        f"SELECT {', '.join(f'{own[at]} AS {quoted(c.name)}' for own, c in zip(cells, columns, strict=True))}"
        f" FROM {'main' if part.steps else 'uploaded'}.{quoted(part.name)}"
        for at, part in enumerate(parts)
    ]
    for habit in ("date_order", "decimal_mark"):
        if len({getattr(part.receipt.reading, habit) for part in parts} - {None}) > 1:
            notices.append(f"The parts were not all read with the same {habit.replace('_', ' ')}. Check each receipt.")
    rows = sum(part.rows for part in parts)
    receipt = Receipt(
        table=name,
        file=f"{counted(len(parts), 'table')} combined",
        rows=rows,
        notices=notices,
        lines=rows,
        data_lines=rows,
        reading=ReadOptions(),
    )
    return Union(" UNION ALL ".join(selects), columns, receipt)


def _merged(parts: list[Table], found: list[Column | None], notices: list[str]) -> tuple[Column, list[str]]:
    """One column for all the parts, and each part's SQL for it."""
    present = [column for column in found if column]
    # A column with nothing in it has no type of its own.
    filled = {p.name: c for p, c in zip(parts, found, strict=True) if c and p.profiles[c.name].blanks < p.rows}
    typed = list(filled.values()) or present
    first = typed[0]
    if lacking := [part.name for part, column in zip(parts, found, strict=True) if not column]:
        notices.append(f"{first.label} is not in {some_of(lacking)}, so it is blank in those rows.")
    mixed = len({"number" if c.numeric else "date" if c.temporal else c.kind for c in typed}) > 1
    if mixed:
        odd = [name for name, column in filled.items() if column.kind == "text"] or list(filled)
        notices.append(f"{first.label} is text, since its type differs between the parts. Set it in {some_of(odd)}.")
    places = [column.places for column in typed]
    column = first.but(
        unit="" if mixed else next((column.unit for column in typed if column.unit), ""),
        places=None if mixed or None in places else max(place or 0 for place in places),
        period=first.period if all(column.period == first.period for column in typed) else "",
        sources=tuple(dict.fromkeys(source for column in present for source in (column.label, *column.sources))),
        description=next((column.description for column in present if column.description), ""),
        nature="" if mixed else next((column.nature for column in typed if column.nature), ""),
        as_is=any(column.as_is for column in present),
    )
    cell = quoted(first.name) + ("::VARCHAR" if mixed else "")
    return column, [
        cell if (part.name in filled if filled else own) else "NULL" for part, own in zip(parts, found, strict=True)
    ]
