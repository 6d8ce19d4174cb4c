import ast
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
LAYERS = ["workspace", "tools", "agent"]
SOURCES = [ROOT / "app.py", *(f for name in [*LAYERS, "tabletrace", "pages"] for f in (ROOT / name).rglob("*.py"))]


def imports_of(path):
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    plain = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    return plain + [node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]


def importers(*packages):
    return {
        f.relative_to(ROOT).as_posix() for f in SOURCES if any(name.split(".")[0] in packages for name in imports_of(f))
    }


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_down(layer):
    allowed = {f"tabletrace.{below}" for below in LAYERS[: LAYERS.index(layer)]}
    used = {name for file in (ROOT / layer).rglob("*.py") for name in imports_of(file) if name.startswith("tabletrace")}
    assert used <= allowed


def test_libraries_stay_in_their_layer():
    assert importers(*LAYERS) == set()
    assert all(file.startswith("workspace/") for file in importers("duckdb"))
    assert all(
        file.startswith(("app.py", "pages/", "tabletrace/ui/", "tabletrace/hosting/launcher"))
        for file in importers("streamlit")
    )
    assert importers("ollama", "openai", "langchain_ollama", "langchain_openai") == {"agent/models/providers.py"}


@pytest.mark.parametrize("arguments", [["--help"], ["ask", "-q", "total revenue"]])
def test_the_command_line_imports_no_provider_and_no_streamlit(arguments):
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "tabletrace", *arguments], capture_output=True, text=True
    )
    imported = {line.split("|")[-1].strip().split(".")[0] for line in run.stderr.splitlines()}
    assert run.returncode == 0
    assert "typer" in imported
    assert not imported & {"streamlit", "openai", "ollama", "langchain_openai", "langchain_ollama"}


def test_the_samples_are_what_the_generator_writes(tmp_path):
    runpy.run_path(str(ROOT / "sample_data" / "generate.py"))["write_samples"](tmp_path)
    shipped = {file.name: file.read_bytes() for file in (ROOT / "sample_data").glob("*.csv")}
    assert shipped == {file.name: file.read_bytes() for file in tmp_path.glob("*.csv")}
