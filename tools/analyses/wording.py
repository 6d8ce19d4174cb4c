"""Headers and numbers as a manager would write them."""

import math
import re

from tabletrace.workspace import format_number, singular

CAMEL = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


def plain(header: str) -> str:
    """ "MonthlyCharges" and "monthly_charges" inside a sentence. Initials keep their case."""
    words = CAMEL.sub(" ", header).replace("_", " ").split()
    return " ".join(word.lower() if word[1:].islower() or len(word) == 1 else word for word in words) or header


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def plural(noun: str) -> str:
    if singular(noun) != noun or not noun[-1:].islower():
        return noun
    if re.search("[^aeiou]y$", noun):
        return f"{noun[:-1]}ies"
    return f"{noun}es" if noun.endswith(("s", "x", "ch", "sh")) else f"{noun}s"


def percentage(value: float) -> str:
    return format_number(round(value, 1) if abs(value) >= 0.1 else value, "%")


def significant(value: float, digits: int) -> float:
    return round(value, digits - 1 - math.floor(math.log10(abs(value)))) if value else 0
