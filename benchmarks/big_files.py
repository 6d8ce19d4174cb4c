"""Seeded sales files of any length, written by DuckDB."""

from itertools import pairwise
from pathlib import Path

import duckdb

SYLLABLES = ("bal", "cor", "dun", "fen", "gim", "hop", "lar", "mek")


def _execute(sql: str) -> duckdb.DuckDBPyConnection:
    return duckdb.execute(f"SET enable_progress_bar = false; {sql}")


def _rows(count: int) -> str:
    return f"""
        SELECT range + 1 AS order_id,
               DATE '2022-01-01' + (hash(range, 1) % 1095)::INTEGER AS order_date,
               ['North', 'South', 'East', 'West'][1 + (hash(range, 2) % 4)::INTEGER] AS region,
               ['Online', 'In store', 'Phone'][1 + (hash(range, 3) % 3)::INTEGER] AS channel,
               'Product ' || hash(range, 4) % 400 AS product,
               'Customer ' || chr(65 + (hash(range, 5) % 26)::INTEGER) || hash(range, 6) % 5000 AS customer,
               1 + (hash(range, 7) % 20)::INTEGER AS quantity,
               ((hash(range, 8) % 50000) / 100)::DECIMAL(9, 2) AS unit_price,
               ((hash(range, 9) % 900000) / 100)::DECIMAL(9, 2) AS revenue,
               (hash(range, 10) % 30)::INTEGER AS discount
        FROM range({count})"""


def write_clean(path: Path, rows: int) -> None:
    _execute(f"COPY ({_rows(rows)}) TO '{path}' (HEADER)")


def write_european(path: Path, rows: int) -> None:
    """Windows-1252 with semicolons, decimal commas, day-first dates, two title lines and a total."""

    def money(value: str) -> str:
        return f"translate(format('{{:,.2f}}', {value}), ',.', '.,')"

    body = path.with_suffix(".body")
    changes = f"strftime(order_date, '%d.%m.%Y') AS order_date, {money('unit_price')} AS unit_price"
    _execute(
        f"COPY (SELECT * REPLACE ({changes}, {money('revenue')} AS revenue) FROM ({_rows(rows)}))"
        f" TO '{body}' (HEADER, DELIMITER ';', NEW_LINE '\\r\\n')"
    )
    quantity, revenue = _execute(f"SELECT sum(quantity), {money('sum(revenue)')} FROM ({_rows(rows)})").fetchall()[0]
    with path.open("wb") as file:
        file.write("Umsatzübersicht in €\r\nAlle Filialen\r\n\r\n".encode("cp1252"))
        file.write(body.read_bytes())
        file.write(f"Summe;;;;;;{quantity};;{revenue};\r\n".encode())
    body.unlink()


def write_wide(path: Path, rows: int, columns: int) -> None:
    """The same ten columns, and then made-up ones of numbers and labels."""
    extra = [
        f"hash(order_id, {at}) % 1000 AS metric_{at}"
        if at % 2
        else f"'Kind ' || hash(order_id, {at}) % 5 AS trait_{at}"
        for at in range(columns - 10)
    ]
    _execute(f"COPY (SELECT *, {', '.join(extra)} FROM ({_rows(rows)})) TO '{path}' (HEADER)")


def write_months(folder: Path, count: int, rows: int = 200) -> list[Path]:
    """Files with the same columns, one for each month, which are combined into one table."""
    files = [folder / f"sales_{2020 + at // 12}_{at % 12 + 1:02}.csv" for at in range(count)]
    for at, file in enumerate(files):
        day = f"(DATE '2020-01-01' + INTERVAL {at} MONTH)::DATE + (order_id % 28)::INTEGER"
        month = f"SELECT * REPLACE ({day} AS order_date) FROM ({_rows(count * rows)}) WHERE order_id % {count} = {at}"
        _execute(f"COPY ({month}) TO '{file}' (HEADER)")
    return files


def write_linked(folder: Path, count: int, rows: int = 200) -> list[Path]:
    """The orders, and tables with columns of their own, each of which refers to the one before it."""
    names = ["order", *(f"{first}{last}" for first in SYLLABLES for last in SYLLABLES)][:count]
    write_clean(folder / "orders.csv", rows)
    for parent, name in pairwise(names):
        _execute(
            f"COPY (SELECT range + 1 AS {name}_id, 1 + hash(range, 1) % {rows} AS {parent}_id,"
            f" 'Kind ' || hash(range, 2) % 5 AS {name}_kind, '{name} ' || range AS {name}_name,"
            f" hash(range, 3) % 9000 / 100 AS {name}_cost FROM range({rows})) TO '{folder / name}s.csv' (HEADER)"
        )
    return [folder / f"{name}s.csv" for name in names]
