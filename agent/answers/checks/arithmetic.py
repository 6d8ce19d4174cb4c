"""Work a figure out from the cells that its sentence is about. Over all cells, any number would match by chance."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations

from tabletrace.workspace import format_number

from .cues import COMPARING, LOSS, any_of, is_english, words_in
from .evidence import COUNTS, Evidence
from .operands import Operand, operands_for
from .passages import Traced

ADDING = any_of("together combined totals? totall?ing sum both plus and altogether between overall")
EACH = any_of("per each every averag\\w+ avg typical\\w* apiece ratio")
CONVERSIONS = {
    "hour": ((60, "minutes"), (3600, "seconds")),
    "minute": ((60, "seconds"),),
    "day": ((24, "hours"), (1440, "minutes")),
    "week": ((7, "days"),),
    "month": ((30.44, "days"),),
    "year": ((365.25, "days"), (12, "months")),
}
PERIODS_IN_A_YEAR = {"month": 12, "quarter": 4, "week": 52, "day": 365}


@dataclass(frozen=True)
class Calculation:
    value: float
    unit: str
    template: str
    operands: tuple[Operand, ...]
    is_difference: bool = False
    """Its size is said without its sign."""

    @property
    def working(self) -> str:
        return self.template.format(*(operand.shown for operand in self.operands))

    @property
    def change(self) -> float:
        first, last = self.operands[0], self.operands[-1]
        if not (self.is_difference and first.when and last.when) or first.when == last.when:
            return 0
        return first.value - last.value if first.when > last.when else last.value - first.value


def work_out(item: Traced, others: list[Traced], evidence: Evidence, constants: list[float]) -> bool:
    """`constants` are the numbers of its sentence and of the question that are no findings."""
    operands = operands_for(item, others, evidence)
    wrong_base = None
    for found in _calculations(item, operands, constants):
        if not _states(item, found):
            continue
        if _has_wrong_base(item, found):
            wrong_base = wrong_base or (
                found
                if found.operands[0].series is found.operands[1].series or all(o.is_stated for o in found.operands)
                else None
            )
            continue
        item.data = list(dict.fromkeys(datum for operand in found.operands for datum in operand.data))
        item.fact_of = next((operand.fact_of for operand in found.operands if operand.fact_of), None)
        item.working, item.change, item.fault = found.working, found.change, ""
        item.value = abs(found.value) if found.is_difference and item.numeral.value > 0 else found.value
        return True
    if wrong_base and (base := wrong_base.operands[0]).value:
        right = format_number(abs(100 * (wrong_base.operands[1].value / base.value - 1)), "%")
        item.fault = f"{item.numeral.text} is the change over the wrong base. From {base.shown}, it is {right}."
    return False


def _states(item: Traced, found: Calculation) -> bool:
    numeral, unit = item.numeral, found.unit
    if numeral.unit in ("%", "times"):
        fits = unit == numeral.unit or (numeral.unit == "%" and unit == "points")
    elif numeral.unit == "points":
        fits = unit in ("points", "")
    else:
        fits = unit not in ("%", "times") and (not numeral.unit or unit in (numeral.unit, ""))
        fits = fits or (unit == "times" and not numeral.is_bare and not numeral.unit)
        fits = fits or (unit == "%" and not numeral.unit and bool(item.passage.header) and "%" in item.passage.wording)
    # Arithmetic on figures that were rounded first may be off by one in the last place.
    leeway = 0.5 if numeral.digits > 2 or numeral.value % 1 else 0
    is_stated = numeral.states(found.value, leeway) or (found.is_difference and numeral.states(-found.value, leeway))
    return fits and is_stated


def _has_wrong_base(item: Traced, found: Calculation) -> bool:
    if not (found.is_difference and found.unit == "%"):
        return False
    (new, base), direction = found.operands, item.direction
    if new.when and base.when and new.when != base.when and not direction.against_other:
        return base.when > new.when
    sign = -1 if item.numeral.value < 0 else direction.sign
    return sign * found.value < 0


def _calculations(item: Traced, operands: list[Operand], constants: list[float]) -> Iterator[Calculation]:
    wording, is_part = item.passage.wording, bool(re.match(r"\)? of\b", item.after))
    any_words = not is_english(item.passage.whole) or bool(item.passage.header)
    may_change = (any_words or COMPARING.search(wording) or item.numeral.text[0] in "+-−") and not is_part
    is_change = bool(item.direction.sign) and not is_part
    may_be_each = any_words or item.numeral.digits > 2 or not item.numeral.is_bare or bool(EACH.search(wording))
    # "31% of sales" says what it is a part of.
    whole = re.match(r"\)? of (?:(?:the|all|our|total|overall) )*(\w+)", item.after)
    wholes = [o.series for o in operands if whole and o.series and o.series.words & words_in(whole[1])]
    pairs = [(a, b) for a, b in permutations(operands, 2) if a.is_along(b) or a.is_across(b)]
    for operand in operands:
        if operand.is_worked_out and not is_change:
            yield Calculation(operand.value, operand.unit, "{}", (operand,))
            if operand.value < 0 and LOSS.search(wording):
                yield Calculation(-operand.value, operand.unit, "{}", (operand,))
            if operand.is_fraction:
                yield Calculation(100 * operand.value, "%", "{}", (operand,))
    # The cells that the text states come first, so that the working shown is the likeliest.
    for a, b in sorted(pairs, key=lambda pair: -sum(operand.is_stated for operand in pair)):
        are_amounts = a.series and b.series and not (a.counts_rows or b.counts_rows)
        alike = a.unit == b.unit and (a.is_count == b.is_count or are_amounts)
        if alike and not (b.is_whole_of(a) or a.is_whole_of(b)):
            yield from _differences(a, b, bool(may_change))
        elif alike and b.is_whole_of(a) and not is_change:
            yield Calculation(b.value - a.value, a.unit, "{1} − {0}", (a, b))
        if alike and not is_change and a.is_stated and b.is_stated and (any_words or ADDING.search(wording)):
            yield Calculation(a.value + b.value, a.unit, "{} + {}", (a, b))
        if b.value:
            may_be_part = not is_change and (not wholes or b.series in wholes or b.is_stated)
            yield from _quotients(a, b, may_be_part, may_be_each and not is_change)
        if a.is_across(b) and item.numeral.digits > 2 and not alike:
            scale = 100 if "%" in (a.unit, b.unit) else 1
            yield Calculation(a.value * b.value / scale, "", "{} × {}", (a, b))
    if not is_change:
        for operand in operands:
            yield from _of_one(item, operand)
    stated = [operand for operand in operands if operand.is_stated]
    for factor in filter(None, constants):
        for a in [o for o in operands if o.is_loose and o.series and o.series.words & {"slope", "coefficient"}]:
            yield Calculation(a.value * factor, "", f"{{}} × {factor:g}", (a,), is_difference=True)
        for a in stated:
            yield Calculation(a.value * factor, a.unit, f"{{}} × {factor:g}", (a,))
            yield Calculation(a.value / factor, a.unit, f"{{}} ÷ {factor:g}", (a,))
            yield Calculation(a.value - factor, a.unit, f"{{}} − {factor:g}", (a,), is_difference=True)
            for sign, mark in ((1, "+"), (-1, "−")):
                if factor < 1:
                    yield Calculation(a.value * (1 + sign * factor), a.unit, f"{{}} × (1 {mark} {factor:g})", (a,))
                for b in stated if item.numeral.digits > 1 else []:
                    yield Calculation(
                        a.value + sign * factor * b.value, a.unit, f"{{}} {mark} {factor:g} × {{}}", (a, b)
                    )


def _differences(a: Operand, b: Operand, may_change: bool) -> Iterator[Calculation]:
    yield Calculation(a.value - b.value, "points" if a.unit == "%" else a.unit, "{} − {}", (a, b), True)
    if a.is_fraction and b.is_fraction:
        yield Calculation(100 * (a.value - b.value), "points", "{} − {}", (a, b), True)
    if b.value and may_change:
        yield Calculation(100 * (a.value - b.value) / abs(b.value), "%", "({0} − {1}) ÷ {1}", (a, b), True)


def _quotients(a: Operand, b: Operand, may_be_part: bool, may_be_each: bool) -> Iterator[Calculation]:
    quotient = a.value / b.value
    yield Calculation(quotient, "times", "{} ÷ {}", (a, b))
    is_alike = a.unit in (b.unit, "") and (a.is_count == b.is_count or not (a.counts_rows or b.counts_rows))
    if may_be_part and is_alike and not (a.is_aside or b.is_aside):
        yield Calculation(100 * quotient, "%", "{} ÷ {}", (a, b))
    if a.value < 0 and b.is_whole_of(a):
        yield Calculation(-100 * quotient, "%", "{} ÷ {}", (a, b))
    if may_be_each and not a.is_along(b):
        yield Calculation(quotient, a.unit if a.unit != b.unit else "", "{} ÷ {}", (a, b))


def _of_one(item: Traced, a: Operand) -> Iterator[Calculation]:
    if a.is_stated and (a.unit == "%" or a.is_fraction):
        yield Calculation(100 - (100 * a.value if a.is_fraction else a.value), "%", "100% − {}", (a,))
    if a.data and a.data[0].series.words & {"correlation", "corr", "r", "pearson"}:
        yield Calculation(a.value**2, "", "{}²", (a,))
        yield Calculation(100 * a.value**2, "%", "{}²", (a,))
    unit = re.match(r"[ -](hour|minute|day|week|month|year)", item.after)
    for factor, smaller in CONVERSIONS[unit[1]] if unit and not a.is_aside else ():
        if not (a.data and a.data[0].column.function in COUNTS):
            yield Calculation(a.value / factor, "", f"{{}} {smaller} ÷ {factor:g}", (a,))
    each = re.match(r"(?: \w+)? (?:a|per|each) (month|quarter|week|day)\b", item.after)
    if each and a.is_stated:
        yield Calculation(a.value / PERIODS_IN_A_YEAR[each[1]], a.unit, f"{{}} ÷ {PERIODS_IN_A_YEAR[each[1]]}", (a,))
