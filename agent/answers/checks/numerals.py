"""The numbers in a text, each with the precision to which it is stated."""

import re
from dataclasses import dataclass

SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "mn": 1e6, "million": 1e6, "b": 1e9, "bn": 1e9, "billion": 1e9}
SCALES |= {"trillion": 1e12}
CURRENCY_WORDS = {"dollar": "$", "usd": "$", "euro": "€", "eur": "€", "pound": "£", "gbp": "£"}
NUMERAL = re.compile(
    r"(?<![\w.,])(?P<sign>(?<![\d%])[-−])?(?P<currency>[$€£¥₹] ?)?(?P<late_sign>[-−])?"
    r"(?P<digits>\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.(?P<fraction>\d+))?(?P<exponent>e[-+]\d+)?"
    r"(?P<scale>(?:k|mn?|bn?)\b| (?:thousand|million|billion|trillion)\b)?"
    r"(?P<unit> ?%| ?per ?cent\b| (?:percentage )?points?\b| ?[€£]| (?:dollar|euro|pound|usd|eur|gbp)s?\b|x\b)?"
    r"(?!\w)",
    re.IGNORECASE,
)
HEDGE = re.compile(r"(?i)(about|around|roughly|approximately|approx\.?|nearly|almost|some|over|under|than|~|≈) ?$")


@dataclass(frozen=True)
class Numeral:
    text: str
    start: int
    value: float
    slack: float
    """Half of the last stated digit."""
    unit: str
    bound: bool = False
    """Said as a limit, as in p < 0.001."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def states(self, value: float) -> bool:
        if self.bound:
            return 0 <= value < self.value
        return abs(self.value - value) <= self.slack * (1 + 1e-9) + abs(value) * 1e-12


def numerals_in(text: str) -> list[Numeral]:
    found = []
    for match in NUMERAL.finditer(text):
        digits, fraction = match["digits"].replace(",", ""), match["fraction"] or ""
        scale = SCALES.get((match["scale"] or "").strip().lower(), 1) * float(f"1{match['exponent'] or ''}")
        step = 10.0 ** -len(fraction)
        if not fraction and HEDGE.search(text[max(0, match.start() - 16) : match.start()]):
            # "About 310,000" is rounded to its last digit that is not zero, but to two digits at the least.
            step = 10.0 ** min(len(digits) - len(digits.rstrip("0")), max(0, len(digits) - 2))
            step *= 2 if re.search(r"(?i)(over|under|than|nearly|almost) ?$", text[: match.start()]) else 1
        elif match[0].lstrip("-−").isdigit():
            # A bare 1 is no fair rounding of 0.74, so a small whole number may be off by a tenth of itself at most.
            step = min(step, max(int(digits), 0.5) / 5)
        sign = -1 if match["sign"] or match["late_sign"] else 1
        after = (match["unit"] or "").strip().lower()
        unit = (match["currency"] or "").strip() or CURRENCY_WORDS.get(
            after.rstrip("s"), after if after in "€£" else ""
        )
        unit = "%" if after.startswith(("%", "per")) else unit
        bound = bool(
            re.search(
                r"(?i)\bp(-value)?( is| of)? ?(<|below|less than) ?$", text[max(0, match.start() - 24) : match.start()]
            )
        )
        found.append(
            Numeral(
                match[0], match.start(), sign * float(f"{digits}.{fraction}") * scale, step * scale / 2, unit, bound
            )
        )
    return found
