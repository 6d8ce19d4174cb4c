import json
import math
from pathlib import Path

import pytest

from tabletrace import IntakeError

from ..conftest import add_table

CASES = Path(__file__).parent / "intake_cases"
EXPECTED = json.loads((CASES / "expected.json").read_text(encoding="utf-8"))


def plain(cell):
    return (
        cell.isoformat()
        if hasattr(cell, "isoformat")
        else cell
        if cell is None or isinstance(cell, str)
        else float(cell)
    )


@pytest.mark.parametrize("name", EXPECTED)
def test_case(workspace, name):
    expected, content = EXPECTED[name], (CASES / name).read_bytes()
    if expected.get("refused"):
        with pytest.raises(IntakeError, match=name):
            add_table(workspace, name, content)
        return
    table = add_table(workspace, name, content)
    rows, receipt, labels = workspace.rows(table, table.rows), table.receipt, [column.label for column in table.columns]
    assert len(rows) == receipt.rows == expected["rows"]
    assert labels == expected["columns"] if "columns" in expected else len(labels) == expected["column_count"]
    assert [plain(rows[row][column]) for row, column, _ in expected["cells"]] == [
        cell for *_, cell in expected["cells"]
    ]
    for column, total in expected.get("sums", {}).items():
        assert math.fsum(row[int(column)] or 0 for row in rows) == pytest.approx(total)
    assert receipt.notices or not expected.get("notice")
    assert receipt.lines == receipt.data_lines + receipt.header_lines + receipt.set_aside_lines + receipt.rejected_lines
