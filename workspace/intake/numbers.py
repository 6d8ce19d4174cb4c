"""Numbers as spreadsheets write them: marks, signs, currencies and units."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

from ..names import text_literal
from ..receipt import DecimalMark

CURRENCY_CODES = (
    "USD EUR GBP JPY CHF CAD AUD NZD CNY RMB INR SEK NOK DKK PLN CZK HUF BRL MXN ZAR SGD HKD KRW TRY".split()
)
CURRENCY = (
    rf"(?:US|CA|AU|NZ|HK|MX|NT|[ACRS])?\$|[€£¥￥₹₩₽₺₪₫₱฿₴₦円元]|{'|'.join(CURRENCY_CODES)}|kr\.?|zł|Kč|Rs\.?|Fr\."
    r"|\[\$[^\]\d]{1,8}\]"
)
MEASURES = r"kg|lbs?|mg|km|cm|mm|ml|kWh|hrs?|mins?|days?|pcs|°[CF]"
MINUS_SIGNS = "-−–‐"
GROUP_MARKS = " \u00a0\u202f\u2009'’"
_SIGN, _GAP = f"[{MINUS_SIGNS}+]?", r"\s*"
NUMBER = re.compile(
    rf"(?P<before>{_SIGN}{_GAP}\(?{_GAP}(?P<currency>{CURRENCY})?{_GAP}\(?{_SIGN}{_GAP})"
    rf"(?P<digits>[09](?:[9.,{GROUP_MARKS}]*9)?\.?|[.,]9+)(?P<exponent>[eE][-+]?9{{1,3}})?"
    rf"(?P<after>{_GAP}\)?{_GAP}(?P<unit>%|{CURRENCY}|{MEASURES})?{_GAP}\)?[{MINUS_SIGNS}]?)"
)
ZERO = re.compile(rf"(?P<before>{CURRENCY})\s*[-–—]|[-–—]\s*(?P<after>{CURRENCY})")
SIDE = r"(?:DR|CR|Dr|Cr|dr|cr)"
SIDED = re.compile(rf"(?P<figure>.*[09].*?)\s*(?P<side>{SIDE})\.?|(?P<leading>{SIDE})\.?\s+(?P<rest>.+)")
STATUS = r"\s+[bcdefnprsuz]{1,3}|\s+[EPR]|\s*(?:\([bcdeprEPR]\)|\[[a-z]\]|\*{1,3}|†)"
FLAGGED = re.compile(rf"(?P<figure>.*?[09]%?)(?P<flag>{STATUS}|(?<=[.,]9)[epr])")
SAME_CURRENCY = {"EUR": "€", "GBP": "£", "US$": "USD", "￥": "¥", "円": "¥", "BRL": "R$"}
MAX_INTEGER_DIGITS = 15
MAX_PLACES = 6


def _digits_pattern(decimal: str, group: str) -> re.Pattern[str]:
    grouped = rf"9{{1,3}}(?P<mark>[{group}{GROUP_MARKS}])999(?:(?P=mark)999)*|9{{1,2}}(?:[{group}]99)+[{group}]999"
    return re.compile(rf"(?P<whole>[09]9*|{grouped})?(?:[{decimal}](?P<fraction>9*))?")


DIGITS: dict[DecimalMark, re.Pattern[str]] = {".": _digits_pattern(".", ","), ",": _digits_pattern(",", ".")}


@dataclass(frozen=True)
class NumberShape:
    shape: str
    sizes: dict[DecimalMark, tuple[int, int]]
    """Digits before and after the decimal mark, for each mark under which this is a number."""
    unit: str
    exponent: str
    negative_by_mark: bool
    """Negative through brackets or a trailing or typographic minus, which a plain cast would not read."""
    side: str = ""
    """DR or CR, as on a bank statement."""
    flag: str = ""
    """A status letter that follows, such as p for provisional."""
    dash: bool = False
    """The accounting format's zero."""

    @property
    def is_code(self) -> bool:
        """Leading zeros, very long ids and phone numbers lose their meaning as numbers."""
        long_id = re.fullmatch(rf"9{{{MAX_INTEGER_DIGITS + 1},}}", self.shape)
        return bool(long_id or re.fullmatch(r"09+|\+9{9,}|\+9+( 9+){2,}", self.shape))


def number_shape(shape: str) -> NumberShape | None:
    """The shape of what is found is that of the figure alone."""
    if plain := _plain_number(shape):
        return plain
    if zero := ZERO.fullmatch(shape):
        return NumberShape("0", dict.fromkeys(DIGITS, (1, 0)), zero["before"] or zero["after"], "", False, dash=True)
    if sided := SIDED.fullmatch(shape):
        number = _plain_number(sided["figure"] or sided["rest"])
        signed = number is None or number.negative_by_mark or "-" in shape
        return None if number is None or signed else replace(number, side=(sided["side"] or sided["leading"]).upper())
    flagged = FLAGGED.fullmatch(shape)
    number = _plain_number(flagged["figure"]) if flagged else None
    return replace(number, flag=flagged["flag"].strip()) if number and flagged else None


def _plain_number(shape: str) -> NumberShape | None:
    match = NUMBER.fullmatch(shape)
    if not match:
        return None
    around = match["before"] + match["after"]
    signs = sum(around.count(sign) for sign in MINUS_SIGNS + "+(")
    if around.count("(") != around.count(")") or signs > 1 or (match["currency"] and match["unit"]):
        return None
    sizes = {
        mark: (len(re.findall("[09]", digits["whole"] or "")), len(digits["fraction"] or ""))
        for mark, pattern in DIGITS.items()
        if (digits := pattern.fullmatch(match["digits"]))
    }
    negative = any(sign in match["before"].removeprefix("-") + match["after"] for sign in MINUS_SIGNS + "(")
    unit = match["currency"] or match["unit"] or ""
    return NumberShape(shape, sizes, unit, match["exponent"] or "", negative) if sizes else None


def possible_marks(numbers: Collection[NumberShape]) -> set[DecimalMark]:
    return {mark for mark in DIGITS if all(mark in number.sizes for number in numbers)}


def number_type(numbers: Collection[NumberShape], mark: DecimalMark) -> tuple[str, int | None]:
    """DECIMAL wherever it holds the digits, so that money adds up exactly. Also gives the places."""
    whole = max((number.sizes[mark][0] for number in numbers), default=1)
    places = max((number.sizes[mark][1] for number in numbers), default=0)
    if any(number.exponent for number in numbers) or places > MAX_PLACES or whole + places > 36:
        return "DOUBLE", None
    if not places and whole <= 18:
        return "BIGINT", 0
    return f"DECIMAL({18 if whole + places <= 18 else 38}, {places})", places


def shown_unit(unit: str) -> str:
    return unit.removeprefix("[$").removesuffix("]")


def number_sql(cell: str, numbers: Collection[NumberShape], mark: DecimalMark, sql_type: str, negative: str) -> str:
    """`negative` is the side, DR or CR, that is below zero."""
    figure = cell
    if any(number.flag for number in numbers):
        figure = f"regexp_replace({figure}, {text_literal(rf'([0-9]%?)(?:{STATUS}|[epr])$')}, '\\1')"
    if sided := any(number.side for number in numbers):
        figure = f"regexp_replace({figure}, '\\s*{SIDE}\\.?$|^{SIDE}\\.?\\s+', '')"
    value = _figure_sql(figure, numbers, mark, sql_type)
    if sided:
        value = (
            f"CASE WHEN regexp_matches({cell}, '(?i)^{negative}|{negative}\\.?$') THEN -1 ELSE 1 END::TINYINT * {value}"
        )
        value = f"CAST({value} AS {sql_type})"
    if any(number.dash for number in numbers):
        value = f"CASE WHEN NOT regexp_matches({cell}, '[0-9]') THEN 0::{sql_type} ELSE {value} END"
    return value


def _figure_sql(cell: str, numbers: Collection[NumberShape], mark: DecimalMark, sql_type: str) -> str:
    digits = cell
    for unit in sorted({number.unit for number in numbers if number.unit}, key=len, reverse=True):
        digits = f"replace({digits}, {text_literal(unit)}, '')"
    marked_negative = any(number.negative_by_mark for number in numbers)
    present = {char for number in numbers for char in number.shape.replace(number.unit, "")}
    junk = present - set(f"09eE+-{mark}")
    if marked_negative and any(number.exponent for number in numbers):
        digits = f"regexp_replace({digits}, '(^|[^eE])-', '\\1')"
    elif marked_negative:
        junk |= present & {"-"}
    for char in sorted(junk):
        digits = f"replace({digits}, {text_literal(char)}, '')"
    if mark == ",":
        digits = f"replace({digits}, ',', '.')"
    number = f"TRY_CAST({digits} AS {sql_type})"
    if not marked_negative:
        return number
    return f"CASE WHEN regexp_matches({cell}, '(^|[^eE])[{MINUS_SIGNS}(]') THEN -{number} ELSE {number} END"


def unit_in_header(header: str) -> str:
    """The currency that a header such as "Umsatz €" or "amt_usd" names."""
    if symbol := re.search(r"[$€£¥₹₩₽]", header):
        scaled = re.search(r"(?i)000|[$€£¥]\s*(k|mm?|bn?)\b|\b[kmt][$€£¥]|thousand|million|billion", header)
        return "" if scaled else symbol[0]
    words = re.findall(r"[^\W_]+", header.upper())
    code = words[-1] if len(words) > 1 and words[-1] in CURRENCY_CODES and words[-1] != "TRY" else ""
    return {"USD": "$", "EUR": "€", "GBP": "£"}.get(code, code) if "RATE" not in words else ""
