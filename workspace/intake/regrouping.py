"""Write down on every row what a report says only once: its heading, a merged label, its order's fields."""

from collections.abc import Collection

import pyarrow as pa

from ..formatting import counted, some_of
from ..names import distinct_labels
from ..receipt import Guess
from .fills import find_first_lines, is_label, merge_filler, merged_rows
from .headings import Headings, find_headings
from .layout import Layout
from .sheet import Merge, Record
from .staging import Staged

LEVEL_NAMES = ("Group", "Subgroup", "Group level 3", "Group level 4")


class Regrouper:
    """Changes the staged cells, the layout and the strays that it is given."""

    def __init__(self, staged: Staged, layout: Layout, strays: dict[int, str], totals: list[Record]) -> None:
        self._staged, self._layout, self._strays, self._totals = staged, layout, strays, totals
        self.guesses: list[Guess] = []
        self.changed = False

    @property
    def _dropped(self) -> set[int]:
        return {*self._strays, *(total.line for total in self._totals)}

    def run(self, merges: list[Merge], without: Collection[Guess], headings: Headings | None) -> None:
        """`headings` are any that were found already."""
        merged = merged_rows(merges, self._layout)
        if merged and "merged_cells" not in without:
            self._fill_merged(merged)
        staged = self._staged
        if not headings and "group_headings" not in without:
            headings = find_headings(staged, self._layout, self._strays, self._totals)
        if headings:
            self._name_groups(headings)
        if not merged and "first_line_fields" not in without:
            self._fill_first_lines()
        if staged.remarks:
            self._add_remarks()
        if self.changed:
            staged.recount(self._dropped)

    def _named(self, columns: Collection[int]) -> str:
        return some_of([self._layout.labels[at] for at in sorted(columns)])

    def _amounts_stay(self, columns: Collection[int]) -> str:
        return f" {self._named(columns)} stays on the first row only, so that it counts once." if columns else ""

    def _said(self, guess: Guess, notice: str) -> None:
        self.guesses.append(guess)
        self._layout.notices.append(notice)
        self.changed = True

    def _new_column(self, label: str) -> int:
        layout = self._layout
        layout.labels = distinct_labels([*layout.labels, label])
        layout.kinds.append("text")
        return len(layout.labels) - 1

    def _fill_merged(self, merged: dict[int, list[Merge]]) -> None:
        labels = {at: merges for at, merges in merged.items() if is_label(self._layout, at)}
        self._staged.rewrite(merge_filler(labels), len(self._layout.labels))
        filled = (
            f"Merged cells in {self._named(labels)} were read for each of their rows."
            if labels
            else "Cells are merged."
        )
        self._said("merged_cells", filled + self._amounts_stay(merged.keys() - labels.keys()))

    def _name_groups(self, headings: Headings) -> None:
        layout, places = self._layout, []
        for level, name in enumerate(LEVEL_NAMES[: headings.levels]):
            at = headings.columns[level] if level < len(headings.columns) else self._new_column(name)
            if at in layout.unnamed:
                layout.unnamed.remove(at)
                layout.labels[at] = distinct_labels([*layout.labels, name])[-1]
            places.append(at)
        held = {record.line for record in self._staged.held}
        self._staged.held += [record for record in headings.records if record.line not in held]
        self._strays |= {record.line: "heading" for record in headings.records}
        self._staged.rewrite(
            lambda batch: {at: headings.of_level(level, batch["line"]) for level, at in enumerate(places)},
            len(layout.labels),
        )
        self._said("group_headings", f"Each row was given the heading above it, in {self._named(places)}.")

    def _fill_first_lines(self) -> None:
        dropped = self._dropped
        rows = [record for record in self._layout.body if record.line not in dropped]
        if found := find_first_lines(rows, self._layout, self._totals):
            self._staged.rewrite(found.filler(), len(self._layout.labels), dropped)
            notice = (
                f"What is written on a group's first row only was read for all its rows: {self._named(found.columns)}."
            )
            self._said("first_line_fields", notice + self._amounts_stay(found.amounts))

    def _add_remarks(self) -> None:
        remarks, at = self._staged.remarks, self._new_column("Remark")
        self._staged.rewrite(
            lambda batch: {at: pa.array(map(remarks.get, batch["line"].to_pylist()), pa.string())}, at + 1
        )
        self._layout.notices.append(
            f"What stands beside {counted(len(remarks), 'row')}, under no header, is in {self._named([at])}."
        )
        self.changed = True
