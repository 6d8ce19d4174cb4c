"""Both ways to start the web app, and what its image and its repository leave out."""

import urllib.request
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tabletrace.background import wait_for
from tabletrace.hosting import launcher
from tabletrace.samples import SALES
from tabletrace.workspace.temporary import LOCK, PREFIX, WORK

from ..browser import app_at

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("script", [None, str(ROOT / "app.py")], ids=["tabletrace ui", "streamlit run"])
def test_a_server_sends_the_policy_and_the_cookie_and_leaves_no_guest_s_work(browser, tmp_path, script):
    (killed := tmp_path / f"{PREFIX}killed" / WORK).mkdir(parents=True)
    killed.with_name(LOCK).touch()
    shared = {"STREAMLIT_SERVER_ALLOWED_HOSTS": "127.0.0.1 team.test", "DATA_PATH": str(SALES.files[0])}
    with app_at(tmp_path, script, **shared) as url:
        assert not killed.parent.exists()
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as response:
            assert response.headers["Content-Security-Policy"] == launcher.POLICY
            assert any(launcher.VISITOR_COOKIE in cookie for cookie in response.headers.get_all("Set-Cookie"))
        page = browser.new_page()
        page.goto(url)
        expect(page.get_by_text("Try asking")).to_be_visible(timeout=60_000)
        assert list(tmp_path.glob(f"{PREFIX}*/*/uploads/*"))
    page.close()
    assert list(tmp_path.glob(f"{PREFIX}*")) == []


@pytest.mark.parametrize(("headless", "tabs"), [(False, ["http://localhost:8600/"]), (True, [])])
def test_a_tab_opens_unless_the_server_is_headless(monkeypatch, headless, tabs):
    options = {"headless": headless, "address": "0.0.0.0", "port": 8600, "baseUrlPath": "", "sslCertFile": None}
    opened = []
    monkeypatch.setattr(launcher.st, "get_option", lambda name: options[name.removeprefix("server.")])
    monkeypatch.setattr(launcher.typer, "launch", opened.append)
    monkeypatch.setattr(launcher, "remove_all", lambda: None)

    async def serve():
        async with launcher.lifespan(None):
            pass

    wait_for(serve())
    assert opened == tabs


def test_the_upload_limit_can_be_set_in_the_environment(monkeypatch):
    given = {}
    monkeypatch.setenv("STREAMLIT_SERVER_MAX_UPLOAD_SIZE", "7")
    monkeypatch.setenv(launcher.FILES_VARIABLE, "")
    monkeypatch.setattr(launcher.st.App, "run", lambda _, config: given.update(config))
    launcher.serve([], "127.0.0.1", 8600, browser=False)
    assert given["server.maxUploadSize"] == 7


def test_the_image_can_log_people_in_and_holds_no_secrets():
    assert "'streamlit[auth]'" in (ROOT / "Dockerfile").read_text()
    for name in (".gitignore", ".dockerignore"):
        assert ".streamlit/secrets.toml" in (ROOT / name).read_text().splitlines()
