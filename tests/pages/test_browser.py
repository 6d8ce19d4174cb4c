import re
from pathlib import Path

from playwright.sync_api import expect

from tabletrace.samples import SALES, SAMPLES

from ..browser import app_at
from ..model_server import HANG
from ..page import answer, ask, click, pick_model, upload


def test_upload_ask_trace_and_follow_up_in_both_modes(page, sales):
    totals = sales.groupby("region").revenue.sum()
    upload(page, SALES.files[0])
    ask(page, "revenue by region")
    expect(answer(page)).to_contain_text(f"West {totals['West']:,.2f}")
    step, chart = page.get_by_text("1. Aggregate"), page.locator(".js-plotly-plot")
    expect(chart.locator(".bars .point")).to_have_count(4)
    expect(page.get_by_text("I need the total revenue for each region.")).to_be_visible()
    assert step.bounding_box()["x"] + step.bounding_box()["width"] < chart.bounding_box()["x"]
    with page.expect_download() as download:
        click(page, "CSV")
    assert f"West,{totals['West']:.2f}" in Path(download.value.path()).read_text(encoding="utf-8-sig")

    page.get_by_text("Supervisor with specialists").click()
    ask(page, "median revenue in the north")
    expect(page.get_by_text("Hands off to the statistics analyst")).to_be_visible()
    expect(answer(page)).to_contain_text("Median revenue")
    expect(answer(page)).to_be_in_viewport()
    expect(page.get_by_test_id("stChatInputTextArea")).to_be_focused()
    page.reload()
    ask(page, "and the south?")
    expect(answer(page)).to_contain_text("in the South")


def test_a_figure_opens_its_rows_and_steps_and_charts_can_be_changed(page, sales):
    page.get_by_text("Supervisor with specialists").click()
    expect(page.get_by_role("switch")).to_be_checked()
    click(page, SALES.question)
    page.locator(".tt-figure").first.click()
    rows = len(sales.query("region == 'West' and date >= '2025'"))
    expect(page.get_by_role("dialog")).to_contain_text(f"{rows} rows")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Change chart").click()
    expect(page.get_by_role("radiogroup", name="Kind").get_by_role("radio")).to_have_text(["Bar", "Pie"])
    click(page, "Pie", "radio")
    click(page, "Apply")
    expect(page.locator(".pielayer .slice")).to_have_count(4)
    expect(page.get_by_text("Hands off to the segment analyst")).to_be_visible()
    page.get_by_role("button", name="Edit SQL").locator("visible=true").click()
    editor = page.get_by_role("dialog").locator("textarea")
    expect(editor).to_have_value(re.compile("SUM"))
    editor.fill(editor.input_value().replace("SUM(", "MAX("))
    click(page, "Run")
    expect(answer(page)).to_contain_text("highest revenue", ignore_case=True)
    expect(page.locator(".tt-chart-title")).to_have_text("Highest revenue by region")


def test_the_data_page_accounts_cleans_and_dates_old_answers(page):
    click(page, SAMPLES[2].question)
    expect(answer(page)).to_contain_text("€")
    before = answer(page).inner_text()
    click(page, "Data", "link")
    click(page, "Receipt", "tab")
    expect(page.get_by_text("121 rows from 128 lines")).to_be_visible()
    for tab, text in [
        ("Profile", "Save descriptions"),
        ("Relationships", "Load a second table"),
        ("Definitions", "Meaning"),
    ]:
        click(page, tab, "tab")
        expect(page.get_by_text(text).first).to_be_visible()
    click(page, "Quality and cleaning", "tab")
    click(page, "Remove duplicates")
    expect(page.get_by_role("dialog")).to_contain_text("Rows: 121 to 120")
    click(page, "Apply")
    expect(page.get_by_role("button", name="Undo")).to_be_visible()
    click(page, "Chat", "link")
    click(page, "Refresh")
    expect(page.get_by_text("Cleaning in force")).to_be_visible()
    expect(answer(page)).not_to_have_text(before)


def test_a_model_is_picked_and_its_run_survives_a_reload_until_stopped(page, server):
    upload(page, SALES.files[0])
    pick_model(page, server)
    server.replies += [("lookup", {}), HANG]
    click(page, "Chat", "link")
    ask(page, "what have we got?")
    expect(page.get_by_text("1. Lookup")).to_be_visible()
    page.reload()
    expect(page.get_by_text("1. Lookup")).to_be_visible()
    click(page, "Stop")
    expect(answer(page)).to_contain_text("Stopped")
    assert server.hung_up.wait(10)


def test_text_from_a_file_stays_text_and_a_bad_file_gets_its_cause(page):
    page.locator("input[type=file]").set_input_files(
        {"name": "__x__.csv", "mimeType": "text/csv", "buffer": b"%PDF-1.7"}
    )
    expect(page.get_by_text("__x__.csv cannot be read: it is a PDF")).to_be_visible()
    label = "![a](/leak.png) <img src=/leak.png> **b** :red[c]"
    upload(
        page, {"name": "t.csv", "mimeType": "text/csv", "buffer": f"Item,Amount\n{label},5\nnut,1\nbolt,2\n".encode()}
    )
    ask(page, "amount by item")
    expect(answer(page)).to_contain_text(label)
    expect(page.locator("img[src*=leak]")).to_have_count(0)


def test_two_modes_side_by_side(page):
    click(page, SALES.question)
    expect(answer(page)).to_be_visible()
    click(page, "Compare", "link")
    click(page, "Run both")
    expect(page.get_by_text("Hands off to the segment analyst")).to_be_visible()
    expect(page.locator(".tt-answer")).to_have_count(2)


def test_streamlit_run_serves_a_deep_link_as_its_first_request(browser, tmp_path):
    with app_at(tmp_path, str(Path(__file__).parents[2] / "app.py")) as url:
        page = browser.new_page()
        page.goto(f"{url}/data")
        expect(page.get_by_text("No data is loaded yet.")).to_be_visible()
        expect(page.get_by_text("Supervisor with specialists")).to_be_visible()
        page.close()
