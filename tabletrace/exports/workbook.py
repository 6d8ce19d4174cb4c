"""An Excel workbook with typed cells. Text is always written as text, so no cell can be a formula."""

import datetime as dt
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from tabletrace.workspace import Column, Result, TemporaryFolder, labels_of

from ..turn import Turn
from .contents import Contents, cautions, remarks
from .drafts import Drafts

MAX_ROWS = 1_048_575
EXACT_DIGITS = 15


def _number_format(column: Column) -> str:
    if column.temporal:
        return "yyyy-mm-dd hh:mm:ss" if column.kind == "timestamp" else "yyyy-mm-dd"
    if column.role in ("id", "time") or not column.numeric:
        return "0" if column.kind == "integer" else "General"
    if column.fraction:
        return "0.00%"
    digits = (
        "#,##0"
        if column.kind == "integer"
        else "#,##0.00##"
        if column.kind == "float"
        else "#,##0." + "0" * max(2, column.places or 0)
    )
    unit = column.unit.replace('"', "")
    return digits if not unit else f'{digits}"{unit}"' if unit == "%" or unit[-1].isalpha() else f'"{unit}"{digits}'


def _write_cell(sheet: Any, row: int, place: int, cell: Any, style: Any) -> None:
    if isinstance(cell, bool):
        sheet.write_boolean(row, place, cell)
    elif isinstance(cell, dt.date) and cell.year > 1900:
        sheet.write_datetime(row, place, cell.replace(tzinfo=None) if isinstance(cell, dt.datetime) else cell, style)
    elif (isinstance(cell, float | Decimal) and math.isfinite(cell)) or (
        isinstance(cell, int) and abs(cell) < 10**EXACT_DIGITS
    ):
        sheet.write_number(row, place, cell, style)
    elif cell is not None:
        _write_text(sheet, row, place, str(cell), None)


def _write_text(sheet: Any, row: int, place: int, text: str, style: Any) -> None:
    # XlsxWriter takes a string of this form for rich-text XML.
    sheet.write_string(row, place, f"{text} " if text.startswith("<r>") and text.endswith("</r>") else text, style)


def _sheet(book: Any, name: str, headers: list[str], widths: list[int]) -> Any:
    sheet, bold = book.add_worksheet(name), book.add_format({"bold": True, "bottom": 1})
    for place, (header, width) in enumerate(zip(headers, widths, strict=True)):
        sheet.set_column(place, place, width)
        _write_text(sheet, 0, place, header, bold)
    sheet.freeze_panes(1, 0)
    return sheet


def _text_sheet(book: Any, name: str, widths: dict[str, int], rows: list[tuple[str, ...]]) -> None:
    sheet = _sheet(book, name, list(widths), list(widths.values()))
    wrapped = book.add_format({"text_wrap": True, "valign": "top"})
    for at, row in enumerate(rows, 1):
        for place, text in enumerate(row):
            _write_text(sheet, at, place, text, wrapped)


def _sheet_names(results: list[Result]) -> dict[str, str]:
    """Numbered, since Excel wants no two alike and allows 31 characters."""
    return {
        result.name: re.sub(r"[\[\]:*?/\\'\x00-\x1f]", " ", f"{at} {result.title}")[:31].strip()
        for at, result in enumerate(results, 1)
    }


def _answers(book: Any, turns: list[Turn], names: dict[str, str]) -> None:
    """A row for each answer, and one more for each section of a report."""
    rows: list[tuple[str, ...]] = []
    for turn in turns:
        for section, text in turn.ending.parts():
            results = section.results if section.heading else turn.ending.results
            sheets = "\n".join(names[name] for name in results if name in names)
            warnings = "" if section.heading else "\n".join(cautions(turn))
            rows.append((section.heading or turn.question, text, warnings, sheets))
    _text_sheet(book, "Answers", {"Question": 40, "Answer": 80, "Cautions": 40, "Sheets": 32}, rows)


@contextmanager
def _book(path: Path) -> Iterator[Any]:
    try:
        with TemporaryFolder() as scratch:
            # Not a with block, which would pack the whole book even after a failure or Ctrl-C.
            yield (book := Workbook(path, {"constant_memory": True, "tmpdir": scratch}))
            book.close()
    except FileCreateError as error:
        # It wraps the OSError.
        raise error.args[0] from None


def write(contents: Contents, path: Path, drafts: Drafts) -> list[Path]:
    results = {result.name: result for turn in contents.turns for result in turn.results}
    names = _sheet_names(list(results.values()))
    with _book(drafts.of(path)) as book:
        _answers(book, contents.turns, names)
        assumptions: list[tuple[str, ...]] = [
            (turn.question, text) for turn in contents.turns for text in remarks(turn)
        ]
        assumptions += contents.assumptions()
        for result in results.values():
            headers = labels_of(result.columns)
            sheet = _sheet(book, names[result.name], headers, [min(40, max(16, len(text) + 2)) for text in headers])
            styles = [book.add_format({"num_format": _number_format(column)}) for column in result.columns]
            for at, row in enumerate(contents.workspace.rows(result, MAX_ROWS), 1):
                for place, cell in enumerate(row):
                    _write_cell(sheet, at, place, cell, styles[place])
            cut = f"The sheet holds only the first {MAX_ROWS:,} of {result.rows:,} rows."
            assumptions += ([(names[result.name], cut)] if result.rows > MAX_ROWS else []) + [
                (names[result.name], f"{result.name} = {result.sql}" if result.sql else "Made by Python.")
            ]
        _text_sheet(book, "Assumptions", {"About": 40, "Assumption": 110}, assumptions)
    return []
