import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from tabletrace.workspace import STORED_ROWS, Limits, QueryError, open_workspace

from ..conftest import add_table, call

REFUSED = [
    "DROP TABLE t",
    "DELETE FROM t",
    "SELECT 1; DROP VIEW t",
    "WITH d AS (DELETE FROM uploaded.t RETURNING *) SELECT * FROM d",
    "WITH d AS (INSERT INTO t VALUES (9, 'x') RETURNING *) SELECT * FROM d",
    "WITH d AS (COPY t TO '{out}') SELECT * FROM d",
    "COPY t TO '{out}'",
    "ATTACH ':memory:' AS other",
    "SET memory_limit = '100GB'",
    "PRAGMA database_list",
    "SELECT * FROM '{canary}'",
    "SELECT * FROM read_csv('{canary}')",
    "SELECT (SELECT content FROM read_blob('{own}'))",
    "SELECT * FROM read_csv('{listener}')",
    "SELECT * FROM query('FROM uploaded.t')",
    "SELECT * FROM uploaded.t",
    "SELECT * FROM tabletrace.catalog",
    "SELECT * FROM duckdb_databases",
    "WITH duckdb_databases AS (FROM duckdb_databases) FROM duckdb_databases",
    "FROM duckdb_databases, (WITH duckdb_databases AS (SELECT 1) FROM duckdb_databases)",
    "SELECT current_setting('temp_directory')",
    "SELECT n.sleep_ms() FROM t",
    "SELECT repeat('x', 2000000000)",
    "SHOW ALL TABLES",
]


@pytest.fixture
def table(workspace):
    return add_table(workspace, "t.csv", "n,label\n1,a\n2,b\n")


def test_anything_but_reading_is_refused_and_touches_nothing(workspace, table, tmp_path):
    (tmp_path / "canary.csv").write_text("secret\nhunter2\n")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        places = {
            "canary": tmp_path / "canary.csv",
            "out": tmp_path / "out.csv",
            "own": workspace.folder / "data.duckdb",
        }
        places["listener"] = f"http://127.0.0.1:{listener.getsockname()[1]}/x.csv"
        for sql in REFUSED:
            with pytest.raises(QueryError) as refusal:
                call(workspace, "sql", query=sql.format(**places))
            assert "hunter2" not in str(refusal.value), sql
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert not places["out"].exists()
    assert workspace.fetch("FROM t") == [[1, "a"], [2, "b"]]


def test_the_other_two_layers_hold_without_the_parse_check(workspace, table, tmp_path, monkeypatch):
    (tmp_path / "canary.csv").write_text("secret\nhunter2\n")
    monkeypatch.setattr(workspace.database, "check", lambda *_: [])
    with pytest.raises(QueryError, match="disabled by configuration"):
        workspace.fetch(f"FROM read_csv('{tmp_path / 'canary.csv'}')")
    with pytest.raises(QueryError, match="read-only"):
        workspace.fetch("WITH d AS (DELETE FROM uploaded.t RETURNING *) SELECT * FROM d")
    assert len(workspace.fetch("FROM t")) == 2


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        ("WITH a AS (FROM t), b AS (FROM a) SELECT sum(n) FROM b;", [[3]]),
        ("WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 3) SELECT max(i) FROM c", [[3]]),
        ("SELECT count(*) FROM range(4), T -- a comment", [[8]]),
        ("SELECT n FROM t WHERE n = 1 UNION ALL SELECT 7 ORDER BY 1", [[1], [7]]),
    ],
)
def test_plain_reading_passes(workspace, table, sql, rows):
    assert call(workspace, "sql", query=sql).result.preview == rows


def test_time_and_memory_limits_name_their_setting_and_leave_the_database_usable(tmp_path):
    workspace = open_workspace(tmp_path, Limits(seconds=0.2))
    with pytest.raises(QueryError, match="QUERY_SECONDS"):
        workspace.fetch("SELECT sum(hash(range)) FROM range(100000000000)")
    workspace.close()
    workspace = open_workspace(tmp_path, Limits(memory_mb=40))
    with pytest.raises(QueryError, match="QUERY_MEMORY_MB"):
        workspace.fetch("SELECT len(list(range)) FROM range(40000000)")
    assert workspace.fetch("SELECT 1") == [[1]]
    workspace.close()


def test_a_large_result_stays_in_the_database(workspace, table):
    result = call(workspace, "sql", query=f"SELECT range AS i FROM range({3 * STORED_ROWS})").result
    assert (result.rows, result.stored, len(result.preview)) == (3 * STORED_ROWS, False, 20)


def test_threads_never_get_each_others_rows(workspace, table):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda i: workspace.fetch(f"SELECT {i} + sum(n) FROM t")[0][0], range(200))) == list(
            range(3, 203)
        )
