import ast
import runpy
import subprocess
import sys
import tomllib
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
LAYERS = ["workspace", "query", "tools", "agent"]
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


def module_of(path):
    parts = path.relative_to(ROOT).with_suffix("").parts
    return ".".join(parts if parts[0] == "tabletrace" else ("tabletrace", *parts)).removesuffix(".__init__")


MODULES = {module_of(file): file for name in [*LAYERS, "tabletrace"] for file in (ROOT / name).rglob("*.py")}


def modules_used_by(name):
    """Imports inside functions count too. Those for type checking alone never run."""
    path, used = MODULES[name], set()
    package = name if path.name == "__init__.py" else name.rpartition(".")[0]
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    for_types = [n for n in nodes if isinstance(n, ast.If) and ast.unparse(n.test) == "TYPE_CHECKING"]
    skipped = {node for block in for_types for node in ast.walk(block)}
    for node in [node for node in nodes if node not in skipped]:
        if isinstance(node, ast.Import):
            used |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            home = resolve_name("." * node.level + (node.module or ""), package)
            used |= {inner if (inner := f"{home}.{alias.name}") in MODULES else home for alias in node.names}
    return used & MODULES.keys()


def test_no_module_imports_itself_in_a_cycle():
    graph = {name: modules_used_by(name) for name in MODULES}
    assert "tabletrace.query.model" in graph["tabletrace.query.changes"]
    TopologicalSorter(graph).prepare()


def test_only_reasoners_the_planner_and_worded_definitions_use_the_reader():
    reader = "tabletrace.agent.reader"
    users = {name for name in MODULES if not name.startswith(reader) and reader in " ".join(modules_used_by(name))}
    allowed = ("tabletrace.agent.reasoners.", "tabletrace.agent.graphs.planning.", "tabletrace.agent.definitions")
    assert "tabletrace.agent.reasoners.builtin" in users
    assert {name for name in users if not name.startswith(allowed)} == set()


def test_the_wheel_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    assert set(listed) == {module_of(file.with_name("__init__.py")) for file in MODULES.values()} | {"tabletrace.web"}


def test_libraries_stay_in_their_layer():
    assert importers(*LAYERS) == set()
    assert all(file.startswith("workspace/") for file in importers("duckdb"))
    assert all(
        file.startswith(("app.py", "pages/", "tabletrace/ui/", "tabletrace/hosting/launcher"))
        for file in importers("streamlit")
    )
    clients = importers("ollama", "openai", "langchain_ollama", "langchain_openai")
    assert clients == {"agent/models/providers.py", "agent/models/compatible.py"}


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
