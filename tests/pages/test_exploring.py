"""From one answer to the next without typing a question, and showing a turn to a room."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from tabletrace import Conversation
from tabletrace.samples import SALES, SAMPLES
from tabletrace.workspace import Learned

from ..page import answer, ask_anew, choose, click, click_mark, latest, settled, upload
from ..tabletrace.test_migration import ARCHIVE, REPORT, WINNER
from ..tabletrace.test_storage import unpacked

BY_REGION = {"show": "sum(revenue)", "by": "region"}
LONG_LABELS = "Department of the company,Amount\n" + "".join(
    f"**Northern** and <b>coastal</b> distribution centre number {at},€{1_000_000 + at}\n" for at in range(5)
)
CLIPPED = """() => {
  const outside = (inner, outer) => inner.left < outer.left - 1 || inner.right > outer.right + 1;
  const main = document.querySelector(".stMain"), page = main.getBoundingClientRect();
  const beyond = (selector, frame) => [...main.querySelectorAll(selector)].filter((part) =>
    part.checkVisibility() && part.getBoundingClientRect().width && outside(part.getBoundingClientRect(), frame(part)));
  return [
    ...beyond("button, .tt-text, .stPlotlyChart, .stDataFrame", () => page),
    ...beyond(".main-svg text", (text) => text.closest(".stPlotlyChart").getBoundingClientRect()),
  ].map((part) => part.textContent);
}"""


@pytest.fixture
def open_on(page, app, monkeypatch):
    """Opens a saved conversation on these files, after `prepare` has had it."""
    monkeypatch.setenv("TABLETRACE_HOME", str(app[1]))

    def open_on(files, prepare, path=""):
        with Conversation("builtin", save=True) as chat:
            for file in files:
                chat.load(file)
            prepare(chat)
        page.goto(f"{app[0]}/{path}?c={chat.id}")

    return open_on


def reads_as(page, words):
    expect(page.get_by_role("dialog").locator(".tt-text", has_text="Reads as")).to_have_text(f"Reads as{words}")


def parts(page):
    return latest(page).locator("[class*=st-key-part-] button")


def test_an_upload_gets_an_overview_and_a_question_is_built_and_changed(page, sales):
    upload(page, SALES.files[0])
    expect(page.get_by_text("It covers 2024-01-01 to 2025-12-31")).to_be_visible()
    expect(page.get_by_role("button", name=f"Total revenue {sales.revenue.sum():,.2f}")).to_be_visible()
    expect(page.locator(".scatterlayer .point")).to_have_count(24)

    click(page, "Build a question")
    choose(page, "Figures", "Total units_sold")
    reads_as(page, "Total units_sold")
    choose(page, "By", "product_category")
    reads_as(page, "Total units_sold by product_category")
    choose(page, "Where", "date")
    expect(page.get_by_text("Give a value for date")).to_be_visible()
    choose(page, "Values of date", "Q2 2025")
    reads_as(page, "Total units_sold by product_category in Q2 2025")
    click(page, "Run")
    units = sales.query("'2025-04-01' <= date < '2025-07-01'").groupby("product_category").units_sold.sum()
    expect(answer(page)).to_contain_text(f"{units.idxmax()} {units.max():,}")
    expect(parts(page)).to_have_text(["Figure Total units_sold", "By product_category", "Where date is in Q2 2025"])

    parts(page).last.click()
    click(page, "Remove")
    reads_as(page, "Total units_sold by product_category")
    choose(page, "Where", "", "revenue / unit_sold > 50")
    expect(page.get_by_text("The nearest are units_sold")).to_be_visible()
    page.get_by_role("textbox", name="Condition").fill("revenue / units_sold > 50")
    page.get_by_role("spinbutton", name="Limit").fill("1")
    page.keyboard.press("Enter")
    reads_as(page, "Total units_sold by product_category where revenue ÷ units_sold is above 50, top 1")
    ask_anew(page, lambda: click(page, "Run"))
    dear = sales.query("revenue / units_sold > 50").groupby("product_category").units_sold.sum()
    expect(answer(page)).to_contain_text(f"{dear.max():,}")


def test_a_later_upload_gets_its_overview_too_and_a_figure_there_opens(page, open_on, shop):
    open_on(SALES.files, lambda chat: chat.query(**BY_REGION))
    expect(answer(page)).to_be_visible()
    page.locator("input[type=file]").set_input_files(SAMPLES[1].files[2])
    expect(page.get_by_role("button", name="Send message")).to_be_enabled()
    page.get_by_role("button", name="Send message").click()
    expect(page.get_by_text("Overview of orders")).to_be_in_viewport()
    fees = f"{shop['orders'].shipping_fee.sum():,.2f}"
    click(page, f"Total shipping_fee {fees}")
    expect(answer(page)).to_contain_text(fees)
    expect(page.get_by_text("Overview of orders")).to_have_count(0)


def test_a_decline_leads_to_the_form(page, open_on):
    open_on(SALES.files, lambda chat: chat.ask("qwzx blorp"))
    click(page, "Build it in the form")
    choose(page, "Figures", "Number of rows")
    reads_as(page, "Number of rows")
    ask_anew(page, lambda: click(page, "Run"))
    expect(answer(page)).to_contain_text("2,000")


def test_drills_from_a_bar_a_slice_and_a_point(page, open_on, sales):
    open_on(SALES.files, lambda chat: chat.query(**BY_REGION))
    click_mark(page, latest(page).locator(".bars .point").first)
    ask_anew(page, lambda: click(page, "Exclude"))
    expect(parts(page).last).to_have_text("Where region is not North")
    expect(latest(page).get_by_text("1. Filter")).to_be_visible()

    latest(page).get_by_role("button", name="Change chart").click()
    click(page, "Pie", "radio")
    click(page, "Apply")
    click_mark(page, latest(page).locator(".slice path").first, 0.8, 0.4)
    expect(latest(page).get_by_text("West · Total revenue")).to_be_visible()
    ask_anew(page, lambda: choose(page, "Break down by", "date (quarter)"))
    expect(parts(page)).to_have_text(["Figure Total revenue", "By date (quarter)", "Where region is West"])

    click_mark(page, latest(page).locator(".scatterlayer .point").nth(2))
    ask_anew(page, lambda: click(page, "Only this"))
    rows = sales.query("region == 'West' and '2024-07-01' <= date < '2024-10-01'")
    expect(answer(page)).to_contain_text(f"{rows.revenue.sum():,.2f}")


def test_a_points_change_is_explained(page, open_on, sales):
    open_on(SALES.files, lambda chat: chat.query("sum(revenue)", by="period(date, 'quarter')"))
    click_mark(page, latest(page).locator(".scatterlayer .point").nth(1))
    ask_anew(page, lambda: click(page, "Explain this change"))
    first, second = sales.groupby(sales.date.dt.to_period("Q")).revenue.sum()[:2]
    expect(latest(page).locator(".tt-answer").first).to_contain_text(f"{first:,.2f} in Q1 2024 to {second:,.2f} in Q2")


def test_a_pivot_has_totals_and_the_keyboard_drills_into_it(page, open_on, sales):
    open_on(SALES.files, lambda chat: chat.query("avg(revenue)", by=["region", "period(date, 'year')"]))
    grid = latest(page).locator("[class*=st-key-grid-]")
    expect(grid.locator("th")).to_have_text(["region", "2024", "2025", "Overall"])
    assert float(grid.locator("td").last.text_content().replace(",", "")) == pytest.approx(
        sales.revenue.mean(), abs=0.01
    )
    grid.locator("canvas").first.focus()
    expect(latest(page).locator("[class*=st-key-drill-]")).to_contain_text("East")
    ask_anew(page, lambda: latest(page).get_by_role("button", name="Show the rows").press("Enter"))
    expect(answer(page)).to_contain_text(str(len(sales.query("region == 'East'"))))


def test_source_rows_across_a_join_add_up_to_their_figure_and_download_in_full(page, open_on, shop):
    lines = shop["order_items"].merge(shop["orders"]).query("status == 'Delivered'")
    total = f"{lines.amount.sum():,.2f}"
    open_on(SAMPLES[1].files, lambda chat: chat.query("sum(amount)", by="status"))
    page.get_by_role("button", name=total).click()
    expect(page.get_by_role("dialog")).to_contain_text(f"{len(lines):,} rows, in which amount adds up to {total}")
    with page.expect_download() as download:
        click(page, "Download all")
    rows = pd.read_csv(download.value.path())
    assert len(rows) == len(lines) > 1000
    assert f"{rows.amount.sum():,.2f}" == total


@pytest.mark.parametrize(
    ("mode", "path"),
    [
        ("single", ["Question", *["Thought", "Action", "Observation"] * 2, "Answer"]),
        ("supervisor", ["Question", "Supervisor", "Thought", "Action", "Observation", "Segment analyst"]),
    ],
)
def test_present_steps_through_a_stored_turn(page, open_on, mode, path):
    open_on(SALES.files, lambda chat: chat.query(**BY_REGION, mode=mode))
    click(page, "Present")
    stage = page.get_by_role("dialog")
    lit, forward = stage.locator(".node.lit"), stage.get_by_role("button", name="Next")
    expect(lit).to_have_text(path[0])
    for node in path[1:]:
        forward.click()
        expect(lit).to_have_text(node)
    if mode == "single":
        expect(stage.locator(".tt-slide")).to_contain_text("North 678,669.22")
        expect(stage.locator(".bars .point")).to_have_count(4)
    page.keyboard.press("ArrowLeft")
    expect(lit).to_have_text(path[-2])
    page.keyboard.press("Escape")
    expect(stage).to_have_count(0)
    expect(page.get_by_text("1. Aggregate")).to_be_visible()


@pytest.mark.parametrize("width", [1440, 1024, 390])
def test_nothing_is_clipped_and_the_toggle_is_in_sight(page, open_on, tmp_path, width):
    (tmp_path / "centres.csv").write_text(LONG_LABELS, encoding="utf-8")
    page.set_viewport_size({"width": width, "height": 900})
    open_on([tmp_path / "centres.csv"], lambda chat: chat.query("sum(amount)", by="department_of_the_company"))
    expect(page.locator(".bars .point")).to_have_count(5)
    click_mark(page, page.locator(".bars .point").first)
    expect(page.locator("[class*=st-key-drill-]")).to_contain_text("**Northern** and <b>coastal</b>")
    settled(page)
    assert page.evaluate(CLIPPED) == []
    toggle = page.get_by_test_id("stSidebar" if width > 390 else "stBottom").get_by_text("Supervisor")
    expect(toggle).to_be_in_viewport()
    toggle.click()
    ask_anew(page, lambda: click(page, "Exclude"))
    expect(latest(page).get_by_text("Hands off to the segment analyst")).to_be_attached()


def test_a_learned_word_is_listed_and_forgotten(page, open_on):
    def teach(chat):
        with chat._workspace.change() as change:
            change.learn(learned=[Learned(words="takings", table="sales", meaning="revenue", column="revenue")])

    open_on(SALES.files, teach, "data")
    click(page, "Definitions", "tab")
    expect(page.get_by_text("“takings” is read as revenue")).to_be_visible()
    click(page, "Forget")
    expect(page.get_by_text("“takings”")).to_have_count(0)


def test_turns_that_the_last_release_saved_are_shown_whole(page, app, monkeypatch):
    monkeypatch.setenv("TABLETRACE_HOME", str(app[1]))
    with Conversation.open(unpacked(ARCHIVE, app[1])["id"], "builtin") as chat:
        turns = list(chat.turns)
    page.goto(f"{app[0]}/?c={chat.id}")
    page.get_by_text(f"Show all {len(turns)} questions").click()
    for turn in [turn for turn in turns if turn.question in ("histogram of revenue", WINNER, REPORT)]:
        panel = page.locator(f"[class*=st-key-turn-{turn.id}]")
        panel.locator("summary").first.click()
        for line in filter(None, turn.answer.splitlines()):
            expect(panel).to_contain_text(line.removeprefix("• "))
        expect(panel.locator(".stPlotlyChart")).to_have_count(len(turn.charts))
    expect(page.locator("[class*=st-key-turn-] .tt-answer")).to_have_count(3)
    expect(page.locator(".stException, .stAlert")).to_have_count(0)
