"""What the analyst tells the catalog on the Data page reaches the answers."""

import pytest
from playwright.sync_api import expect

from ..page import answer, ask, click
from .test_clicks import saved, visit

STOCK = "Shop,Item,Sales,Profit,Weight\nAsh,bolt,10,1,2\nAsh,nut,30,4,4\nElm,bolt,40,5,9\nElm,nut,20,10,1\n"
PLACES = "Site,Part,Shelf\nAsh,bolt,Top\nAsh,nut,Low\nElm,bolt,Low\nElm,nut,Top\n"


@pytest.fixture(autouse=True)
def the_apps_home(isolated_settings, app, monkeypatch):
    monkeypatch.setenv("TABLETRACE_HOME", str(app[1]))


def choose(page, box, option):
    box.click()
    click(page, option, "option")
    expect(box).to_have_value(option)


def test_a_corrected_column_changes_the_answer(page, app):
    chat = saved(stock=STOCK)
    assert chat.query("overall(sales)").table.iat[0, 0] == 100
    visit(page, app, chat, "data")
    click(page, "Columns", "tab")
    expect(page.locator("tr", has_text="Sales")).to_contain_text("An amount that adds up")
    choose(page, page.get_by_role("combobox", name="Column", exact=True), "Sales")
    expect(page.locator("[class*=st-key-nature-][class*=-sales]")).to_be_visible()
    choose(page, page.get_by_role("combobox", name="What it is"), "A rate or price")
    page.get_by_text("Take it as it is").click()
    click(page, "Save")
    expect(page.locator("tr", has_text="Sales")).to_contain_text("never added up; taken as it is")
    click(page, "Chat", "link")
    click(page, "Refresh")
    expect(answer(page)).to_have_text("Average Sales is 25.")


def test_a_key_of_two_columns_and_a_formula_are_added_and_their_errors_are_plain(page, app):
    visit(page, app, saved(stock=STOCK, places=PLACES), "data")
    click(page, "Relationships", "tab")
    click(page, "2", "radio")
    expect(page.get_by_role("combobox", name="and this column")).to_be_visible()
    click(page, "Add")
    expect(page.get_by_text("Choose a column in every box.")).to_be_visible()
    for at, option in enumerate(["stock: Shop", "places: Site", "stock: Item", "places: Part"]):
        choose(page, page.get_by_test_id("stForm").get_by_role("combobox").nth(at), option)
    page.get_by_role("button", name="Add", exact=True).press("Enter")
    expect(page.get_by_text("stock.shop = places.site and stock.item = places.part")).to_be_visible()

    click(page, "Definitions", "tab")
    page.get_by_label("Name").fill("margin")
    page.get_by_label("Meaning").fill("sum(profits_x) / sum(sales)")
    page.get_by_label("Meaning").press("Enter")
    expect(page.get_by_test_id("stForm").get_by_role("alert")).to_contain_text("There is no column 'profits_x'")
    page.get_by_label("Meaning").fill("sum(profit) / sum(sales)")
    page.get_by_label("Meaning").press("Enter")
    expect(page.get_by_test_id("stCode")).to_have_text("sum(profit) / sum(sales)")

    click(page, "Chat", "link")
    ask(page, "total sales by shelf")
    expect(answer(page)).to_have_text("Total Sales is 70 for Low and 30 for Top. The difference is 40.")
