"""The rows that an analysis works on: it asks them queries, and keeps tables whose figures lead back to them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sqlglot import exp

from tabletrace.query import Compiled, Query, changes, compile_query, is_figure, on_source, run_query, writing
from tabletrace.workspace import (
    Column,
    Facts,
    QueryError,
    Result,
    Row,
    Workspace,
    counted,
    format_cell,
    quoted,
    render,
    safe_name,
)

from ..base import Outcome
from ..charts.spec import Chart, ChartKind
from ..prose import Cell, Pen
from .arguments import AnalysisArguments
from .defaults import Dimension, amounts_of, dimension_of, formula_of, noun_of, yes_condition
from .measure import ACROSS_GROUPS, Measure, function_of, measure_of, unbracketed
from .wording import capital, plain
from .writeup import Insight, Scan, Writeup

Numbers = NDArray[np.float64]
MOST_CELLS = 20_000_000


@dataclass(frozen=True)
class Grid:
    """A query's result as an array: by figure, then by the members of each key. A group with no rows is NaN."""

    members: list[list[Any]]
    values: Numbers
    compiled: Compiled

    def along(self, axis: int, wanted: Sequence[Any]) -> Numbers:
        """The values with one key's members in this order."""
        places = {member: at for at, member in enumerate(self.members[axis])}
        padding = [(0, int(at == axis + 1)) for at in range(self.values.ndim)]
        padded = np.pad(self.values, padding, constant_values=np.nan)
        return padded.take([places.get(member, -1) for member in wanted], axis + 1)


@dataclass(frozen=True)
class Sheet:
    result: Result
    rows: list[Row]
    pen: Pen

    def cell(self, row: int, column: int) -> Cell:
        return Cell(result=self.result.name, row=row % len(self.rows), column=self.result.columns[column].name)

    def shown(self, row: int, column: int) -> str:
        return format_cell(self.rows[row][column], self.result.columns[column])

    def cite(self, row: int, column: int, text: str = "") -> str:
        """The cell, to go into a sentence. `text` is the same number in other words, such as without its sign."""
        return self.pen.figure(text or self.shown(row, column), self.cell(row, column))

    def chart(self, kind: ChartKind, x: int, y: int, title: str = "", **fields: Any) -> Chart:
        result = self.result
        axes = {"x": result.columns[x].name, "y": result.columns[y].name}
        shared = {"result": result.name, "columns": result.columns, "rows": self.rows}
        return Chart(kind=kind, title=title or result.title, **shared, **axes, **fields)

    def name(self, column: int) -> str:
        return self.result.columns[column].name


def unsorted(compiled: Compiled) -> exp.Subquery:
    """The query's rows, for SQL that goes on from them."""
    rows = compiled.visible
    rows.set("order", None)
    return rows.subquery()


def label_column(label: str, dimension: Dimension | None = None) -> Column:
    return Column(name="", label=capital(label), role="category", sources=dimension.column.sources if dimension else ())


def number_column(label: str, unit: str = "") -> Column:
    return Column(name="", label=capital(label), role="measure", unit=unit, function="formula")


class Study:
    def __init__(self, workspace: Workspace, arguments: AnalysisArguments) -> None:
        self.workspace, self.arguments, self.pen = workspace, arguments, Pen()
        source = workspace.relation(arguments.source).name
        query, inner = on_source(workspace, source, Query(where=arguments.where))
        self.rows = inner or workspace.relation(str(query.table))
        self.noun = noun_of(workspace, self.rows)
        self.conditions: list[str] = []
        self.notes: list[str] = []
        self._scans: list[Scan] = []
        self._inputs: list[str] = []
        self._premises: dict[str, str] = {}
        self._last: Result | None = None
        self.conditions = changes.conditions_of(self.compiled(["count(*)"], where=[query.where]).query.where)

    def query(self, show: Sequence[str], by: Sequence[str] = (), where: Sequence[str] = ()) -> Query:
        return Query.checked(table=self.rows.name, show=show, by=by, where=[*self.conditions, *filter(None, where)])

    def compiled(self, show: Sequence[str], by: Sequence[str] = (), where: Sequence[str] = ()) -> Compiled:
        compiled = compile_query(self.workspace, self.query(show, by, where))
        self._premises |= compiled.scope.premises
        return compiled

    @property
    def setting(self) -> str:
        """Which rows it is about, to go inside a sentence."""
        compiled = self.compiled(["count(*)"])
        inherited = self.rows.setting if isinstance(self.rows, Result) else ""
        return "".join(f" {words}" for words in (inherited, compiled.words.setting(compiled.asked)) if words)

    @property
    def aside(self) -> str:
        """The same before a verb, where a clause needs its commas."""
        return f",{setting}," if " where " in (setting := self.setting) else setting

    def measure(self, formula: str = "") -> Measure:
        """By default, the one that was asked for, or else the main amount."""
        if len(self.arguments.show) > 1 and not formula:
            raise QueryError(f"The {self.arguments.analysis} analysis takes one figure in show.")
        usual = [formula_of(column) for column in amounts_of(self.workspace, self.rows)]
        compiled = self.compiled([formula or [*self.arguments.show, *usual, "count(*)"][0]])
        if len(compiled.shape.show) != 1:
            raise QueryError("Give one formula for each figure in show.")
        if not is_figure((part := compiled.shape.show[0]).formula):
            column = compiled.scope.plain_column(unbracketed(part.formula))
            yes = yes_condition(self.workspace, column) if column else ""
            written = compiled.query.show[0].rpartition(" AS ")[0] if part.alias else compiled.query.show[0]
            name = f" AS {quoted(part.alias)}" if part.alias else ""
            compiled = self.compiled([(f"rate({yes})" if yes else f"overall({written})") + name])
        if any(function_of(node) in ACROSS_GROUPS for node in compiled.shape.show[0].formula.walk()):
            raise QueryError(
                "An analysis needs a plain figure, such as a total or a rate. It makes its own comparisons."
            )
        if compiled.columns[-1].role != "measure":
            raise QueryError(f"{compiled.columns[-1].label} is not a number, so it cannot be analysed.")
        measure = measure_of(compiled, self.noun)
        if compiled.shape.by:
            self._keep_one_currency(measure, compiled)
        return measure

    def _keep_one_currency(self, measure: Measure, split: Compiled) -> None:
        currency = formula_of(split.columns[0])
        counts = self.scan(
            "Rows in each currency", ["count(*)"], [currency], [writing.condition(currency, "not_blank")]
        )
        if not counts.members[0]:
            raise QueryError(f"There are no rows{self.setting}.")
        commonest = counts.members[0][int(counts.values[0].argmax())]
        if (test := writing.condition(currency, "=", [commonest])) not in self.conditions:
            self.conditions.append(test)
        if len(counts.members[0]) > 1:
            self.note(f"{capital(measure.name)} is in several currencies. This covers only the commonest, {commonest}.")

    def dimension(self, formula: str) -> Dimension:
        compiled = self.compiled(["count(*)"], [formula])
        if len(compiled.shape.by) != 1:
            raise QueryError("Give one column, or one formula, for each entry of by.")
        if column := compiled.scope.plain_column(key := compiled.shape.keys[0]):
            usual = dimension_of(self.workspace, self.rows, column)
            # origin.city and destination.city are the same column of the catalog.
            if key.text("table") in (self.rows.name, *self.workspace.tables):
                return usual
        return Dimension(compiled.query.by[0], plain(compiled.columns[0].label), compiled.columns[0])

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def read(self, title: str, sql: exp.Expr) -> pa.Table:
        text = render(sql)
        self._scans.append(Scan(title=capital(title), sql=text))
        known = self.workspace.names
        self._inputs += [t.name for t in sql.find_all(exp.Table) if t.name in known and t.name not in self._inputs]
        return self.workspace.read(text)

    def scan(self, title: str, show: Sequence[str], by: Sequence[str] = (), where: Sequence[str] = ()) -> Grid:
        compiled = self.compiled(show, by, where)
        data = self.read(title, compiled.visible)
        keys = [column.combine_chunks().dictionary_encode(null_encoding="encode") for column in data.columns[: len(by)]]
        shape = [len(key.dictionary) for key in keys]
        if math.prod(shape) > MOST_CELLS:
            raise QueryError("That makes too many groups to analyse. Choose a coarser split.")
        values = np.full((len(show), *shape), np.nan)
        for at, column in enumerate(data.columns[-len(show) :] if data.num_rows else []):
            numbers = column.cast(pa.float64(), safe=False).to_numpy()
            values[(at, *(key.indices.to_numpy() for key in keys))] = numbers if keys else numbers[0]
        return Grid([key.dictionary.to_pylist() for key in keys], values, compiled)

    def overall(self, measure: Measure, where: str = "") -> Result:
        """The figure as any query would give it. What that says of blanks, joins and rules holds for all tables."""
        self._last = run_query(
            self.workspace, self.query([measure.formula], where=[where]), title=capital(measure.name)
        )
        if not self._last.rows_used:
            raise QueryError(f"There are no rows{self.setting} to analyse.")
        self._inputs += [name for name in self._last.inputs if name not in self._inputs]
        for note in self._last.notes:
            self.note(note)
        return self._last

    def sheet(
        self, title: str, columns: list[Column], rows: list[Row], fed_by: Grid | Compiled, behind: Sequence[str] = ()
    ) -> Sheet:
        """Keep a table that was worked out from a query. `behind` has the condition for each row's own rows."""
        compiled, names = fed_by.compiled if isinstance(fed_by, Grid) else fed_by, list[str]()
        for column in columns:
            names.append(safe_name(column.label, names))
        for note in [note for note in compiled.scope.notes if note.startswith("Spellings")]:
            self.note(note)
        whole = self.compiled(["count(*)"])
        facts = Facts(
            title=capital(title),
            scope=[whole.words.condition(test) for test in whole.asked],
            setting=whole.words.setting(whole.asked),
            rows_used=self._last.rows_used if self._last else None,
            notes=self.notes,
            premises=self._premises,
            follows=self._last.name if self._last else "",
            computed=True,
            behind=self.query(compiled.query.show[:1]).model_dump(mode="json", exclude_defaults=True),
            behind_rows=list(behind),
        )
        data = pa.table([_cells([row[at] for row in rows]) for at in range(len(columns))], names)
        named = [column.but(name=name) for column, name in zip(columns, names, strict=True)]
        self._last = self.workspace.keep_rows(data, named, facts, list(self._inputs), render(compiled.visible))
        cells = [list(row) for row in zip(*(column.to_pylist() for column in data.columns), strict=True)]
        return Sheet(self._last, cells, self.pen)

    def insight(
        self, heading: str, text: str, table: Sheet | None = None, chart: Chart | None = None, advice: str = ""
    ) -> Insight:
        name = table.result.name if table else ""
        return Insight(heading=capital(heading), text=self.pen.prose(text), table=name, chart=chart, advice=advice)

    def outcome(self, main: Sheet, chart: Chart | None, lead: list[str], **parts: Any) -> Outcome:
        """`main` must be the last sheet kept, so that the others and their notes are in its lineage."""
        writeup = Writeup(lead=list(map(self.pen.prose, lead)), scans=self._scans, **parts)
        summary = f"{writeup.title}. {writeup.text.text}"
        return Outcome(summary, main.result, chart, writeup=writeup)

    def count(self, number: int, sheet: Sheet, noun: str) -> str:
        """A count that the analysis made, of things that no cell holds."""
        return self.pen.figure(f"{number:,}", Cell(result=sheet.result.name)) + counted(number, noun).lstrip(
            "0123456789,"
        )


def _cells(values: list[Any]) -> pa.Array:
    """Sums of floats lose their stray last digits, and whole numbers are whole."""
    if any(value is not None and not isinstance(value, int | float | np.number) for value in values):
        return pa.array(values)
    numbers = [None if value is None or not math.isfinite(value) else float(f"{value:.15g}") for value in values]
    numbers = [None if number is None else round(number, 8) + 0.0 for number in numbers]
    known = [number for number in numbers if number is not None]
    if known and all(number.is_integer() and abs(number) < 2**53 for number in known):
        return pa.array([None if number is None else int(number) for number in numbers], pa.int64())
    return pa.array(numbers, pa.float64())
