"""Seeded tables that hold only noise, for a test to plant a cause in."""

import numpy as np
import pandas as pd

from ..conftest import add_table, call

PRICES = {"Kettle": 40, "Lamp": 25, "Desk": 300, "Chair": 120, "Rug": 80, "Clock": 15}


def orders(seed, rows=12_000, start="2023-01-01", days=547):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "order_id": np.arange(rows) + 1000,
            "order_date": pd.Timestamp(start) + pd.to_timedelta(random.integers(0, days, rows), "D"),
            "region": random.choice(["North", "South", "East", "West"], rows),
            "channel": random.choice(["Web", "Shop", "Phone"], rows, p=[0.6, 0.3, 0.1]),
            "product": random.choice(list(PRICES), rows),
            "customer": [f"C{number}" for number in random.integers(0, 300, rows)],
            "quantity": random.integers(1, 6, rows),
            "returned": np.where(random.random(rows) < 0.1, "Yes", "No"),
        }
    )
    return frame.assign(revenue=frame.quantity * frame["product"].map(PRICES) * 1.0)


def subscribers(seed, rows=4000):
    random = np.random.default_rng(seed)
    labels = {f"option_{name}": random.choice(["A", "B", "C"], rows) for name in "abcdefgh"}
    numbers = {"age": random.integers(18, 80, rows), "spend": random.lognormal(3, 1, rows).round(2)}
    frame = pd.DataFrame({"customer_id": np.arange(rows) + 1000, "plan": random.choice(["Basic", "Pro"], rows)})
    return frame.assign(**labels, **numbers, churn=np.where(random.random(rows) < 0.2, "Yes", "No"))


def analyse(workspace, frame, analysis, name="t", **arguments):
    table = add_table(workspace, f"{name}.csv", frame.to_csv(index=False))
    return call(workspace, "analyse", source=table.name, analysis=analysis, **arguments)
