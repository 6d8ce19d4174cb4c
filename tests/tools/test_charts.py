import numpy as np
import pytest
from pytest import approx

from tabletrace.tools import Chart
from tabletrace.workspace import QueryError

from ..conftest import add_table, call

REQUESTS = {
    "bar": {"x": "region", "y": "revenue", "color": "product_category"},
    "line": {"x": "date", "y": "revenue", "color": "region"},
    "area": {"x": "date", "y": "revenue", "grain": "quarter"},
    "scatter": {"x": "units_sold", "y": "revenue", "color": "region"},
    "histogram": {"x": "revenue", "color": "region"},
    "box": {"x": "region", "y": "revenue"},
    "pie": {"x": "region", "y": "revenue"},
    "heatmap": {"x": "region", "y": "units_sold", "color": "revenue"},
}


@pytest.mark.parametrize("facet", ["", "product_category"])
@pytest.mark.parametrize("kind", REQUESTS)
def test_each_kind_draws_and_survives_saving(samples, kind, facet):
    chart = call(samples, "chart", source="sales", kind=kind, facet=facet, **REQUESTS[kind]).chart
    figure = Chart.model_validate_json(chart.model_dump_json()).figure()
    assert figure.to_json() == chart.figure().to_json()
    assert {trace.type for trace in figure.data} == {
        {"line": "scatter", "area": "scatter", "histogram": "bar"}.get(kind, kind)
    }
    assert set(chart.source_columns) == {*REQUESTS[kind].values(), facet} - {"quarter", ""}
    assert figure.layout.title.text


def test_several_measures_share_an_axis_and_another_has_its_own(samples, sales):
    layers = {"y": "sum(revenue)", "also": ["sum(revenue) / 2"], "y2": "avg(units_sold)"}
    figure = call(samples, "chart", source="sales", kind="bar", x="region", **layers).chart.figure()
    whole, half, units = figure.data
    assert [(trace.type, trace.yaxis) for trace in figure.data] == [("bar", None), ("bar", None), ("scatter", "y2")]
    assert dict(zip(whole.x, half.y, strict=True)) == approx((sales.groupby("region").revenue.sum() / 2).to_dict())
    assert dict(zip(units.x, units.y, strict=True)) == approx(sales.groupby("region").units_sold.mean().to_dict())


def test_a_band_a_waterfall_and_a_100_percent_stack(samples, sales):
    def figure(**arguments):
        return call(samples, "chart", source="sales", **arguments).chart.figure()

    low, high, line = figure(kind="line", x="date", y="avg(revenue)", band=["min(revenue)", "max(revenue)"]).data
    assert (high.fill, all(low.y < line.y), all(line.y < high.y)) == ("tonexty", True, True)
    (steps,) = figure(kind="waterfall", x="region", y="revenue").data
    assert (steps.measure[-1], steps.y[-1], sum(steps.y[:-1])) == ("absolute", *[approx(sales.revenue.sum())] * 2)
    stack = figure(kind="bar", x="region", y="revenue", color="product_category", percent=True).layout
    assert (stack.barnorm, stack.barmode, stack.yaxis.ticksuffix) == ("percent", "relative", "%")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"kind": "waterfall", "y": "avg(revenue)"}, "does not add up"),
        ({"kind": "bar", "y": "avg(revenue)", "color": "product_category", "percent": True}, "does not add up"),
        ({"kind": "pie", "y": "revenue", "also": "units_sold"}, "shows one figure"),
    ],
)
def test_a_chart_that_would_mislead_is_refused(samples, arguments, said):
    with pytest.raises(QueryError, match=said):
        call(samples, "chart", source="sales", x="region", **arguments)


@pytest.mark.parametrize("kind", ["bar", "line"])
def test_months_are_drawn_in_order(workspace, kind):
    add_table(workspace, "t.csv", "Month,Sales,Cost\nMarch,5,1\nJanuary,1,2\nFebruary,9,3\n")
    figure = call(workspace, "chart", kind=kind, x="month", y="sales", also="cost").chart.figure()
    assert [list(trace.x) for trace in figure.data] == [["January", "February", "March"]] * 2


def test_the_points_match_pandas(samples, sales):
    bars = call(samples, "chart", source="sales", kind="bar", x="region", y="revenue").chart.figure().data[0]
    assert dict(zip(bars.x, bars.y, strict=True)) == approx(sales.groupby("region").revenue.sum().to_dict())
    bins = call(samples, "chart", source="sales", kind="histogram", x="revenue", bins=8).chart
    assert [count for _, count in bins.rows] == list(np.histogram(sales.revenue, 8)[0])
    box = call(samples, "chart", source="sales", kind="box", y="revenue").chart.figure().data[0]
    assert [box.q1[0], box.median[0], box.q3[0]] == approx(list(sales.revenue.quantile([0.25, 0.5, 0.75])))


@pytest.mark.parametrize(
    ("kind", "x", "said"), [("scatter", "a", "random sample"), ("line", "a", "Sampled"), ("bar", "k", "largest")]
)
def test_at_most_5000_points_and_any_cut_is_stated(workspace, kind, x, said):
    add_table(workspace, "t.csv", "k,a,b\n" + "".join(f"k{at % 90},{at / 2},{at % 97}\n" for at in range(12_000)))
    chart = call(workspace, "chart", kind=kind, x=x, y="b").chart
    assert 0 < len(chart.rows) <= 5000
    assert said in chart.note
    assert said in chart.figure().layout.title.subtitle.text


def test_labels_stay_text_and_a_pie_refuses_negatives(workspace):
    add_table(workspace, "t.csv", 'k,<b>n</b>\n"<a href=x>a</a>",1\nb,-2\n')
    assert "<a " not in str(call(workspace, "chart", kind="bar", x="k", y="b_n_b").chart.figure().to_dict())
    with pytest.raises(QueryError, match="negative"):
        call(workspace, "chart", kind="pie", x="k", y="b_n_b")
