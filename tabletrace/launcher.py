"""Start the web app, from a clone or an installed wheel."""

import json
import os
import tomllib
from pathlib import Path
from secrets import token_hex

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .samples import WEB_ROOT

FILES_VARIABLE = "TABLETRACE_OPEN"
VISITOR_COOKIE = "tabletrace_visitor"
LOOPBACK = ("127.0.0.1", "localhost", "::1")
# A second line of defence: even if text from a file or a model became an image, the browser would not fetch it.
POLICY = "img-src 'self' data: blob:; connect-src 'self' data: blob:; font-src 'self' data:; frame-src 'self'"


class ResponseHeaders:
    """The content policy, and a cookie by which a visitor with no login keeps their work through a reload."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Content-Security-Policy"] = POLICY
                is_page = headers.get("content-type", "").startswith("text/html")
                if is_page and VISITOR_COOKIE not in HTTPConnection(scope).cookies:
                    headers.append("Set-Cookie", f"{VISITOR_COOKIE}={token_hex(16)}; Path=/; HttpOnly; SameSite=Lax")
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
    if hosts := os.environ.get("STREAMLIT_SERVER_ALLOWED_HOSTS", "").split():
        config["server.allowedHosts"] = hosts
    if headers := os.environ.get("STREAMLIT_SERVER_TRUSTED_USER_HEADERS"):
        config["server.trustedUserHeaders"] = headers
    st.App(WEB_ROOT / "app.py", middleware=[Middleware(ResponseHeaders)]).run(config=config)
