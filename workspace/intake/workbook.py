"""Read each sheet of a workbook as text cells, the way the spreadsheet shows them."""

import datetime as dt
import re
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ..errors import IntakeError
from . import limits
from .sheet import Block, Progress, Sheet, check_width

BLOCK_ROWS = 20_000
FORMAT_ROWS = 500
"""Number formats are read this far down; below, each column keeps its last one."""
Formats = dict[int, dict[int, str]]


def read_workbook(path: Path, progress: Progress) -> Iterator[tuple[str, Sheet]]:
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            formats = _number_formats(path)
            for about in workbook.sheets_metadata:
                if about.typ != SheetTypeEnum.WorkSheet:
                    continue
                cells = workbook.get_sheet_by_name(about.name)
                if cells.height * cells.width > limits.WORKBOOK_CELLS:
                    raise IntakeError(f"sheet {about.name} has more than the limit of {limits.WORKBOOK_CELLS:,} cells.")
                check_width(cells.width)
                sheet = Sheet(iter(()))
                sheet.blocks = _blocks(cells, formats.get(about.name, {}), sheet, progress)
                if about.visible != SheetVisibleEnum.Visible:
                    sheet.notices.append("This sheet is hidden in the workbook.")
                yield about.name, sheet
    except CalamineError as error:
        raise IntakeError(f"the workbook is damaged or has a password ({error}).") from error


def _number_formats(path: Path) -> dict[str, Formats]:
    """Calamine is fast but gives no formats, and a percent cell holds only its fraction."""
    if not zipfile.is_zipfile(path):
        return {}
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return {}
    import openpyxl

    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            workbook = openpyxl.load_workbook(file, read_only=True, data_only=True)
            formats: dict[str, Formats] = {}
            for sheet in workbook.worksheets:
                sheet.reset_dimensions()
                formats[sheet.title] = {
                    line: {
                        at: cell.number_format or ""
                        for at, cell in enumerate(row)
                        if cell.data_type == "n" and cell.value is not None
                    }
                    for line, row in enumerate(sheet.iter_rows(max_row=FORMAT_ROWS), 1)
                }
        except (KeyError, ValueError, TypeError, IndexError, OSError, SyntaxError) as error:
            raise IntakeError(f"the workbook's formats cannot be read ({error}). Save it again, or as CSV.") from error
    return formats


def _blocks(cells: CalamineSheet, formats: Formats, sheet: Sheet, progress: Progress) -> Iterator[Block]:
    if not cells.start or not cells.end:
        return
    rows, line = cells.iter_rows(), 1
    in_force: dict[int, str] = {}
    last_line = cells.end[0] + 1
    # The last block takes the remainder too, so that it holds all of any footer.
    while chunk := list(islice(rows, BLOCK_ROWS if last_line - line > 2 * BLOCK_ROWS else None)):
        texts: list[list[str]] = []
        for row in chunk:
            in_force |= formats.get(line + len(texts), {})
            margin = cells.end[1] + 1 - len(row)
            texts.append([""] * margin + [_text(cell, in_force.get(at, "")) for at, cell in enumerate(row, margin)])
        lines = np.arange(line, line := line + len(texts))
        progress(min(1, line / last_line), "Reading cells")
        yield Block.from_columns([pa.array(column) for column in zip(*texts, strict=True)], lines, line > last_line)
    for at, number_format in in_force.items():
        if symbol := re.search(r"[$€£¥₹]", re.sub(r"\[\$", "[", number_format)):
            sheet.units[at] = symbol[0]


def _text(cell: object, number_format: str) -> str:
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float | int):
        if "%" in number_format and "%" in re.sub(r'"[^"]*"|\\.', "", number_format):
            return f"{_digits(cell * 100)}%"
        return _digits(cell).zfill(len(number_format)) if set(number_format) == {"0"} else _digits(cell)
    if isinstance(cell, dt.datetime):
        return cell.isoformat(" ")
    return str(cell)


def _digits(number: float) -> str:
    """Spreadsheets show 15 significant digits, which hides the noise of binary fractions."""
    return np.format_float_positional(float(f"{number:.15g}"), trim="-")
