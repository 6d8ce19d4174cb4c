"""Cleaning steps as queries over the previous state of a table, which they never alter."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from sqlglot import exp

from ..catalog.tables import Cleaning, Table
from ..catalog.workspace import Workspace
from ..errors import QueryError
from ..formatting import format_cell, format_number, listed
from ..intake import Habits, conversion_for, habits_of
from ..names import label_key, nearest, safe_name
from ..receipt import ColumnType
from ..schema import Column, Relation, Row
from ..sql import as_float, build, named, select, term

Fetch = Callable[[exp.Expr], list[Row]]
Computed = tuple[exp.Select, Column]
Formulas = Callable[[Workspace, Relation, str, str], Computed]
"""Given rows, a header and a formula: those rows with one more column, and that column."""
TYPES: tuple[ColumnType, ...] = ("text", "number", "date", "boolean")


@dataclass(frozen=True)
class Rewrite:
    description: str
    query: exp.Expr
    columns: list[Column]
    changed: exp.Expr | None = None
    """Which input rows change; None where rows are added or removed instead."""


def rewrite(
    cleaning: Cleaning, source: Relation, workspace: Workspace, loaded: Table | None, formulas: Formulas
) -> Rewrite:
    """`loaded` is the table that the rows come from, whose file says how numbers and dates are written."""
    columns, fetch = [source.column(name) for name in cleaning.columns], partial(workspace.fetch, max_rows=None)
    match cleaning.operation:
        case "remove_duplicates":
            return _remove_duplicates(source, columns)
        case "add_column":
            return _add_column(source, cleaning.name, cleaning.value, partial(formulas, workspace))
        case "drop_blanks":
            filled = exp.and_(*(build("NOT $x IS NULL", x=column) for column in columns or source.columns))
            where = listed([column.label for column in columns], "or") or "any column"
            return Rewrite(f"Dropped rows with a blank in {where}", select(source.name).where(filled), source.columns)
        case "unpivot":
            return _unpivot(source, columns, cleaning.name or "Name", cleaning.value or "Value")
    if len(columns) != 1:
        raise QueryError(f"{cleaning.operation} needs exactly one column.")
    match cleaning.operation:
        case "fill_blanks":
            return _fill_blanks(source, columns[0], cleaning.value, fetch, _habits(loaded))
        case "merge_labels":
            return _merge_labels(source, columns[0], cleaning, fetch)
        case "change_type":
            return _change_type(source, columns[0], cleaning.value, fetch, _habits(loaded, columns[0]))
    return _outliers(source, columns[0], cleaning.operation == "drop_outliers", fetch)


def _habits(loaded: Table | None, read_from: Column | None = None) -> Habits:
    uploaded = loaded.uploaded_columns if loaded else []
    was_typed = read_from and any(column.name == read_from.name and column.kind != "text" for column in uploaded)
    # Cells that have been read once are written in DuckDB's way, no longer in the file's.
    if loaded is None or was_typed or (read_from and read_from.kind != "text"):
        return Habits(decimal_mark=".")
    return habits_of(loaded.options, loaded.receipt.reading, [column.unit for column in uploaded])


def _numbered(source: Relation) -> exp.Subquery:
    return select(source.name, exp.Star(), build("ROW_NUMBER() OVER () AS _row")).subquery()


def _replace(source: Relation, column: Column, value: exp.Expr, description: str) -> Rewrite:
    outputs = [named(value if other.name == column.name else other, other.name) for other in source.columns]
    columns = [column if other.name == column.name else other for other in source.columns]
    changed = build("($new) IS DISTINCT FROM $old", new=value, old=column)
    return Rewrite(description, select(source.name, *outputs), columns, changed)


def _remove_duplicates(source: Relation, keys: list[Column]) -> Rewrite:
    first = exp.select("MIN(_row)").from_(_numbered(source)).group_by(*map(term, keys or source.columns))
    query = exp.select("* EXCLUDE (_row)", dialect="duckdb").from_(_numbered(source))
    query = query.where(exp.column("_row").isin(query=first)).order_by("_row")
    what = f"rows repeating an earlier {listed([key.label for key in keys])}" if keys else "duplicate rows"
    return Rewrite(f"Removed {what}", query, source.columns)


def _fill_blanks(source: Relation, column: Column, value: str, fetch: Fetch, habits: Habits) -> Rewrite:
    if value == "previous":
        above = build("LAST_VALUE($x IGNORE NULLS) OVER (ROWS UNBOUNDED PRECEDING)", x=column)
        return _replace(source, column, above, f"Filled blanks in {column.label} with the value above")
    if value in ("mean", "median") and column.numeric:
        average = build("AVG($x)" if value == "mean" else "MEDIAN($x)", x=as_float(column))
        fill = fetch(select(source.name, average))[0][0]
        if fill is None:
            raise QueryError(f"{column.label} has no values to take a {value} of.")
        value, filler = f"its {value}, {format_number(fill, column.unit)}", term(round(fill, 6))
    elif not value:
        raise QueryError("fill_blanks needs a value, or mean, median or previous.")
    elif column.kind == "text":
        filler = term(value)
    else:
        wanted: ColumnType = "number" if column.numeric else "date" if column.temporal else "boolean"
        conversion = conversion_for([value], wanted, column.label, habits)
        filler = build(conversion.sql("$cell"), cell=value)
        if conversion.type != wanted or (fill := fetch(exp.select(filler))[0][0]) is None:
            raise QueryError(f"{value!r} is not a {wanted}, so it cannot fill {column.label}.")
        value = format_cell(fill, column)
    description = f"Filled blanks in {column.label} with {value}"
    return _replace(source, column, build("COALESCE($x, $fill)", x=column, fill=filler), description)


def _values(source: Relation, column: Column, fetch: Fetch) -> list[str]:
    query = select(source.name, build("CAST($x AS TEXT)", x=column)).where(build("NOT $x IS NULL", x=column))
    return [row[0] for row in fetch(query.group_by("1").order_by("COUNT(*) DESC", "1"))]


def _merge_labels(source: Relation, column: Column, cleaning: Cleaning, fetch: Fetch) -> Rewrite:
    if column.kind != "text":
        raise QueryError(f"{column.label} does not hold text labels.")
    values = _values(source, column, fetch)
    if cleaning.labels:
        if not cleaning.value:
            raise QueryError("merge_labels needs the label to keep as its value.")
        for label in cleaning.labels:
            if label not in values:
                raise QueryError(f"{column.label} has no {label!r}. Nearest: {', '.join(nearest(label, values))}.")
        renames = dict.fromkeys(cleaning.labels, cleaning.value)
        description = f"Merged {listed([repr(label) for label in renames])} into {cleaning.value!r} in {column.label}"
    else:
        commonest: dict[str, str] = {}
        renames = {value: commonest.setdefault(label_key(value), value) for value in values}
        description = f"Merged labels in {column.label} that differ only in case or spacing"
    cases = [exp.If(this=term(old), true=term(new)) for old, new in renames.items() if old != new]
    merged = exp.Case(this=term(column), ifs=cases, default=term(column)) if cases else term(column)
    return _replace(source, column, merged, description)


def _how_read(values: list[str], wanted: ColumnType, label: str, habits: Habits) -> str:
    """The way in which cells were read that can be read in two."""
    unaided = conversion_for(values, wanted, label, Habits(continental=habits.continental))
    chosen = conversion_for(values, wanted, label, habits)
    if unaided.guessed and chosen.date_order:
        return f"; dates were read {chosen.date_order.replace('_', ' ')}, which the receipt can switch"
    if unaided.guessed and wanted == "number":
        mark = "comma" if (habits.decimal_mark or chosen.decimal_mark) == "," else "point"
        return f"; the decimal mark was taken to be a {mark}, which the receipt can switch"
    return ""


def _change_type(source: Relation, column: Column, value: str, fetch: Fetch, habits: Habits) -> Rewrite:
    wanted = next((name for name in TYPES if name == value), None)
    if wanted is None:
        raise QueryError(f"change_type needs one of these as its value: {', '.join(TYPES)}.")
    values = _values(source, column, fetch)
    conversion = conversion_for(values, wanted, column.label, habits)
    converted = build(conversion.sql("$cell"), cell=build("CAST($x AS TEXT)", x=column))
    changed = column.but(unit=conversion.unit, places=conversion.places)
    description = f"Changed {column.label} to {wanted}"
    if column.kind == "text":
        description += _how_read(values, wanted, column.label, habits)
    if blanked := fetch(select(source.name, build("COUNT($x) - COUNT($new)", x=column, new=converted)))[0][0]:
        description += f"; {blanked:,} that did not fit became blank"
    replaced = _replace(source, changed, converted, description)
    return Rewrite(description, replaced.query, replaced.columns, build("NOT $x IS NULL", x=column))


def _outliers(source: Relation, column: Column, drop: bool, fetch: Fetch) -> Rewrite:
    if not column.numeric:
        raise QueryError(f"{column.label} does not hold numbers.")
    quartiles = fetch(select(source.name, build("QUANTILE_CONT($x, [0.25, 0.75])", x=as_float(column))))[0][0]
    if not quartiles:
        raise QueryError(f"{column.label} has no values.")
    reach = 1.5 * (quartiles[1] - quartiles[0])
    low, high = round(quartiles[0] - reach, 8), round(quartiles[1] + reach, 8)
    span = f"{format_number(low, column.unit)} to {format_number(high, column.unit)}"
    if drop:
        inside = build("$x IS NULL OR $x BETWEEN $low AND $high", x=column, low=low, high=high)
        query = select(source.name).where(inside)
        return Rewrite(f"Dropped rows with {column.label} outside {span}", query, source.columns)
    capped = build("CASE WHEN $x < $low THEN $low WHEN $x > $high THEN $high ELSE $x END", x=column, low=low, high=high)
    return _replace(source, column, capped, f"Capped {column.label} to the range {span}")


def _add_column(
    source: Relation, label: str, formula: str, compute: Callable[[Relation, str, str], Computed]
) -> Rewrite:
    if not label or not formula:
        raise QueryError("add_column needs a name, and a formula as its value.")
    if source.find(label):
        raise QueryError(f"There is a column {label!r} already.")
    query, added = compute(source, label, formula)
    columns = [*source.columns, added.but(sources=(label, *added.sources), origin=None, nature="")]
    return Rewrite(f"Added {label} = {formula}", query, columns, exp.true())


def _unpivot(source: Relation, columns: list[Column], name_label: str, value_label: str) -> Rewrite:
    if len(columns) < 2:
        raise QueryError("unpivot needs at least two columns to turn into rows.")
    if len({"number" if column.numeric else column.kind for column in columns}) > 1:
        raise QueryError("The columns to unpivot must all be of one type.")
    kept = [column for column in source.columns if column not in columns]
    taken = {column.name for column in kept}
    names = Column(name=safe_name(name_label, taken), label=name_label, sources=(name_label,))
    values = Column(
        name=safe_name(value_label, {*taken, names.name}),
        label=value_label,
        sources=(value_label,),
        unit=columns[0].unit if len({column.unit for column in columns}) == 1 else "",
    )
    headers = build("UNNEST($list)", list=exp.array(*(term(column.label) for column in columns)))
    cells = build("UNNEST($list)", list=exp.array(*map(term, columns)))
    query = select(source.name, *kept, named(headers, names.name), named(cells, values.name))
    description = f"Turned {listed([column.label for column in columns])} into rows"
    return Rewrite(description, query, [*kept, names, values], exp.true())
