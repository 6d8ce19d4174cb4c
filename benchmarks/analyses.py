"""Each analysis against a plain group-by of every dimension, on a million rows: python -m benchmarks.analyses"""

import argparse
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import duckdb

from tabletrace import Conversation
from tabletrace.tools import ANALYSE

from .big_files import write_clean
from .speed import median_seconds

DIMENSIONS = ("order_date", "region", "channel", "product", "customer")
ANALYSES: dict[str, dict[str, Any]] = {
    "change": {"period": "2024-09"},
    "drivers": {"show": "revenue"},
    "review": {},
    "cohorts": {},
    "concentration": {},
    "forecast": {},
    "unusual": {},
}


def group_by_each(bare: duckdb.DuckDBPyConnection, dimensions: tuple[str, ...]) -> None:
    for name in dimensions:
        bare.sql(f"SELECT {name}, SUM(revenue) FROM t GROUP BY 1").to_arrow_table()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    with tempfile.TemporaryDirectory() as folder, Conversation("builtin") as chat:
        write_clean(file := Path(folder) / "sales.csv", parser.parse_args().rows)
        chat.load(file)
        with duckdb.connect(file.with_suffix(".duckdb")) as bare:
            bare.execute("CREATE TABLE t AS FROM read_csv(?)", [str(file)])
            for name, arguments in ANALYSES.items():
                run = partial(ANALYSE.call, chat.dialogue.workspace, {"analysis": name, **arguments})
                first = median_seconds(run, 1)
                ours = median_seconds(run, 5)
                # The customers, of whom there are 130,000, take most of the time of the whole.
                whole, small = (median_seconds(partial(group_by_each, bare, d)) for d in (DIMENSIONS, DIMENSIONS[:-1]))
                print(
                    f"{name}: {ours:.2f} s, first run {first:.2f} s; {ours / whole:.1f} times {whole:.3f} s", end="; "
                )
                print(f"without the customers, {ours / small:.1f} times {small:.3f} s")


if __name__ == "__main__":
    main()
