"""Read each sheet of a workbook as text cells, the way the spreadsheet shows them."""

import datetime as dt
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from xml.parsers import expat

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ..errors import IntakeError
from ..formatting import counted
from . import limits
from .looks import PERCENT, TIME, Looks
from .ods_looks import ods_looks
from .sheet import Block, Merge, Progress, Sheet, check_width
from .xlsx_looks import xlsx_looks

BLOCK_ROWS = 20_000
BLOCK_CELLS = 1_000_000
DAY_ZERO = dt.datetime(1899, 12, 31)
NO_LOOKS = (
    "This workbook's formats cannot be read, so a percent cell is its fraction, currencies are not told apart, and"
    " hidden rows are not reported. Save it as .xlsx to have them."
)


def read_workbook(path: Path, progress: Progress) -> Iterator[tuple[str, Sheet]]:
    every_look = _looks(path)
    for name, looks in every_look.items():
        looks.check_size(name)
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            for about in workbook.sheets_metadata:
                if about.typ != SheetTypeEnum.WorkSheet:
                    continue
                looks = every_look.get(about.name, Looks())
                cells = workbook.get_sheet_by_name(about.name, load_merged_cells=looks.merges is None)
                if cells.height * cells.width > limits.WORKBOOK_CELLS:
                    raise IntakeError(f"sheet {about.name} has more than the limit of {limits.WORKBOOK_CELLS:,} cells.")
                check_width(cells.width)
                sheet = Sheet(_blocks(cells, looks, progress), notices=_notices(looks))
                sheet.merges = _merges(cells) if looks.merges is None else looks.merges
                sheet.notices += [] if about.name in every_look else [NO_LOOKS]
                if about.visible != SheetVisibleEnum.Visible:
                    sheet.notices.append("This sheet is hidden in the workbook.")
                yield about.name, sheet
    except CalamineError as error:
        raise IntakeError(f"the workbook is damaged or has a password ({error}).") from error


def _merges(cells: CalamineSheet) -> list[Merge]:
    return [Merge(top + 1, left, bottom + 1, right) for (top, left), (bottom, right) in cells.merged_cell_ranges]


def _looks(path: Path) -> dict[str, Looks]:
    """Calamine is fast but gives no formats, and a percent cell holds only its fraction."""
    with path.open("rb") as file:
        is_zip = file.read(2) == b"PK"
    if not is_zip:
        from .xls_looks import xls_looks

        # xlrd has no one kind of error for a file that it cannot read. Calamine may still, and a notice then says so.
        with suppress(Exception):
            return xls_looks(path)
        return {}
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.namelist()
            return (
                xlsx_looks(archive)
                if "xl/workbook.xml" in members
                else ods_looks(archive)
                if "content.xml" in members
                else {}
            )
    except (
        KeyError,
        ValueError,
        SyntaxError,
        StopIteration,
        expat.ExpatError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise IntakeError(f"the workbook is damaged or has a password ({error}). Save it again, or as CSV.") from error


def _notices(looks: Looks) -> list[str]:
    counts = (
        (looks.hidden_rows, "hidden row", "Included in every figure: {}."),
        (looks.hidden_columns, "hidden column", "Included like any other: {}."),
        (looks.errors, "cell", "Read as blank: {} with an error, such as #DIV/0!."),
        (looks.unsaved_formulas, "formula", "Read as blank: {} with no saved value. Open the workbook and save it."),
    )
    return [words.format(counted(count, noun)) for count, noun, words in counts if count]


def _blocks(cells: CalamineSheet, looks: Looks, progress: Progress) -> Iterator[Block]:
    if not cells.start or not cells.end:
        return
    rows, line = cells.iter_rows(), 1
    last_line, width = cells.end[0] + 1, cells.end[1] + 1
    in_force, size = [""] * width, min(BLOCK_ROWS, max(200, BLOCK_CELLS // width))
    # The last block takes the remainder too, so that it holds all of any footer.
    while chunk := list(islice(rows, size if last_line - line > 2 * size else None)):
        lines = np.arange(line, line := line + len(chunk))
        changes = {int(number - lines[0]): looks.changes[number] for number in looks.changes.keys() & lines.tolist()}
        columns = []
        for at, column in enumerate(zip(*([*[""] * (width - len(row)), *row] for row in chunk), strict=True)):
            texts: list[str] = []
            for row in [*sorted(row for row in changes if at in changes[row]), len(chunk)]:
                texts += _texts(column[len(texts) : row], in_force[at])
                in_force[at] = changes.get(row, {}).get(at, in_force[at])
            columns.append(pa.array(texts, pa.string()))
        progress(min(1, line / last_line), "Reading cells")
        yield Block.from_columns(columns, lines, line > last_line)


def _texts(cells: Sequence[object], look: str) -> list[str]:
    """The commonest cells are written without a call for each."""
    plain = [
        f"{cell:.15g}" if type(cell) is float and not look and 1e-4 <= abs(cell) < 1e14 else cell for cell in cells
    ]
    return [cell if type(cell) is str else _text(cell, look) for cell in plain]


def _text(cell: object, look: str) -> str:
    if type(cell) is dt.date:
        return cell.isoformat()
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float | int):
        if look in ("", TIME):
            return _digits(cell)
        if look == PERCENT:
            return f"{_digits(cell * 100)}%"
        return _digits(cell).zfill(len(look)) if look[0] == "0" else f"{_digits(cell)} {look}"
    if isinstance(cell, dt.datetime) and look == TIME and cell.year <= 1900:
        # A time of a day or more, in a format that shows only the clock.
        cell = cell - DAY_ZERO + dt.timedelta(days=cell >= dt.datetime(1900, 3, 1))
    if isinstance(cell, dt.timedelta):
        minutes, seconds = divmod(abs(round(cell.total_seconds(), 3)), 60)
        return f"{'-' if cell.days < 0 else ''}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f} h".replace(
            ".000", ""
        )
    return cell.isoformat(" ") if isinstance(cell, dt.datetime) else str(cell)


def _digits(number: float) -> str:
    """Spreadsheets show 15 significant digits, which hides the noise of binary fractions."""
    text = f"{number:.15g}"
    return np.format_float_positional(float(text), trim="-") if "e" in text else text
