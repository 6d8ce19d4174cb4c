"""What Windows is documented to do, played on any system."""

import os
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

from tabletrace.settings import load_settings
from tabletrace.workspace import Database, InUseError, Limits


@pytest.mark.parametrize("arguments", [["ask", "-q", "total amount by city"], ["inspect", "--csv"]])
def test_output_is_utf_8_whatever_the_code_page(arguments):
    Path("t.csv").write_text("city,amount\n東京,1\nŁódź,2\n東京,4\n", encoding="utf-8")
    command = [sys.executable, "-m", "tabletrace", *arguments, "t.csv"]
    run = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert (run.returncode, run.stderr) == (0, b"")
    assert all(city in run.stdout.decode() for city in ("東京", "Łódź"))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig", "cp1252", "utf-8"])
def test_a_settings_file_that_powershell_wrote(encoding):
    Path(".env").write_bytes("OLLAMA_MODEL=small\r\nDATA_PATH=C:/Büro/Umsätze für März.csv\r\n".encode(encoding))
    settings = load_settings()
    assert (settings.ollama_model, settings.data_path.name) == ("small", "Umsätze für März.csv")


def test_a_locked_conversation_is_not_called_damaged_in_any_language(monkeypatch, tmp_path):
    def refuse(*_, **__):
        raise duckdb.IOException(
            'Cannot open file "data.duckdb": Der Prozess kann nicht auf die Datei zugreifen.\n\n'
            "File is already open in \nC:\\Python\\python.exe (PID 4120)"
        )

    monkeypatch.setattr(duckdb, "connect", refuse)
    with pytest.raises(InUseError, match="in use by another process"):
        Database(tmp_path / "data.duckdb", Limits())
