"""Invented tables for the written answers in answers/. They draw on random() alone, whose sequence never changes."""

import datetime as dt
from random import Random


def _pick(chance, values):
    """The first values are the most common."""
    return values[int(len(values) * chance.random() ** 1.4)]


def _day(chance, days):
    return dt.date(2024, 1, 1) + dt.timedelta(int(days * chance.random()))


def _subscriptions(chance):
    yield "account_id,plan,billing,industry,signup_date,seats,mrr,nps,churned"
    for number in range(1200):
        plan, price, risk = _pick(chance, [("Starter", 12, 0.3), ("Team", 25, 0.17), ("Enterprise", 48, 0.06)])
        billing = _pick(chance, ["Monthly", "Annual"])
        industry = _pick(chance, ["Software", "Retail", "Finance", "Health", "Education"])
        seats, score = 1 + int(price * chance.random()), int(11 * chance.random() ** 0.5)
        churned = "Yes" if chance.random() < risk * (1.3 if billing == "Monthly" else 0.5) else "No"
        nps = score if chance.random() < 0.8 else ""
        account = f"A{1000 + number},{plan},{billing},{industry}"
        yield f"{account},{_day(chance, 547)},{seats},{seats * price},{nps},{churned}"


def _ads(chance):
    yield "date,channel,device,impressions,clicks,conversions,spend,revenue"
    channels = [("Search", 0.045, 1.3), ("Social", 0.012, 0.9), ("Display", 0.004, 1.9), ("Video", 0.008, 2.6)]
    for _ in range(900):
        (channel, rate, price), device = _pick(chance, channels), _pick(chance, ["Mobile", "Desktop", "Tablet"])
        impressions = 2000 + int(40000 * chance.random() ** 2)
        clicks = 1 + int(impressions * rate * (0.5 + chance.random()))
        won = int(clicks * 0.07 * chance.random())
        money = f"{clicks * price:.2f},{won * (50 + 40 * chance.random()):.2f}"
        yield f"{_day(chance, 366)},{channel},{device},{impressions},{clicks},{won},{money}"


def _bookings(chance):
    yield "booking_id,hotel,check_in,nights,guests,room_rate,source,country,status"
    hotels = [("Harbour View", 140), ("Old Mill", 90), ("Alpine Lodge", 180)]
    for number in range(1500):
        (hotel, rate), day = _pick(chance, hotels), _day(chance, 731)
        rate *= (0.7 + 0.6 * chance.random()) * (1.3 if day.month in (6, 7, 8) else 1)
        stay = f"{_pick(chance, range(1, 9))},{_pick(chance, [2, 1, 3, 4])},{rate:.2f}"
        source = _pick(chance, ["Agency", "Direct", "Corporate"])
        country = _pick(chance, ["Germany", "France", "United Kingdom", "Spain", "Italy", "Norway", "Japan"])
        status = "Cancelled" if chance.random() < (0.3 if source == "Agency" else 0.1) else "Stayed"
        yield f"{7000 + number},{hotel},{day},{stay},{source},{country},{status}"


def _budget(chance):
    yield "month,department,cost_type,budget,actual"
    departments = [("Engineering", 90, 1.06), ("Sales", 60, 0.97), ("Marketing", 35, 1.15), ("Legal", 12, 0.9)]
    for month in range(1, 13):
        for department, size, drift in departments:
            for kind, part in (("Payroll", 700), ("Software", 200), ("Travel", 100)):
                actual = size * part * drift * (0.85 + 0.3 * chance.random())
                yield f"2025-{month:02}-01,{department},{kind},{size * part},{actual:.2f}"


def _balances(chance):
    yield "date,account,balance"
    for account, balance in (("Operating", 80000.0), ("Reserve", 250000.0), ("Tax", 30000.0)):
        for month in range(1, 7):
            balance *= 0.9 + 0.25 * chance.random()
            yield f"{dt.date(2025, month + 1, 1) - dt.timedelta(1)},{account},{balance:.2f}"


def _calls(chance):
    yield "year,started,line,duration_ms,cost"
    for _ in range(600):
        year, hour = _pick(chance, [2025, 2024]), _pick(chance, [17, 18, 16, 19, 12, 9, 20, 7])
        line, minutes = _pick(chance, ["Help desk", "Front office", "Night shift"]), 40 * chance.random() ** 3
        cost = 0.5 + 0.2 * minutes + 0.4 * chance.random()
        yield f"{year},{year}-03-0{1 + hour % 7} {hour:02}:15:00,{line},{int(60_000 * minutes)},{cost:.2f}"


MAKERS = {maker.__name__[1:]: maker for maker in (_subscriptions, _ads, _bookings, _budget, _balances, _calls)}


def invented(name):
    return "\n".join(MAKERS[name](Random(1))) + "\n"
