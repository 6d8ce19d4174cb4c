"""What a column's header says about how its values combine. The data may say more: see traits."""

from ..names import name_words, singular
from ..schema import Column, Nature

RATE_WORDS = set(
    """age rate ratio pct percent percentage share score rating rank avg average mean median index level grade temp
    temperature speed per year lat latitude lon lng longitude satisfaction star nps csat month quarter week humidity
    pressure probability gpa ctr cpc cpm cpa roi roas aov arpu adr bmi density""".split()
)
TYPICAL_WORDS = set("price margin height experience tenure time duration wait delay latency day salary".split())
QUANTITY_WORDS = {"quantity", "qty", "unit", "volume"}
MONEY_WORDS = set(
    """amount amt price cost revenue sale fee total value net gross salary pay payment balance spend budget profit tax
    charge income expense refund discount subtotal debit credit betrag preis umsatz""".split()
)
SUM_WORDS = {"total", "subtotal", "extended", "sum"}


def nature_of(column: Column) -> Nature:
    if column.nature:
        return column.nature
    if column.role != "measure":
        return "id" if column.role == "id" else "label"
    words = [singular(word) for word in name_words(column.label)]
    if column.unit == "%" or column.fraction:
        return "rate"
    if column.function:
        return "amount" if column.function in ("sum", "count") else "typical"
    if (words[:1] == ["unit"] and len(words) > 1 and not name_words(column.label)[0].endswith("s")) or "each" in words:
        return "rate"
    if words in (["close"], ["adj", "close"]):
        return "typical"
    if not RATE_WORDS.isdisjoint(words):
        return "amount" if SUM_WORDS.intersection(words) and "per" not in words and "score" in words else "rate"
    return "typical" if TYPICAL_WORDS.intersection(words) and SUM_WORDS.isdisjoint(words) else "amount"


def is_additive(column: Column) -> bool:
    return column.role == "measure" and nature_of(column) == "amount"
