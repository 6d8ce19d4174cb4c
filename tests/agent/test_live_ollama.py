"""Real Ollama with a tiny SmolLM2. This checks the protocol, not the accuracy."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tabletrace.agent import installed_models

from ..browser import free_port, serving
from ..conftest import sales_chat, skip_unless_ci

MODELFILE = '''FROM {weights}
TEMPLATE """{{{{- range .Messages }}}}<|im_start|>{{{{ .Role }}}}
{{{{ .Content }}}}<|im_end|>
{{{{ end }}}}<|im_start|>assistant
"""
PARAMETER stop "<|im_end|>"
'''


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    weights, program = os.environ.get("SMOLLM_WEIGHTS"), shutil.which("ollama")
    if not program or not weights:
        skip_unless_ci("This needs ollama on PATH, and SMOLLM_WEIGHTS set to a folder with SmolLM2-135M-Instruct.")
    folder, host = tmp_path_factory.mktemp("ollama"), f"127.0.0.1:{free_port()}"
    environment = os.environ | {
        "OLLAMA_HOST": host,
        "OLLAMA_MODELS": str(folder),
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_KEEP_ALIVE": "20s",
    }
    shutil.copytree(Path(weights), folder / "weights")
    (folder / "Modelfile").write_text(MODELFILE.format(weights="./weights"))
    with serving([program, "serve"], f"http://{host}", folder, environment) as url:
        subprocess.run([program, "create", "tiny"], cwd=folder, env=environment, check=True, capture_output=True)
        yield url
        subprocess.run([program, "stop", "tiny"], env=environment, check=False, capture_output=True)


@pytest.mark.parametrize(("model", "mode"), [("ollama:tiny", "single"), ("openai:tiny", "supervisor")])
def test_a_real_model_is_probed_called_and_counted(ollama, monkeypatch, model, mode):
    monkeypatch.setenv("OLLAMA_BASE_URL", ollama)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{ollama}/v1")
    assert installed_models(ollama) == ["tiny:latest"]
    with sales_chat(model) as chat:
        turn = chat.ask("total turnover by region", mode)
    first = next(event for event in turn.events if event.type == "model_call")
    assert "DuckDB SQL" in first.sent[0][1]
    assert first.reply
    assert first.input_tokens > 100
    assert first.output_tokens > 0
    assert turn.status in ("answered", "needs_clarification")
