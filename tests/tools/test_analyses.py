"""Each analysis finds a cause that was planted, and none in noise."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from tabletrace.workspace import QueryError

from .generated import analyse, orders, subscribers

SEEDS = [1, 2, 3]


def in_march(frame):
    return frame.order_date.dt.strftime("%Y-%m") == "2024-03"


def table_of(workspace, outcome):
    result = outcome.result
    return pd.DataFrame(workspace.rows(result, result.rows), columns=[column.label for column in result.columns])


def monthly(values, start="2021-01-01"):
    return pd.DataFrame({"month": pd.date_range(start, periods=len(values), freq="MS"), "sales": np.round(values, 2)})


@pytest.mark.parametrize("seed", SEEDS)
def test_a_change_is_traced_to_the_region_that_lost_its_orders(workspace, seed):
    frame = orders(seed)
    frame = frame[~(in_march(frame) & (frame.region == "East") & (frame.order_id % 4 > 0))]
    outcome = analyse(workspace, frame, "change", period="2024-03")
    totals = frame.groupby([frame.order_date.dt.strftime("%Y-%m"), "region"]).revenue.sum()
    moves, table = totals["2024-03"] - totals["2024-02"], table_of(workspace, outcome)
    assert dict(zip(table.Region, table.Change, strict=True)) == approx(moves.to_dict())
    assert outcome.writeup.segment_name == "the region East"
    steps = [row[1] for row in outcome.chart.rows]
    assert (outcome.chart.kind, sum(steps[:-1])) == ("waterfall", approx(steps[-1]))


@pytest.mark.parametrize("show", ["revenue", "returned", "count(distinct order_id)"])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_change_in_noise_has_no_cause(workspace, seed, show):
    outcome = analyse(workspace, orders(seed, 6000), "change", period="2024-03", show=show)
    assert "within the usual variation, so the data shows no single cause" in outcome.writeup.lead[-1].text
    assert outcome.writeup.segment == ""


def test_a_fall_in_every_segment_is_beyond_the_usual_and_blames_none(workspace):
    frame = orders(4)
    outcome = analyse(workspace, frame[~(in_march(frame) & (frame.order_id % 2 > 0))], "change", period="2024-03")
    assert ("beyond the usual variation" in outcome.summary, outcome.writeup.segment) == (True, "")
    assert "The fall came mostly from volume" in [insight.heading for insight in outcome.writeup.insights]


def test_a_price_cut_is_told_from_volume(workspace):
    frame = orders(5)
    cut = in_march(frame) & (frame["product"] == "Desk")
    outcome = analyse(
        workspace, frame.assign(revenue=frame.revenue.mask(cut, frame.revenue / 2)), "change", period="2024-03"
    )
    effects = workspace.results[outcome.writeup.insights[2].table].preview
    assert {row[0]: row[1] for row in effects}["Price"] == approx(-frame.revenue[cut].sum() / 2)
    assert outcome.writeup.segment_name == "the product Desk"


def test_a_rate_that_falls_only_through_its_mix(workspace):
    def visits(month, device, count, won):
        return [(f"2025-0{month}-{1 + at % 28:02}", device, int(at < won)) for at in range(count)]

    rows = visits(1, "laptop", 800, 400) + visits(1, "phone", 200, 20)
    rows += visits(2, "laptop", 200, 100) + visits(2, "phone", 800, 80)
    frame = pd.DataFrame(rows, columns=["day", "device", "converted"])
    outcome = analyse(workspace, frame, "change", show="converted", period="2025-02")
    assert "fell by 24 percentage points, from 42% in January 2025 to 18% in February 2025" in outcome.summary
    assert "the mix by device took off 24 percentage points" in outcome.summary
    assert table_of(workspace, outcome)["Effect on the whole"].sum() == approx(-24)


def test_a_question_that_takes_a_fall_for_granted_is_put_right(workspace):
    frame = monthly([100, 90, 95, 120])
    assert (
        "did not fall: it rose by 25" in analyse(workspace, frame, "change", period="2021-04", direction="fall").summary
    )
    assert "from 100 in January 2021 to 90" in analyse(workspace, frame, "change", "u", direction="fall").summary


def test_a_review_compares_the_same_days_of_an_incomplete_month(workspace):
    frame = orders(6, 4000, days=435)
    table = table_of(workspace, analyse(workspace, frame, "review", period="this month"))
    early = frame[frame.order_date.dt.day <= 10]
    expected = early.groupby(early.order_date.dt.strftime("%Y-%m")).revenue.agg(["sum", "size"])
    assert list(table.Period) == ["1 to 10 March 2023", "1 to 10 February 2024", "1 to 10 March 2024"]
    assert table[["Revenue", "Number of orders"]].to_numpy() == approx(
        expected.loc[["2023-03", "2024-02", "2024-03"]].to_numpy()
    )


def test_a_review_names_a_planted_mover_and_advises_nothing_in_noise(workspace):
    frame = orders(7)
    assert [insight.advice for insight in analyse(workspace, frame, "review", period="2024-03").writeup.insights] == [
        "",
        "",
    ]
    boom = frame.assign(revenue=frame.revenue.mask(in_march(frame) & (frame.channel == "Shop"), frame.revenue * 2))
    movers = analyse(workspace, boom, "review", "u", period="2024-03").writeup.insights[1]
    assert ("Shop moved most" in movers.heading, "the channel Shop" in movers.advice) == (True, True)


@pytest.mark.parametrize("seed", SEEDS)
def test_drivers_are_found_and_ids_echoes_and_restatements_are_not(workspace, seed):
    frame, random = subscribers(seed), np.random.default_rng(seed + 100)
    left = random.random(len(frame)) < 0.1 + 0.25 * (frame.plan == "Pro") + 0.15 * (frame.age < 30)
    frame = frame.assign(
        churn=np.where(left, "Yes", "No"),
        state=np.where(left, "Closed", "Open"),
        churn_score=(left * 30 + random.normal(40, 15, len(frame))).round(),
        badge=np.where((frame.plan == "Pro") ^ (random.random(len(frame)) < 0.15), "Gold", "Grey"),
    )
    outcome = analyse(workspace, frame, "drivers", show="churn")
    table = table_of(workspace, outcome)
    assert (set(table.Factor), table.Factor[0]) == ({"Plan", "Age", "Badge"}, "Plan")
    pro = frame[frame.plan == "Pro"]
    assert list(table.iloc[0, 1:4]) == ["Pro", approx(100 * (pro.churn == "Yes").mean()), len(pro)]
    assert f"{left.sum():,} of 4,000 customers" in outcome.summary
    assert "Once plan is known, little is added by badge" in outcome.summary
    assert "restate the outcome: churn score and state" in outcome.summary


@pytest.mark.parametrize("show", ["churn", "spend"])
@pytest.mark.parametrize("seed", SEEDS)
def test_noise_has_no_clear_driver(workspace, seed, show):
    assert "There is no clear driver" in analyse(workspace, subscribers(seed), "drivers", show=show).summary


def visits(seed, weak=None):
    random, rows = np.random.default_rng(seed), []
    for customer in range(1200):
        first = customer % 8
        months = [first, *(m for m in range(first + 1, 8) if random.random() < (0.1 if first == weak else 0.4))]
        rows += [(f"C{customer}", pd.Timestamp(2024, m + 1, random.integers(1, 32 if m == 7 else 29))) for m in months]
    return pd.DataFrame(rows, columns=["customer", "day"])


def test_cohorts_match_pandas_and_leave_the_future_blank(workspace):
    frame = visits(1, weak=3)
    outcome = analyse(workspace, frame, "cohorts")
    month = frame.day.dt.month
    first = month.groupby(frame.customer).transform("min")
    counts = frame.groupby([first, month - first]).customer.nunique().unstack()
    shown = table_of(workspace, outcome).iloc[:, 2:].to_numpy(float)
    assert shown == approx(100 * counts.div(counts[0], axis=0).iloc[:, 1:].to_numpy(), nan_ok=True)
    assert (outcome.chart.kind, np.isnan(outcome.chart.figure().data[0].z[-1][-1])) == ("heatmap", True)
    assert "The cohort of April 2024 came back less than the others" in outcome.summary


@pytest.mark.parametrize("seed", SEEDS)
def test_no_cohort_stands_out_in_noise(workspace, seed):
    assert "No cohort's first return differs by more than chance" in analyse(workspace, visits(seed), "cohorts").summary


def test_concentration_where_a_few_customers_buy_most_and_where_none_do(workspace):
    even = orders(8, 6000)
    skewed = even.assign(revenue=even.revenue.mask(even.customer.str.endswith("7"), even.revenue * 20))
    outcome, totals = analyse(workspace, skewed, "concentration"), skewed.groupby("customer").revenue.sum()
    assert outcome.result.preview[0][1::3] == [60, approx(100 * totals.nlargest(60).sum() / totals.sum())]
    assert outcome.writeup.insights[0].heading == "A fifth of customers account for most of revenue"
    assert (outcome.chart.rows[-1][-1], bool(outcome.chart.y2)) == (approx(100), True)
    assert "fairly evenly" in analyse(workspace, even, "concentration", "u").writeup.insights[0].heading


@pytest.mark.parametrize("seed", SEEDS)
def test_a_forecast_finds_trend_and_season(workspace, seed):
    months = np.arange(49)
    truth = 1000 + 10 * months + 300 * np.sin(months * np.pi / 6 + 1)
    outcome = analyse(workspace, monthly(truth[:-1] + np.random.default_rng(seed).normal(0, 15, 48)), "forecast")
    period, estimate, low, high = outcome.result.preview[0]
    assert (period, estimate) == ("January 2025", approx(truth[-1], rel=0.03))
    # The noise alone needs 30 either way.
    assert 25 < estimate - low == approx(high - estimate, abs=1)
    assert high - low < 150
    assert "It comes from exponential smoothing" in outcome.summary
    assert len(outcome.chart.band) == 2


def test_a_forecast_sees_no_move_in_noise_and_uses_a_naive_method_that_wins(workspace):
    noise = analyse(workspace, monthly(np.random.default_rng(1).normal(1000, 50, 20)), "forecast")
    assert noise.writeup.insights[0].heading.startswith("No clear rise or fall")
    year = np.random.default_rng(2).integers(100, 900, 12)
    repeated = analyse(workspace, monthly(np.tile(year, 2)), "forecast", "u", n=2)
    assert [row[1] for row in repeated.result.preview] == [year[0], year[1], year[0] + year[1]]
    assert "It comes from repeating the year before" in repeated.summary


def test_a_forecast_leaves_out_an_incomplete_month(workspace):
    days = pd.date_range("2023-01-01", "2024-03-05")
    outcome = analyse(workspace, pd.DataFrame({"day": days, "sales": 10}), "forecast")
    assert outcome.result.preview[0][:2] == ["April 2024", approx(300, rel=0.05)]
    assert "March 2024 is incomplete" in outcome.result.notes[0]


@pytest.mark.parametrize("seed", SEEDS)
def test_an_unusual_day_is_found_with_its_segment_and_none_in_noise(workspace, seed):
    frame = orders(seed, 12_000, days=200)
    frame = frame[(frame.order_date.dt.day_of_week < 5) | (frame.order_id % 3 == 0)]
    assert analyse(workspace, frame, "unusual").summary.startswith("Unusual periods. Nothing is unusual")
    burst = frame[frame.region == "West"].head(150).assign(order_date=pd.Timestamp("2023-04-12"))
    outcome = analyse(workspace, pd.concat([frame, burst]), "unusual", "u")
    assert [(row[0], row[3]) for row in outcome.result.preview] == [("12 April 2023", "Region West")]
    assert str(outcome.chart.rows[outcome.chart.marked[0]][0]) == "2023-04-12"


def test_a_yearly_peak_is_not_unusual(workspace):
    sales = np.random.default_rng(3).normal(1000, 20, 36) + np.tile([0] * 11 + [900], 3)
    assert "Nothing is unusual" in analyse(workspace, monthly(sales), "unusual").summary
    sales[16] -= 500
    assert [row[0] for row in analyse(workspace, monthly(sales), "unusual", "u").result.preview] == ["May 2022"]


@pytest.mark.parametrize(
    ("analysis", "arguments", "said"),
    [
        ("forecast", {}, "too little history to forecast: 4 complete months"),
        ("unusual", {}, "It takes 10 complete months"),
        ("change", {"period": "2021-01"}, "There is no data for December 2020"),
        ("change", {"period": "2021", "against": "2021-02"}, "overlap"),
        ("change", {"show": "growth(sum(sales))"}, "growth"),
        ("cohorts", {}, "whose row it is"),
        ("drivers", {"show": "count(*)"}, "Each row needs a value"),
        ("concentration", {"by": "month", "show": "avg(sales)"}, "does not add up"),
    ],
)
def test_what_the_data_cannot_show_is_declined(workspace, analysis, arguments, said):
    with pytest.raises(QueryError, match=said):
        analyse(workspace, monthly([100, 90, 95, 120]), analysis, **arguments)
