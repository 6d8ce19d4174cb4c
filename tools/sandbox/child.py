"""The confined process, run as a script. It locks itself down and only then takes code."""

import json
import os
import sys
from importlib import import_module
from pathlib import Path

if __name__ == "__main__":
    settings = json.loads(sys.argv[1])
    sys.path += [*settings["packages"], str(Path(__file__).parent.parent)]
    # Replies get a descriptor of their own, so that nothing that a library prints is taken for one.
    replies = os.fdopen(os.dup(1), "wb")
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 1)
    import_module("sandbox")
    sys.path.pop()
    import_module("sandbox.lockdown").lock_down(settings)
    import_module("sandbox.interpreter").Interpreter(sys.stdin.buffer, replies, settings["output"]).serve()
