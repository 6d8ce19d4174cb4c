"""Which model the page uses, what it says of that, and who gets a typed key."""

import pytest
from playwright.sync_api import expect
from streamlit.testing.v1 import AppTest

from tabletrace.samples import SALES
from tabletrace.ui.visit import registry

from ..browser import app_at
from ..model_server import PROBE_REPLY
from ..page import answer, click

KEY = "sk-typed-canary"


def script():
    from tabletrace.ui.model_choice import say_where_questions_go

    say_where_questions_go()


@pytest.fixture
def drawn(monkeypatch):
    def draw(**settings):
        for name, value in {"SINGLE_USER": "true", **settings}.items():
            monkeypatch.setenv(name, value)
        registry.clear()
        return AppTest.from_function(script, default_timeout=60).run()

    yield draw
    registry.clear()


def plain(text):
    return text.replace("\\", "").replace("\u2060", "")


def test_a_key_alone_is_offered_and_one_click_takes_it(drawn):
    tab = drawn(OPENAI_API_KEY="k")
    assert plain(tab.caption[0].value) == "Questions stay on this machine: the built-in reasoner answers."
    assert plain(tab.button[0].label) == "Use openai:gpt-5-mini, sending to api.openai.com"
    for shown in (tab.button[0].click().run(), drawn()):
        assert "are sent to api.openai.com" in plain(shown.caption[0].value)
        assert (shown.session_state.model.api_key, list(shown.button)) == ("k", [])


@pytest.mark.parametrize(
    ("name", "said"), [("big", "stay on this machine: ollama:big"), ("big:cloud", "are sent to ollama.com")]
)
def test_the_caption_tells_a_cloud_model_from_a_local_one(drawn, name, said):
    assert said in plain(drawn(OLLAMA_MODEL=name).caption[0].value)


def use_compatible_model(page, server, url, key=""):
    page.goto(url)
    click(page, "Models", "link")
    page.get_by_text("OpenAI or compatible").click()
    if key:
        page.get_by_role("textbox", name="API key").fill(key)
        page.get_by_role("textbox", name="API key").press("Enter")
    server.replies += [PROBE_REPLY, "OK"]
    click(page, "Test and use")
    expect(page.get_by_text("native protocol")).to_be_visible()


@pytest.mark.parametrize("who", ["owner", "guest"])
def test_a_typed_key_serves_a_second_tab_and_nobody_else(browser, server, tmp_path, who):
    shared = {"STREAMLIT_SERVER_ALLOWED_HOSTS": "127.0.0.1 team.invalid"} if who == "guest" else {}
    with app_at(tmp_path, OPENAI_BASE_URL=f"{server.url}/v1", **shared) as url, browser.new_context() as ann:
        use_compatible_model(ann.new_page(), server, url, KEY)
        second = ann.new_page()
        second.goto(url)
        server.replies += [("decline", {"reason": "Not today."})]
        click(second, SALES.question)
        expect(answer(second)).to_contain_text("Not today.")
        assert server.keys == [f"Bearer {KEY}"] * 3

        if who == "guest":
            with browser.new_context() as bob:
                use_compatible_model(bob.new_page(), server, url)
        else:
            click(second, "Models", "link")
            click(second, "Forget the key")
            expect(second.get_by_placeholder("Not needed by most local servers")).to_be_visible()
            use_compatible_model(second, server, url)
        assert server.keys[3:] == ["Bearer none"] * 2
        assert [file for file in tmp_path.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()] == []


def test_a_preset_fills_in_the_address_and_a_server_lists_its_models(page, server):
    server.models = ["big", "small"]
    click(page, "Models", "link")
    page.get_by_text("OpenAI or compatible").click()
    address, key = page.get_by_label("Server address"), page.get_by_role("textbox", name="API key")
    key.fill(KEY)
    page.get_by_text("Groq", exact=True).click()
    expect(address).to_have_value("https://api.groq.com/openai/v1")
    expect(key).to_have_value("")
    address.fill(f"{server.url}/v1")
    address.press("Enter")
    # Nothing is clicked until the page names the loopback server.
    expect(page.get_by_text("at an address on this machine")).to_be_visible()
    click(page, "List models")
    page.get_by_role("combobox", name="Model").click()
    page.get_by_role("option", name="small").click()
    expect(page.get_by_text("small, at an address")).to_be_visible()
    server.replies += [PROBE_REPLY, "OK"]
    click(page, "Test and use")
    expect(page.get_by_text("small answered")).to_be_visible()
    assert server.credentials == {"Bearer none"}
