"""Cohorts: of those who first came in each period, how many came back in each later one."""

from dataclasses import dataclass

import numpy as np
from scipy import stats
from sqlglot import exp

from tabletrace.query import Compiled, Period, writing
from tabletrace.workspace import Column, QueryError, Row, build, listed, name_words, named, singular

from ..base import Outcome
from .defaults import CUSTOMERS, Dimension, member_key
from .measure import Measure
from .study import Numbers, Sheet, Study, label_column, number_column, unsorted
from .timeline import Timeline, Window
from .wording import capital, plural

TITLE = "Cohorts"
MOST_COHORTS = 36
MILESTONES = {"day": (1, 7, 30), "week": (1, 4, 12), "month": (1, 3, 6, 12), "quarter": (1, 2, 4), "year": (1, 2)}
FALSE_ALARMS = 0.01


@dataclass(frozen=True)
class Triangle:
    cohorts: list[Period]
    active: Numbers
    """By cohort, and by periods since its first. NaN where that is not over yet."""
    cells: Numbers
    """What is shown: the percentage active, or the figure asked for."""


def run(study: Study) -> Outcome:
    study = _on_their_rows(study)
    timeline, arguments = Timeline(study), study.arguments
    key = study.dimension(arguments.by[0]) if arguments.by else member_key(study.workspace, study.rows, CUSTOMERS)
    if not key or arguments.by[1:]:
        raise QueryError("Cohorts need the one column that says whose row it is, such as the customer.")
    measure = study.measure() if arguments.show else None
    if measure and not (measure.is_total and measure.adds_over_time):
        raise QueryError(f"Cohorts can show a total, or the share who return, but not {measure.subject}.")
    grain, things = timeline.grain(3, finest="week"), plural(key.name)
    known = f"{writing.condition(key.formula, 'not_blank')} AND {writing.condition(timeline.formula, 'not_blank')}"
    used = study.overall(measure or study.measure("count(*)"), known).rows_used or 0
    if skipped := int(study.scan("all rows", ["count(*)"]).values[0]) - used:
        study.note(f"Rows with no {key.name} or no date are in no cohort: {skipped:,}.")
    visits = study.compiled([measure.formula if measure else "count(*)"], [key.formula, timeline.key(grain)], [known])
    triangle = _triangle(study, timeline, visits, grain, measure)
    if not np.nansum(triangle.active[:, 1:]):
        raise QueryError(f"No {key.name} has rows in more than one complete {grain}, so there is no return to follow.")
    study.note(f"The earliest cohort also holds any {things} from before the data starts.")
    tests = _Conditions(study, timeline, key, grain)
    value = measure.headed() if measure else number_column("active", "%")
    points = _points(study, triangle, value, visits, tests)
    title = f"{measure.name if measure else f'share of {things} active'}, by first {grain}"
    chart = points.chart("heatmap", 1, 0, capital(title), color=points.name(2))
    curve, said = _curve(study, triangle, visits, things, grain)
    table = _table(study, title, triangle, value, things, visits, tests)
    headline = f"Of the {things}{study.setting}, {listed(said)}."
    heading, contrast, advice = _contrast(triangle, points, measure is None, grain)

    text = f"{headline} {contrast} A blank is a {grain} that is not over yet."
    method = f"A cohort is the {things} whose first {timeline.name} lies in one {grain}. Active means having a row."
    insight = study.insight(heading, text, curve, chart, advice)
    return study.outcome(table, chart, [headline, contrast], title=TITLE, insights=[insight], method=method)


def _on_their_rows(study: Study) -> Study:
    """A list of customers shows no return. Their orders do."""
    workspace, arguments = study.workspace, study.arguments
    children = [workspace.tables[link.table] for link in workspace.relationships if link.parent == study.rows.name]
    dated = [child for child in children if any(column.temporal for column in child.columns)]
    is_list = not CUSTOMERS.isdisjoint(map(singular, name_words(study.rows.name)))
    if not (is_list and dated):
        return study
    return Study(workspace, arguments.model_copy(update={"source": max(dated, key=lambda child: child.rows).name}))


def _triangle(study: Study, timeline: Timeline, visits: Compiled, grain: str, measure: Measure | None) -> Triangle:
    member, period, figure = visits.columns[0], visits.columns[1], visits.columns[-1]
    first = named(build("MIN($period) OVER (PARTITION BY $member)", period=period, member=member), "_first")
    rows = exp.select("*", first).from_(unsorted(visits))
    outputs = (exp.column("_first"), exp.column(period.name), build("COUNT(*)"), build("SUM($x)::DOUBLE", x=figure))
    data = study.read(f"each cohort in each {grain}", exp.select(*outputs).from_(rows.subquery()).group_by("1", "2"))
    cells = {(start, at): rest for start, at, *rest in zip(*(c.to_pylist() for c in data.columns), strict=True)}
    periods, asked = timeline.complete(grain), timeline.asked()
    # The first period need not be whole: who came in it did come.
    periods = list(dict.fromkeys([Period.around(timeline.low, grain), *periods]))
    starts = timeline.starts(periods)
    places = [at for at, start in enumerate(starts) if (start, start) in cells]
    places = [at for at in places if not asked or (asked.start < periods[at].end and periods[at].start < asked.end)]
    if not places:
        raise QueryError(f"Nobody has a first row in a complete {grain}{f' of {Window.of(asked)}' if asked else ''}.")
    if places[MOST_COHORTS:]:
        study.note(f"Only the latest {MOST_COHORTS} of the {len(places)} cohorts are shown.")
    places = places[-MOST_COHORTS:]
    grid = np.full((len(places), min(len(periods) - places[0], MOST_COHORTS + 1), 2), np.nan)
    for row, place in enumerate(places):
        for since, start in enumerate(starts[place:][: grid.shape[1]]):
            grid[row, since] = [cell or 0 for cell in cells.get((starts[place], start), (0, 0))]
    active = grid[..., 0]
    return Triangle([periods[at] for at in places], active, grid[..., 1] if measure else 100 * active / active[:, :1])


@dataclass(frozen=True)
class _Conditions:
    study: Study
    timeline: Timeline
    key: Dimension
    grain: str

    def of(self, cohort: Period, since: int | None = None) -> str:
        kept = " AND ".join(f"({test})" for test in self.study.conditions)
        first = f"min({self.timeline.formula})" + (f" FILTER (WHERE {kept})" if kept else "")
        window = Window.of(cohort)
        test = f"during(per({first}, {self.key.formula}), '{window.first}', '{window.last}')"
        test += f" AND {writing.condition(self.key.formula, 'not_blank')}"
        return test if since is None else f"{test} AND {self.timeline.during(Window.of(cohort.back(-since)))}"


def _points(study: Study, triangle: Triangle, value: Column, visits: Compiled, tests: _Conditions) -> Sheet:
    """Everyone is active in their first period, which would only wash out the colours."""
    skip = 1 if value.unit == "%" else 0
    places = [(int(row), int(at)) for row, at in np.argwhere(np.isfinite(triangle.cells)) if at >= skip]
    rows = [[triangle.cohorts[row].start, since, triangle.cells[row, since]] for row, since in places]
    since = Column(name="", label=f"{capital(tests.grain)}s after the first", role="category")
    columns = [tests.timeline.period_column(tests.grain).but(label=f"First {tests.grain}"), since, value]
    behind = [tests.of(triangle.cohorts[row], at) for row, at in places]
    return study.sheet(f"each cohort in each later {tests.grain}", columns, rows, visits, behind)


def _table(
    study: Study, title: str, triangle: Triangle, value: Column, things: str, visits: Compiled, tests: _Conditions
) -> Sheet:
    grain, skip = tests.grain, 1 if value.unit == "%" else 0
    later = [value.but(label=f"{capital(grain)} {since}") for since in range(skip, triangle.cells.shape[1])]
    columns = [tests.timeline.period_column(grain).but(label=f"First {grain}"), number_column(things), *later]
    rows: list[Row] = [
        [cohort.start, triangle.active[at, 0], *triangle.cells[at, skip:]] for at, cohort in enumerate(triangle.cohorts)
    ]
    return study.sheet(title, columns, rows, visits, list(map(tests.of, triangle.cohorts)))


def _curve(study: Study, triangle: Triangle, visits: Compiled, things: str, grain: str) -> tuple[Sheet, list[str]]:
    """All cohorts together, each counted only where it has got that far."""
    active, rows = triangle.active, list[Row]()
    for since in [since for since in MILESTONES[grain] if since < active.shape[1]]:
        reached = np.isfinite(active[:, since])
        back, size = active[reached, since].sum(), active[reached, 0].sum()
        rows.append([f"{capital(grain)} {since}", 100 * back / size, back, size])
    columns = [label_column("after the first"), number_column("active", "%"), number_column(f"active {things}")]
    sheet = study.sheet("all cohorts together", [*columns, number_column("out of")], rows, visits)
    said = [f"{sheet.cite(0, 1)} were active again in the {grain} after their first"]
    return sheet, said + [f"{sheet.cite(at, 1)} in {str(rows[at][0]).lower()}" for at in range(1, len(rows))]


def _contrast(triangle: Triangle, points: Sheet, shows_shares: bool, grain: str) -> tuple[str, str, str]:
    """A heading, a sentence and any advice on the cohort that differs most in its first return."""
    reached = np.nonzero(np.isfinite(triangle.active[:, 1]))[0]
    back, size = triangle.active[reached, 1], triangle.active[reached, 0]
    if len(reached) < 2:
        return "There are too few cohorts to compare", f"Only one cohort has had a whole {grain} since.", ""
    draws = stats.hypergeom(size.sum(), back.sum(), size)
    chances = 2 * np.minimum(draws.cdf(back), draws.sf(back - 1))
    at = int(chances.argmin())
    gap = back[at] / size[at] - (back.sum() - back[at]) / (size.sum() - size[at])
    if chances[at] >= FALSE_ALARMS / len(reached) or abs(gap) < 0.02:
        return "The cohorts return at much the same rate", "No cohort's first return differs by more than chance.", ""
    cohort = triangle.cohorts[reached[at]]
    name, how = Window.of(cohort), "less" if gap < 0 else "more"
    row = next(place for place, cells in enumerate(points.rows) if cells[:2] == [cohort.start, 1])
    share = f": {points.cite(row, 2)} in the {grain} after" if shows_shares else ""
    sentence = f"The cohort of {name} came back {how} than the others, beyond chance{share}."
    if not reached[at]:
        return "The earliest cohort differs, as it may hold older members", sentence, ""
    advice = f"Find out how those who first came {name.inside} were won, and what they met with."
    return f"The cohort of {name} came back {how} than the others", sentence, advice
