"""What the form and a drill can choose from: the real columns, figures, values and periods."""

import datetime as dt
from dataclasses import dataclass
from functools import cached_property

from tabletrace.query import Period, Point, Query, as_day, is_figure, parse, preview, writing
from tabletrace.workspace import (
    Column,
    Profile,
    QueryError,
    Workspace,
    distinct_labels,
    nature_of,
    quoted,
    traits_of,
)

EVERY_COLUMN = {"Every column": "*"}
RELATIVE_PERIODS = (
    "this year", "last year", "year to date", "this quarter", "last quarter", "this month", "last month",
    "last 3 months", "last 12 months", "last 7 days", "last 30 days",
)  # fmt: skip
MOST_PERIODS = 240
MOST_VALUES = 1000
MOST_CODES = 60
Options = dict[str, str]
"""Formulas by their labels."""


@dataclass(frozen=True)
class Field:
    """A column, a definition or a figure: something to test or to group by."""

    formula: str
    label: str
    column: Column
    profile: Profile | None = None
    one_a_row: bool = True
    """False where a row can match several of its values, so that its groups overlap."""


class Choices:
    """For queries on one table, or on the result of an inner query."""

    def __init__(self, workspace: Workspace, table: str | Query) -> None:
        self._workspace, self._table = workspace, table
        self._described: dict[tuple[str, tuple[str, ...]], Field | None] = {}
        self._counting = preview(workspace, Query(table=table, show=("count(*)",)))

    @cached_property
    def fields(self) -> list[Field]:
        """The table's own columns, then those of the tables that it refers to, then of the rest."""
        scope, tables = self._counting.scope, self._workspace.tables if isinstance(self._table, str) else {}
        reached = [scope.reach(name) for name in tables if name != scope.base.name and scope.path(name)]
        fans_out = {rows: any(scope.hops[hop].fans_out for hop in scope.way_to(rows)) for rows in reached}
        fields = []
        for rows in [scope.base.name, *sorted(reached, key=lambda rows: (fans_out[rows], len(scope.way_to(rows))))]:
            keys = [key for _, key in scope.hops[rows].keys] if rows in scope.hops else []
            for column in [column for column in scope.relation(rows).columns if column not in keys]:
                formula = self._counting.text(scope.reference(rows, column))
                label = column.label if rows == scope.base.name else f"{column.label} ({rows})"
                if formula != column.name and rows == scope.base.name:
                    label = f"{label} (the column)"
                fields.append(Field(formula, label, column, self._workspace.profile(column), not fans_out.get(rows)))
        return [*self._defined, *fields]

    @cached_property
    def _defined(self) -> list[Field]:
        names = [found.name for found in self._workspace.definitions] if isinstance(self._table, str) else []
        return [field for name in names if (field := self.described(quoted(name)))]

    def described(self, formula: str, by: tuple[str, ...] = ()) -> Field | None:
        """None where the formula does not compile."""
        if (formula, by) not in self._described:
            self._described[formula, by] = self._describe(formula, by)
        return self._described[formula, by]

    def _describe(self, formula: str, by: tuple[str, ...]) -> Field | None:
        for keys in dict.fromkeys([(), by]):
            try:
                column = preview(self._workspace, Query(table=self._table, show=(formula,), by=keys)).columns[-1]
            except QueryError:
                continue
            return Field(formula, column.label, column, self._workspace.profile(column))
        return None

    @cached_property
    def figures(self) -> Options:
        rows = "rows" if isinstance(self._table, Query) or len(self._workspace.tables) < 2 else self._table
        usual, rare = [(f"Number of {rows}", "count(*)")], list[tuple[str, str]]()
        for field in self.fields:
            best, *others = self._figures_of(field)
            is_usual = field.one_a_row and (field.column.role == "measure" or field.column.kind == "boolean")
            (usual if is_usual else rare).append(best)
            rare += others
        plain = [(field.label, field.formula) for field in self.fields if not self._is_figure(field)]
        return _options([*usual, *rare, *EVERY_COLUMN.items(), *plain])

    def _is_figure(self, field: Field) -> bool:
        return field in self._defined and bool(field.column.function)

    def _figures_of(self, field: Field) -> list[tuple[str, str]]:
        """The one that suits it best comes first."""
        x, label, column = field.formula, field.label, field.column
        if self._is_figure(field):
            return [(label, x)]
        if column.kind == "boolean":
            return [(f"Rate of {label}", f"rate({x})")]
        if column.temporal:
            return [(f"Earliest {label}", f"min({x})"), (f"Latest {label}", f"max({x})")]
        if column.role != "measure":
            return [(f"Number of distinct {label}", writing.figure("count_distinct", x))]
        words = {"mean": "Average", "median": "Median", "min": "Lowest", "max": "Highest"}
        figures = [(f"{word} {label}", writing.figure(function, x)) for function, word in words.items()]
        table = self._workspace.tables.get(column.origin[0]) if column.origin and not column.function else None
        traits = traits_of(self._workspace, table) if table and isinstance(self._table, str) else None
        nature, total = traits.nature(column) if traits else nature_of(column), f"sum({x})"
        if field.profile and column.kind == "integer" and (field.profile.low, field.profile.high) == (0, 1):
            return [(f"Rate of {label}", f"rate({x})"), (f"Total {label}", total)]
        if nature == "level" or (traits and traits.ratio(column)):
            return [(f"{'Latest' if nature == 'level' else 'Overall'} {label}", f"overall({x})"), *figures]
        if nature != "amount":
            return [*figures, (f"Total {label}", total)] if nature == "typical" else figures
        derived = {"share": "Share of", "running": "Running", "change": "Change in", "growth": "Growth in"}
        along = [(f"{word} total {label}", f"{function}({total})") for function, word in derived.items()]
        return [(f"Total {label}", total), *figures, *along]

    @cached_property
    def groups(self) -> Options:
        return self._groups([field for field in self.fields if not self._is_figure(field)])

    @cached_property
    def breakdowns(self) -> Options:
        """The groups that divide the rows into a readable number of parts."""

        def divides(field: Field) -> bool:
            is_code = field.column.kind == "integer" and bool(field.profile and field.profile.distinct <= MOST_CODES)
            is_label = (field.column.role != "measure" or is_code) and not self._is_figure(field)
            return is_label and field.one_a_row and not (field.profile and field.profile.distinct < 2)

        return self._groups([field for field in self.fields if divides(field)])

    def _groups(self, fields: list[Field]) -> Options:
        def rank(field: Field) -> int:
            is_wordy = bool(field.profile and any(len(value) > 60 for value in field.profile.values[:5]))
            return 4 if is_wordy else {"category": 0, "time": 0, "text": 1, "id": 2}.get(field.column.role, 3)

        options = []
        for field in sorted(fields, key=rank):
            if field.column.temporal and not field.column.period:
                grains = ["month", "quarter", "year", "week", "day", "weekday"]
                grains += ["hour"] if _has_times(field.profile) else []
                options += [(_with_grain(field, grain), f"period({field.formula}, '{grain}')") for grain in grains]
            else:
                options.append((field.label, field.formula))
        return _options(options)

    def with_current(self, options: Options, formulas: tuple[str, ...], by: tuple[str, ...] = ()) -> Options:
        """The options, with those in use that they lack. A formula that does not compile stands for itself."""
        extra = {}
        for formula in [formula for formula in formulas if formula not in options.values()]:
            field = self.described(formula, by)
            label = field.label if field and field.label not in extra else formula
            extra[formula if options.get(label) in formulas else label] = formula
        return extra | {label: formula for label, formula in options.items() if label not in extra}

    def values(self, field: Field) -> list[str]:
        """A label's real values, or the periods that a date covers, the latest first."""
        column, profile = field.column, field.profile
        if column.kind == "boolean":
            return ["yes", "no"]
        if column.temporal:
            return _periods(profile.low, profile.high) if profile and profile.low else []
        if column.order or (profile and profile.values):
            return list(column.order) or sorted(profile.values if profile else [], key=str.casefold)
        if column.role == "measure" or not profile or profile.distinct > MOST_VALUES:
            return []
        distinct = preview(self._workspace, Query(table=self._table, by=(field.formula,))).visible
        cells = [row[0] for row in self._workspace.fetch(distinct, MOST_VALUES) if row[0] is not None]
        return list(map(str, cells))


def breakdowns_of(point: Point) -> Options:
    if not point.compiled.shape.is_grouped:
        return {}
    options, settled = Choices(point.workspace, point.query.table).breakdowns, point.settled
    return {label: formula for label, formula in options.items() if formula not in settled}


def is_a_figure(formula: str) -> bool:
    try:
        return any(map(is_figure, parse(formula)))
    except QueryError:
        return False


def _options(pairs: list[tuple[str, str]]) -> Options:
    return dict(zip(distinct_labels(label for label, _ in pairs), (formula for _, formula in pairs), strict=True))


def _with_grain(field: Field, grain: str) -> str:
    """ "Date (month)", or from another table "Date (month, orders)"."""
    table = field.label.removeprefix(field.column.label).strip(" ()")
    return f"{field.column.label} ({', '.join(filter(None, [grain, table]))})"


def _has_times(profile: Profile | None) -> bool:
    ends = [profile.low, profile.high] if profile else []
    return any(isinstance(end, dt.datetime) and end.time() != dt.time() for end in ends)


def _periods(low: dt.date, high: dt.date) -> list[str]:
    covered = []
    for grain in ("year", "quarter", "month"):
        period, names = Period.around(high, grain), list[str]()
        while period.end > as_day(low) and len(names) < MOST_PERIODS and period.start.year > 1:
            names.append(str(period))
            period = period.back(1)
        covered += names
    return [*covered, *RELATIVE_PERIODS]
