"""Longer journeys through the real page."""

import json
import re
import zipfile

import duckdb
import openpyxl
from playwright.sync_api import expect

from tabletrace.samples import SALES

from ..agent.test_code_mode import code
from ..agent.test_plan import GOOD_REVIEW, plan_of
from ..browser import app_at, proxy_to
from ..model_server import HANG
from ..page import answer, ask, click, latest, pick_model, upload
from ..tabletrace.test_exports import HOSTILE, hostile_chat
from ..walkthrough_files import customers, experiment, month_of_sales


def download(page, format):
    if not page.get_by_role("button", name=format).is_visible():
        page.get_by_role("button", name="Export conversation").click()
    with page.expect_download() as started:
        page.get_by_role("button", name=format).click()
    return started.value.path()


def test_month_end_close(page, tmp_path):
    march, rows = month_of_sales(tmp_path, "sales_mar.csv", 3, "Revenue")
    april, later = month_of_sales(tmp_path, "sales_apr.csv", 4, "Net")
    live, live_later = (sum(row[4] for row in month if row[3] == "Live") for month in (rows, later))
    upload(page, [march, customers(tmp_path)])
    expect(page.get_by_text("The rows add up to the file's own total")).to_be_visible()
    ask(page, "define revenue as excluding test accounts")
    expect(answer(page)).to_contain_text("From now on")
    ask(page, "total revenue")
    expect(answer(page)).to_contain_text(f"{live:,.2f}")
    click(page, "Pin")
    expect(page.get_by_role("button", name="Unpin")).to_be_visible()
    ask(page, "by customer segment")
    expect(page.get_by_text("had no match in customers")).to_be_visible()

    with download(page, "Excel workbook").open("rb") as file:
        assert openpyxl.load_workbook(file).worksheets[1]["A2"].value == float(live)
    zipfile.ZipFile(download(page, "SQL script")).extractall(tmp_path)
    with duckdb.connect() as plain:
        assert sum(row[1] for row in plain.execute(next(tmp_path.glob("*.sql")).read_text()).fetchall()) == live
    page.keyboard.press("Escape")

    click(page, "Board", "link")
    expect(page.get_by_text("Repeat this on a newer file")).to_be_visible()
    page.locator("input[type=file]").set_input_files(april)
    expect(page.get_by_role("combobox", name="Revenue is now called")).to_have_value("Net")
    click(page, "Replay")
    expect(page.get_by_text(f"{live:,.2f} → {live_later:,.2f}")).to_be_visible()
    page.reload()
    expect(page.get_by_text(f"{live:,.2f} → {live_later:,.2f}")).to_be_visible()
    click(page, "Open the new conversation")
    expect(answer(page)).to_contain_text(f"{live_later:,.2f}")
    expect(page.get_by_role("button", name="Open the new conversation")).to_have_count(0)
    expect(page.get_by_text(f"{live:,.2f} → {live_later:,.2f}")).to_be_visible()


def test_why_did_conversion_fall(page, tmp_path):
    upload(page, experiment(tmp_path))
    click(page, "Data", "link")
    click(page, "Relationships", "tab")
    click(page, "Confirm")
    expect(page.get_by_text("A guess from the values")).to_have_count(0)
    click(page, "Chat", "link")
    ask(page, "Weekly conversion rate.")
    expect(page.locator(".scatterlayer .point")).to_have_count(6)
    expect(page.get_by_text("Note: The period week of 2025-02-10 is incomplete")).to_be_visible()
    ask(page, "only germny")
    page.get_by_role("button", name="in Germany").first.click()
    expect(answer(page)).to_contain_text("Germany")
    ask(page, "Is variant B better?")
    click(page, "T-test of Converted by Variant")
    expect(answer(page)).to_contain_text("95% interval")
    expect(page.get_by_text("is a guess")).to_have_count(0)
    ask(page, "So the redesign caused it?")
    expect(answer(page)).to_contain_text("a like group that was left unchanged")


def test_a_plan_is_edited_and_run(page):
    upload(page, SALES.files[0])
    click(page, "Plan", "radio")
    expect(page.get_by_placeholder("State a goal")).to_be_visible()
    ask(page, "why the drop?")
    expect(page.get_by_role("button", name="Drop")).to_have_count(3)
    click(page, "Drop")
    expect(page.get_by_label("Step 3")).to_have_count(0)
    page.get_by_label("Add a step").fill("median revenue in the south")
    page.get_by_label("Add a step").press("Enter")
    expect(page.get_by_role("button", name="Drop")).to_have_count(3)
    click(page, "Up")
    expect(page.get_by_label("Step 2: analyse").first).to_have_value("median revenue in the south")
    page.get_by_label("Step 1").first.fill("total units sold")
    click(page, "Data", "link")
    expect(page.get_by_role("tab", name="Preview")).to_be_visible()
    click(page, "Chat", "link")
    expect(page.get_by_label("Step 1").first).to_have_value("total units sold")
    page.reload()
    expect(page.get_by_label("Step 2: analyse").first).to_have_value("median revenue in the south")
    click(page, "Run the plan")
    page.reload()
    expect(page.locator(".tt-answer", has_text="Median revenue in the South is 738.98").last).to_be_visible()
    page.get_by_text("Trace · 3/3 steps, 100%").click()
    page.get_by_text("3. Explain the change", exact=True).click()
    expect(page.get_by_text(re.compile(r"\d\. Analyse"))).to_be_visible()


def test_a_hidden_column_python_a_resumed_plan_and_deleting_it_all(page, app, server):
    upload(
        page,
        {
            "name": "staff.csv",
            "mimeType": "text/csv",
            "buffer": b"Name,Unit,Pay\nZebulon,Ops,7\nYola,Ops,5\nXav,Law,6\n",
        },
    )
    pick_model(page, server)
    click(page, "Data", "link")
    click(page, "Privacy", "tab")
    page.get_by_role("combobox", name="Columns to hide").click()
    click(page, "staff: Name", "option")
    page.keyboard.press("Escape")
    click(page, "Save")
    expect(page.get_by_text("This holds from the next question on")).to_be_visible()
    click(page, "Chat", "link")
    click(page, "Python", "radio")
    expect(page.get_by_placeholder("in Python")).to_be_visible()
    program = "print(sql('FROM staff'))\nchart('bar', sql('SELECT unit, pay FROM staff'), 'unit', 'pay')"
    server.replies += [code(program), "Ops is paid 12.", GOOD_REVIEW]
    ask(page, "pay by unit")
    expect(answer(page)).to_have_text("Ops is paid 12.")
    expect(page.locator(".bars .point")).to_have_count(2)
    expect(page.get_by_text("The model's opinion")).to_be_visible()

    click(page, "Plan", "radio")
    expect(page.get_by_placeholder("State a goal")).to_be_visible()
    total = ("aggregate", {"show": "sum(pay)"})
    server.replies += [("create_plan", plan_of("aaa", "bbb", "ccc").tool_calls[0]["args"]), total, "18 in all.", HANG]
    ask(page, "review pay")
    click(page, "Run the plan")
    expect(page.get_by_text("1/3 steps, 33%")).to_be_visible()
    assert server.waiting.wait(20)
    click(page, "Stop")
    server.replies += ["Still 18.", "Again 18.", "Pay totals 18.", GOOD_REVIEW]
    click(page, "Resume")
    expect(latest(page).locator(".tt-answer").first).to_contain_text("Pay totals 18.")
    assert "Zebulon" not in json.dumps(server.requests)

    folder = app[1] / "conversations" / page.url.rpartition("c=")[2]
    click(page, "History", "link")
    page.get_by_label("Search titles").fill("staff.csv")
    page.get_by_label("Search titles").press("Enter")
    expect(page.get_by_role("button", name="Open", exact=True)).to_have_count(1)
    assert folder.exists()
    page.get_by_role("button", name="Delete").click()
    click(page, "Delete for good")
    expect(page.get_by_text("No conversation has all those words")).to_be_visible()
    assert not folder.exists()


def test_the_html_report_draws_offline_and_fetches_nothing(browser, tmp_path):
    with hostile_chat() as chat:
        chat.export("report.html")
    page, requests = browser.new_context(offline=True).new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator(".bars .point")).to_have_count(len(HOSTILE))
    expect(page.locator("td", has_text=HOSTILE[2])).to_be_visible()
    expect(page.locator("details pre").first).to_be_hidden()
    assert len(requests) == 1
    page.close()


def test_behind_a_proxy_each_person_sees_only_their_own_work(browser, tmp_path):
    with (
        app_at(tmp_path, STREAMLIT_SERVER_TRUSTED_USER_HEADERS='{"X-User": "email"}') as url,
        proxy_to(url, "X-User: ann") as as_ann,
        proxy_to(url, "X-User: bob") as as_bob,
    ):
        ann, bob, nobody = (browser.new_page() for _ in range(3))
        ann.goto(as_ann)
        click(ann, SALES.question)
        expect(answer(ann)).to_be_visible()
        bob.goto(ann.url.replace(as_ann, as_bob))
        expect(bob.get_by_text("There is no saved conversation")).to_be_visible()
        click(bob, "History", "link")
        expect(bob.get_by_text("Conversations are saved here as you go")).to_be_visible()
        click(bob, "Models", "link")
        bob.get_by_text("OpenAI or compatible").click()
        expect(bob.get_by_text("address is set by whoever runs this server")).to_be_visible()
        click(ann, "History", "link")
        expect(ann.get_by_text(SALES.question, exact=True)).to_be_visible()
        nobody.goto(url)
        expect(nobody.get_by_text("expects its proxy")).to_be_visible()
        for page in (ann, bob, nobody):
            page.close()


def test_with_no_identity_a_visitor_keeps_their_work_through_a_reload_and_nobody_else_gets_it(browser, tmp_path):
    with app_at(tmp_path, STREAMLIT_SERVER_ALLOWED_HOSTS="127.0.0.1 team.invalid") as url:
        first, second = browser.new_page(), browser.new_page()
        first.goto(url)
        click(first, SALES.question)
        expect(answer(first)).to_be_visible()
        second.goto(first.url)
        expect(second.get_by_text("That conversation is not open")).to_be_visible()
        first.reload()
        expect(answer(first)).to_contain_text("West")
        assert not (tmp_path / "conversations").exists()
        first.close()
        second.close()
