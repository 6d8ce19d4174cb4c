"""Account for every line of a sheet, and word the notices about those that are not data."""

from ..formatting import clipped, counted
from ..receipt import Line, ReadOptions, Receipt
from .breakdowns import BREAKDOWN
from .layout import Layout
from .sheet import Record, Sheet
from .staging import MAX_SHOWN, Staged
from .totals import Total, total_label


class Account:
    def __init__(
        self, sheet: Sheet, layout: Layout, staged: Staged, strays: dict[int, str], totals: list[Total]
    ) -> None:
        self._sheet, self._layout, self._staged, self._totals = sheet, layout, staged, totals
        self._reasons = strays | {total.record.line: "total row" for total in totals}
        self._dropped = [record for record in staged.held if record.line in self._reasons]
        self.dropped_lines = list(self._reasons)
        self.rows = staged.rows - len(self._dropped)

    def _line(self, record: Record, reason: str, restorable: bool = False) -> Line:
        text = (self._sheet.separator or " | ").join(record.cells[: record.extent])
        return Line(number=record.line, reason=reason, text=clipped(text, 500), restorable=restorable)

    def receipt(self, part: str, reading: ReadOptions) -> Receipt:
        sheet, layout, staged = self._sheet, self._layout, self._staged
        used = {
            line
            for row in (*layout.above, *layout.header, *layout.facts)
            for line in range(row.line, row.line + row.span)
        }
        blanks = [line for line in range(sheet.first_line, layout.first_line) if line not in used]
        separator_line = Line(number=1, reason="names the separator", text=f"sep={sheet.separator}")
        set_aside = [
            *([separator_line] if sheet.first_line > sheet.other_lines + 1 else []),
            *(self._line(record, "facts about the series") for record in layout.facts),
            *(self._line(record, "beside the table") for record in staged.side_notes[:MAX_SHOWN]),
            *(self._line(record, "above the table") for record in layout.above),
            *(self._line(record, self._reasons[record.line], True) for record in self._dropped[:MAX_SHOWN]),
            *(Line(number=line, reason="blank", text="") for line in (blanks + staged.blank_lines)[:MAX_SHOWN]),
        ]
        rejected = [
            *sheet.rejected[:MAX_SHOWN],
            *(
                self._line(row, f"{row.extent} cells for {counted(staged.read_width, 'column')}")
                for row in staged.too_wide
            ),
        ]
        header_lines = sum(record.span for record in layout.header)
        dropped_lines = sum(record.span for record in self._dropped)
        rejected_lines = staged.too_wide_lines + len(sheet.rejected)
        above_lines = layout.first_line - 1 - header_lines - sheet.other_lines
        side_lines = sum(record.span for record in staged.side_notes)
        return Receipt(
            part=part,
            rows=self.rows,
            notices=[*sheet.notices, *layout.notices, *self._notices(rejected, rejected_lines)],
            lines=max(staged.last_line, sheet.last_line) - sheet.other_lines,
            data_lines=staged.row_lines - dropped_lines,
            header_lines=header_lines,
            set_aside_lines=above_lines + side_lines + dropped_lines + staged.blank_count + sheet.blank_lines,
            rejected_lines=rejected_lines,
            set_aside=sorted(set_aside, key=lambda line: line.number),
            rejected=rejected,
            adds_up=not any(total.gaps for total in self._totals) if self._totals else None,
            reading=reading,
        )

    def _notices(self, rejected: list[Line], rejected_lines: int) -> list[str]:
        notices = []
        if rejected:
            notices.append(
                f"{counted(rejected_lines, 'line')} could not be read and {'is' if rejected_lines == 1 else 'are'}"
                f" missing from every figure. The first is line {rejected[0].number}: {rejected[0].reason}."
            )
        if self._layout.above:
            notices.append(f"Set aside {counted(len(self._layout.above), 'line')} above the table.")
        by_reason: dict[str, list[int]] = {}
        for line, reason in sorted(self._reasons.items()):
            by_reason.setdefault(reason, []).append(line)
        if self._staged.side_notes:
            by_reason["beside the table"] = [record.line for record in self._staged.side_notes]
        for reason, lines in by_reason.items():
            where = ", ".join([*map(str, lines[:8]), "…"][: len(lines)])
            notices.append(f"Set aside {'lines' if len(lines) > 1 else 'line'} {where}: {reason}.")
            if reason == "total row":
                notices[-1] += f" {self._verdict()}"
            elif reason == BREAKDOWN:
                notices[-1] += " If a line after them is such a part too, filter it out before adding up."
        kept = [row for row in self._staged.held if row.line not in self._reasons and row.filled > 1]
        if labelled := [row.line for row in kept if "exact" in map(total_label, row.cells)]:
            notices.append(
                f"Kept {counted(len(labelled), 'row')} labelled as a total, first on line {labelled[0]}, because the"
                " other rows do not add up to such rows. If they are totals, filter them out before adding up."
            )
        short = self._staged.short_rows - sum(len(row.cells) < self._staged.read_width for row in self._dropped)
        if short:
            notices.append(f"{counted(short, 'row')} had fewer cells than the header. The missing ones are blank.")
        return notices

    def _verdict(self) -> str:
        wrong = [total for total in self._totals if total.gaps]
        if not wrong:
            return "The rows add up to the file's own total."
        return f"The rows do not add up: on line {wrong[0].record.line}, {'; '.join(wrong[0].gaps[:3])}."
