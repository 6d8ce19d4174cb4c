"""Judge two tables with the same columns: the same rows, parts of one whole, or rivals."""

import re

from ..database import Cursor
from ..names import name_words, quoted, singular
from ..schema import Column
from .levels import is_named_like_a_level
from .natures import is_additive
from .tables import Likeness, Table

MIN_SHARED = 0.75
MAX_LOOKUP_COLUMNS = 3
MAX_KEYS_TRIED = 4
MOSTLY = 0.5
MIN_KEY_UNIQUENESS = 0.2
"""An order's number repeats on its few lines. A customer's repeats far more."""
SCENARIOS = set(
    "budget plan planned forecast target quota estimate projection projected refund return cancelled".split()
)
SUBJECTS = set(
    """actual sale revenue income expense cost purchase spend invoice payment order quote receivable payable asset
    liability credit debit deposit withdrawal import inbound outbound""".split()
)
PERIOD = re.compile(
    r"jan(uary?)?|feb(ruary?)?|ma(r|rch|rz|y|i)|apr(il)?|ju[nl][eiy]?|aug(ust)?|sep(t|tember)?|o[ck]t(ober)?"
    r"|nov(ember)?|de[cz](ember)?|(q|h|w|wk|kw|fy)\d+|(19|20)\d{2,6}"
)
RESTATED = {"ytd", "mtd", "qtd", "cumulative", "snapshot", "stock", "inventory", "final", "draft", "revised", "copy"}


def own_columns(table: Table) -> dict[str, Column]:
    """Without those that cleaning computed, so that adding one keeps a table among its kind."""
    added = {step.cleaning.name for step in table.steps if step.cleaning.operation == "add_column"}
    return {column.name: column for column in table.columns if column.label not in added}


def likeness(cursor: Cursor, first: Table, second: Table) -> Likeness | None:
    """None for tables that have nothing to do with each other."""
    ours, theirs = own_columns(first), own_columns(second)
    pairs = [(column, theirs[name]) for name, column in ours.items() if name in theirs]
    one_more = len(pairs) == min(len(ours), len(theirs)) == max(len(ours), len(theirs)) - 1 > 1
    if len(pairs) < MIN_SHARED * max(len(ours), len(theirs)) and not (one_more and _share_a_word(first, second)):
        return None
    has_figures = any(a.role == b.role == "measure" for a, b in pairs)
    if len(pairs) < max(len(ours), len(theirs)) and not has_figures and not _share_a_word(first, second):
        return None
    if len(pairs) < min(len(ours), len(theirs)) or any(_units_differ(a, b) for a, b in pairs):
        return "unfit"
    if _have_same_rows(cursor, first, second):
        return "same"
    # Lists of ids and names all look alike, whatever they list, as do tables with no header.
    is_lookup = len(pairs) <= MAX_LOOKUP_COLUMNS and not any(a.role in ("measure", "time") for a, _ in pairs)
    is_unnamed = all(re.fullmatch(r"Column \d+", a.label) for a, _ in pairs)
    if (is_lookup or is_unnamed) and not _share_a_word(first, second):
        return None
    if are_opposed(_title(first), _title(second)):
        return "overlapping"
    return "separate" if _Pair(cursor, first, second, pairs).are_separate() else "overlapping"


def _title(table: Table) -> set[str]:
    return {singular(word) for word in re.findall(r"[a-z]+\d{1,2}\b|[^\W\d]+|\d+", table.name.replace("_", " "))}


def _share_a_word(first: Table, second: Table) -> bool:
    return any(len(word) > 2 and word.isalpha() for word in _title(first) & _title(second))


def are_opposed(ours: set[str], theirs: set[str]) -> bool:
    """A budget is no part of the actuals, nor are purchases of sales, whatever their dates."""
    subjects = ours & SUBJECTS, theirs & SUBJECTS
    return ours & SCENARIOS != theirs & SCENARIOS or (all(subjects) and subjects[0] != subjects[1])


def _units_differ(ours: Column, theirs: Column) -> bool:
    units = {ours.unit, theirs.unit}
    return ours.numeric and theirs.numeric and len(units) > 1 and ("" not in units or "%" in units)


def _comparable(column: Column) -> str:
    """The same for a value whether it came from a workbook or from text."""
    wide = "::DOUBLE" if column.kind in ("decimal", "float") else "::TIMESTAMP" if column.temporal else ""
    return (
        f"regexp_replace({quoted(column.name)}{wide}::VARCHAR, '\\.0$', '')"
        if wide
        else f"{quoted(column.name)}::VARCHAR"
    )


def _have_same_rows(cursor: Cursor, first: Table, second: Table) -> bool:
    """As uploaded, and in any order."""
    columns = [sorted(table.uploaded_columns, key=lambda column: column.name) for table in (first, second)]
    if first.receipt.rows != second.receipt.rows or [c.name for c in columns[0]] != [c.name for c in columns[1]]:
        return False
    if not (first.steps or second.steps) and any(
        a.kind == b.kind and first.profiles[a.name].low != second.profiles[b.name].low
        for a, b in zip(*columns, strict=True)
    ):
        return False
    ours, theirs = (
        f"(SELECT sum(hash([{', '.join(map(_comparable, own))}])::HUGEINT) FROM uploaded.{quoted(table.name)})"
        for table, own in zip((first, second), columns, strict=True)
    )
    return bool(cursor.execute(f"SELECT {ours} = {theirs}").fetchall()[0][0])


class _Pair:
    def __init__(self, cursor: Cursor, first: Table, second: Table, pairs: list[tuple[Column, Column]]) -> None:
        self._cursor, self._tables = cursor, (first, second)
        self._columns = [ours for ours, _ in pairs]
        self._times = [a for a, b in pairs if a.role == b.role == "time" and a.temporal == b.temporal]
        self._ids = [a for a, b in pairs if "id" in (a.role, b.role) and self._tells_rows_apart(a)][:MAX_KEYS_TRIED]
        self._labels = [a for a, b in pairs if a.kind == b.kind == "text" and a not in self._ids]

    def are_separate(self) -> bool:
        # A date that is the same in every row may only say when the file was exported.
        varying = [column for column in self._times if not self._is_constant(column)]
        if apart := [column for column in varying or self._times if self._ranges_apart(column)]:
            others = [column for column in varying if column not in apart]
            return not any(self._shared([key, time]) for key in self._ids[:1] for time in others)
        if self._ids and not self._shared(self._ids[:1]):
            return not self._repeat_without(self._ids[0])
        if self._ids and self._shared([self._ids[0], *varying[:1]]) and varying:
            return False
        if label := next((column for column in self._labels if self._splits_them(column)), None):
            return not self._repeat_without(label)
        return not self._times and self._named_for_periods() and not self._repeat_without(None)

    def _tells_rows_apart(self, column: Column) -> bool:
        return all(t.profiles[column.name].distinct >= max(1, MIN_KEY_UNIQUENESS * t.rows) for t in self._tables)

    def _is_constant(self, column: Column) -> bool:
        return all(table.profiles[column.name].distinct == 1 for table in self._tables)

    def _ranges_apart(self, column: Column) -> bool:
        ours, theirs = (table.profiles[column.name] for table in self._tables)
        if ours.low is None or theirs.low is None:
            return False
        # As text, dates compare with timestamps.
        return str(ours.high) < str(theirs.low)[: len(str(ours.high))] or (
            str(theirs.high) < str(ours.low)[: len(str(theirs.high))]
        )

    def _splits_them(self, column: Column) -> bool:
        """Each has labels of its own, such as its region. Remarks differ too, but do not repeat or lead the row."""
        profiles = [table.profiles[column.name] for table in self._tables]
        repeats = all(p.distinct <= max(1, t.rows / 2) for p, t in zip(profiles, self._tables, strict=True))
        if any(p.blanks or not p.values for p in profiles) or not (repeats or column is self._columns[0]):
            return False
        ours, theirs = ({value.casefold() for value in profile.values} for profile in profiles)
        words = [{singular(word) for value in own for word in name_words(value)} for own in (ours, theirs)]
        return ours.isdisjoint(theirs) and not (self._is_constant(column) and are_opposed(*words))

    def _named_for_periods(self) -> bool:
        """Sheets called Jan and Feb need no date column. Only amounts add up over periods, though."""
        titles = [_title(table) for table in self._tables]
        ours, theirs = ({word for word in title if PERIOD.fullmatch(word)} for title in titles)
        amounts = [column for column in self._columns if is_additive(column)]
        return (
            bool(ours - theirs and theirs - ours and amounts)
            and {word[0] in "qh" for word in ours} == {word[0] in "qh" for word in theirs}
            and len(ours) == len(theirs)
            and RESTATED.isdisjoint(titles[0] | titles[1])
            and not any(map(is_named_like_a_level, amounts))
        )

    def _shared(self, columns: list[Column]) -> int:
        """How many rows the two have in common, going by these columns."""
        ours, theirs = (
            f"SELECT hash([{', '.join(_comparable(table.column(column.name)) for column in columns)}])"
            f" FROM {quoted(table.name)} WHERE {' OR '.join(f'{quoted(c.name)} IS NOT NULL' for c in columns)}"
            for table in self._tables
        )
        return int(self._cursor.execute(f"SELECT count(*) FROM ({ours} INTERSECT ALL {theirs})").fetchall()[0][0])

    def _repeat_without(self, differing: Column | None) -> bool:
        """Whether they are mostly the same rows under another batch name, or numbered afresh."""
        rest = [column for column in self._columns if column is not differing]
        telling = [c for c in rest if all(t.profiles[c.name].distinct > MOSTLY * t.rows for t in self._tables)]
        return bool(telling) and self._shared(rest) > MOSTLY * min(table.rows for table in self._tables)
