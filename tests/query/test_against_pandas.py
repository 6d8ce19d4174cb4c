"""Random queries, each worked out a second time with pandas."""

import random
from collections import Counter

import pandas as pd
import pytest

from tabletrace.query import Query, compile_query
from tabletrace.workspace import open_workspace

from .tables import load, plain, result_of, rows, rows_in, shop


@pytest.fixture(scope="module", params=[1, 2])
def data(request, tmp_path_factory):
    workspace, frames = open_workspace(tmp_path_factory.mktemp("shop")), shop(request.param)
    load(workspace, frames)
    yield workspace, frames, random.Random(request.param)
    workspace.close()


def random_condition(chance, tests, depth=2):
    """A formula, and the same as a function of a DataFrame."""
    if not depth or chance.random() < 0.35:
        return chance.choice(tests)
    (a, first), (b, second) = (random_condition(chance, tests, depth - 1) for _ in range(2))
    return chance.choice(
        [
            (f"({a}) and ({b})", lambda f: first(f) & second(f)),
            (f"({a}) or ({b})", lambda f: first(f) | second(f)),
            (f"not ({a})", lambda f: ~first(f) & has_rows_for(f, a)),
        ]
    )


def has_rows_for(frame, formula):
    """A blank is "not Web", but an order that is not there is not."""
    needed = pd.Series(True, frame.index)
    for table, columns in (("orders", ("channel", "freight", "day")), ("lines", ("product", "quantity"))):
        if f"{table}_row" in frame and any(column in formula for column in columns):
            needed &= frame[f"{table}_row"].notna()
    return needed


ON_ORDERS = [
    ("channel = 'Web'", lambda f: f.channel == "Web"),
    ("channel != 'shop'", lambda f: (f.channel != "Shop") & f.order_id.notna()),
    ("channel not in ('Web', 'Phone')", lambda f: ~f.channel.isin(["Web", "Phone"]) & f.order_id.notna()),
    ("freight >= 3", lambda f: f.freight >= 3),
    ("freight is null", lambda f: f.freight.isna()),
    ("during(day, '2024')", lambda f: f.day.dt.year == 2024),
    ("day <= '2023-09'", lambda f: f.day < "2023-10-01"),
]
ON_OTHERS = [
    ("country = 'Peru'", lambda f: f.country == "Peru"),
    ("product in ('Tea', 'Jam')", lambda f: f["product"].isin(["Tea", "Jam"])),
    ("quantity > 2", lambda f: f.quantity > 2),
]


def total(values):
    return values.sum(min_count=1)


def once(frame, table):
    return frame.dropna(subset=f"{table}_row").drop_duplicates(f"{table}_row")


def ratio(above, below):
    return above / below if pd.notna(below) and below else None


FIGURES = {
    "count(orders)": lambda f: len(once(f, "orders")),
    "sum(freight)": lambda f: total(once(f, "orders").freight),
    "avg(freight)": lambda f: once(f, "orders").freight.mean(),
    "median(freight)": lambda f: once(f, "orders").freight.dropna().median() if f.freight.notna().any() else None,
    "count(distinct channel)": lambda f: f.channel.nunique(),
    "rate(freight > 2)": lambda f: 100 * (once(f, "orders").freight.dropna() > 2).mean(),
    "sum(quantity * cost)": lambda f: total(f.quantity * f.cost),
    "sum(freight) / sum(quantity)": lambda f: ratio(total(once(f, "orders").freight), total(f.quantity)),
    "sum(freight) filter (where product = 'Tea')": lambda f: total(once(f[f["product"] == "Tea"], "orders").freight),
    "sum(credit)": lambda f: total(once(f, "customers").credit),
}


def joined(frames, with_every_customer):
    customers, orders, lines = (f.assign(**{f"{name}_row": range(len(f))}) for name, f in frames.items())
    with_customers = orders.merge(customers, on="customer_id", how="outer" if with_every_customer else "left")
    return with_customers.merge(lines, on="order_id", how="left")


def groups_of(frame, by):
    return list(frame.groupby(by, dropna=False)) if by else [((), frame)]


def test_each_figure_counts_each_row_of_its_own_table_once(data):
    workspace, frames, chance = data
    for _ in range(50):
        show, by = (
            chance.sample(list(FIGURES), 3),
            chance.sample(["channel", "country", "product"], chance.randint(0, 2)),
        )
        where, holds = random_condition(chance, ON_ORDERS + ON_OTHERS) if chance.random() < 0.8 else ("", None)
        frame = joined(frames, "sum(credit)" in show)
        kept = frame[holds(frame)] if holds else frame
        expected = [
            tuple(map(plain, (*keys, *(FIGURES[f](group) for f in show)))) for keys, group in groups_of(kept, by)
        ]
        query = Query(table="orders", show=show, by=by, where=where)
        assert Counter(rows(workspace, query=query)) == Counter(expected), query


def test_any_query_survives_storing_and_loading(data):
    workspace, _, chance = data
    for _ in range(15):
        where = random_condition(chance, ON_ORDERS + ON_OTHERS)[0]
        inner = Query(
            table="orders", show=[f'{chance.choice(list(FIGURES))} as "the ""figure"""'], by="country", where=where
        )
        stored = compile_query(workspace, inner).query
        assert compile_query(workspace, stored).query == stored
        outer = Query(table=stored, show="max(the_figure)")
        assert Query.model_validate_json(outer.model_dump_json()) == outer
        assert rows(workspace, query=stored) == rows(workspace, query=inner)


def test_rankings_keep_ties_and_leave_blanks_out(data):
    workspace, frames, chance = data
    orders = frames["orders"]
    for _ in range(20):
        (where, holds), limit, down = (
            random_condition(chance, ON_ORDERS, 1),
            chance.randint(1, 3),
            chance.random() < 0.5,
        )
        totals = orders[holds(orders)].groupby(["channel", "customer_id"], dropna=False).freight.sum(min_count=1)
        totals = totals.dropna().reset_index()
        ranks = totals.groupby("channel", dropna=False).freight.rank(method="min", ascending=not down)
        parts = {"table": "orders", "show": "sum(freight)", "by": "customer_id", "where": where, "limit": limit}
        order = "sum(freight) desc" if down else "sum(freight)"
        assert Counter(rows(workspace, **parts, order=order, within="channel")) == Counter(
            rows_in(totals[ranks <= limit])
        )
        overall = totals.groupby("customer_id").freight.sum()
        best = overall[overall.rank(method="min", ascending=not down) <= limit]
        assert Counter(rows(workspace, **parts, order=order)) == Counter(rows_in(best.reset_index()))


def test_figures_along_time_see_outside_the_period_and_across_gaps(data):
    workspace, frames, chance = data
    orders = frames["orders"].assign(month=lambda f: f.day.dt.to_period("M"))
    show = ["previous(count(*))", "change(count(*), 'year')", "growth(count(*))", "running(count(*))"]
    show += ["running(count(*), 'year')", "moving(count(*), 3)", "running(avg(freight))"]
    for _ in range(8):
        where, holds = chance.choice(ON_ORDERS[:4])
        start, by = chance.choice(["2023-01", "2023-07", "2024-03", "2024-12"]), chance.choice([[], ["channel"]])
        kept, expected = orders[holds(orders)], []
        for keys, group in groups_of(kept, by):
            counts = group.groupby("month").size()
            for month, now in counts[counts.index >= start].items():
                before, last_year, so_far = counts.get(month - 1), counts.get(month - 12), counts[counts.index <= month]
                figures = [
                    before,
                    now - last_year if last_year else None,
                    100 * (now - before) / before if before else None,
                ]
                figures += [so_far.sum(), so_far[so_far.index.year == month.year].sum()]
                figures.append(so_far[so_far.index > month - 3].sum() / 3 if month - 2 >= kept.month.min() else None)
                figures.append(group[group.month <= month].freight.mean())
                expected.append(tuple(map(plain, (month.start_time, *keys, *figures))))
        query = Query(
            table="orders", show=show, by=["period(day, 'month')", *by], where=f"{where} and day >= '{start}'"
        )
        assert Counter(rows(workspace, query=query)) == Counter(expected), query


def test_figures_at_another_level(data):
    workspace, frames, _ = data
    customers, orders, lines = frames.values()
    means = orders.groupby("channel", dropna=False).freight.transform("mean")
    firsts = orders[orders.day == orders.groupby("customer_id").day.transform("min")]
    spent = orders.groupby("customer_id").freight.sum(min_count=1)
    tea = lines[lines["product"] == "Tea"].order_id
    cases = [
        ("count(*)", "freight > per(avg(freight), channel)", (orders.freight > means).sum()),
        ("count(*)", "day = per(min(day), customer_id) and during(day, '2023-H1')", (firsts.day < "2023-07").sum()),
        ("avg(per(sum(freight), customer_id))", "", spent.mean()),
        (
            "sum(freight)",
            "top(customer_id, sum(freight), 2)",
            spent[spent.rank(method="min", ascending=False) <= 2].sum(),
        ),
        ("count(*)", "not has(lines, product = 'Tea')", (~orders.order_id.isin(tea)).sum()),
        ("share(sum(freight), channel = 'Web')", "", 100 * orders[orders.channel == "Web"].freight.sum() / spent.sum()),
    ]
    for show, where, value in cases:
        assert rows(workspace, table="orders", show=show, where=where) == [(plain(value),)], (show, where)
    without = rows(workspace, table="customers", show="customer_id", where="not has(orders)")
    assert without == rows_in(customers[~customers.customer_id.isin(orders.customer_id)][["customer_id"]])


def test_shares_are_of_the_true_total_when_a_row_falls_in_several_groups(data):
    workspace, frames, _ = data
    frame = joined(frames, False)
    expected = [
        (plain(keys[0]), plain(100 * total(once(g, "orders").freight) / frames["orders"].freight.sum()))
        for keys, g in groups_of(frame, ["product"])
    ]
    assert Counter(rows(workspace, table="orders", show="share(sum(freight))", by="product")) == Counter(expected)


def test_a_query_over_a_query_and_conditions_on_groups(data):
    workspace, frames, _ = data
    sizes = frames["orders"].groupby("customer_id").freight.agg(["size", "sum"])
    passing = sizes[(sizes["size"] >= 8) & (sizes["sum"] > sizes["sum"].mean())]
    inner = Query(
        table="orders",
        show=["count(*) as n", "sum(freight) as paid"],
        by="customer_id",
        having="n >= 8 and paid > avg(paid)",
    )
    assert rows(workspace, table=inner, show=["count(*)", "median(paid)"]) == [
        (len(passing), plain(passing["sum"].median()))
    ]
    assert result_of(workspace, table=inner, show="count(*)").query["table"]["having"] == "n >= 8 AND paid > avg(paid)"


@pytest.mark.parametrize(("by", "overlap"), [("product", True), ("channel", False)])
def test_groups_that_share_an_order_are_said_to_overlap(data, by, overlap):
    result = result_of(data[0], table="orders", show=["sum(freight)", "sum(quantity)"], by=by)
    assert any("the groups overlap" in note for note in result.notes) is overlap
