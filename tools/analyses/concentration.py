"""Concentration: how much of a total comes from the top few members."""

import math
from itertools import pairwise

import numpy as np

from tabletrace.workspace import QueryError, Row, format_number

from ..base import Outcome
from .defaults import CUSTOMERS, PRODUCTS, Dimension, dimensions_of, member_key
from .drivers import keep_to_period
from .measure import Measure
from .study import Grid, Numbers, Sheet, Study, label_column, number_column
from .wording import capital, percentage, plural

TITLE = "Concentration"
MEMBERS_DRAWN, MEMBERS_LISTED, SLICES = 30, 10, 10
USUAL_SHARE = 80
MOST_NEGATIVE = 0.05
"""Of the positive amounts. A few refunds leave shares meaningful; real losses do not."""


def run(study: Study) -> Outcome:
    keep_to_period(study)
    arguments, measure, key = study.arguments, study.measure(), _key(study)
    things = plural(key.name)
    whole = study.overall(measure).preview[0][-1]
    grid = study.scan(f"{measure.name} by {key.name}", [measure.formula], [key.formula])
    amounts = np.nan_to_num(grid.values[0])
    if measure.weight or whole is None or not np.isclose(amounts.sum(), float(whole), rtol=1e-9):
        raise QueryError(f"{capital(measure.subject)} does not add up over {things}, so they have no shares of it.")
    order = [int(at) for at in np.argsort(-amounts, kind="stable") if grid.members[0][at] is not None]
    ranked = amounts[order]
    _check(study, measure, key, ranked, float(whole))
    top = min(arguments.n or max(1, math.floor(len(order) * arguments.percent / 100 + 0.5)), len(order))
    running = 100 * np.cumsum(ranked) / ranked.sum()
    needed = int(np.argmax(running >= (arguments.share or USUAL_SHARE) - 1e-9)) + 1
    leaders = _leaders(study, measure, key, grid, order[:MEMBERS_LISTED], ranked)
    pareto = _pareto(study, measure, key, grid, order, ranked)
    chart = pareto.chart("bar", 0, 1, y2=pareto.name(3))
    table = _groups(study, measure, key, grid, order, ranked, [top, needed, len(order)])
    of = f"of {measure.subject}{study.setting}" + (f" with a known {key.name}" if len(order) < len(amounts) else "")
    which = f"top {format_number(arguments.percent, '%')} of {things} ({table.cite(0, 1)} of {table.cite(2, 1)})"
    if arguments.n:
        which = f"top {table.cite(0, 1)} of the {table.cite(2, 1)} {things}"
    sentences = [
        f"The {which} account for {table.cite(0, 4)} {of}: {table.cite(0, 3)} of {table.cite(2, 3)}.",
        f"It takes {table.cite(1, 1)} of the {table.cite(2, 1)} {things} ({table.cite(1, 2)}) to reach"
        f" {table.cite(1, 4)} {of if arguments.share else 'of it'}.",
    ][:: -1 if arguments.share else 1]
    largest = f"The largest is {leaders.rows[0][0]}, with {leaders.cite(0, 2)}."
    heading, advice = _verdict(measure, things, running)
    insight = study.insight(heading, " ".join([*sentences, largest]), leaders, chart, advice)
    method = (
        f"{capital(things)} with any rows are ranked by {measure.name}; a top percentage is rounded to whole {things}."
    )
    return study.outcome(table, chart, sentences, title=TITLE, insights=[insight], method=method)


def _key(study: Study) -> Dimension:
    workspace, rows, by = study.workspace, study.rows, study.arguments.by
    usual = [member_key(workspace, rows, CUSTOMERS), member_key(workspace, rows, PRODUCTS)]
    labels = sorted(dimensions_of(workspace, rows), key=lambda d: -getattr(workspace.profile(d.column), "distinct", 0))
    key = study.dimension(by[0]) if by else next(filter(None, [*usual, *labels]), None)
    if not key or by[1:]:
        raise QueryError("Concentration needs the one column whose members are ranked, such as the customer.")
    return key


def _check(study: Study, measure: Measure, key: Dimension, ranked: Numbers, whole: float) -> None:
    things = plural(key.name)
    if len(ranked) < 2:
        raise QueryError(f"There are not two {things}{study.setting} to rank.")
    if ranked.sum() <= 0 or -ranked[ranked < 0].sum() > MOST_NEGATIVE * ranked[ranked > 0].sum():
        raise QueryError(f"Many {things} have a negative {measure.name}, so shares of the total mean nothing.")
    if negative := int((ranked < 0).sum()):
        study.note(f"Shares are of the net total. {capital(things)} with a negative {measure.name}: {negative:,}.")
    if not np.isclose(ranked.sum(), whole, rtol=1e-9):
        left = percentage(100 * (1 - ranked.sum() / whole))
        study.note(f"Rows with no {key.name} hold {left} of {measure.subject}, and are left out of the shares.")


def _among(measure: Measure, key: Dimension, study: Study, first: int, last: int) -> str:
    """The rows of those ranked after `first`, through `last`."""
    kept = " AND ".join(f"({test})" for test in [*study.conditions, f"{key.formula} IS NOT NULL"])
    top = f"top({key.formula}, ({measure.formula}) FILTER (WHERE {kept})"
    return f"{top}, {last})" + (f" AND NOT {top}, {first})" if first else "")


def _leaders(study: Study, measure: Measure, key: Dimension, grid: Grid, order: list[int], ranked: Numbers) -> Sheet:
    shares = 100 * ranked / ranked.sum()
    members = [grid.members[0][at] for at in order]
    rows: list[Row] = [[key.label(m), ranked[at], shares[at], shares[: at + 1].sum()] for at, m in enumerate(members)]
    columns = [label_column(key.name, key), measure.headed(), number_column("share", "%")]
    title = f"{measure.name} by {key.name}, largest first"
    behind = [key.condition(member) for member in members]
    return study.sheet(title, [*columns, number_column("running share", "%")], rows, grid, behind)


def _pareto(study: Study, measure: Measure, key: Dimension, grid: Grid, order: list[int], ranked: Numbers) -> Sheet:
    """A bar for each member, or of many, for each tenth of them."""
    if len(order) <= MEMBERS_DRAWN:
        return _leaders(study, measure, key, grid, order, ranked)
    edges = [math.floor(len(order) * at / SLICES + 0.5) for at in range(SLICES + 1)]
    rows, behind, step = list[Row](), list[str](), 100 // SLICES
    for at, (first, last) in enumerate(pairwise(edges)):
        amount, label = ranked[first:last].sum(), f"{at * step}–{(at + 1) * step}%" if at else f"Top {step}%"
        rows.append([label, amount, 100 * amount / ranked.sum(), 100 * ranked[:last].sum() / ranked.sum()])
        behind.append(_among(measure, key, study, first, last))
    columns = [label_column(f"{plural(key.name)}, largest first", key), measure.headed(), number_column("share", "%")]
    title = f"{measure.name} by each tenth of {plural(key.name)}"
    return study.sheet(title, [*columns, number_column("running share", "%")], rows, grid, behind)


def _groups(
    study: Study, measure: Measure, key: Dimension, grid: Grid, order: list[int], ranked: Numbers, sizes: list[int]
) -> Sheet:
    things, arguments = plural(key.name), study.arguments
    labels = [
        f"Top {sizes[0]:,}" if arguments.n else f"Top {format_number(arguments.percent, '%')}",
        f"Fewest to reach {format_number(arguments.share or USUAL_SHARE, '%')}",
        "All",
    ]
    rows: list[Row] = [
        [label, size, 100 * size / len(order), ranked[:size].sum(), 100 * ranked[:size].sum() / ranked.sum()]
        for label, size in zip(labels, sizes, strict=True)
    ]
    columns = [label_column("group"), number_column(things), number_column(f"share of {things}", "%"), measure.headed()]
    behind = [_among(measure, key, study, 0, size) for size in sizes]
    title = f"Concentration of {measure.name} among {things}"
    return study.sheet(title, [*columns, number_column(f"share of {measure.name}", "%")], rows, grid, behind)


def _verdict(measure: Measure, things: str, running: Numbers) -> tuple[str, str]:
    """By the share of the top fifth, whatever share was asked about."""
    fifth = float(np.interp(0.2 * len(running), range(len(running) + 1), [0, *running]))
    if fifth > 50:
        advice = f"Watch the largest {things} closely: losing a few of them would show in {measure.subject}."
        return f"A fifth of {things} account for most of {measure.subject}", advice
    if fifth > 35:
        return f"The larger {things} weigh more, but no few of them dominate {measure.subject}", ""
    return f"The {things} share {measure.subject} fairly evenly", ""
