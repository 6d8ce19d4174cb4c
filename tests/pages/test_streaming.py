"""The page shows a model's words as they are written, as plain text, and then the checked answer."""

import threading

import pytest
from playwright.sync_api import expect

from tabletrace.samples import SALES

from ..model_server import Reply
from ..page import ask, click, pick_model, upload

ORDER = ("delegate", {"specialist": "segment_analyst", "task": "Count the rows", "reason": "It is a count."})


@pytest.mark.parametrize("supervised", [False, True])
def test_a_thought_and_the_answer_stream(page, server, supervised):
    pick_model(page, server)
    click(page, "Chat", "link")
    upload(page, SALES.files[0])
    if supervised:
        page.get_by_text("Supervisor with specialists").click()
    thought, answer = threading.Event(), threading.Event()
    count = Reply("I will count them.", [("aggregate", {})], held=thought)
    server.replies += [ORDER, count, "Counted."] if supervised else [count]
    server.replies.append(Reply("There are **2,000** <i>rows</i> ![x](/x.png) here.", held=answer))
    ask(page, "how many rows are there?")
    writing = page.locator(".st-key-writing")
    expect(writing).to_contain_text("I will count")
    thought.set()
    expect(writing).to_contain_text("There are **2,000** <i>rows</i> ![x](/x.png)")
    expect(writing.locator("img, i, strong")).to_have_count(0)
    answer.set()
    expect(page.locator(".tt-figure")).to_have_text("2,000")
    expect(writing).to_have_count(0)
