"""Records below the header that are not data: repeated headers, page titles and closing notes."""

import re

from .breakdowns import find_breakdowns
from .cells import cell_kind
from .facts import are_facts
from .layout import Layout
from .sheet import Record
from .staging import Staged
from .totals import RESULT_PATTERN, is_summary_label, total_label

NOTE = re.compile(
    r"(?i)\*(?!.*\*$)|[†©]|```|# |[-=_]{3,}|\(?\d+ (rows?|records?)\b|page \d|end of |"
    r"(source|quelle|notes?|generated|exported|printed|created|confidential|copyright|disclaimer|report)\b.*[: ].*"
)


def find_strays(staged: Staged, layout: Layout) -> dict[int, str]:
    """The reason for setting each one aside, by line."""
    repeats = {record.content: "repeated title" for record in layout.above}
    repeats |= {record.content: "repeated header" for record in layout.header}
    strays = {}
    for record in staged.held:
        if record.content in repeats and staged.width > 1:
            strays[record.line] = repeats[record.content]
        elif record.filled == 1 < staged.width and not is_labelled(record):
            text = next(filter(None, record.cells))
            if _misfits(record, layout) or (record.cells[0] and re.match(r"# |[-=_]{3,}$|(?i:page \d)", text)):
                strays[record.line] = "note"
    strays |= find_breakdowns(staged.held, layout.kinds, layout.body[0].line if layout.body else 0)
    return _closing_notes(staged, layout, strays) | strays


def find_results(held: list[Record], totals: list[Record]) -> dict[int, str]:
    """Rows such as Net income, which follow from the totals above them."""
    first = min((total.line for total in totals), default=None)
    return {
        record.line: "summary row"
        for record in held
        if first and record.line > first and record.filled > 1 and re.match(RESULT_PATTERN, record.cells[0].lower())
    }


def is_labelled(record: Record) -> bool:
    return record.filled > 1 and any(map(total_label, record.cells))


def _misfits(record: Record, layout: Layout) -> bool:
    """Whether the record has words where the column holds numbers or dates."""
    return any(kind != "text" and cell_kind(record.cell(at)) == "text" for at, kind in enumerate(layout.kinds))


def _closing_notes(staged: Staged, layout: Layout, known: dict[int, str]) -> dict[int, str]:
    """The thin records at the end, from the first one that is set apart or reads like a note."""
    tail: list[Record] = []
    for record in reversed(staged.held):
        summary = is_summary_label(next(filter(None, record.cells))) and _thin_labels(record, layout)
        if record.line < staged.last_sure_line or not (
            summary or record.line in known or is_labelled(record) or _is_thin(record, layout)
        ):
            break
        tail.insert(0, record)
    if len(tail) == staged.rows:
        tail = tail[1:]
    blanks, notes, started = set(staged.blank_lines), {}, False
    double_spaced = len(blanks) >= staged.rows - 1
    for record in tail:
        first = next(filter(None, record.cells))
        if is_labelled(record):
            started = started or total_label(first) == "exact"
        elif is_summary_label(first) and record.filled > 1:
            if started or _misfits(record, layout) or layout.kinds.count("text") > 1:
                notes[record.line] = "summary row"
        elif record.line not in known and _is_thin(record, layout):
            apart = record.line - 1 in blanks and not double_spaced and staged.width > 1
            sentence = record.filled == 1 < staged.width and len(first.split()) > 5
            started = started or apart or sentence or bool(NOTE.match(first)) or _misfits(record, layout)
            if started:
                notes[record.line] = "note below the table"
    return notes


def _thin_labels(record: Record, layout: Layout) -> bool:
    return sum(bool(record.cell(at)) for at, kind in enumerate(layout.kinds) if kind != "number") <= 1


def _is_thin(record: Record, layout: Layout) -> bool:
    """Too little in it to be a row: one cell of text, or a few with no figure where the table has figures."""
    typed = [at for at, kind in enumerate(layout.kinds) if kind != "text"]
    fits = any(cell_kind(record.cell(at)) == layout.kinds[at] for at in typed)
    if len(layout.labels) == 1:
        return _misfits(record, layout) and bool(NOTE.match(record.cells[0]))
    if NOTE.match(record.cells[0]) and (record.filled < len(layout.labels) / 2 or _misfits(record, layout)):
        return record.filled <= 3
    return not fits and (record.filled == 1 or (record.filled <= min(3, len(layout.labels) - 1) and bool(typed)))


def reads_like_notes(layout: Layout, columns: int) -> bool:
    """Whether what was taken for a table is sentences, a title, or pairs such as "Prepared by, Ann"."""
    lines = [*layout.header, *layout.body]
    if columns != 1:
        return bool(lines) and are_facts(lines) and "number" not in layout.kinds
    words = sum(len(" ".join(record.cells).split()) for record in lines)
    return layout.kinds[-1] == "text" and (len(lines) < 3 or words >= 3 * len(lines) or are_facts(lines))
