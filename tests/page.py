"""What a user does on the page."""

import re
import time

from playwright.sync_api import expect

from .model_server import PROBE_REPLY

expect.set_options(timeout=60_000)


def upload(page, file):
    page.locator("input[type=file]").first.set_input_files(file)
    expect(page.get_by_text("Try asking")).to_be_visible()


def ask(page, question):
    box = page.get_by_test_id("stChatInputTextArea")
    expect(box).to_be_enabled()
    box.fill(question)
    box.press("Enter")


def answer(page):
    return page.locator(".tt-answer").last


def click(page, name, role="button"):
    page.get_by_role(role, name=re.compile(f"(^| ){re.escape(name)}$")).last.click()


def double_click(page, button, gap):
    """Two presses on one spot, `gap` milliseconds apart, on whatever lies there by then.

    A system counts them as a double click up to half a second apart, and as two single ones after that.
    """
    button.hover()
    box, chromium = button.bounding_box(), page.context.new_cdp_session(page)
    spot = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2, "button": "left"}
    # The events carry their own times, so that a busy machine cannot stretch the gap.
    start = time.time()
    for delay, count in ((0, 1), (gap, 2 if gap <= 500 else 1)):
        page.wait_for_timeout(delay)
        for kind in ("mousePressed", "mouseReleased"):
            event = {"type": kind, "clickCount": count, "timestamp": start + delay / 1000}
            chromium.send("Input.dispatchMouseEvent", spot | event)


def pick_model(page, server):
    click(page, "Models", "link")
    page.get_by_text("OpenAI or compatible").click()
    page.get_by_label("Server address").fill(f"{server.url}/v1")
    page.get_by_label("Server address").press("Enter")
    server.replies += [PROBE_REPLY, "OK"]
    click(page, "Test and use")
    expect(page.get_by_text("native protocol")).to_be_visible()


def choose(page, box, option, typed=None):
    """In a list that can be searched. With `typed` and no option, what is typed is the choice."""
    field = page.get_by_role("combobox", name=box).last
    field.click()
    field.fill(typed or option)
    page.get_by_role("option", name=option or f"Add: {typed}", exact=True).click()
    page.evaluate("document.activeElement.blur()")


def latest(page):
    return page.locator(".st-key-latest-turn")


def settled(page):
    expect(page.locator("[data-test-script-state=notRunning]")).to_be_attached()


def click_mark(page, mark, across=0.5, down=0.5):
    """Plotly lays a pane over its marks, and takes a click for the mark that the pointer last came to."""
    expect(latest(page).get_by_text("Click the chart to drill in")).to_be_visible()
    settled(page)
    mark.evaluate("mark => mark.scrollIntoView({block: 'center'})")
    box = mark.bounding_box()
    mark.hover(force=True, position={"x": box["width"] * across, "y": box["height"] * down})
    expect(latest(page).locator(".hovertext")).to_be_visible()
    page.mouse.down()
    page.mouse.up()


def ask_anew(page, act):
    """Does something that starts a turn, and waits for its answer."""
    question = latest(page).locator(".tt-question").first
    before = question.inner_text() if question.count() else ""
    act()
    expect(question).not_to_have_text(before)
    expect(latest(page).locator(".tt-answer").first).to_be_visible()
    settled(page)
