"""On the real page, a click acts once, and on the item that was shown."""

import io

import pytest
from playwright.sync_api import expect

from tabletrace import Conversation
from tabletrace.query import computed_column
from tabletrace.workspace import Cleaning, editing

from ..page import answer, ask, click, double_click

GAPS = (0, 150, 400, 700)
SHOP = "Item,Amount\nbolt,1\nbolt,1\nnut,2\n"


@pytest.fixture(autouse=True)
def the_apps_home(isolated_settings, app, monkeypatch):
    monkeypatch.setenv("TABLETRACE_HOME", str(app[1]))


def saved(**tables):
    chat = Conversation("builtin", save=True)
    for name, text in tables.items():
        chat.load(io.BytesIO(text.encode()), name=f"{name}.csv")
    return chat


def visit(page, app, chat, path=""):
    chat.close()
    page.goto(f"{app[0]}/{path}?c={chat.id}")


def button(page, name):
    return page.get_by_role("button", name=name).locator("visible=true")


def settle(page):
    """The app takes clicks in order, so once this one shows, those before it have had their effect."""
    page.get_by_role("radio", name="Plan").press("Space")
    expect(page.get_by_role("switch")).to_be_disabled()
    page.get_by_role("radio", name="Answer").press("Space")
    expect(page.get_by_role("switch")).to_be_enabled()


def test_history_deletes_and_renames_only_the_conversation_shown(page, app):
    for number in range(7):
        with saved() as chat:
            chat.rename(f"ledger {number}")
    page.goto(f"{app[0]}/history")
    page.get_by_label("Search titles").fill("ledger")
    page.get_by_label("Search titles").press("Enter")
    titles, left = page.get_by_test_id("stMain").locator(".tt-question"), [f"ledger {at}" for at in range(6, -1, -1)]
    for gap in GAPS:
        expect(titles).to_have_text(left)
        button(page, "Delete").first.click()
        double_click(page, button(page, "Delete for good"), gap)
        del left[0]
        expect(button(page, "Delete for good")).to_have_count(0)
        settle(page)
    button(page, "Rename").last.click()
    page.get_by_label("Title", exact=True).locator("visible=true").fill("old ledger")
    double_click(page, button(page, "Save"), 400)
    expect(titles).to_have_text(["old ledger", "ledger 2", "ledger 1"])
    expect(button(page, "Save")).to_have_count(0)
    assert [found.title for found in Conversation.saved("ledger")] == ["old ledger", "ledger 2", "ledger 1"]
    expect(button(page, "Dismiss")).to_have_count(0)


def test_a_double_click_removes_one_table(page, app):
    visit(page, app, saved(**dict.fromkeys("abcdef", SHOP)), "data")
    for gap, following in zip(GAPS, "bcde", strict=True):
        button(page, "Remove table").click()
        double_click(page, page.get_by_role("button", name="Remove", exact=True), gap)
        expect(page.get_by_role("combobox", name="Table")).to_have_value(following)
        expect(page.get_by_role("button", name="Remove", exact=True)).to_have_count(0)
        settle(page)
    expect(page.get_by_test_id("stSidebar").get_by_text("3 rows")).to_have_text("Tablese · 3 rows f · 3 rows")


def test_a_double_click_takes_one_step_definition_or_relationship_off_its_list(page, app):
    chat = saved(shop=SHOP, items="Item,Maker\nbolt,Ax\nnut,By\n", makers="Maker,Town\nAx,Ulm\nBy,Rom\n")
    for name in "uvwxyz":
        editing.clean(
            chat._workspace, "shop", Cleaning(operation="add_column", name=name, value="amount * 2"), computed_column
        )
        chat.define(f"core {name}", "amount without nut")
    links = [str(link) for link in chat._workspace.relationships]
    visit(page, app, chat, "data")
    for tab, name, rows, gaps, left in [
        ("Quality and cleaning", "Undo", "rows changed", GAPS, [" y", " z"]),
        ("Definitions", "Remove", "” means", GAPS, ["core y", "core z"]),
        ("Relationships", "Remove", "of its values match", [700], links[1:]),
    ]:
        click(page, tab, "tab")
        for done, gap in enumerate(gaps):
            expect(page.get_by_text(rows)).to_have_count(len(left) + len(gaps) - done)
            first = page.get_by_role("tabpanel").get_by_role("button", name=name).first
            expect(first).to_be_enabled()
            double_click(page, first, gap)
            settle(page)
            # A click elsewhere, so that the next one on this spot is a new one.
            button(page, "Add files").click()
            page.keyboard.press("Escape")
        expect(page.get_by_text(rows)).to_have_count(len(left))
        expect(page.get_by_text(rows)).to_contain_text(left)


def test_a_list_that_another_tab_has_changed_loses_nothing_more(page, app):
    chat = saved(shop=SHOP)
    for name in "xy":
        editing.clean(
            chat._workspace, "shop", Cleaning(operation="add_column", name=name, value="amount * 2"), computed_column
        )
    visit(page, app, chat, "data")
    other = page.context.browser.new_page()
    other.goto(page.url)
    for tab in (page, other):
        click(tab, "Quality and cleaning", "tab")
        expect(button(tab, "Undo")).to_have_count(2)
    for tab in (other, page):
        button(tab, "Undo").first.click()
        settle(tab)
        expect(tab.get_by_text("rows changed")).to_have_count(1)
        expect(tab.get_by_text("rows changed")).to_contain_text(" y")
    other.close()


def test_a_comparison_stands_under_its_own_question_and_changes_no_table(page, app):
    visit(page, app, saved(shop=SHOP), "compare")
    page.get_by_label("Question").fill("remove duplicates")
    double_click(page, button(page, "Run both"), 150)
    expect(page.locator(".tt-answer")).to_contain_text(["Rows: 3 to 2"] * 2)
    click(page, "Chat", "link")
    ask(page, "total amount")
    expect(answer(page)).to_have_text("Total Amount is 4.")
    click(page, "Compare", "link")
    expect(page.get_by_label("Question")).to_have_value("remove duplicates")
    expect(page.locator(".tt-question")).to_have_text("remove duplicates")


def test_an_uploads_error_stays_until_it_is_dismissed_or_superseded(page):
    bad = {"name": "scan.csv", "mimeType": "text/csv", "buffer": b"%PDF-1.7"}
    good = {"name": "shop.csv", "mimeType": "text/csv", "buffer": SHOP.encode()}
    error = page.get_by_text("scan.csv cannot be read: it is a PDF")
    page.locator("input[type=file]").set_input_files(bad)
    expect(error).to_be_visible()
    settle(page)
    page.reload()
    expect(error).to_be_visible()
    click(page, "Dismiss")
    expect(error).to_have_count(0)
    page.locator("input[type=file]").set_input_files([bad, good])
    expect(page.get_by_text("Try asking")).to_be_visible()
    settle(page)
    expect(error).to_be_visible()
    ask(page, "total amount")
    expect(answer(page)).to_have_text("Total Amount is 4.")
    expect(error).to_have_count(0)
