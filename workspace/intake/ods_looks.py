"""The looks of an OpenDocument workbook, whose cells say themselves whether they are percentages or money."""

import zipfile
from xml.parsers import expat

from ..errors import IntakeError
from . import limits
from .looks import PERCENT, Looks, currency_look
from .sheet import Merge

SYMBOLS = {"USD": "$", "EUR": "€", "GBP": "£", "JPY": "¥"}


def ods_looks(archive: zipfile.ZipFile) -> dict[str, Looks]:
    scan, parser = _Scan(), expat.ParserCreate()
    parser.StartElementHandler = scan.start
    with archive.open("content.xml") as file:
        parser.ParseFile(file)
    return scan.sheets


class _Scan:
    def __init__(self) -> None:
        self.sheets: dict[str, Looks] = {}
        self._looks = Looks()
        self._merges: list[Merge] = []
        self._line, self._repeats, self._at = 0, 1, 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag in ("table:table-cell", "table:covered-table-cell"):
            self._cell(attributes)
        elif tag == "table:table-row":
            self._line, self._at = self._line + self._repeats, 0
            self._repeats = int(attributes.get("table:number-rows-repeated", 1))
            self._looks.hidden_rows += (
                self._repeats if attributes.get("table:visibility", "visible") != "visible" else 0
            )
        elif tag == "table:table-column" and attributes.get("table:visibility", "visible") != "visible":
            self._looks.hidden_columns += int(attributes.get("table:number-columns-repeated", 1))
        elif tag == "table:table":
            self._merges = []
            self._looks = self.sheets[attributes.get("table:name", "")] = Looks(merges=self._merges)
            self._line, self._repeats = 0, 1

    def _cell(self, cell: dict[str, str]) -> None:
        looks, line, first = self._looks, self._line, self._at
        self._at += int(cell.get("table:number-columns-repeated", 1))
        rows, columns = (int(cell.get(f"table:number-{way}-spanned", 1)) for way in ("rows", "columns"))
        if rows * columns > 1:
            self._merges.append(Merge(line, first, line + rows - 1, first + columns - 1))
        looks.errors += cell.get("calcext:value-type") == "error"
        if not (kind := cell.get("office:value-type")):
            looks.unsaved_formulas += "table:formula" in cell
            return
        if self._at > 4 * limits.COLUMNS:
            raise IntakeError(f"it has a cell in column {self._at:,}, and the limit is {limits.COLUMNS:,}.")
        code = cell.get("office:currency", "")
        money = currency_look(SYMBOLS.get(code, code)) if code else ""
        for at in range(first, self._at):
            looks.see(line, at, {"percentage": PERCENT, "currency": money, "float": ""}.get(kind))
        looks.cells += (self._repeats - 1) * (self._at - first)
        looks.last_line = max(looks.last_line, line + self._repeats - 1)
