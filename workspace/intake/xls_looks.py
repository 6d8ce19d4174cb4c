"""The looks of an .xls workbook."""

import io
from pathlib import Path

import xlrd

from .looks import Looks, look_of

NUMERIC = (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE)
EMPTY = (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK)


def xls_looks(path: Path) -> dict[str, Looks]:
    found = {}
    options = {"formatting_info": True, "ragged_rows": True, "on_demand": True, "logfile": io.StringIO()}
    with xlrd.open_workbook(file_contents=path.read_bytes(), ignore_workbook_corruption=True, **options) as book:
        by_style = [look_of(book.format_map[style.format_key].format_str or "") for style in book.xf_list]
        for name in book.sheet_names():
            sheet, looks = book.sheet_by_name(name), Looks()
            for row in range(sheet.nrows):
                for at, kind in enumerate(sheet.row_types(row)):
                    if kind not in EMPTY:
                        looks.see(row + 1, at, by_style[sheet.cell_xf_index(row, at)] if kind in NUMERIC else None)
                        looks.errors += kind == xlrd.XL_CELL_ERROR
            looks.hidden_rows = sum(row.hidden for row in sheet.rowinfo_map.values())
            looks.hidden_columns = sum(about.hidden for at, about in sheet.colinfo_map.items() if at < sheet.ncols)
            found[name] = looks
            book.unload_sheet(name)
    return found
