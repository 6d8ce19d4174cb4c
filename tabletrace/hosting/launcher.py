"""Start the web app, from a clone or an installed wheel."""

import json
import os
import tomllib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from secrets import token_hex

import streamlit as st
import typer
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tabletrace.workspace import remove_all, sweep

from ..samples import WEB_ROOT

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


MIDDLEWARE = [Middleware(ResponseHeaders)]


@asynccontextmanager
async def lifespan(_: st.App) -> AsyncIterator[None]:
    sweep()
    # Streamlit opens no tab for an st.App.
    if not st.get_option("server.headless"):
        typer.launch(_address())
    try:
        yield
    finally:
        # After SIGTERM the server shuts down and then dies of the signal, so no exit handler runs.
        remove_all()


def _address() -> str:
    host = st.get_option("server.address")
    host = "localhost" if host in (None, "0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    return f"{scheme}://{host}:{st.get_option('server.port')}/{st.get_option('server.baseUrlPath').strip('/')}"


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
    if megabytes := os.environ.get("STREAMLIT_SERVER_MAX_UPLOAD_SIZE"):
        config["server.maxUploadSize"] = int(megabytes)
    st.App(WEB_ROOT / "app.py", middleware=MIDDLEWARE, lifespan=lifespan).run(config=config)
