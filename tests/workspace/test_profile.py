"""Small and large tables are profiled by different SQL, which must agree."""

import duckdb
import pytest

from tabletrace.workspace import Column
from tabletrace.workspace.catalog import profile

KINDS = {"label": "text", "empty": "text", "share": "float", "amount": "decimal", "day": "date", "paid": "boolean"}
ROWS = """(VALUES
    ('b', NULL::VARCHAR, '0'::DOUBLE, 0::DECIMAL(38, 2), DATE '2024-01-01', true),
    ('É', NULL, '-0.0'::DOUBLE, -0.01, DATE '9999-12-31', NULL),
    ('b', NULL, 1.5, -0.01, NULL, true),
    ('B', NULL, NULL, NULL, DATE '2024-01-01', false),
    (NULL, NULL, 1.5, 2, DATE '2024-02-01', false)
) AS t(label, empty, share, amount, day, paid)"""


@pytest.mark.parametrize("few_rows", [0, profile.FEW_ROWS])
@pytest.mark.parametrize(
    ("limit", "distinct", "labels"), [(5, [3, 0, 2, 3, 3, 2], ["b", "B", "É"]), (0, [0] * 6, [])], ids=["rows", "none"]
)
def test_distinct_values(monkeypatch, few_rows, limit, distinct, labels):
    monkeypatch.setattr(profile, "FEW_ROWS", few_rows)
    columns = [Column(name=name, label=name, kind=kind) for name, kind in KINDS.items()]
    with duckdb.connect() as cursor:
        rows, found = profile.profile_columns(cursor, f"(FROM {ROWS} LIMIT {limit})", columns)
    assert (rows, [found[name].distinct for name in KINDS]) == (limit, distinct)
    assert (found["label"].values, found["empty"].values) == (labels, [])
