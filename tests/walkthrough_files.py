"""Seeded files for whole journeys through the page."""

import datetime as dt
import random
from decimal import Decimal

import openpyxl


def _german(amount):
    text = f"{abs(amount):,.2f}".translate(str.maketrans(",.", ".,"))
    return f"({text})" if amount < 0 else text


def month_of_sales(folder, name, month, amount_header):
    """Windows-1252, with titles, decimal commas, refunds in brackets and a total. Gives the file and its rows."""
    chance = random.Random(month)
    rows = [
        (
            f"{1 + at % 28:02}.{month:02}.2025",
            100 + chance.randrange(22),
            chance.choice(["Nord", "NORD ", "Süd"]),
            chance.choice(["Live"] * 5 + ["Test"]),
            Decimal(chance.randrange(-20_000, 250_000)) / 100,
        )
        for at in range(90)
    ]
    lines = ["Müller GmbH", "Monatsabschluss", "Alle Filialen", f"Date;Customer ID;Region;Account;{amount_header}"]
    lines += [";".join([*map(str, row[:4]), _german(row[4])]) for row in rows]
    lines.append(f"TOTAL;;;;{_german(sum(row[4] for row in rows))}")
    (folder / name).write_bytes("\r\n".join(lines).encode("cp1252"))
    return folder / name, rows


def customers(folder):
    """A cover sheet, two ids that repeat, and none for the last two customers."""
    book = openpyxl.Workbook()
    book.active.title = "Cover"
    book.active.append(["Customer list, prepared for the close"])
    sheet = book.create_sheet("customers")
    sheet.append(["Customer ID", "Segment"])
    for number in [*range(20), 3, 4]:
        sheet.append([100 + number, "Retail" if number % 2 else "Trade"])
    book.save(folder / "customers.xlsx")
    return folder / "customers.xlsx"


def experiment(folder):
    """Five weeks and two days of visits. Which variant a visitor saw is under a key with another name."""
    chance, start = random.Random(1), dt.date(2025, 1, 6)
    lines = ["Day,Visitor_ID,Country,Converted"]
    for at in range(1480):
        country, converted = chance.choice(["Germany", "France"]), int(chance.random() < 0.3)
        lines.append(f"{start + dt.timedelta(at % 37)},{1 + at % 20},{country},{converted}")
    (folder / "events.csv").write_text("\n".join(lines))
    (folder / "people.csv").write_text("id,Variant\n" + "".join(f"{at},{'AB'[at % 2]}\n" for at in range(1, 21)))
    return [folder / "events.csv", folder / "people.csv"]
