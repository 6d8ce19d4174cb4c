"""Explain a change: the two periods' figures, and the members that account for the difference."""

from tabletrace.workspace import QueryError, listed

from ..base import Outcome
from ..prose import Prose
from .contributors import Comparison, Contributors
from .effects import effects_of
from .splits import Split, Splitter
from .study import Study, label_column, number_column
from .timeline import Timeline, Window
from .two_periods import Step, Variation, figures_in, periods_to_compare, variation_of, windows_for
from .wording import capital, percentage
from .writeup import Insight

TITLE = "Explain a change"
OTHER_SPLITS = 5


def run(study: Study) -> Outcome:
    timeline, measure = Timeline(study), study.measure()
    before, after = windows_for(study, timeline, list(periods_to_compare(study, timeline, measure)))
    study.overall(measure, timeline.during(before, after))
    figures = figures_in(study, timeline, [measure], [before, after])
    for window, (_, value) in zip((before, after), figures.rows, strict=True):
        if value is None:
            raise QueryError(f"There is no {measure.name}{study.setting} for {window}, so there is nothing to compare.")
    step = Step(figures, measure, (0, 1), (1, 1))
    comparison = Comparison(study, timeline, before, after, step)
    variation = variation_of(study, timeline, step, before, after)
    headline = _headline(comparison)
    opening = _opening(comparison, headline, variation)
    splits = Splitter(study, timeline, measure, before, after).splits(step.values)
    splits = [split for split in splits if split.parts.change.any()]
    effects = [insight for insight in [effects_of(comparison, splits)] if insight]
    if not splits:
        return _unsplit(comparison, headline, opening, effects)
    others = _other_splits(comparison, splits[1:])
    leading = Contributors(comparison, splits[0])
    split, noun = leading.split, step.noun if step.change else "change"
    is_real = bool(split.standouts) and split.is_tested
    heading = f"{leading.names} {'made up most' if leading.is_most else 'made up the largest part'} of the {noun}"
    if not split.standouts:
        heading += ", but nothing marks it as the cause"
    advice = f"Ask what changed for {leading.names} {after.inside}: the data shows where the {noun} was, not why."
    text = f"{leading.largest()}{leading.following()} {leading.against_the_rest()}"
    if study.arguments.by:
        # "Which segment drove it" wants the segment before the caveats.
        opening.text = study.pen.prose(headline)
        caveats = " ".join(_caveats(comparison, variation)).replace("That is", f"The {noun} as a whole is", 1)
        text = f"{text} {caveats}".strip()
    main = study.insight(heading, text, leading.sheet, leading.chart, advice if is_real else "")
    if variation and step.change and not is_real:
        opening.advice = _advice_on_the_whole(comparison, variation)
    return study.outcome(
        leading.sheet,
        leading.chart,
        [headline, leading.largest(), _conclusion(leading, variation)],
        title=TITLE,
        insights=[opening, main, *effects, *others],
        method=_method(comparison, splits),
        segment=split.dimension.condition(*(split.members[at] for at in split.leaders)) if is_real else "",
        segment_name=leading.names if is_real else "",
        pinned=_pinned(study, after),
    )


def _pinned(study: Study, after: Window) -> dict[str, str]:
    """A period that was picked by its direction might be another one within a segment."""
    is_picked = study.arguments.direction and not study.arguments.period and after.period.count == 1
    return {"period": after.period.code} if is_picked and after.period.grain != "week" else {}


def _headline(comparison: Comparison) -> str:
    study, step = comparison.study, comparison.step
    subject = capital(step.measure.subject) + study.aside
    was, now = step.sheet.cite(0, 1), step.sheet.cite(1, 1)
    if not step.change:
        return f"{subject} did not change: it was {now} both {comparison.before.inside} and {comparison.after.inside}."
    denied = study.arguments.direction not in ("", step.noun)
    moved = f"did not {study.arguments.direction}: it {step.verb}" if denied else step.verb
    by = f"{step.amount()} ({step.size()})" if step.has_percentage else step.amount()
    return f"{subject} {moved} by {by}, from {was} {comparison.before.inside} to {now} {comparison.after.inside}."


def _caveats(comparison: Comparison, variation: Variation | None) -> list[str]:
    return list(filter(None, [variation.sentence if variation and comparison.step.change else "", per_day(comparison)]))


def _opening(comparison: Comparison, headline: str, variation: Variation | None) -> Insight:
    study, step = comparison.study, comparison.step
    heading = f"{step.measure.subject} {step.verb} {comparison.after.inside}"
    if variation and step.change:
        heading += f", {'within' if variation.is_usual else 'beyond'} its usual variation"
    sentences = [headline, *_caveats(comparison, variation)]
    chart = variation.course.chart("line", 0, 1) if variation else step.sheet.chart("bar", 0, 1)
    return study.insight(heading, " ".join(sentences), step.sheet, chart)


def per_day(comparison: Comparison) -> str:
    """Where the lengths of the periods account for a good part of the change."""
    step, spacing = comparison.step, comparison.timeline.spacing
    (was, now), days = step.values, [window.days for window in (comparison.before, comparison.after)]
    if not (step.measure.is_total and step.measure.adds_over_time and step.has_percentage and step.change):
        return ""
    if 6.8 < spacing < 7.2 and comparison.after.period.grain == "month":
        return "The dates are a week apart, so some months hold five of them and others four."
    daily = (now / days[1]) / (was / days[0]) - 1
    if spacing > 3 or abs(daily - step.change / was) < 0.25 * abs(step.change / was):
        return ""
    cells = [step.sheet.cell(row, 1) for row in (1, 0)]
    working = f"({step.sheet.shown(1, 1)} ÷ {days[1]} days) ÷ ({step.sheet.shown(0, 1)} ÷ {days[0]} days) − 1"
    size = step.sheet.pen.figure(percentage(abs(100 * daily)), *cells, working=working)
    moved = f"{'fell' if daily < 0 else 'rose'} {size}" if round(daily, 6) else "did not change"
    return f"The periods differ in length: per day, it {moved}."


def _conclusion(leading: Contributors, variation: Variation | None) -> str:
    split = leading.split
    if split.standouts or not split.is_tested:
        return leading.verdict()
    usual = ", and the change is within the usual variation" if variation and variation.is_usual else ""
    return f"No segment moved out of step with the rest by more than chance{usual}, so the data shows no single cause."


def _advice_on_the_whole(comparison: Comparison, variation: Variation) -> str:
    noun, grain = comparison.step.noun, comparison.after.period.grain
    if variation.is_usual:
        return f"Do not act on this {noun} alone: it is within the usual swing from one {grain} to the next."
    return f"Look for something that touched all segments {comparison.after.inside}, including a gap in the records."


def _other_splits(comparison: Comparison, splits: list[Split]) -> list[Insight]:
    """The same change seen by the other dimensions."""
    study, measure, splits = comparison.study, comparison.step.measure, splits[:OTHER_SPLITS]
    if not splits or not comparison.step.change:
        return []
    rows, behind = [], []
    for split in splits:
        at, dimension = split.leaders[0], split.dimension
        amount, size = float(split.parts.change[at]), round(100 * float(split.parts.size[at]), 1)
        rows.append(
            [capital(dimension.name), dimension.label(split.members[at]), amount, comparison.share_of(amount), size]
        )
        behind.append(f"{comparison.both} AND {dimension.condition(split.members[at])}")
    columns = [
        label_column("split by"),
        label_column("largest contributor"),
        measure.difference("Effect on the whole" if measure.weight else "Change"),
        number_column("share of the change", "%"),
        number_column("share of the weight" if measure.weight else "share before", "%"),
    ]
    sheet = study.sheet("The largest contributor in each other split", columns, rows, splits[0].grid, behind)
    marked = [at for at, split in enumerate(splits) if split.standouts and split.is_tested][:2]
    if not marked:
        names = listed([split.dimension.name for split in splits], "or")
        if not splits[0].is_tested:
            return [study.insight("How the change looks in the other splits", f"It was also split by {names}.", sheet)]
        text = f"Split by {names}, no group moved out of step with the rest by more than chance would explain."
        return [study.insight("Nothing stands out in the other splits", text, sheet)]
    called = [splits[at].dimension.called(splits[at].members[splits[at].leaders[0]]) for at in marked]
    said = [f"{name} ({sheet.cite(at, 2)})" for name, at in zip(called, marked, strict=True)]
    text = f"It also shows in {listed(said)}. Each split covers the same rows, so these overlap and cannot be added."
    return [study.insight(f"The {comparison.step.noun} also shows in {listed(called)}", text, sheet)]


def _unsplit(comparison: Comparison, headline: str, opening: Insight, effects: list[Insight]) -> Outcome:
    study, step = comparison.study, comparison.step
    why = f"No label splits {step.measure.subject} into parts that add up to it, so no segment can be named."
    why = why if step.change else "No segment accounts for any change."
    opening.text = Prose.joined([opening.text, study.pen.prose(why)])
    figures = figures_in(study, comparison.timeline, [step.measure], [comparison.before, comparison.after])
    return study.outcome(figures, opening.chart, [headline, why], title=TITLE, insights=[opening, *effects])


def _method(comparison: Comparison, splits: list[Split]) -> str:
    names = listed([split.dimension.name for split in splits])
    text = f"{comparison.after.label} is set against {comparison.before}, by {comparison.timeline.name}"
    text += f", and split by {names}."
    if not splits[0].is_tested:
        return text
    return (
        f"{text} A group stands out only if its move differs from the rest's by more than the day-to-day or earlier"
        " variation explains, allowing for the number of groups tested."
    )
