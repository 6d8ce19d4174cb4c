"""Start the web app, from a clone or an installed wheel."""

import json
import os
import tomllib
from pathlib import Path

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .samples import WEB_ROOT

FILES_VARIABLE = "TABLETRACE_OPEN"
LOOPBACK = ("127.0.0.1", "localhost", "::1")
# A second line of defence: even if text from a file or a model became an image, the browser would not fetch it.
POLICY = "img-src 'self' data: blob:; connect-src 'self' data: blob:; font-src 'self' data:; frame-src 'self'"


class ContentPolicy:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = POLICY
            await send(message)

        await self._app(scope, receive, send_with_policy)


def _flattened(table: dict[str, object], prefix: str = "") -> dict[str, object]:
    options: dict[str, object] = {}
    for key, value in table.items():
        options |= _flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return options


def serve(files: list[Path], host: str, port: int, browser: bool) -> None:
    os.environ[FILES_VARIABLE] = json.dumps([str(file.resolve()) for file in files])
    config = _flattened(tomllib.loads((WEB_ROOT / ".streamlit" / "config.toml").read_text(encoding="utf-8")))
    config |= {
        "server.address": host,
        "server.port": port,
        "server.headless": not browser,
        "server.fileWatcherType": "none",
    }
    if host not in LOOPBACK:
        config["server.allowedHosts"] = (
            os.environ.get("STREAMLIT_SERVER_ALLOWED_HOSTS", "").split() or config["server.allowedHosts"]
        )
    st.App(WEB_ROOT / "app.py", middleware=[Middleware(ContentPolicy)]).run(config=config)
