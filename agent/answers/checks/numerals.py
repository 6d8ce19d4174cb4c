"""The numbers in a text as people write them, each with the values that it may stand for."""

import re
from dataclasses import dataclass

from .cues import is_english

SCALES = {
    word: scale
    for scale, words in (
        (1e3, "k thousand tsd. tausend"),
        (1e6, "m mm mn million mio. mio millionen millions millones"),
        (1e9, "b bn billion mrd. mrd milliarden milliards"),
        (1e12, "t tn trillion"),
    )
    for word in words.split()
}
UNITS = {
    "$": r"\$|dollars?|usd",
    "€": r"€|euros?|eur",
    "£": r"£|pounds?|gbp",
    "%": r"%|per ?cent|prozent|cents (?:on|per|for|of) (?:the |each |every )?(?:dollar|euro)",
    "points": r"(?:percentage[- ])?points?|pp|pts?|prozentpunkte?n?",
    "times": r"[x×]|times|fold",
}
WORDS = "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen".split()
WORDS += "sixteen seventeen eighteen nineteen twenty".split()
SPELT = re.compile(rf"(?i)(?<![\w-])(?:{'|'.join(WORDS)})(?= \w)")
WITH_POINT = r"(?P<whole>\d{1,3}(?:[,'’\u202f]\d{3})+(?!\d)|\d{1,2}(?:,\d\d)+,\d{3}|\d+)(?:\.(?P<fraction>\d+))?"
WITH_COMMA = r"(?P<whole>[1-9]\d{0,2}(?:[.'’ \u00a0\u202f]\d{3})+(?!\d)|\d+)(?:[.,](?P<fraction>\d+))?"
ONLY_WITH_POINT = re.compile(r"\d,\d{3}[.,]\d|(?<![\d.])\d+\.\d\d?(?![\d.])")
ONLY_WITH_COMMA = re.compile(r"\d\.\d{3}(?:,|\.\d\d)\d|(?<![\d,])\d+,\d\d?(?![\d,])")
ABOUT = re.compile(
    r"(?i)(?:\b(?:about|around|roughly|approximately|approx\.?|nearly|almost|some|close to|near|rund|etwa|ca\.|knapp"
    r"|environ|unos)|[~≈]) ?$"
)
OVER = re.compile(r"(?i)(?:\b(?:over|above|(?:more|greater|higher) than|at least|exceed\w*|über|mehr als)|[>≥]) ?$")
UNDER = re.compile(r"(?i)(?:\b(?:under|below|(?:less|fewer|lower) than|at most|within|unter|weniger als)|[<≤]) ?$")
P_BELOW = re.compile(r"(?i)\bp(?:[- ]value)?(?: is| of)?(?: well| far)? ?(?:<|below|less than|under) ?$")
SUPERSCRIPTS = str.maketrans("⁻−⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789")


def _pattern(digits: str) -> re.Pattern[str]:
    scales = "|".join(
        f"{' ?' if len(word) > 1 else ''}{re.escape(word)}" for word in sorted(SCALES, key=len, reverse=True)
    )
    return re.compile(
        r"(?<![A-Za-z\d_.])(?<!\d,)(?<![A-Za-z]-)(?P<sign>(?<![%)])[-−–+])?(?P<currency>(?:US)?[$€£¥₹] ?)?"
        rf"(?P<late_sign>[-−])?{digits}(?:(?:e| ?[×x] ?10\^?(?=[-−⁻]))(?P<exponent>[-−+⁻]?[\d⁰¹²³⁴⁵⁶⁷⁸⁹]+))?"
        rf"(?P<scale>(?:{scales})(?![A-Za-z]))?"
        rf"(?:(?:[ \u00a0\u202f]|-(?=fold))?(?P<unit>{'|'.join(UNITS.values())})(?![A-Za-z\d]))?"
        r"(?=(?:h|hrs?|d|min|kg|km)\b|[^A-Za-z\d_]|$)",
        re.IGNORECASE,
    )


POINT_NUMERAL, COMMA_NUMERAL = _pattern(WITH_POINT), _pattern(WITH_COMMA)


@dataclass(frozen=True)
class Numeral:
    text: str
    start: int
    value: float
    ranges: tuple[tuple[float, float], ...]
    """What rounds to it. "1.338" in German has two readings."""
    unit: str = ""
    digits: int = 1
    """How many are significant. The fewer, the likelier a match by chance."""
    scale: float = 1

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_spelt(self) -> bool:
        return self.text.isalpha()

    @property
    def is_bare(self) -> bool:
        """A whole number with no sign or unit."""
        return self.is_spelt or self.text.replace(",", "").isdigit()

    def states(self, value: float, leeway: float = 0) -> bool:
        """`leeway` widens the range by that share of itself on each side."""
        return any(
            low - (slack := (high - low) * (leeway + 1e-9) + abs(value) * 1e-12) <= value <= high + slack
            for low, high in self.ranges
        )


def numerals_in(text: str) -> list[Numeral]:
    english, has_points, has_commas = is_english(text), ONLY_WITH_POINT.search(text), ONLY_WITH_COMMA.search(text)
    with_comma = bool(has_commas and not has_points) if english else bool(has_commas or not has_points)
    found = [_numeral(match, with_comma) for match in (COMMA_NUMERAL if with_comma else POINT_NUMERAL).finditer(text)]
    for match in SPELT.finditer(text):
        value = WORDS.index(match[0].lower()) + 2
        if text.startswith(" times", match.end()):
            found.append(Numeral(f"{match[0]} times", match.start(), value, ((value - 0.5, value + 0.99),), "times"))
        else:
            found.append(Numeral(match[0], match.start(), value, ((value, value),)))
    return sorted(found, key=lambda numeral: numeral.start)


def _numeral(match: re.Match[str], with_comma: bool) -> Numeral:
    whole, fraction = re.sub(r"\D", "", match["whole"]), match["fraction"] or ""
    before, after = match.string[max(0, match.start() - 32) : match.start()], match.string[match.end() :]
    # The first of "15–20%" or "$1.2 to 1.5M" shares what follows the second.
    partner = match.re.match(after, gap.end()) if (gap := re.match(r"[-–]| to ", after)) else None
    ending = partner if partner and not (match["unit"] or match["scale"]) and len(whole) < 4 else match
    scale = SCALES.get((ending["scale"] or "").strip().lower(), 1)
    scale *= float(f"1e{(match['exponent'] or '0').translate(SUPERSCRIPTS)}")
    written = (match["currency"] or "").strip().removeprefix("US") or ending["unit"] or ""
    unit = next((name for name, spelling in UNITS.items() if re.fullmatch(spelling, written, re.IGNORECASE)), written)
    readings = [(whole, fraction)]
    if with_comma and not match["fraction"] and re.fullmatch(r"\d+\.\d{3}", match["whole"]):
        readings.append((whole[:-3], whole[-3:]))
    elif with_comma and len(fraction) == 3 and whole != "0":
        readings.append((whole + fraction, ""))
    is_bare = match[0].lstrip("-−").isdigit() and ending is match
    ranges = [tuple(scale * edge for edge in _range(*reading, before, after, is_bare)) for reading in readings]
    # A dash may only set the number off from a name.
    sign = match["sign"] or match["late_sign"] or "+"
    signs = {"+": [1], "–": [-1, 1]}.get(sign, [-1])
    return Numeral(
        match[0],
        match.start(),
        signs[0] * float(f"{whole}.{fraction}") * scale,
        tuple((min(s * low, s * high), max(s * low, s * high)) for s in signs for low, high in ranges),
        unit,
        len((whole + fraction).lstrip("0") if fraction else whole.strip("0")),
        scale,
    )


def _range(whole: str, fraction: str, before: str, after: str, is_bare: bool) -> tuple[float, float]:
    value, step = float(f"{whole}.{fraction}"), 10.0 ** -len(fraction)
    zeros = 0 if fraction else min(len(whole) - len(whole.rstrip("0")), 300)
    coarse = step * 10.0**zeros
    if P_BELOW.search(before):
        return 0, value
    if OVER.search(before) or after.startswith("+"):
        return value - step / 2, value + max(step, min(coarse, value / 4))
    if UNDER.search(before):
        return value - max(step, min(coarse, value / 4)), value + step / 2
    if ABOUT.search(before):
        coarse *= 10 if len(fraction) == 2 and fraction.endswith("0") else 1
        slack = max(step * 0.75, min(coarse / 2, value * 0.06))
    elif zeros >= 2 and len(whole) - zeros >= 2:
        slack = min(coarse / 2, value * 0.005)
    else:
        # A bare 1 is no fair rounding of 0.74, so a small whole number may be off by a tenth of itself at most.
        slack = min(step, max(value, 0.5) / 5) / 2 if is_bare else step / 2
    return value - slack, value + slack
