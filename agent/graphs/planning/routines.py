"""The analyses that suit any table. They need no model, and drive the same tools as any agent."""

from dataclasses import replace
from typing import Any

from tabletrace.query import Period, Query, partial_period_notes, writing
from tabletrace.workspace import (
    Cleaning,
    Column,
    QueryError,
    Result,
    Table,
    Workspace,
    build,
    counted,
    format_cell,
    label_key,
    listed,
    named,
    quality,
    render,
    select,
)

from ...answers.narration import PLAIN, lowered, narrate, setting_of
from ...answers.narration_of_tests import narrate_test
from ...reading import Reading
from ...reasoners.program import Program
from ...reasoners.stepwise import Steps, StepwiseReasoner
from ...run import Call, Finish, Run
from .focus import Focus, name_of, named_period

LEADERS = 10
MAX_CORRELATED = 6
AVERAGES = ("mean", "rate")
EVEN = 0.2


def safe_cleanings(workspace: Workspace, table: Table) -> list[Cleaning]:
    """Only what cannot lose real data: rows that repeat even their id, and labels apart only in case or spacing."""
    cleanings = [
        Cleaning(operation="merge_labels", columns=[name])
        for name, profile in table.profiles.items()
        if table.column(name).role == "category"
        if len(set(map(label_key, profile.values))) < len(profile.values)
    ]
    ids = [table.profiles[column.name].distinct for column in table.columns if column.role == "id"]
    if ids and 0.9 * table.rows <= max(ids) < table.rows:
        remedies = [finding.remedy for finding in quality.repeats_in(workspace, table)]
        cleanings += [remedy for remedy in remedies if remedy == Cleaning(operation="remove_duplicates")]
    return cleanings


class RoutineReasoner(StepwiseReasoner):
    def __init__(self, run: Run, focus: Focus, routine: str) -> None:
        self._focus, self._routine, self._workspace = focus, routine, run.workspace
        self._table = run.workspace.tables[focus.table]
        self.advice: list[str] = []
        super().__init__(run)

    def solve(self) -> Steps[Finish]:
        try:
            text, results = yield from getattr(self, f"_{self._routine}")()
        except QueryError as error:
            return Finish(str(error), "failed")
        return Finish(text, results=[result.name for result in results], composed=True)

    def _call(self, tool: str, thought: str, **arguments: Any) -> Steps[Result]:
        result: Result = (yield Call(tool, arguments, thought)).result
        return result

    def _query(self, tool: str = "", arguments: dict[str, Any] | None = None, **parts: Any) -> Steps[Result]:
        query = Query(**{"table": self._focus.table, "where": self._focus.where, "show": "*", **parts})
        result = (yield from Program(self._workspace).read(Reading(query, tool, arguments or {}))).result
        if not result or not (result.rows or result.rows_used):
            raise QueryError(f"There are no rows{setting_of(result) if result else ''}.")
        if not result.rows or (parts and all(row[-1] is None for row in result.preview)):
            raise QueryError(f"There are no values{setting_of(result)}.")
        return result

    def _quality(self) -> Steps[tuple[str, list[Result]]]:
        table = self._table
        columns = yield from self._call("lookup", "I will look at the columns and their blanks.", source=table.name)
        blanks = [f"{c.label} {count:,}" for c in table.columns if (count := table.profiles[c.name].blanks)]
        text = f"{table.name} has {counted(table.rows, 'row')} and {counted(len(table.columns), 'column')}. "
        text += (
            f"Blank cells: {'; '.join(blanks[:6])}{'; and others' * (len(blanks) > 6)}."
            if blanks
            else "No cell is blank."
        )
        self.advice += ["Find out why cells are blank, since totals and averages skip them."] * bool(blanks)
        for column in [column for column in table.columns if column.role == "category"]:
            for labels in quality.similar_labels(table.profiles[column.name].values)[:1]:
                self.advice.append(f"Agree on one spelling for {listed(list(map(repr, labels)))} in {column.label}.")
        if table.withheld:
            return text, [columns]
        repeats = build("COUNT(*) - (SELECT COUNT(*) FROM ($rows))", rows=select(table.name).distinct())
        sql = render(select(table.name, named(repeats, "duplicate_rows")))
        duplicates = yield from self._call("sql", "Now the rows that repeat in every column.", query=sql)
        if count := duplicates.preview[0][0]:
            self.advice.append("Check whether the repeated rows are real, or were exported twice.")
        return f"{text} {f'Exact repeats of an earlier row: {count:,}.' if count else 'No row is repeated.'}", [
            columns,
            duplicates,
        ]

    def _clean(self) -> Steps[tuple[str, list[Result]]]:
        done = []
        for cleaning in safe_cleanings(self._workspace, self._table):
            arguments = {"source": self._table.name, **cleaning.model_dump(exclude_defaults=True)}
            done.append((yield Call("clean_copy", arguments, "This is safe to clean, on the plan's own copy.")))
        if not done:
            raise QueryError("There is nothing that is safe to clean unasked.")
        return " ".join(observation.summary for observation in done), [observation.result for observation in done]

    def _leaders(self) -> Steps[tuple[str, list[Result]]]:
        focus, sentences, results = self._focus, [], list[Result]()
        for amount in focus.amounts:
            if focus.label is amount.column:
                result = yield from self._query(order=f"{name_of(focus.label)} DESC", limit=3)
                return narrate(self._workspace, result).text, [result]
            ranking = {"show": amount.formula, "by": name_of(focus.label), "limit": LEADERS}
            result = yield from self._query("" if results else "chart", {"kind": "bar"}, **ranking)
            sentences.append(_leader(result))
            results.append(result)
        return " ".join(sentences), results[::-1]

    def _spread(self) -> Steps[tuple[str, list[Result]]]:
        main = self._focus.amounts[0]
        if (column := main.column) is None or main.formula.startswith("rate("):
            figure = f"count(DISTINCT {name_of(self._focus.label)})" if main.formula == "count(*)" else main.formula
            result = yield from self._query(show=figure)
            return narrate(self._workspace, result).text, [result]
        result = yield from self._query("statistics", {"columns": [name_of(column)]})
        cells = {
            c.function: (cell, format_cell(cell, c)) for cell, c in zip(result.preview[0], result.columns, strict=True)
        }
        low, high, median = (cells[name][1] for name in ("min", "max", "median"))
        text = f"{column.label}{setting_of(result)} runs from {low} to {high}, with a median of {median}."
        if not cells["outliers"][0]:
            return f"{text} It has no outliers.", [result]
        self.advice.append(f"Look at the outliers in {column.label} before relying on its average.")
        return f"{text} Outliers: {cells['outliers'][1]}.", [result]

    def _correlations(self) -> Steps[tuple[str, list[Result]]]:
        measures = [column for column in self._table.measures if self._table.profiles[column.name].distinct > 1]
        result = yield from self._query(
            "statistics", {"analysis": "correlation", "columns": [c.name for c in measures[:MAX_CORRELATED]]}
        )
        return narrate_test(result, result.preview[:2], setting_of(result)), [result]

    def _trend(self) -> Steps[tuple[str, list[Result]]]:
        focus = self._focus
        result = yield from self._query("chart", {"kind": "line"}, show=focus.amounts[0].formula, by=focus.period)
        return narrate(self._workspace, result, replace(PLAIN, lead="course")).text, [result]

    def _drivers(self) -> Steps[tuple[str, list[Result]]]:
        found = []
        for label in self._focus.labels:
            found.append((yield from self._change_by(label)))
        # The split whose groups differ most comes nearest to explaining the change.
        found.sort(key=lambda pair: -_unevenness(pair[1]))
        return " ".join(text for text, _ in found), [result for _, result in found]

    def _change_by(self, split: Column) -> Steps[tuple[str, Result]]:
        focus = _with_period_before(self._focus)
        totals = yield from self._query(
            where=focus.where, show=focus.amounts[0].formula, by=[focus.period, name_of(split)]
        )
        (period, label, value), ends = totals.columns, self._latest_periods(totals)
        condition = writing.condition(period.name, "=", ends)
        both = yield from self._call("filter", "Only the last two whole periods.", source=totals.name, where=condition)
        # A group with no rows in a period sold nothing then, but has no average.
        cell = (
            "SUM($v) FILTER (WHERE $p = ($edge))"
            if value.function in AVERAGES
            else "COALESCE(SUM($v) FILTER (WHERE $p = ($edge)), 0)"
        )
        earlier, later = (
            build(cell, v=value, p=period, edge=select(both.name, build(f"{f}($p)", p=period))) for f in ("MIN", "MAX")
        )
        outputs = (
            named(earlier, "earlier"),
            named(later, "later"),
            named(build("$b - $a", a=earlier, b=later), "change"),
        )
        sql = select(both.name, label, *outputs).group_by("1").order_by("ABS(change) DESC", "1").limit(LEADERS)
        result = yield from self._call("sql", f"Now the change for each {label.label}.", query=render(sql))
        start, end = (format_cell(cell, period) for cell in ends)
        title = f"Change in {value.label}, {start} to {end}"
        yield Call(
            "chart",
            {"source": result.name, "kind": "bar", "x": label.name, "y": "change", "title": title},
            "I will draw it.",
        )
        name, *figures = (
            format_cell(cell, c) for cell, c in zip(result.preview[0], (label, value, value, value), strict=True)
        )
        if not result.preview[0][3]:
            return f"No {label.label} changed from {start} to {end}.", result
        if value.function in AVERAGES and 1 < result.rows < LEADERS and _unevenness(result) < EVEN:
            return f"From {start} to {end}, the change was much the same for every {split.label}.", result
        self.advice.append(f"Ask what happened with {name} between {start} and {end}: the data shows where, not why.")
        what = lowered(value.label)
        move = f"went from {figures[0]} to {figures[1]}, a change of {figures[2].replace('%', ' percentage points')}"
        return f"From {start} to {end}{setting_of(totals)}, {name} moved furthest: its {what} {move}.", result

    def _latest_periods(self, totals: Result) -> list[Any]:
        period, date = totals.columns[0], self._focus.date
        query = (
            select(totals.name, period).distinct().where(build("NOT $p IS NULL", p=period)).order_by("1 DESC").limit(3)
        )
        starts = [row[0] for row in self._workspace.fetch(query)]
        profile = self._workspace.profile(date) if date else None
        if len(starts) > 2 and profile and period.period not in ("", "day"):
            last = [Period.around(starts[0], period.period)]
            starts = (
                starts[1:] if partial_period_notes(profile.low, profile.high, profile.distinct, last, "") else starts
            )
        if len(starts) < 2:
            raise QueryError("There is only one period, so there is no change to explain.")
        return starts[1::-1]


def _unevenness(changes: Result) -> float:
    """How far the groups' changes lie apart, as a share of the largest."""
    moves = [float(row[3]) for row in changes.preview if row[3] is not None]
    return (max(moves) - min(moves)) / max(map(abs, moves)) if any(moves) else 0


def _with_period_before(focus: Focus) -> Focus:
    """ "The drop in March" sets March against February."""
    period = named_period(focus.where)
    if not period or period.grain not in ("day", "month", "quarter") or not focus.mentions.kinds & {"growth", "why"}:
        return focus
    return replace(
        focus,
        where=focus.where.replace(f"'{period.code}'", f"'{period.back(1).code}', '{period.code}'"),
        grain=period.grain,
    )


def _leader(result: Result) -> str:
    (label, *_, value), rows = result.columns, [[row[0], row[-1]] for row in result.preview]
    top = [row for row in rows if row[1] == rows[0][1]]
    names = [f"{label.label} " * label.numeric + format_cell(row[0], label) for row in top[:5]] + ["others"] * (
        len(top) > 5
    )
    what = lowered(value.label)
    verb = "leads" if len(top) == 1 else "share the lead"
    return f"{listed(names)} {verb} by {what}{setting_of(result)}, with {format_cell(rows[0][1], value)}."
