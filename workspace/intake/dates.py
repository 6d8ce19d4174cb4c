"""Dates and times as people write them, turned into strptime formats."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from ..names import fold, text_literal
from ..receipt import DateOrder

# English first, then German, French, Spanish, Italian, Portuguese and Dutch. Any first three or more letters match.
MONTHS = {
    "jan": "january januar janner janvier enero gennaio janeiro januari",
    "feb": "february februar fevrier febrero febbraio fevereiro februari",
    "mar": "march marz mrz mars marzo marco maart mrt",
    "apr": "april avril abril aprile",
    "may": "may mai mayo maggio maio mei",
    "jun": "june juni juin junio giugno junho",
    "jul": "july juli juillet julio luglio julho",
    "aug": "august aout agosto augustus",
    "sep": "september septembre septiembre settembre setembro",
    "oct": "october oktober octobre octubre ottobre outubro",
    "nov": "november novembre noviembre novembro",
    "dec": "december dezember decembre diciembre dicembre dezembro",
}
WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +"
ORDINAL = r"(\d)(?:st|nd|rd|th)\b"
TIME = re.compile(
    r"(?P<gap>t|,? +(?:at )?)9{1,2}:99(?P<seconds>:99(?P<fraction>\.9{1,9})?)?"
    r"(?P<half> ?[ap]m)?(?P<zone> ?(?:z|utc|gmt|[+-]99(?::?99)?))?$"
)
PART = r"(?:9+|MON)"


@dataclass(frozen=True)
class DateShape:
    formats: dict[DateOrder, str]
    month_word: str = ""
    timed: bool = False
    offset: bool = False
    month_only: bool = False
    wordy: bool = False
    """Has a weekday or an ordinal to strip."""

    @property
    def ambiguous(self) -> bool:
        return self.formats["day_first"] != self.formats["month_first"]


def _month_named(word: str) -> str:
    word = fold(word.rstrip("."))
    found = [month for month, names in MONTHS.items() if f" {word}" in f" {names}"]
    return found[0] if len(found) == 1 and len(word) > 2 else ""


def date_shape(shape: str) -> DateShape | None:
    lowered = shape.replace("0", "9").lower().replace("\u202f", " ")
    text = re.sub(ORDINAL, r"\1", re.sub(WEEKDAY, "", lowered))
    wordy = text != shape.replace("0", "9").lower()
    clock = ""
    if time := TIME.search(text):
        text = text[: time.start()]
        clock = time["gap"] + ("%I:%M" if time["half"] else "%H:%M") + (":%S" if time["seconds"] else "")
        clock += (".%n" if time["fraction"] else "") + re.sub("[ap]m", "%p", time["half"] or "")
        clock += re.sub(r"[+-].*", "%z", time["zone"] or "")
    word = re.search(r"[a-zà-ÿ]{3,}\.?", text)
    if word:
        if not _month_named(word[0]):
            return None
        text = text.replace(word[0], "MON")
    if not re.fullmatch(rf"{PART}(?:(?:[-/.年月년월 ]|[,.] | de )? ?{PART}){{1,2}}[日일]?", text):
        return None
    layouts = _layouts(re.findall(PART, text), re.split(PART, text)[1:-1])
    if not layouts or (clock and len(layouts[0]) < 3):
        return None
    template = re.sub(PART, "{}", text)
    day_first, month_first = (template.format(*(f"%{code}" for code in layout)) + clock for layout in layouts)
    formats: dict[DateOrder, str] = {"day_first": day_first, "month_first": month_first}
    return DateShape(formats, word[0] if word else "", bool(clock), "%z" in clock, len(layouts[0]) == 2, wordy)


def _layouts(parts: list[str], gaps: list[str]) -> tuple[str, str] | None:
    """The strptime codes of the parts, read day first and month first."""
    sizes = "".join("M" if part == "MON" else {1: "n", 2: "n", 4: "Y"}.get(len(part), "?") for part in parts)
    short_year = "y" if parts[-1] == "99" else ""
    if "M" in sizes:
        named = {"nMY": "dbY", "MnY": "bdY", "YMn": "Ybd", "MY": "bY", "YM": "Yb"}
        if short_year:
            named |= {"nMn": "dby", "Mnn": "bdy"} | ({"Mn": "by"} if gaps == ["-"] else {})
        return (named[sizes],) * 2 if sizes in named else None
    marks = {gap.strip() for gap in gaps}
    if sizes == "Ynn" and "" not in marks:
        return "Ymd", "Ymd"
    if len(marks) > 1 or not marks <= set("-/."):
        return None
    if sizes == "nnY":
        return "dmY", "mdY"
    # Version numbers such as 1.2.10 are not dates.
    if sizes == "nnn" and short_year and (marks != {"."} or parts == ["99"] * 3):
        return "dmy", "mdy"
    if marks != {"."} and "99" in parts:
        return {"Yn": ("Ym", "Ym"), "nY": ("mY", "mY")}.get(sizes)
    return None


def date_sql(cell: str, dates: Collection[DateShape], order: DateOrder, keep_offset: bool = True) -> str:
    """Without `keep_offset`, times are taken as written rather than moved to UTC."""
    formats = {date.formats[order] for date in dates}
    sql_type = "TIMESTAMP" if any(date.timed for date in dates) else "DATE"
    if formats <= {"%Y-%m-%d", "%Y-%m-%d %H:%M:%S"} and not any(date.wordy for date in dates):
        return f"TRY_CAST({cell} AS {sql_type})"
    text = f"lower({cell})" if any(re.search("[a-z]", re.sub("%[^bp]", "", form)) for form in formats) else cell
    if any(date.wordy for date in dates):
        text = f"replace(lower({cell}), '\u202f', ' ')"
        text = f"regexp_replace(regexp_replace({text}, '{WEEKDAY}', ''), '{ORDINAL}', '\\1')"
    for word in sorted({date.month_word for date in dates} - {"", *MONTHS}, key=len, reverse=True):
        pattern = text_literal(rf"(^|[^a-zà-ÿ]){re.escape(word)}([^a-zà-ÿ]|$)")
        text = f"regexp_replace({text}, {pattern}, '\\1{_month_named(word)}\\2')"
    if not keep_offset:
        text = f"regexp_replace({text}, '(:\\d\\d(?:\\.\\d+)?(?: ?[ap]m)?) ?[+-]\\d\\d(:?\\d\\d)?$', '\\1')"
        formats = {re.sub(" ?%z", "", form) for form in formats}
    # Two-digit years go first, or %Y would read 24 as the year 24; %Y goes last for the same reason.
    ordered = sorted(formats, key=lambda form: ("%y" not in form, form.startswith("%Y"), form))
    attempts = [f"CAST(try_strptime({text}, {text_literal(form)}) AS {sql_type})" for form in ordered]
    return f"coalesce({', '.join(attempts)})"
