"""The real app in a real Chromium."""

import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager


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
