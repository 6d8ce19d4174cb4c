"""Cells that are left blank because they would repeat the one above: merged cells, and an order's own fields."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby, pairwise
from operator import methodcaller

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..catalog.profile import YEAR_WORDS, named_like_id
from ..names import name_words
from .cells import cell_kind
from .layout import Layout
from .sheet import Flags, Merge, Record

Rewriter = Callable[[pa.RecordBatch], dict[int, pa.Array]]
"""Given the staged batches in turn, gives new cells for some columns."""
PERIOD_WORDS = {*YEAR_WORDS, "month", "quarter", "week"}
DOCUMENT_WORDS = {"order", "invoice", "receipt", "voucher", "journal", "entry", "transaction", "po", "shipment"}


def is_label(layout: Layout, at: int) -> bool:
    """An amount is never repeated, since its total would then count it several times."""
    words = name_words(layout.labels[at])
    named = named_like_id(layout.labels[at]) or words[-1:] in [[word] for word in PERIOD_WORDS | DOCUMENT_WORDS]
    return layout.kinds[at] != "number" or (named and "per" not in words and "total" not in words)


class _Carry:
    """Fills one column downwards, from batch to batch."""

    def __init__(self) -> None:
        self._last = pa.array([None], pa.string())

    def filled(self, cells: pa.Array, continues: Flags) -> pa.Array:
        own = ~continues | cells.is_valid().to_numpy(zero_copy_only=False)
        sources = np.maximum.accumulate(np.where(own, np.arange(1, len(cells) + 1), 0))
        filled = pa.concat_arrays([self._last, cells]).take(sources)
        self._last = filled[-1:]
        return filled


def merged_rows(merges: list[Merge], layout: Layout) -> dict[int, list[Merge]]:
    """By column, the cells that are merged down over rows of data."""
    found: dict[int, list[Merge]] = {}
    for merge in sorted(merges):
        if merge.bottom > merge.top >= layout.first_line and merge.left < len(layout.labels):
            found.setdefault(merge.left, []).append(merge)
    return found


def merge_filler(merged: dict[int, list[Merge]]) -> Rewriter:
    carries = {at: _Carry() for at in merged}
    bounds = {at: np.array([(0, 0), *((m.top, m.bottom) for m in merges)]).T for at, merges in merged.items()}

    def fill(batch: pa.RecordBatch) -> dict[int, pa.Array]:
        lines = batch["line"].to_numpy()
        return {
            at: carries[at].filled(batch[f"c{at}"], lines <= bottoms[np.searchsorted(tops, lines) - 1])
            for at, (tops, bottoms) in bounds.items()
        }

    return fill


@dataclass(frozen=True)
class FirstLines:
    key: int
    """The column that says where a group goes on: it is blank there, or repeats itself."""
    columns: list[int]
    amounts: list[int]
    """Also on first lines only, and left so."""

    def filler(self) -> Rewriter:
        carries, before = {at: _Carry() for at in self.columns}, [pa.array([None], pa.string())]

        def fill(batch: pa.RecordBatch) -> dict[int, pa.Array]:
            keys = batch[f"c{self.key}"]
            same = pc.equal(keys, pa.concat_arrays([before[0], keys[:-1]])).fill_null(False)
            before[0] = keys[-1:]
            continues = (keys.is_null() if self.key in self.columns else same).to_numpy(zero_copy_only=False)
            return {at: carry.filled(batch[f"c{at}"], continues) for at, carry in carries.items()}

        return fill


def find_first_lines(rows: list[Record], layout: Layout, totals: list[Record]) -> FirstLines | None:
    """Judged on the first rows of data."""
    used = [at for at in range(len(layout.labels)) if any(row.cell(at) for row in rows)]
    if len(used) < 2 or all(row.cell(at) for row in rows for at in used):
        return None
    for key in [at for at in used if is_label(layout, at) or at == used[0]]:
        keys = [row.cell(key) for row in rows]
        if all(keys) and layout.kinds[key] != "date" and _is_document(layout, key, keys):
            groups = [list(group) for _, group in groupby(rows, methodcaller("cell", key))]
        elif key == used[0] and keys[0] and not all(keys) and is_label(layout, key):
            starts = [at for at, cell in enumerate(keys) if cell]
            groups = [rows[start:end] for start, end in pairwise([*starts, len(rows)])]
        else:
            continue
        further = [row for group in groups for row in group[1:]]
        if len(further) < (1 if all(keys) else 2) or len(groups) < 2:
            continue
        once = [at for at in used if not any(row.cell(at) for row in further)]
        always = [at for at in once if sum(bool(group[0].cell(at)) for group in groups) >= 0.9 * len(groups)]
        labels = [at for at in once if is_label(layout, at)]
        if all(keys):
            is_keyed = len(set(keys)) == len(groups)
            found = (
                is_keyed
                and bool(labels)
                and bool(always)
                and (len(always) > 1 or min(len(groups) - 1, len(further)) > 1)
            )
        else:
            found = _is_outline(groups, layout, used, always, totals)
            labels = sorted({*labels, *_inner_levels(groups, layout, used)})
        if found:
            return FirstLines(key, labels, [at for at in once if at not in labels])
    return None


def _is_document(layout: Layout, at: int, cells: list[str]) -> bool:
    named = named_like_id(layout.labels[at]) or not DOCUMENT_WORDS.isdisjoint(name_words(layout.labels[at]))
    return named or all(cell_kind(cell) == "text" and cell[-1].isdigit() for cell in cells)


def _is_outline(
    groups: list[list[Record]], layout: Layout, used: list[int], always: list[int], totals: list[Record]
) -> bool:
    """A first column with gaps may simply lack values. It takes a sign that each value heads a group."""
    key, second = used[:2]
    heads = [group[0].cell(key) for group in groups]
    if len(set(heads)) < len(heads):
        return False
    if any(head.casefold() in " ".join(total.cells).casefold() for head in heads for total in totals[:3]):
        return True
    rows = sum(map(len, groups))
    if layout.kinds[key] == "date" or layout.labels[key].lower() in PERIOD_WORDS:
        return len(groups) <= 0.7 * rows
    if len(always) > 1 and ("date" in [layout.kinds[at] for at in always] or _is_order(layout, key)):
        return True
    items = [[cell for row in group if (cell := row.cell(second))] for group in groups]
    members = is_label(layout, second) and all(own and len(set(own)) == len(own) for own in items)
    repeating = len({cell for own in items for cell in own}) <= 0.7 * sum(map(len, items))
    several = sum(len(group) > 1 for group in groups)
    return several > 1 and ((members and (repeating or several == len(groups))) or _is_order(layout, key))


def _is_order(layout: Layout, at: int) -> bool:
    return not DOCUMENT_WORDS.isdisjoint(name_words(layout.labels[at]))


def _inner_levels(groups: list[list[Record]], layout: Layout, used: list[int]) -> list[int]:
    """As country does between region and city: it starts with each group, and a label further in is always there."""
    rows, levels = [row for group in groups for row in group], list[int]()
    for at in used[1:]:
        if not is_label(layout, at) or not all(group[0].cell(at) for group in groups):
            break
        if all(row.cell(at) for row in rows):
            return levels
        levels.append(at)
    return []
