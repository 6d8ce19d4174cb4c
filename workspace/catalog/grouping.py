"""Sort alike tables into wholes, duplicates and rivals, from how each pair was judged."""

from dataclasses import dataclass, field

from rapidfuzz import fuzz

from .tables import Likeness, Table


@dataclass
class Grouping:
    groups: list[list[Table]] = field(default_factory=list)
    """Each holds the parts of one whole, or a table that stands alone."""
    originals: dict[str, str] = field(default_factory=dict)
    """For each duplicate, the table that counts in its place."""


def judged(first: Table, second: Table) -> Likeness | None:
    return first.likeness.get(second.name) or second.likeness.get(first.name)


def _fits(earlier: Table, later: Table) -> bool:
    if False in (earlier.options.combine, later.options.combine):
        return False
    found = judged(earlier, later)
    return found == "separate" or (bool(later.options.combine) and found in ("same", "overlapping"))


def _duplicates(table: Table, original: Table) -> bool:
    steps = [[step.cleaning for step in side.steps] for side in (table, original)]
    return judged(table, original) == "same" and table.options.combine is None and steps[0] in ([], steps[1])


def group(tables: list[Table]) -> Grouping:
    """`tables` come in the order of loading, and earlier ones keep their places."""
    grouping, counted = Grouping(), list[Table]()
    # Of two copies, the one that was cleaned is the one that counts.
    for table in sorted(tables, key=lambda table: not table.steps):
        if original := next((other for other in counted if _duplicates(table, other)), None):
            grouping.originals[table.name] = original.name
        else:
            counted.append(table)
    for table in tables:
        if table.name in grouping.originals:
            continue
        if fitting := [parts for parts in grouping.groups if all(_fits(part, table) for part in parts)]:
            max(fitting, key=lambda parts: max(fuzz.ratio(part.name, table.name) for part in parts)).append(table)
        else:
            grouping.groups.append([table])
    return grouping
