"""Read the tables of a web page, which many systems save under the name .xls."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pyarrow as pa

from ..errors import IntakeError
from . import limits
from .encoding import text_chunks
from .sheet import Block, Merge, Progress, Sheet, check_width

MARKUP_START = re.compile(
    rb"\s*(<(!doctype|!--|\?xml|[a-z][\w:]*(\s[^<>]*)?/?>\s*<|(html|table|div)\b)|MIME-Version:|[^\",;\t|]*<table[\s>])",
    re.I,
)
NOT_A_TABLE = "it is a web page or XML with no HTML table in it. Export the data as CSV or Excel."


def looks_like_markup(path: Path, encoding: str) -> bool:
    return bool(MARKUP_START.match(next(text_chunks(path, encoding, lambda *_: None, 4096))))


def read_web_page(path: Path, encoding: str, progress: Progress) -> Iterator[Sheet]:
    if path.stat().st_size > limits.WEB_PAGE_BYTES:
        raise IntakeError(f"a web page may be up to {limits.WEB_PAGE_BYTES // limits.MB} MB. Export the data as CSV.")
    page = _Page()
    for text in codecs.iterdecode(text_chunks(path, encoding, progress), "utf-8"):
        if text.startswith("MIME-Version:"):
            raise IntakeError("it is a web archive. Open it in a spreadsheet, and save it as .xlsx or CSV.")
        page.feed(text)
    page.close()
    # A table that holds others only lays out the page.
    tables = [table for table in page.tables if not table.is_frame and any(map(any, table.rows))]
    if not tables:
        raise IntakeError(NOT_A_TABLE)
    if len(tables) > limits.SHEET_TABLES:
        raise IntakeError(f"it holds more than the limit of {limits.SHEET_TABLES} tables.")
    for table in tables:
        rows = [row or [""] for row in table.rows]
        widths, lines = np.array([len(row) for row in rows]), np.arange(1, len(rows) + 1)
        block = Block.of(pa.array([cell for row in rows for cell in row], pa.string()), widths, lines)
        yield Sheet(iter([block]), encoding=encoding, merges=table.merges)


@dataclass
class _Table:
    rows: list[list[str]] = field(default_factory=list)
    merges: list[Merge] = field(default_factory=list)
    covered_until: dict[int, int] = field(default_factory=dict)
    """For each column, the last line that a cell from above covers."""
    is_frame: bool = False


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.tables: list[_Table] = []
        self._open: list[_Table] = []
        self._cell: tuple[list[str], int] | None = None
        self._text: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in ("table", "tr", "td", "th"):
            self._end_cell()
        if tag == "table":
            for outer in self._open:
                outer.is_frame = len(outer.rows) < 4
            self._open.append(table := _Table())
            self.tables.append(table)
        elif tag == "tr" and self._open:
            self._open[-1].rows.append([])
        elif tag in ("td", "th") and self._open:
            self._start_cell(self._open[-1], dict(attrs))
        elif tag in ("br", "p", "div", "li"):
            self._text.append(" ")
        elif tag == "sup":
            # Or a footnote's number would become the figure's last digit.
            self._text.append("^")

    def _start_cell(self, table: _Table, attributes: dict[str, str | None]) -> None:
        table.rows = table.rows or [[]]
        row, line = table.rows[-1], len(table.rows)
        while table.covered_until.get(len(row), 0) >= line:
            row.append("")
        spans = (re.match(r"\s*(\d{1,6})", attributes.get(name) or "") for name in ("rowspan", "colspan"))
        down, across = (max(1, int(span[1])) if span else 1 for span in spans)
        check_width((at := len(row)) + across)
        if down * across > 1:
            table.merges.append(Merge(line, at, line + down - 1, at + across - 1))
            table.covered_until |= dict.fromkeys(range(at, at + across), line + down - 1)
        row += [""] * across
        if len(row) * line > limits.WORKBOOK_CELLS:
            raise IntakeError(f"a table has more than the limit of {limits.WORKBOOK_CELLS:,} cells.")
        self._cell, self._text = (row, at), []

    def handle_endtag(self, tag: str) -> None:
        if tag in ("table", "tr", "td", "th"):
            self._end_cell()
        if tag == "table" and self._open:
            self._open.pop()

    def handle_data(self, data: str) -> None:
        if self._cell and self.cdata_elem is None:
            self._text.append(data)

    def _end_cell(self) -> None:
        if self._cell:
            row, at = self._cell
            row[at] = re.sub(r"[ \t\n]+", " ", "".join(self._text))
        self._cell = None

    def close(self) -> None:
        super().close()
        self._end_cell()
