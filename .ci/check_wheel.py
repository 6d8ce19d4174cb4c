"""Run against the installed package, outside the checkout."""

import socket
import subprocess
import sys
import time
from contextlib import closing, suppress
from http.client import HTTPConnection
from importlib.metadata import files
from pathlib import Path

from streamlit.testing.v1 import AppTest

from tabletrace import Conversation
from tabletrace.samples import WEB_ROOT
from tabletrace.tools import CodeLimits, best_sandbox

tops = {file.parts[0] for file in files("tabletrace") if file.suffix == ".py"}
assert tops == {"tabletrace"}, tops
assert WEB_ROOT.is_relative_to(sys.prefix), WEB_ROOT
assert (WEB_ROOT / ".streamlit" / "config.toml").exists()

command = [Path(sys.executable).with_name("tabletrace"), "ask", "-q", "how many rows are there?", "--model", "builtin"]
printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
assert printed.rstrip().endswith("There are 2,000 rows."), printed

page = AppTest.from_file(WEB_ROOT / "app.py", default_timeout=60).run()
assert not page.exception, page.exception
assert page.title[0].value == "Ask your tables a question"

with Conversation("builtin") as chat:
    chat.load(WEB_ROOT / "sample_data" / "sales.csv")
    assert chat.ask("analyse revenue", "plan").status == "answered"
    assert "Data quality" in chat.export("report.html")[0].read_text(encoding="utf-8")
with closing(best_sandbox()(CodeLimits())) as sandbox:
    assert sandbox.has_pandas

streamlit_run = [sys.executable, "-m", "streamlit", "run", WEB_ROOT / "app.py", "--server.headless", "true"]
for start in ([command[0], "ui", "--no-browser", "--port"], [*streamlit_run, "--server.port"]):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen([*start, str(port)]) as server:
        try:
            for _ in range(300):
                with suppress(OSError), closing(HTTPConnection("127.0.0.1", port)) as connection:
                    connection.request("GET", "/")
                    assert connection.getresponse().headers["Content-Security-Policy"]
                    break
                time.sleep(0.1)
            else:
                sys.exit("The app did not start.")
        finally:
            server.terminate()
print("The installed package runs outside the checkout.")
