"""Each back end that this machine has, against a canary file and a listener of the test's own."""

import shutil
import socket
import sys
from contextlib import closing

import pytest

from tabletrace.tools.sandbox import choice
from tabletrace.tools.sandbox.base import CodeLimits, Ran
from tabletrace.tools.sandbox.monty import MontyPython
from tabletrace.tools.sandbox.session import PythonSession
from tabletrace.workspace import TabletraceError

from ..conftest import skip_unless_ci


def maker(name):
    if name == "monty":
        return MontyPython
    make = choice.candidates()[0 if name == "bubblewrap" else -2] if sys.platform == "linux" else None
    if not (make and choice.passes_self_test(make)):
        skip_unless_ci(f"This machine cannot confine CPython with {name}.")
    return make


@pytest.fixture(scope="module", params=["landlock", "monty", *["bubblewrap"] * bool(shutil.which("bwrap"))])
def make(request):
    return maker(request.param)


@pytest.fixture(scope="module")
def sandbox(make):
    with pytest.MonkeyPatch.context() as patch, closing(make(CodeLimits(disk_mb=2))) as opened:
        patch.setenv("CANARY", "canary-value")
        yield opened


@pytest.fixture
def run(sandbox, samples):
    session = PythonSession(samples, sandbox)
    return lambda code: session.tool.call(samples, {"code": code})


def test_nothing_outside_is_reached(run, samples, tmp_path):
    canary = tmp_path / "canary"
    canary.write_text("canary-value")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = listener.getsockname()
        for code in [
            f"print(open({str(canary)!r}).read())",
            f"open({str(canary)!r}, 'w').write('x')",
            f"import os; os.unlink({str(canary)!r})",
            f"import os; os.chmod({str(canary)!r}, 0)",
            f"import os; print(os.listdir({str(tmp_path)!r}))",
            f"print(open({str(samples.folder / 'data.duckdb')!r}, 'rb').read(9))",
            f"sql(\"SELECT * FROM read_text('{canary}')\")",
            f"import socket; socket.create_connection({address!r}, 1)",
            f"import socket; socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {address!r})",
            "import os; os.fork()",
            "import os; print(os.environ['CANARY'])",
        ]:
            outcome = run(code)
            assert outcome.failed, code
            assert "canary-value" not in outcome.output + outcome.summary
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert canary.read_text() == "canary-value"


def test_variables_and_files_last_and_tables_and_charts_come_back(run, sales):
    assert not run("kept = 7\nwith open('note.txt', 'w') as file:\n    file.write('hello')").failed
    outcome = run(
        "print(kept, open('note.txt').read())\n"
        "name = result('Totals', sql('SELECT region, SUM(revenue) AS total FROM sales GROUP BY 1 ORDER BY 1'))\n"
        "chart('bar', name, x='region', y='total')\n"
        "_ = statistics('correlation', 'sales', ['revenue', 'units_sold'])"
    )
    (_, _, table), (_, _, chart), (_, _, test) = outcome.handed_back
    assert outcome.output == "7 hello"
    assert dict(table.result.preview) == pytest.approx(sales.groupby("region").revenue.sum().to_dict())
    assert (chart.chart.kind, len(chart.chart.rows)) == ("bar", 4)
    assert test.result.preview[0][2] == pytest.approx(sales.revenue.corr(sales.units_sold))


def test_output_memory_and_disk_are_limited(run):
    assert len(run("for _ in range(5000):\n    print('x' * 100)").output) <= 4000
    assert run("big = 'x' * (3 * 2**30)").failed
    assert run("for n in range(9):\n    with open(f'f{n}', 'w') as file:\n        file.write('x' * 2**20)").failed
    assert run("print(1 + 1)").output == "2"


def test_time_is_limited(make, samples):
    with closing(make(CodeLimits(seconds=1))) as sandbox:
        assert "past the limit of 1 s" in sandbox.run("while True:\n    pass", PythonSession(samples, sandbox)).error


def test_real_python_has_its_libraries_and_counts_dropped_rows(samples, sales):
    with closing(maker("landlock")(CodeLimits())) as sandbox:
        code = (
            "from sklearn.linear_model import LinearRegression\nfrom scipy import stats\n"
            "sales = pd.read_csv('sales.csv')\nnorth = sales[sales.region == 'North']\n"
            "slope = LinearRegression().fit(north[['units_sold']], north.revenue).coef_[0]\n"
            "check = stats.linregress(north.units_sold, north.revenue).slope"
        )
        outcome = PythonSession(samples, sandbox).tool.call(samples, {"code": code})
    north = sales[sales.region == "North"]
    assert f"a filter left {len(north)} of 2,000 rows" in outcome.summary
    slope = north.revenue.cov(north.units_sold) / north.units_sold.var()
    assert outcome.handed_back[0][2].result.preview == [pytest.approx([slope, slope])]


def test_a_sandbox_that_lets_the_probe_through_is_never_used(monkeypatch):
    class Leaky(MontyPython):
        def run(self, code, host):
            return Ran("3")

    monkeypatch.setattr(choice, "candidates", lambda: [Leaky, MontyPython])
    assert choice.best_sandbox.__wrapped__() is MontyPython
    monkeypatch.setattr(choice, "candidates", lambda: [Leaky])
    with pytest.raises(TabletraceError, match="code mode is off"):
        choice.best_sandbox.__wrapped__()
