"""What to say about a table before anything is asked. It keeps no result, and each figure is a query to open."""

import sys
from contextlib import suppress
from dataclasses import dataclass

from sqlglot import exp

from tabletrace.query import Period, Query, as_day, partial_period_notes, preview, writing
from tabletrace.tools import Chart, grain_for
from tabletrace.workspace import (
    NO_END,
    Column,
    QueryError,
    Row,
    Table,
    Workspace,
    counted,
    decode_rows,
    format_cell,
    listed,
    name_words,
    quality,
    quoted,
    rows_of,
    select,
    singular,
    spoken,
    traits_of,
    typed_columns,
)

from .choices import Choices, Field

MOST_FIGURES = 4
MOST_ATTENTION = 5
MOST_COLUMNS_CHECKED = 60
OFTEN_BLANK = 0.2
MAIN_AMOUNTS = "revenue sale amount total net profit value spend cost salary pay balance".split()
QUANTITIES = {"quantity", "qty"}
COUNTS = {"unit", "count", "number", "num", "volume", "stock", "population", "income", "headcount"}
FEW_CODES = 10
SIDE_DATES = {"birth", "due", "required", "expiry", "updated", "modified", "end", "shipped"}


@dataclass(frozen=True)
class Headline:
    label: str
    value: str
    query: Query


@dataclass(frozen=True)
class Overview:
    table: str
    row: str
    """What a row is."""
    period: str
    figures: list[Headline]
    trend: Chart | None
    attention: list[str]


def main_table(workspace: Workspace, names: list[str]) -> str:
    """Of several, the one whose rows are the events: it refers to the most others."""

    def weight(name: str) -> tuple[bool, int]:
        return any(link.table == name for link in workspace.relationships), workspace.tables[name].rows

    return max(names, key=weight)


def overview_of(workspace: Workspace, name: str) -> Overview:
    table, choices = workspace.tables[name], Choices(workspace, name)
    dates = _main_dates(choices.fields)
    formulas = _main_figures(workspace, table, choices.fields)
    figures = [found for formula in formulas if (found := _headline(workspace, Query(table=name, show=(formula,))))]
    count = Headline("Rows", f"{table.rows:,}", Query(table=name, show=("count(*)",)))
    trend = _trend(workspace, [*figures, count][0].query, dates) if dates else None
    others = [
        _headline(workspace, Query(table=name, show=(f,))) for f in _variety(table)[: MOST_FIGURES - 1 - len(figures)]
    ]
    row, period = _what_a_row_is(workspace, table, dates), _period(dates) if dates else ""
    return Overview(name, row, period, [*figures, count, *filter(None, others)], trend, _attention(workspace, table))


def _words(column: Column) -> set[str]:
    return {singular(word) for word in name_words(column.label)}


def _main_dates(fields: list[Field]) -> Field | None:
    dates = [f for f in fields if f.column.role == "time" and f.one_a_row and f.profile and f.profile.distinct > 1]
    return min(dates, key=lambda f: (not SIDE_DATES.isdisjoint(_words(f.column)), not f.column.temporal), default=None)


def _period(dates: Field) -> str:
    assert dates.profile
    low, high = (as_day(end) if dates.column.temporal else end for end in (dates.profile.low, dates.profile.high))
    return f"It covers {low} to {high}, by {dates.label}."


def _main_figures(workspace: Workspace, table: Table, fields: list[Field]) -> list[str]:
    """Formulas, the most telling first."""
    traits, own = traits_of(workspace, table), {f.column.name: f.formula for f in fields if f.column in table.columns}
    defined = [found for found in workspace.definitions if found.table == table.name and found.kind != "condition"]
    redefined = [name_words(found.name) for found in defined]

    def rank(column: Column) -> tuple[int, bool, bool]:
        named = min((at for at, word in enumerate(MAIN_AMOUNTS) if word in _words(column)), default=len(MAIN_AMOUNTS))
        named = len(MAIN_AMOUNTS) if traits.nature(column) == "rate" else named
        return named, not column.unit, traits.nature(column) != "amount"

    formulas = [f"overall({quoted(found.name)})" for found in defined]
    quantity = next((column for column in table.measures if _words(column) & QUANTITIES), None)
    price = next((c for c in table.measures if "price" in _words(c) and traits.nature(c) != "amount"), None)
    if quantity and price and not formulas and all(rank(column)[0] == len(MAIN_AMOUNTS) for column in table.measures):
        formulas.append(f"sum({own[quantity.name]} * {own[price.name]})")
    flags = [column for column in table.columns if column.kind == "boolean"]
    for column in sorted([*table.measures, *flags], key=rank)[:MOST_COLUMNS_CHECKED]:
        profile, x = table.profiles[column.name], own[column.name]
        if profile.distinct < 2 or name_words(column.label) in redefined:
            continue
        if column.kind == "boolean" or (column.kind == "integer" and (profile.low, profile.high) == (0, 1)):
            formulas.append(writing.figure("rate", x))
        elif profile.low >= 0 and profile.high <= 1 and not traits.ratio(column):
            formulas.append(writing.figure("mean", x))
        elif traits.direction(column):
            formulas.append(f"sum(net({x}))")
        elif _is_a_quantity(column, profile.distinct, traits.nature(column)):
            formulas.append(f"overall({x})")
    return formulas[: MOST_FIGURES - 1]


def _is_a_quantity(column: Column, distinct: int, nature: str) -> bool:
    """A whole number with no unit may be a code, such as a phone's extension, unless its header says otherwise."""
    if column.kind != "integer" or column.unit or _words(column) & {*MAIN_AMOUNTS, *QUANTITIES, *COUNTS}:
        return True
    is_plural = any(singular(word) != word for word in name_words(column.label)[-1:])
    return is_plural or (nature != "amount" and distinct > FEW_CODES)


def _variety(table: Table) -> list[str]:
    """For a table with few figures: how many there are of its first labels."""
    labels = [column for column in table.columns if column.role == "category"]
    repeated = [column for column in labels if 2 < table.profiles[column.name].distinct <= table.rows / 2]
    return [writing.figure("count_distinct", f"{table.name}.{column.name}") for column in repeated]


def _computed(workspace: Workspace, query: Query) -> tuple[list[Column], list[Row]]:
    compiled = preview(workspace, query)
    data = workspace.read(compiled.visible, 5000)
    columns = typed_columns(compiled.columns, data.schema)
    return columns, decode_rows(rows_of(data), columns)


def _headline(workspace: Workspace, query: Query) -> Headline | None:
    """An amount in a few currencies is given in each."""
    with suppress(QueryError):
        columns, rows = _computed(workspace, query)
        if 0 < len(rows) <= 3:
            values = [" ".join(map(format_cell, row, columns)) for row in rows]
            return Headline(columns[-1].label, " · ".join(values), query)
    return None


def _trend(workspace: Workspace, figure: Query, dates: Field) -> Chart | None:
    profile, key, grain = dates.profile, dates.formula, "none"
    assert profile
    if dates.column.temporal:
        # A count for each of a few scattered dates is a flat line of ones.
        points = sys.maxsize if figure.show == ("count(*)",) else profile.distinct
        grain = grain_for((as_day(profile.high) - as_day(profile.low)).days, points)
    query = figure.but(by=key if grain == "none" else f"period({key}, '{grain}')")
    try:
        columns, rows = _computed(workspace, query)
    except QueryError:
        return None
    rows = [row for row in rows if row[0] is not None and not (dates.column.temporal and as_day(row[0]) >= NO_END)]
    if len({row[0] for row in rows}) < 3:
        return None
    ends = [Period.around(day, grain) for day in (profile.low, profile.high)] if grain not in ("none", "day") else []
    notes = partial_period_notes(profile.low, profile.high, profile.distinct, ends, dates.label) if ends else []
    x, *split, y = columns
    channels = {"x": x.name, "y": y.name, "color": split[0].name if split else ""}
    title = f"{y.label} by {x.label}"
    return Chart(kind="line", title=title, result="", columns=columns, rows=rows, note=" ".join(notes), **channels)


def _what_a_row_is(workspace: Workspace, table: Table, dates: Field | None) -> str:
    size = f"{counted(table.rows, 'row')} and {counted(len(table.columns), 'column')}."
    if table.description:
        return f"{size} {table.description.rstrip('.')}."
    named = [c for c in table.columns if c.role in ("id", "time", "text", "category") and table.is_unique(c)]
    key = sorted(named, key=lambda column: column.role != "id")[:1] or _counted_key(workspace, table, dates)
    if key and table.rows > 1:
        return f"{size} There is one row for each {listed([spoken(column.label) for column in key])}."
    labels = [column.label for column in table.columns if column.role != "measure"]
    return f"{size} Each row is a record with its {listed(labels)}." if 0 < len(labels) <= 5 else size


def _counted_key(workspace: Workspace, table: Table, dates: Field | None) -> list[Column]:
    ids = [column for column in table.columns if column.role == "id"]
    labels = [column for column in table.columns if column.role == "category"]
    day = [dates.column] if dates and dates.column in table.columns else []
    # A large table's profile only estimates, so a single id is counted too.
    for columns in filter(None, (ids[:1], ids[:2], ids[:1] + day, *(labels[:count] + day for count in (1, 2, 3)))):
        distinct = exp.select("COUNT(*)").from_(select(table.name, *columns).distinct().subquery())
        if workspace.fetch(distinct)[0][0] == table.rows:
            return columns
    return []


def _attention(workspace: Workspace, table: Table) -> list[str]:
    """What could make a figure wrong, the gravest first."""
    receipt, found = table.receipt, list[str]()
    if receipt.adds_up is False:
        found.append("The rows do not add up to the file's own total.")
    if receipt.rejected_lines:
        found.append(f"{counted(receipt.rejected_lines, 'line')} of the file could not be read.")
    for link in [link for link in workspace.relationships if link.table == table.name]:
        label = table.column(link.column).label
        if link.cardinality == "many-to-many":
            found.append(f"{link.parent} has repeated values of {label}.")
        if link.matched < 1:
            found.append(f"{max(1 - link.matched, 0.01):.0%} of the values of {label} have no match in {link.parent}.")
        if link.guessed:
            found.append(f"The key {link} is a guess from its values.")
    with suppress(QueryError):
        found += [finding.text for finding in quality.repeats_in(workspace, table)]
    blanks = {column.label: table.profiles[column.name].blanks / max(table.rows, 1) for column in table.columns}
    if often := [f"{label} ({share:.0%})" for label, share in blanks.items() if share >= OFTEN_BLANK]:
        found.append(f"Often blank: {listed([*often[:4], *([f'{len(often) - 4} more'] if often[4:] else [])])}.")
    more = len(found) - MOST_ATTENTION
    return [*found[:MOST_ATTENTION], f"{more} more: see the Data page."] if more > 0 else found
