"""A model's Markdown on the page, with its figures clickable and its doubts in one line."""

import pytest
from playwright.sync_api import expect

from tabletrace.samples import SALES

from ..page import answer, ask, click, pick_model, upload

ORDER = ("delegate", {"specialist": "segment_analyst", "task": "Total by region", "reason": "It is a split."})
SQL = "SELECT region, sum(units_sold) AS units, sum(revenue) AS revenue FROM sales GROUP BY 1 ORDER BY 1"


@pytest.mark.parametrize("supervised", [False, True])
def test_a_table_is_rendered_and_a_doubt_stands_at_its_figure(page, server, sales, supervised):
    totals = sales.groupby("region")[["revenue", "units_sold"]].sum().sort_values("revenue", ascending=False)
    rows = "\n".join(f"| {row.Index} | {row.revenue:,.0f} | {row.units_sold:,} |" for row in totals.itertuples())
    draft = (
        f"**{totals.index[0]}** leads with **{totals.revenue.max():,.0f}** in revenue.\n\n"
        f"| Region | Revenue | Units |\n|---|--:|--:|\n{rows}\n\n### Also\n"
        "- Returns cost 98,765, and postage 4,321.\n- *Inert:* <b>bold</b> ![x](/x.png)"
    )
    pick_model(page, server)
    click(page, "Chat", "link")
    upload(page, SALES.files[0])
    if supervised:
        page.get_by_text("Supervisor with specialists").click()
    step = ("sql", {"query": SQL})
    server.replies += [ORDER, step, "Done.", draft, draft] if supervised else [step, draft, draft]
    ask(page, "how do the regions compare?")
    expect(answer(page).locator("th")).to_have_text(["Region", "Revenue", "Units"])
    expect(answer(page).locator("li").last).to_have_text("Inert: <b>bold</b> ![x](/x.png)")
    expect(answer(page).locator("img, b, a")).to_have_count(0)
    expect(page.locator(".tt-figure.failed")).to_have_text(["98,765", "4,321"])
    expect(page.locator(".tt-doubt summary")).to_contain_text("98,765 is not in any result")
    expect(page.locator(".tt-doubt p")).to_be_hidden()
    box, item = answer(page).bounding_box(), answer(page).locator("li").first.bounding_box()
    assert item["x"] - box["x"] >= 16, "A bullet needs room inside the box."
    page.get_by_text("and 1 more").click()
    expect(page.locator(".tt-doubt p")).to_be_visible()
    answer(page).locator("td .tt-figure").first.click()
    expect(page.get_by_role("dialog")).to_contain_text(f"Row {sorted(totals.index).index(totals.index[0]) + 1} of r1")
