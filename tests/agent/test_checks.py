"""Correct answers in varied wording must pass the checks, and corrupted ones must not."""

import random
from collections import Counter

import pytest

from tabletrace.agent.answers.checks import verdict
from tabletrace.agent.events import Observation
from tabletrace.agent.run import Call, Finish, Run, Step
from tabletrace.tools import TOOLS

from ..conftest import chat_over

SUBJECTS = [
    ("region", "revenue"),
    ("product_category", "revenue"),
    ("region", "units_sold"),
    ("product_category", "units_sold"),
]
STYLES = [
    "{:,.2f}".format,
    "{:,.0f}".format,
    "{:.2f}".format,
    lambda v: f"{v / 1000:,.1f}k",
    lambda v: f"about {float(f'{v:.3g}'):,.0f}",
]
# a is the highest, b the second and z the lowest; A, B and Z are their figures.
WORDINGS = [
    "{a} has the highest {m}, at {A}, followed by {b} with {B}.",
    "{a} leads with {A}, while {z} trails at {Z}.",
    "The top performer is {a} ({A}); the weakest is {z} ({Z}).",
    "At {A}, {a} is the largest. {b} comes second with {B}.",
    "{m} was {A} for {a} and {Z} for {z}, the highest and the lowest respectively.",
    "Ranked from highest to lowest:\n1. {a}: {A}\n2. {b}: {B}",
    "**{a}** brought in the most ({A}), {gap} more than {z} ({Z}).",
    "{a} and {b} made {A} and {B} respectively, so {a} is the leader.",
    "{z} had the lowest {m} with {Z}, compared with {A} in {a}.",
    "With {A}, or {share} of the total, {a} is the biggest; {b} has {B}.",
    "{a} ({A}) is higher than {z} ({Z}) by {percent}.",
    "The highest {m} came from {a}: {A}. The lowest was {Z}, from {z}.",
    "{a} came out on top with {A}, well ahead of {z}, which managed only {Z}.",
    "Of all the groups, {a} sold the most, totalling {A}; {z} sold the least ({Z}).",
    "| Name | Value |\n|---|---|\n| {a} | {A} |\n| {b} | {B} |\n\n{a} is the best performer.",
    "- {a}: {A} (highest)\n- {b}: {B}\n- {z}: {Z} (lowest)",
    "{a} generated {A} in {m}, making it the strongest, whereas {z} was weakest at {Z}.",
    "The biggest contributor was {a} at {A}, about {share} of the total. Next was {b} ({B}).",
    "{z} lags behind with {Z}; {a} is first with {A}.",
    "{a} beat {b}, {A} to {B}.",
    "{A} came from {a}, the largest share, and {B} from {b}.",
    "Compared with {z} ({Z}), {a} ({A}) was {percent} higher, and it ranks first.",
    "{a} ranks highest. It recorded {A}, versus {B} for the runner-up, {b}.",
    "Most {m} came from {a} ({A}), and the gap to {z} is {gap}.",
    "{a} outsold {z} by {gap} ({A} vs {Z}).",
    "Unlike {z}, at just {Z}, {a} reached {A}, the maximum.",
]


def check(workspace, question, text, *calls):
    run = Run(workspace, question, [], TOOLS, 6, lambda _: None)
    for tool, arguments in calls:
        run.steps.append(step_for(workspace, tool, arguments))
    return verdict(run, Finish(text))


STEPS = {}


def step_for(workspace, tool, arguments):
    if (key := (id(workspace), tool, str(arguments))) not in STEPS:
        outcome = TOOLS[tool].call(workspace, arguments)
        STEPS[key] = Step(
            Call(tool, arguments), Observation(agent="agent", summary=outcome.summary, result=outcome.result)
        )
    return STEPS[key]


def grouped(group, measure, year=None):
    return "sql", {
        "query": f"SELECT {group}, sum({measure}) FROM sales{f' WHERE year(date) = {year}' * bool(year)} GROUP BY 1"
    }


def fields(totals, measure, style):
    (a, high), (b, second), *_, (z, low) = totals.sort_values(ascending=False).items()
    figures = {"A": style(high), "B": style(second), "Z": style(low), "gap": style(high - low)}
    ratios = {"share": f"{high / totals.sum():.1%}", "percent": f"{high / low - 1:.1%}"}
    return {"a": a, "b": b, "z": z, "m": measure.replace("_", " "), **figures, **ratios}


def cases(sales, shop, chance):
    """Each gives its kind of corruption, a question, and both answers with their steps."""
    for kind in ["invented", "swapped", "unit", "reversed", "dropped filter"] * 44:
        (group, measure), year = chance.choice(SUBJECTS), chance.choice([2024, 2025])
        style, wording = chance.choice(STYLES if measure == "revenue" else STYLES[:3]), chance.choice(WORDINGS)
        totals = sales[sales.date.dt.year == year].groupby(group)[measure].sum()
        right, step, wrong_step = fields(totals, measure, style), grouped(group, measure, year), None
        if kind == "invented":
            wrong = right | {"A": style(totals.max() * chance.uniform(1.03, 1.4))}
        elif kind == "swapped":
            other = "b" if "{b}" in wording else "z"
            wrong = right | {"a": right[other], other: right["a"]}
        elif kind == "unit":
            wrong = right | {"A": chance.choice(["{:,.2f}%", "{:,.0f} million", "{:,.0f}k"]).format(totals.max())}
        elif kind == "reversed":
            wrong = right | {"a": right["z"], "A": right["Z"], "z": right["a"], "Z": right["A"]}
        else:
            wrong, wrong_step = fields(sales.groupby(group)[measure].sum(), measure, style), grouped(group, measure)
        yield (
            kind,
            f"{right['m']} by {group} in {year}",
            (wording.format(**right), step),
            (wording.format(**wrong), wrong_step or step),
        )
    lines = shop["orders"].merge(shop["order_items"])
    for _ in range(30):
        status, style = chance.choice(["Delivered", "Returned", "Cancelled"]), chance.choice(STYLES[:3])
        wording = chance.choice(["Shipping came to {}.", "Those orders paid {} in fees.", "{} in total."])
        sql = f"SELECT sum(shipping_fee) FROM orders{{}} WHERE status = '{status}'"
        pair = [
            (
                wording.format(style(rows[rows.status == status].shipping_fee.sum())),
                ("sql", {"query": sql.format(join)}),
            )
            for rows, join in ((shop["orders"], ""), (lines, " JOIN order_items USING (order_id)"))
        ]
        yield "inflated join", f"shipping fees of {status} orders", *pair


def test_corrupted_answers_are_caught_and_correct_ones_pass(samples, sales, shop):
    missed, flagged, kinds = [], [], Counter()
    for kind, question, right, wrong in cases(sales, shop, random.Random(7)):
        kinds[kind] += 1
        if warnings := check(samples, question, *right).warnings:
            flagged.append((right[0], warnings))
        if not check(samples, question, *wrong).warnings:
            missed.append((kind, wrong[0]))
    print(f"{kinds.total()} pairs: {len(missed)} corrupted answers missed, {len(flagged)} correct ones flagged")
    assert kinds.total() >= 200
    assert len(missed) <= 0.05 * kinds.total(), missed
    assert len(flagged) <= 0.03 * kinds.total(), flagged


def test_a_figure_names_its_cell_or_shows_its_arithmetic(samples, sales):
    totals = sales.groupby("region").revenue.sum()
    text = f"West made {totals['West']:,.2f}, which is {totals['West'] - totals['South']:,.2f} more than South."
    answer = check(samples, "revenue by region", text, grouped("region", "revenue"))
    cell, gap = answer.figures
    assert samples.results[cell.cells[0].result].preview[cell.cells[0].row][0] == "West"
    assert (len(gap.cells), "−" in gap.working, answer.warnings) == (2, True, [])
    assert answer.reading == "Total revenue by region, from 2,000 rows of sales."


@pytest.mark.parametrize(
    "calls",
    [[], [("sql", {"query": "SELECT 4242.5"})], [("sql", {"query": "SELECT 4242.5 AS total FROM sales LIMIT 1"})]],
)
def test_no_query_and_bare_literals_are_no_evidence(samples, calls):
    assert "not in any result" in check(samples, "total revenue", "It is 4,242.50.", *calls).warnings[0]


def test_a_filtered_total_belongs_to_its_filter(samples, sales):
    total, step = (
        f"{sales[sales.region == 'East'].revenue.sum():,.2f}",
        ("sql", {"query": "SELECT sum(revenue) FROM sales WHERE region = 'East'"}),
    )
    assert check(samples, "revenue in the east", f"East made {total}.", step).warnings == []
    assert "figure for East" in check(samples, "revenue in the east", f"North made {total}.", step).warnings[0]
    assert "not the mean" in check(samples, "revenue in the east", f"The average is {total}.", step).warnings[0]
    assert "did not ask for" in check(samples, "total revenue", f"It is {total}.", step).warnings[0]


def test_a_word_of_a_header_makes_no_claim():
    with chat_over("builtin", plants="Site,Lead Time\nAsh,10\nElm,30\nAsh,12\nElm,32\n") as chat:
        step = "sql", {"query": "SELECT site, avg(lead_time) FROM plants GROUP BY 1"}
        lowest, leading = (
            check(chat._workspace, "average lead time by site", text, step).warnings
            for text in ("Ash has the lowest lead time, at 11.", "Ash leads in lead time, at 11.")
        )
    assert (lowest, leading) == ([], ["Ash is not the highest in r1."])


@pytest.mark.parametrize(
    ("text", "is_flagged"),
    [
        ("The correlation is 1. That is a perfect fit.", True),
        ("The correlation is 1 between x and y.", True),
        ("The correlation is 0.8.", False),
        ("The correlation is 0.8, in 1 row.", False),
    ],
)
def test_a_bare_one_is_neither_a_rounding_nor_the_size_of_a_summary(text, is_flagged):
    with chat_over("builtin", points="x,y\n1,1\n2,3\n3,2\n4,4\n") as chat:
        step = "sql", {"query": "SELECT corr(x, y) FROM points"}
        warnings = check(chat._workspace, "correlation of x and y", text, step).warnings
    assert warnings == ["1 is not in any result, and does not follow from one."] * is_flagged
