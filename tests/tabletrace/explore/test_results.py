"""Pivots, number formats, and the kinds of chart that fit."""

import pytest

from tabletrace.explore.chart_kinds import Restyling
from tabletrace.explore.pivot import pivot_figures, pivot_of
from tabletrace.query import Query, run_query
from tabletrace.tools import obvious_chart
from tabletrace.ui.grids import number_format
from tabletrace.workspace import Column

from ...conftest import add_table, call

MONTH = "period(date, 'month')"


@pytest.mark.parametrize(("function", "word"), [("sum", "Total"), ("mean", "Overall"), ("median", "Overall")])
def test_a_pivot_and_its_totals_are_those_of_pandas(samples, sales, function, word):
    result = run_query(samples, Query(table="sales", show=f"{function}(revenue)", by=["region", "product_category"]))
    pivot = pivot_of(samples, result, *pivot_figures(result))
    expected = sales.pivot_table("revenue", "product_category", "region", function, margins=True, margins_name=word)
    assert [column.label for column in pivot.columns[1:]] == list(expected.columns)
    assert [row[0] for row in pivot.rows] == list(expected.index)
    assert [float(cell) for row in pivot.rows for cell in row[1:]] == pytest.approx(list(expected.to_numpy().flat))
    assert pivot.cells_at(0, 1) == {"product_category": expected.index[0], "region": "East"}
    assert pivot.cells_at(len(pivot.rows) - 1, 1) == {"region": "East"}
    assert pivot.cells_at(0, 0) == pivot.cells_at(0, 5) == {"product_category": expected.index[0]}


def test_a_ranking_and_an_id_with_its_name_stay_lists(samples):
    ranking = run_query(samples, Query(table="sales", show="revenue", by=["region", "product_category"], limit=8))
    assert pivot_figures(ranking) == []
    named = run_query(samples, Query(table="order_items", show="amount", by=["category", "product_name"]))
    assert pivot_of(samples, named, named.columns[-1]) is None


@pytest.mark.parametrize(
    ("column", "cells", "expected"),
    [
        ({"unit": "€", "places": 2}, [5, 1200], "€%,.2f"),
        ({"unit": "days"}, [1.23456, 20], "%,.2f days"),
        ({"unit": "%"}, [0.004, 0.5], "%,.2f%%"),
        ({}, [3, 1200], "%,d"),
        ({}, [0, 0.00012], "%.4g"),
        ({"role": "time", "kind": "integer"}, [2024], "%d"),
    ],
)
def test_numbers_carry_their_units(column, cells, expected):
    assert (
        number_format(Column(name="x", label="x", **{"kind": "float", "role": "measure"} | column), cells) == expected
    )


def kinds_of(workspace, arguments):
    """Each is drawn too, to show that it can be."""
    outcome = call(workspace, "chart", **arguments)
    ways = Restyling(arguments, outcome.chart, outcome.result, workspace.rows(outcome.result, 5000))
    for kind, drawn in ways.kinds().items():
        again = call(workspace, "chart", **drawn)
        assert again.chart.figure().data
        assert Restyling(drawn, again.chart, again.result, workspace.rows(again.result, 5000)).current == kind
        if ways.keys:
            assert sorted(map(str, map(sorted_cells, again.chart.rows))) == sorted(
                map(str, map(sorted_cells, outcome.chart.rows))
            )
    return list(ways.kinds())


def sorted_cells(row):
    return sorted(map(str, row))


@pytest.mark.parametrize(
    ("parts", "kinds"),
    [
        ({"show": "sum(revenue)", "by": "region"}, ["Bar", "Pie"]),
        ({"show": "avg(revenue)", "by": "region"}, ["Bar"]),
        ({"show": "sum(revenue)", "by": "region", "limit": 2}, ["Bar"]),
        ({"show": "sum(revenue)", "by": MONTH}, ["Bar", "Line", "Area"]),
        ({"show": "sum(revenue - 1100)", "by": "region"}, ["Bar", "Waterfall"]),
        ({"show": "avg(revenue)", "by": [MONTH, "region"]}, ["Bar", "Line", "Line panels", "Heatmap"]),
        (
            {"show": "sum(revenue)", "by": ["region", "product_category"]},
            ["Bar", "Stacked bar", "100% bar", "Bar panels", "Heatmap"],
        ),
    ],
)
def test_only_the_kinds_that_fit_are_offered(samples, parts, kinds):
    result = run_query(samples, Query(table="sales", **parts))
    assert kinds_of(samples, obvious_chart("aggregate", {}, result)) == kinds


def test_a_chart_of_a_table_has_its_own_kinds(samples):
    assert kinds_of(samples, {"source": "sales", "kind": "bar", "x": "region", "y": "revenue"}) == ["Bar", "Pie"]
    assert kinds_of(samples, {"source": "sales", "kind": "histogram", "x": "revenue"}) == ["Histogram", "Box"]
    assert kinds_of(samples, {"source": "sales", "kind": "box", "x": "region", "y": "revenue"}) == ["Box", "Histogram"]
    assert kinds_of(samples, {"source": "sales", "kind": "scatter", "x": "units_sold", "y": "revenue"}) == ["Scatter"]


def test_currencies_are_never_stacked(workspace):
    add_table(workspace, "t.csv", "Shop,Currency,Amount\nx,EUR,1\nx,USD,2\ny,EUR,4\ny,USD,8\n")
    for by, kinds in [("shop", ["Bar", "Bar panels"]), ("currency", ["Bar"])]:
        result = run_query(workspace, Query(show="sum(amount)", by=by))
        assert kinds_of(workspace, obvious_chart("aggregate", {}, result)) == kinds
