"""Questions that ask for rows, and the order that a question asks for."""

from ..defaults import looked_up_from, names_of_rows
from ..frame import Candidate, Misfit
from ..phrase import Field, Phrase
from ..rules.figures import adds_up
from .building import COLUMNS, Builder, names_rows

SUMMING = (
    "figure",
    "per_each",
    "function",
    "count",
    "much",
    "share",
    "growth",
    "running",
    "moving",
    "group",
    "every",
    "trend",
    "compare",
    "difference",
    "group_test",
    "breakdown",
    "together",
)


LOOSE_NAME = 0.5


def lists_rows(b: Builder) -> bool:
    frame = b.frame
    sorted_by_group = frame.peek("sort", "direction") and len(frame.peek(*SUMMING)) == len(frame.peek("group")) == 1
    if (
        sorted_by_group
        and frame.peek("group")[0].parts[0].kind in COLUMNS
        and frame.peek("label", "rows")
        and not frame.peek("number")
    ):
        group = frame.use(frame.peek("group")[0])[0]
        frame.phrases = [*frame.phrases, Phrase("sorting", parts=group.parts[:1])]
    if frame.peek(*SUMMING) or any(sorting.parts[0].kind == "figure" for sorting in frame.peek("sorting")):
        return False
    numbers, labels = (
        frame.peek("number"),
        [p for p in frame.peek("label", "date", "grain", "key", "flag") if p.kind != "date" or not frame.peek("when")],
    )
    if not numbers:
        return not (frame.peek("flag") and not frame.peek("label", "rows")) and not any(
            p.kind in ("grain", "key") for p in labels
        )
    if labels:
        own = {number.field.table for number in numbers if number.field}
        naming = [
            label
            for label in labels
            if label.field and label.field.table in own and names_rows(b, b.context.column(label))
        ]
        return bool(naming or any(rows.table in own for rows in frame.peek("rows")) or frame.peek("record")) or (
            len(labels) > 1 and b.chooser.pick([False, True])
        )
    pinned = any(
        test.meaning == "=" and test.field and test.field.table == b.table and names_rows(b, b.context.column(test))
        for test in frame.peek("test")
    )
    if pinned or frame.peek("sorting", "direction", "distinct"):
        return True
    plural = [rows for rows in frame.peek("rows", "record") if rows.table in ("", b.table) and not rows.guesses]
    if plural and not any(number.values == ("counted",) for number in numbers):
        lists = frame.says("list", "are") or not all(adds_up(b.context, number) for number in numbers)
        return frame.says("list") or b.chooser.pick([lists, not lists])
    return False


def order_of(b: Builder, usual: str = "", down: bool = False) -> list[str]:
    """What the question says to sort by, or else `usual`, if it says only which way."""
    frame = b.frame
    sortings, directions, sorts = frame.take("sorting"), frame.take("direction"), frame.take("sort")
    way = next((phrase.meaning for phrase in (*sortings, *directions) if phrase.meaning), "")
    if not (sortings or directions or sorts):
        return []
    noun = sortings[0].parts[0] if sortings else None
    key = (b.figure(noun) if noun.kind == "figure" else noun.formula) if noun else usual
    if not key or not (sortings or directions or frame.says("sort", "sorted", "rank", "ranked", "ranking")):
        raise Misfit
    ranks = frame.says("rank", "ranked", "ranking") or (down and (not noun or noun.kind in ("figure", "number")))
    return [key + (" DESC" if way == "down" or (not way and ranks) else "")]


def listing_of(b: Builder) -> Candidate:
    frame, rows = b.frame, b.rows()
    asked, subject = frame.take(*COLUMNS), frame.peek("rows", "record")[:1]
    b.as_rows(subject if not frame.says("list", "which", "show") else [])
    if not frame.says("who", "list", "show", "which"):
        if not asked and not subject:
            raise Misfit
        if not asked and subject[0].cost >= LOOSE_NAME:
            b.chooser.guess(subject[0].meaning)
    show = list(
        dict.fromkeys(key for noun in asked for key in (b.key(noun) if noun.kind == "label" else [noun.formula]))
    )
    table = b.workspace.tables[b.table]
    if (
        subject
        and subject[0].table == b.table
        and subject[0].start < min((noun.start for noun in asked), default=0)
        and not frame.says("each")
    ):
        # In "customers and their cities", the rows are asked for too.
        show = list(dict.fromkeys([*(str(Field.of(c)) for c in names_of_rows(table)), *show]))
    tested = [
        str(test.field)
        for test in frame.phrases
        if test.kind == "test" and test.field and test.field.table == b.table and test.meaning != "="
    ]
    if not show:
        names = [str(Field.of(column)) for column in names_of_rows(table) if column.role != "id"]
        show = list(dict.fromkeys([*names, *tested])) if names and not frame.peek("record") else ["*"]
    numbers = [] if frame.says("alphabetical", "alphabetically") else [n.formula for n in asked if n.kind == "number"]
    order = order_of(b, numbers[0] if len(numbers) == 1 else show[0] if show != ["*"] else "")
    shown = [b.context.column(noun) for noun in asked]
    labels_only = (
        bool(asked)
        and all(noun.kind != "number" for noun in asked)
        and not any(names_rows(b, c) and c and Field.of(c).table == b.table for c in shown)
    )
    distinct = bool(frame.take("distinct")) or (
        labels_only and len(show) == len(asked) and all(key.removesuffix(" DESC") in show for key in order)
    )
    query = rows.but(show=(), by=show) if distinct and show != ["*"] else rows.but(show=show)
    others = {noun.field.table for noun in asked if noun.field} - {
        near.name for near in looked_up_from(b.workspace, b.table)
    }
    query = query.but(where=[*filter(None, [query.where]), *(f"has({other})" for other in sorted(others))])
    return b.done(b.other_tables(query.but(order=order)), noun=subject[0].meaning if subject else "")
