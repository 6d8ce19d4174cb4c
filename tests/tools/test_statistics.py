import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from tabletrace.workspace import QueryError, to_frame

from ..conftest import add_table, call, chat_over


def analyse(samples, analysis, *columns, source="sales", **arguments):
    return to_frame(
        samples,
        call(samples, "statistics", source=source, analysis=analysis, columns=list(columns), **arguments).result,
    )


def test_summary(samples, sales):
    def summary(values):
        low, high = values.quantile([0.25, 0.75])
        outliers = (~values.between(low - 1.5 * (high - low), high + 1.5 * (high - low))).sum()
        return [
            *values.agg(["count", "sum", "mean", "median", "min", "max", "std"]),
            low,
            high,
            values.skew(),
            outliers,
        ]

    both = analyse(samples, "summary", "revenue", "units_sold")
    assert [list(row)[1:] for row in both.to_numpy()] == [
        approx(summary(sales.revenue)),
        approx(summary(sales.units_sold)),
    ]
    assert list(analyse(samples, "summary", "revenue", group_by="region").iloc[0])[1:] == approx(
        summary(sales.query("region == 'East'").revenue)
    )


def test_correlations(samples, sales):
    row, theirs = (
        analyse(samples, "correlation", "revenue", "units_sold").iloc[0],
        stats.pearsonr(sales.revenue, sales.units_sold),
    )
    assert list(row[["Correlation", "95% low", "95% high", "Rows"]]) == approx(
        [theirs.statistic, *theirs.confidence_interval(), 2000]
    )
    ranked = analyse(samples, "correlation", "revenue", "units_sold", method="spearman")
    assert ranked.Correlation[0] == approx(stats.spearmanr(sales.revenue, sales.units_sold).statistic)


@pytest.mark.parametrize("method", ["pearson", "spearman"])
def test_a_constant_column_correlates_with_nothing(samples, sales, method):
    condition = f"units_sold = {sales.units_sold.mode()[0]}"
    alike = call(samples, "filter", source="sales", where=condition).result
    with pytest.raises(QueryError, match="a column is constant"):
        analyse(samples, "correlation", "revenue", "units_sold", source=alike.name, method=method)


def test_t_test(samples, sales):
    two = call(samples, "filter", source="sales", where="region in ('East', 'West')").result
    east, west = (sales[sales.region == name].revenue for name in ("East", "West"))
    row, theirs = (
        analyse(samples, "t_test", "revenue", source=two.name, group_by="region").iloc[0],
        stats.ttest_ind(east, west, equal_var=False),
    )
    assert list(row[["t", "p-value", "95% low", "95% high", "Rows in East"]]) == approx(
        [*theirs, *theirs.confidence_interval(), len(east)]
    )
    with pytest.raises(QueryError, match="Filter to two, or use anova"):
        analyse(samples, "t_test", "revenue", group_by="region")


def test_anova_chi_square_and_normality(samples, sales):
    anova = analyse(samples, "anova", "revenue", group_by="region")
    assert list(anova.iloc[0][["F", "p-value"]]) == approx(
        list(stats.f_oneway(*(rows.revenue for _, rows in sales.groupby("region"))))
    )
    chi = analyse(samples, "chi_square", "region", "product_category")
    assert list(chi.iloc[0, :3]) == approx(
        list(stats.chi2_contingency(pd.crosstab(sales.region, sales.product_category))[:3])
    )
    assert analyse(samples, "normality", "revenue").W[0] == approx(stats.shapiro(sales.revenue).statistic)


def test_regression(samples, sales):
    found, theirs = (
        analyse(samples, "regression", "revenue", "units_sold"),
        stats.linregress(sales.units_sold, sales.revenue),
    )
    reach = stats.t.ppf(0.975, 1998)
    assert list(found.Coefficient) == approx([theirs.slope, theirs.intercept])
    assert list(found["95% high"] - found.Coefficient) == approx(
        [reach * theirs.stderr, reach * theirs.intercept_stderr]
    )
    assert found["R squared"][0] == approx(theirs.rvalue**2)


COUNTRIES = "country,visitors,sales\nArdia,7,10\nBelmar,5,30\nCorvia,2,60\nWorld,14,100\n"
PAYMENTS = "team,amount,currency,hours\nA,10.50,USD,1\nA,1000,JPY,9\nB,4.50,USD,3\nB,3000,JPY,2\nB,6.50,USD,4\n"


def test_a_member_that_holds_the_others_is_no_observation(workspace):
    add_table(workspace, "t.csv", COUNTRIES)
    assert analyse(workspace, "correlation", "visitors", "sales", source="t")["Correlation"][0] == approx(-1)
    assert call(workspace, "chart", source="t", kind="scatter", x="visitors", y="sales").result.rows == 3


def test_amounts_in_several_currencies_are_compared_only_within_one(workspace):
    add_table(workspace, "t.csv", PAYMENTS)
    with pytest.raises(QueryError, match="several currencies"):
        analyse(workspace, "t_test", "amount", source="t", group_by="team")
    with pytest.raises(QueryError, match="several currencies"):
        call(workspace, "chart", source="t", kind="histogram", x="amount")
    assert call(workspace, "chart", source="t", kind="box", x="currency", y="amount").result.rows == 2
    dollars = call(workspace, "filter", source="t", where="currency = 'USD'").result.name
    found = analyse(workspace, "correlation", "amount", "hours", source=dollars)["Correlation"][0]
    assert found == approx(stats.pearsonr([10.5, 4.5, 6.5], [1, 3, 4]).statistic)


def test_nothing_that_mixes_currencies_is_suggested_or_planned():
    with chat_over("builtin", t=PAYMENTS) as chat:
        assert {chat.ask(question).status for question in chat.suggestions()} == {"answered"}
        assert {step.status for step in chat.ask("analyse the correlations", "plan").plan.steps} == {"done"}
