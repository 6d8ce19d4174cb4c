"""Seeded tables with what makes queries go wrong: blanks, ties, gaps in time, and keys that repeat or match nothing."""

import random

import pandas as pd

from tabletrace.query import Query, run_query
from tabletrace.workspace import to_frame

from ..conftest import add_table

MONTHS = [
    month for month in pd.period_range("2023-01", "2024-12", freq="M") if str(month) not in ("2023-06", "2024-02")
]


def shop(seed):
    chance = random.Random(seed)

    def sometimes(value):
        return None if chance.random() < 0.1 else value

    customers = pd.DataFrame(
        {
            "customer_id": at,
            "country": sometimes(chance.choice(["France", "Spain", "Peru"])),
            "credit": chance.randint(1, 9),
        }
        for at in range(1, 21)
    )
    orders = pd.DataFrame(
        {
            "order_id": 100 + at,
            "customer_id": chance.choice([*range(1, 17), 99]),
            "day": chance.choice(MONTHS).start_time + pd.Timedelta(days=chance.randrange(28)),
            "channel": sometimes(chance.choice(["Web", "Shop", "Phone"])),
            "freight": sometimes(chance.randint(1, 6)),
        }
        for at in range(150)
    )
    lines = pd.DataFrame(
        {
            "order_id": chance.randint(100, 235),
            "product": chance.choice(["Tea", "Jam", "Oil", "Rye"]),
            "quantity": sometimes(chance.randint(1, 4)),
            "cost": chance.randint(2, 5),
        }
        for _ in range(300)
    )
    return {"customers": customers, "orders": orders, "lines": lines}


def load(workspace, frames):
    for name, frame in frames.items():
        add_table(workspace, f"{name}.csv", frame.convert_dtypes().to_csv(index=False))


def result_of(workspace, **parts):
    query = parts.pop("query", None) or Query(**parts)
    source = result_of(workspace, query=query.table).name if isinstance(query.table, Query) else ""
    return run_query(workspace, query, source)


def plain(cell):
    if pd.isna(cell):
        return None
    return (
        cell.strftime("%Y-%m-%d")
        if isinstance(cell, pd.Timestamp)
        else cell
        if isinstance(cell, str)
        else round(float(cell), 6)
    )


def rows_in(frame):
    return [tuple(map(plain, row)) for row in frame.itertuples(index=False)]


def rows(workspace, **parts):
    return rows_in(to_frame(workspace, result_of(workspace, **parts)))
