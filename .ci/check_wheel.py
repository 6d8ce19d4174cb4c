"""Run against an installed wheel, outside the checkout."""

import subprocess
import sys
from importlib.metadata import files
from pathlib import Path

from streamlit.testing.v1 import AppTest

from tabletrace.samples import WEB_ROOT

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
print("The wheel runs outside the checkout.")
