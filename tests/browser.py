"""The real app in a real Chromium."""

import os
import shutil
import socket
import socketserver
import subprocess
import sys
import threading
import time
import urllib.request
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def find_chromium():
    names = (os.environ.get("CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def serving(command, url, folder, environment):
    with (folder / "server.log").open("w") as log:
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
    try:
        for _ in range(600):
            try:
                urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=5).close()
                break
            except OSError:
                assert process.poll() is None, (folder / "server.log").read_text()
                time.sleep(0.1)
        yield url
    finally:
        process.terminate()
        process.wait()


def app_at(folder, script=None, **settings):
    """The launcher, or with `script`, plain `streamlit run`."""
    port = str(free_port())
    launcher = ["tabletrace", "ui", "--no-browser", "--port", port]
    command = ["streamlit", "run", script, "--server.headless", "true", "--server.port", port] if script else launcher
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("OLLAMA", "OPENAI", "DATA_PATH"))
    }
    return serving(
        [sys.executable, "-m", *command],
        f"http://127.0.0.1:{port}",
        folder,
        environment | {"TABLETRACE_HOME": str(folder), "TMPDIR": str(folder), **settings},
    )


def _pass_on(read, target):
    with suppress(OSError):
        while chunk := read(65536):
            target.sendall(chunk)
    with suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)


@contextmanager
def proxy_to(url, header):
    """The address of a proxy that adds a header to every request, the WebSocket's included."""

    class Forward(socketserver.StreamRequestHandler):
        def handle(self):
            head = []
            while line := self.rfile.readline().rstrip():
                head.append(line)
            if not head:
                return
            # Only a connection's first request gets the header, so each connection carries one.
            if b"upgrade: websocket" not in map(bytes.lower, head):
                head = [*(line for line in head if not line.lower().startswith(b"connection:")), b"Connection: close"]
            with socket.create_connection(("127.0.0.1", urlsplit(url).port)) as app:
                app.sendall(b"\r\n".join([*head, header.encode(), b"", b""]))
                replies = threading.Thread(target=_pass_on, args=(app.recv, self.request), daemon=True)
                replies.start()
                _pass_on(self.rfile.read1, app)
                replies.join()

    class Proxy(socketserver.ThreadingTCPServer):
        daemon_threads, request_queue_size = True, 64

    with Proxy(("127.0.0.1", 0), Forward) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_address[1]}"
        finally:
            proxy.shutdown()
