"""Review a period: the main figures against the period before and a year before, and the biggest movers."""

from contextlib import suppress

from tabletrace.workspace import QueryError, listed

from ..base import Outcome
from .change import per_day
from .contributors import Comparison, Contributors
from .defaults import formula_of, looked_up, noun_of, quantity_of, words_of
from .measure import Measure
from .splits import Splitter
from .study import Sheet, Study
from .timeline import Timeline, Window, year_before
from .two_periods import Step, figures_in, periods_to_compare, variation_of, windows_for
from .wording import capital, plural
from .writeup import Insight

TITLE = "Review a period"
MOST_FIGURES = 5
RECEIPTS = ("order", "invoice", "transaction", "booking")


def run(study: Study) -> Outcome:
    timeline = Timeline(study)
    measures = _measures(study)
    earlier, period = periods_to_compare(study, timeline, measures[0])
    timeline.covered(period)
    others = [
        p for p in dict.fromkeys([year_before(period), earlier]) if p.end > timeline.low and p.start <= timeline.high
    ]
    # A stub of the year before would cut every period down to it.
    others = [p for p in others if p == earlier or (timeline.covered(p).is_whole and p.end <= earlier.start)]
    windows = windows_for(study, timeline, [*others, period])
    study.overall(measures[0], timeline.during(*windows))
    figures = figures_in(study, timeline, measures, windows)
    if figures.rows[-1][1] is None:
        raise QueryError(f"There is no {measures[0].name}{study.setting} for {windows[-1]}.")
    headline = _standing(figures, measures[0], 1, windows, f"{study.setting} {windows[-1].inside}")
    rest = [
        _standing(figures, m, at, windows) for at, m in enumerate(measures[1:], 2) if figures.rows[-1][at] is not None
    ]
    heading, remarks, movers, leading = f"The figures for {windows[-1]}", list[str](), list[Insight](), None
    if len(windows) == 1 or figures.rows[-2][1] is None:
        remarks = ["The data has no earlier period to set it against."]
    else:
        step = Step(figures, measures[0], (len(windows) - 2, 1), (len(windows) - 1, 1))
        comparison = Comparison(study, timeline, windows[-2], windows[-1], step)
        variation = variation_of(study, timeline, step, *windows[-2:]) if step.change else None
        heading = f"{step.measure.subject} {step.verb} {windows[-1].inside}"
        if variation:
            heading += f", {'within' if variation.is_usual else 'beyond'} its usual variation"
            remarks = [variation.sentence.replace("That is", f"The {step.noun} on {windows[-2]} is", 1)]
        remarks.append(per_day(comparison))
        splits = Splitter(study, timeline, step.measure, *windows[-2:]).splits(step.values)
        if splits and splits[0].parts.change.any():
            leading = Contributors(comparison, splits[0])
            movers = [_movers(comparison, leading)]
    whole = _whole_period(study, timeline, measures[0], windows[-1])
    # Kept again, so that it is the final result and carries every note.
    behind = list(map(timeline.during, windows))
    fed_by = study.compiled([measures[0].formula], where=[timeline.during(*windows)])
    table = study.sheet(figures.result.title, figures.result.columns, figures.rows, fed_by, behind)
    chart = table.chart("bar", 0, 1, f"{capital(measures[0].name)} in each period")
    opening = study.insight(heading, " ".join(filter(None, [*whole, headline, *remarks, *rest])), table, chart)
    lead = [headline, _biggest(windows[-2], leading)] if leading else [headline]
    method = f"{windows[-1].label} is set against {listed(list(map(str, windows[-2::-1])))}, by {timeline.name}."
    insights = [opening, *movers]
    return study.outcome(
        table, chart, [*whole, *lead], title=TITLE, insights=insights, method=method if windows[1:] else ""
    )


def _whole_period(study: Study, timeline: Timeline, measure: Measure, compared: Window) -> list[str]:
    """Its own figure, where it had to be cut down to an earlier period's days."""
    covered = timeline.covered(compared.period)
    if covered == compared:
        return []
    figure = figures_in(study, timeline, [measure], [covered]).cite(0, 1)
    return [f"{capital(measure.subject)} came to {figure}{study.setting} {covered.inside}."]


def _measures(study: Study) -> list[Measure]:
    """Those asked for. A single total comes with the volume and the count behind it."""
    asked = [study.measure(formula) for formula in study.arguments.show[:MOST_FIGURES]] or [study.measure()]
    if asked[1:] or not asked[0].is_total:
        return asked
    quantity = quantity_of(study.workspace, study.rows)
    for formula in [*([f"sum({formula_of(quantity)})"] if quantity else []), _count(study)]:
        with suppress(QueryError):
            asked.append(study.measure(formula))
    return list({measure.formula: measure for measure in reversed(asked)}.values())[::-1]


def _count(study: Study) -> str:
    """Of orders where the rows are their lines."""
    if noun_of(study.workspace, study.rows) == "row":
        ids = [c for near in looked_up(study.workspace, study.rows)[:1] for c in near.columns if c.role == "id"]
        for column, noun in ((column, noun) for column in ids for noun in RECEIPTS if noun in words_of(column)):
            return f'count(DISTINCT {formula_of(column)}) AS "number of {plural(noun)}"'
    return "count(*)"


def _standing(figures: Sheet, measure: Measure, column: int, windows: list[Window], when: str = "") -> str:
    last, said = len(windows) - 1, []
    for row in [row for row in reversed(range(last)) if figures.rows[row][column] is not None]:
        step = Step(figures, measure, (row, column), (last, column))
        moved = f"{'down' if step.change < 0 else 'up'} {step.size()} on" if step.change else "level with"
        said.append(f"{moved} {windows[row]}" + (f" ({figures.cite(row, column)})" if when else ""))
    return f"{capital(measure.subject)} came to {figures.cite(last, column)}{when}{', ' if said else ''}{listed(said)}."


def _biggest(before: Window, leading: Contributors) -> str:
    split = leading.split
    called = split.dimension.called(split.members[split.leaders[0]])
    return f"Against {before}, the biggest mover is {called}, {leading.amount(split.leaders[0])}."


def _movers(comparison: Comparison, leading: Contributors) -> Insight:
    split, dimension = leading.split, leading.split.dimension
    last = split.order[-1]
    text = f"{_biggest(comparison.before, leading)} {leading.against_the_rest()}"
    if split.along[last] < 0:
        text += f" {dimension.label(split.members[last])} went furthest the other way, {leading.amount(last)}."
    is_real = bool(split.standouts) and split.is_tested
    advice = f"Ask what changed for {leading.names} {comparison.after.inside}." if is_real else ""
    names = listed([dimension.label(split.members[at]) for at in split.leaders])
    heading = f"Among {plural(dimension.name)}, {names} moved most {comparison.after.inside}"
    return comparison.study.insight(heading, text, leading.sheet, leading.chart, advice)
