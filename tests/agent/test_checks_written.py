"""Answers in a strong model's own style: the right ones get no warning, and the wrong ones the warning that fits."""

import random
import re
import tomllib
from pathlib import Path

import pytest

from tabletrace.samples import SAMPLES
from tabletrace.workspace import ReadOptions, editing, open_workspace

from ..conftest import add_table
from .answer_tables import MAKERS, invented
from .test_checks import check

HERE = Path(__file__).parent
EVERYDAY = HERE.parents[1] / "benchmarks" / "everyday" / "tables"


def written(name):
    return tomllib.loads((HERE / "answers" / f"{name}.toml").read_text(encoding="utf-8"))


def cases(name):
    return [pytest.param(case, id=key) for key, case in written(name).items()]


def opened_with(folder, files):
    opened = open_workspace(folder)
    for file in files:
        editing.load(opened, file, file.name, ReadOptions())
    return opened


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    opened = opened_with(tmp_path_factory.mktemp("invented"), SAMPLES[1].files)
    for name in MAKERS:
        add_table(opened, f"{name}.csv", invented(name))
    yield opened
    opened.close()


@pytest.fixture(scope="module")
def everyday(tmp_path_factory):
    opened = opened_with(tmp_path_factory.mktemp("everyday"), sorted(EVERYDAY.glob("*.csv")))
    yield opened
    opened.close()


def answer_for(workspace, case):
    return check(workspace, case["question"], case["answer"], *[("sql", {"query": query}) for query in case["sql"]])


@pytest.mark.parametrize("case", cases("right"))
def test_a_right_answer_gets_no_warning(tables, case):
    assert answer_for(tables, case).warnings == []


@pytest.mark.parametrize("case", cases("wrong"))
def test_a_wrong_answer_gets_its_warning(tables, case):
    assert case["warning"] in " ".join(answer_for(tables, case).warnings)


@pytest.mark.parametrize("case", cases("everyday"))
def test_an_everyday_answer_is_judged_rightly(everyday, case):
    warnings = answer_for(everyday, case).warnings
    assert case["warning"] in " ".join(warnings) if "warning" in case else warnings == []


@pytest.mark.parametrize(
    ("name", "figure", "working"),
    [
        ("churn_by_plan", "20.7%", "248 ÷ 1,200"),
        ("two_way_rates", "−22.1 pts", "14.5% − 36.6%"),
        ("flat_quarters", "6.1%", "(186 − 198) ÷ 198"),
        ("funnel", "$1.38", "436,950.7 ÷ 316,870"),
        ("revenue_per_night", "€99", "128,897.97 ÷ 1,301"),
        ("variance_to_budget", "+14.6%", "61,301.74 ÷ 420,000"),
    ],
)
def test_the_working_shown_is_the_one_that_was_meant(tables, name, figure, working):
    figures = answer_for(tables, written("right")[name]).figures
    assert [found.working for found in figures if found.text == figure] == [working]


def test_a_doubt_about_the_query_stands_only_at_its_own_figures(tables):
    query = "SELECT SUM(clicks) AS clicks, ROUND(AVG(revenue / spend), 2) AS roas FROM ads"
    clicks, roas = tables.fetch(query)[0]
    answer = check(tables, "What's our ROAS?", f"ROAS is {roas}, over {clicks:,} clicks.", ("sql", {"query": query}))
    assert [figure.doubt for figure in answer.figures] == [*answer.warnings, ""]
    assert "average of ratios" in answer.warnings[0]


def slips(workspace, case, chance):
    """The answer with each figure in turn made 15% to 60% larger. Whole numbers under 10 stay as they are."""
    text = case["answer"]
    for figure in answer_for(workspace, case).figures:
        digits = re.fullmatch(r"\D*((?:\d{1,3}(?:,\d{3})*)(?:\.(\d+))?)\D*", figure.text)
        places = list(re.finditer(rf"(?<![\d.,]){re.escape(figure.text)}(?![.,]?\d)", text))
        if digits and len(places) == 1:
            value = float(digits[1].replace(",", ""))
            larger = f"{value * (1.15 + 0.45 * chance.random()):,.{len(digits[2] or '')}f}"
            if value >= 10 or (digits[2] and larger != digits[1]):
                (start, end), slip = places[0].span(), figure.text.replace(digits[1], larger)
                yield slip, case | {"answer": text[:start] + slip + text[end:]}


def test_a_slip_in_any_one_figure_is_seldom_traced_by_chance(tables):
    chance = random.Random(7)
    slipped = [slip for case in written("right").values() for slip in slips(tables, case, chance)]
    missed = [(slip, case["question"]) for slip, case in slipped if not answer_for(tables, case).warnings]
    print(f"{len(missed)} of {len(slipped)} slips missed")
    assert len(slipped) >= 200
    assert len(missed) <= 0.05 * len(slipped), missed
