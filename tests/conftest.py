import io
import os

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from tabletrace import Conversation
from tabletrace.samples import SALES, SAMPLES
from tabletrace.settings import Settings
from tabletrace.tools import TOOLS
from tabletrace.workspace import ReadOptions, editing, open_workspace

from .browser import app_at, find_chromium
from .model_server import ModelServer


def skip_unless_ci(reason):
    if os.environ.get("CI"):
        pytest.fail(f"CI skips nothing: {reason}")
    pytest.skip(reason)


@pytest.fixture(autouse=True)
def isolated_settings(monkeypatch, tmp_path):
    """No test sees the developer's own models, .env file or saved work."""
    for name in Settings.model_fields:
        monkeypatch.delenv(name.upper(), raising=False)
    monkeypatch.setenv("TABLETRACE_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


def add_table(workspace, name, content, **options):
    data = content.encode() if isinstance(content, str) else content
    return editing.load(workspace, io.BytesIO(data), name, ReadOptions(**options))[0]


def call(workspace, tool, **arguments):
    return TOOLS[tool].call(workspace, arguments)


def actions(turn):
    return [event for event in turn.events if event.type == "action"]


def observations(turn):
    return [event for event in turn.events if event.type == "observation"]


def chat_over(model, **tables):
    chat = Conversation(model)
    for name, text in tables.items():
        chat.load(io.BytesIO(text.encode()), name=f"{name}.csv")
    return chat


def sales_chat(model="builtin", **options):
    chat = Conversation(model, **options)
    chat.load(SALES.files[0])
    return chat


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "workspace").mkdir()
    opened = open_workspace(tmp_path / "workspace")
    yield opened
    opened.close()


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    """The sales table and the shop, shared by tests that only read."""
    opened = open_workspace(tmp_path_factory.mktemp("samples"))
    for file in [*SAMPLES[0].files, *SAMPLES[1].files]:
        editing.load(opened, file, file.name, ReadOptions())
    yield opened
    opened.close()


@pytest.fixture(scope="session")
def sales():
    return pd.read_csv(SALES.files[0], parse_dates=["date"])


@pytest.fixture(scope="session")
def shop():
    return {file.stem: pd.read_csv(file) for file in SAMPLES[1].files}


@pytest.fixture
def server():
    with ModelServer() as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    if not (chromium := find_chromium()):
        skip_unless_ci("Chromium is not installed. Put it on PATH, or set CHROMIUM.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking", "--disable-component-update"]
        )


@pytest.fixture(scope="module")
def app(browser, tmp_path_factory):
    home = tmp_path_factory.mktemp("app")
    with app_at(home) as url:
        yield url, home


@pytest.fixture
def page(browser, app):
    url, home = app
    (home / "model.json").unlink(missing_ok=True)
    page, requests = browser.new_page(viewport={"width": 1440, "height": 1000}), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(url)
    yield page
    page.close()
    assert [address for address in requests if not address.startswith((url, "blob:", "data:"))] == []
    assert "Traceback" not in (home / "server.log").read_text()
