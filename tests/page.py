"""What a user does on the page."""

import re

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


def pick_model(page, server):
    click(page, "Models", "link")
    page.get_by_text("OpenAI or compatible").click()
    page.get_by_label("Server address").fill(f"{server.url}/v1")
    page.get_by_label("Server address").press("Enter")
    server.replies += [PROBE_REPLY, "OK"]
    click(page, "Test and use")
    expect(page.get_by_text("native protocol")).to_be_visible()
