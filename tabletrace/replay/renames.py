"""Propose which column of a newer file is an old one under another name."""

from rapidfuzz import fuzz

from tabletrace.workspace import Column, Table, Workspace, name_words, quoted, shortens, singular

MIN_EVIDENCE = 0.6
SAME_PLACE = 0.1
"""Too little to lift anything but a good name or matching values over the bar."""
SYNONYMS = (
    {"amount", "revenue", "sale", "net", "sum", "total", "turnover", "value"},
    {"quantity", "qty", "unit", "volume"},
    {"cost", "expense", "spend"},
    {"date", "day", "time", "timestamp"},
    {"customer", "client", "buyer"},
    {"vendor", "supplier"},
    {"product", "item", "article"},
)
Quartiles = list[float]


def only_in(table: Table, other: Table) -> list[Column]:
    names = {column.name for column in other.uploaded_columns}
    return [column for column in table.uploaded_columns if column.name not in names]


def _by_name(before: Column, after: Column) -> float:
    ours, theirs = ([singular(word) for word in name_words(column.label)] for column in (before, after))
    short, long = sorted((ours, theirs), key=len)
    if fuzz.ratio("".join(ours), "".join(theirs)) >= 85:
        return 0.8
    if short and all(any(_is_same_word(word, other) for other in long) for word in short):
        return 0.6
    if any({*ours, *theirs} <= group for group in SYNONYMS):
        return 0.45
    return 0.3 if {*ours} & {*theirs} else 0


def _is_same_word(word: str, other: str) -> bool:
    short, long = sorted((word, other), key=len)
    return short == long or (len(short) > 2 and shortens(short, long))


def _quartiles(workspace: Workspace, table: Table, column: Column) -> Quartiles:
    found = table.find(column.name)
    if not (found and found.numeric):
        return []
    sql = f"SELECT quantile_cont({quoted(found.name)}::DOUBLE, [0.25, 0.5, 0.75]) FROM {quoted(table.name)}"
    return workspace.fetch(sql)[0][0] or []


def _by_numbers(was: Quartiles, now: Quartiles) -> float:
    """Another month's figures spread like this month's. So may another column's, so only a close match is enough."""
    size = max(map(abs, was + now), default=0)
    if not (was and now and size):
        return 0
    gap = max(abs(a - b) for a, b in zip(was, now, strict=True)) / size
    return 0.6 if gap <= 0.02 and was[0] < was[-1] else 0.25 if gap <= 0.5 else 0


def _by_labels(old: Table, before: Column, new: Table, after: Column) -> float:
    was, now = (
        set(t.profiles[c.name].values if c.name in t.profiles else ()) for t, c in ((old, before), (new, after))
    )
    return len(was & now) / max(1, min(len(was), len(now)))


def renamed_columns(old_space: Workspace, old: Table, new_space: Workspace, new: Table) -> dict[str, str]:
    """From the new file's header to the old one."""
    missing, added = only_in(old, new), only_in(new, old)
    was = {column.name: _quartiles(old_space, old, column) for column in missing if added}
    now = {column.name: _quartiles(new_space, new, column) for column in added if missing}

    def evidence(before: Column, after: Column) -> float:
        if (before.numeric, before.temporal) != (after.numeric, after.temporal):
            return 0
        if before.temporal:
            # New dates are to be expected, so the evidence is that neither file has another column of them.
            values = 0.6 if all(sum(c.temporal for c in t.uploaded_columns) == 1 for t in (old, new)) else 0
        elif before.numeric:
            values = _by_numbers(was[before.name], now[after.name]) if before.unit == after.unit else 0
        else:
            values = _by_labels(old, before, new, after)
        in_place = old.uploaded_columns.index(before) == new.uploaded_columns.index(after)
        return _by_name(before, after) + values + (SAME_PLACE if in_place else 0)

    renames: dict[str, str] = {}
    pairs = sorted(((evidence(b, a), b.label, a.label) for b in missing for a in added), reverse=True)
    for score, before, after in pairs:
        if score >= MIN_EVIDENCE and after not in renames and before not in renames.values():
            renames[after] = before
    return renames
