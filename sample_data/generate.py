"""Write the sample files. Seeded, so that every run gives the same bytes: python sample_data/generate.py"""

import csv
import datetime as dt
import math
import random
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path

Rows = list[Sequence[object]]
START = dt.date(2024, 1, 1)
DAYS = 731
PRICES = {"Electronics": 180, "Furniture": 240, "Clothing": 45, "Groceries": 14, "Sports": 65}
REGIONS = {"North": 3.0, "South": 2.2, "East": 2.6, "West": 3.6}
RANGES = {
    "Coffee": ("Espresso Blend", "Filter Roast", "Decaf Beans", "Cold Brew Pack"),
    "Tea": ("Assam Leaf", "Jasmine Pearls", "Mint Infusion", "Smoked Oolong"),
    "Equipment": ("Hand Grinder", "Pour-over Kettle", "Glass Carafe", "Digital Scale"),
    "Cups": ("Stoneware Mug", "Travel Flask", "Cortado Glass"),
}
GIVEN_NAMES = "Ada Bruno Chiara Dev Elif Femi Greta Hugo Imani Jonas Keiko Luis Mina Noor Otto Paula".split()
FAMILY_NAMES = "Aalto Baptista Cheng Dube Eriksen Fofana Grech Haddad Ito Jovic Kowal Lund".split()


def money(value: float) -> Decimal:
    return Decimal(f"{value:.2f}")


def days(chance: random.Random, count: int) -> list[dt.date]:
    """Busier over time, and towards each year's end."""
    weights = [(1 + day / 1500) * (1 + 0.25 * math.cos((day - 335) * 2 * math.pi / 365.5)) for day in range(DAYS)]
    return [START + dt.timedelta(day) for day in sorted(chance.choices(range(DAYS), weights, k=count))]


def sales(chance: random.Random) -> Rows:
    rows: Rows = [("date", "product_category", "region", "units_sold", "revenue")]
    for day in days(chance, 2000):
        category, region = chance.choice(list(PRICES)), chance.choices(list(REGIONS), list(REGIONS.values()))[0]
        units = 1 + int(chance.triangular(0, 24, 5))
        rows.append((day, category, region, units, money(units * PRICES[category] * chance.uniform(0.8, 1.2))))
    return rows


def shop(chance: random.Random) -> dict[str, Rows]:
    names = chance.sample([f"{given} {family}" for given in GIVEN_NAMES for family in FAMILY_NAMES], 150)
    customers: Rows = [("customer_id", "customer_name", "country", "segment")]
    for number, name in enumerate(names, 1):
        country = chance.choice(("Germany", "France", "Spain", "Netherlands", "Sweden"))
        customers.append((number, name, country, chance.choices(("Home", "Office", "Cafe"), (6, 3, 1))[0]))
    catalogue = [(name, category) for category, products in RANGES.items() for name in products]
    prices = [money(chance.uniform(25, 90) if kind == "Equipment" else chance.uniform(7, 24)) for _, kind in catalogue]
    products: Rows = [("product_id", "product_name", "category", "unit_price")]
    products += [(at + 101, name, category, prices[at]) for at, (name, category) in enumerate(catalogue)]
    orders: Rows = [("order_id", "customer_id", "order_date", "status", "shipping_fee")]
    items: Rows = [("order_id", "product_id", "quantity", "amount")]
    for number, day in enumerate(days(chance, 700), 5001):
        status = chance.choices(("Delivered", "Returned", "Cancelled"), (90, 4, 6))[0]
        orders.append((number, chance.randint(1, 135), day, status, money(chance.choice((0, 3.9, 5.9, 9.5)))))
        for at in chance.sample(range(len(catalogue)), chance.randint(1, 4)):
            quantity = chance.randint(1, 5)
            items.append((number, at + 101, quantity, quantity * prices[at]))
    return {"customers": customers, "products": products, "orders": orders, "order_items": items}


def messy_export(chance: random.Random) -> Rows:
    """As a European accounting program saves it: titles, decimal commas, refunds in brackets and a total."""

    def written(amount: Decimal) -> str:
        digits = f"{abs(amount):,.2f}".translate(str.maketrans(",.", ".,"))
        return f"({digits} €)" if amount < 0 else f"{digits} €"

    body: Rows = []
    total = Decimal(0)
    for number in range(120):
        amount = money(chance.lognormvariate(6.3, 0.8) * (-0.2 if chance.random() < 0.06 else 1))
        branch = chance.choices(("Köln", "München", "Zürich", "Lyon", "KÖLN"), (8, 8, 6, 5, 1))[0]
        hours = "n/a" if chance.random() < 0.05 else f"{chance.uniform(1, 30):.1f}".replace(".", ",")
        day = dt.date(2025, 1, 2) + dt.timedelta(number * 88 // 120)
        body += [(f"{number + 417:06}", f"{day:%d.%m.%Y}", branch, hours, written(amount))] * (2 if number == 57 else 1)
        total += amount * (2 if number == 57 else 1)
    head: Rows = [
        ("Invoice register",),
        ("Period: first quarter 2025",),
        (),
        ("Invoice No", "Date", "Branch", "Hours", "Amount"),
    ]
    return [*head, *body, ("Total", "", "", "", written(total)), (), ("Exported by the accounts office",)]


def write_samples(folder: Path) -> None:
    tables = {"sales": sales(random.Random(1)), **shop(random.Random(2))}
    for name, rows in tables.items():
        with (folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, lineterminator="\n").writerows(rows)
    with (folder / "messy_export.csv").open("w", newline="", encoding="cp1252") as file:
        csv.writer(file, delimiter=";").writerows(messy_export(random.Random(3)))


if __name__ == "__main__":
    write_samples(Path(__file__).parent)
