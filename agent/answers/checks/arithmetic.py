"""Work a figure out from the cells that its sentence is about. Over all cells, any number would match by chance."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations

from tabletrace.workspace import format_number

from .counts import NOUN
from .cues import COMPARING, LOSS, any_of, is_english, words_in
from .evidence import COUNTS, Evidence
from .labels import UNNAMED_ROW
from .operands import Operand, operands_for
from .passages import Traced

ADDING = any_of("together combined totals? totall?ing sum both plus and altogether between overall")
OF_ALL = any_of("totall?\\w* all across combined together whole entire every out~of")
EACH = any_of("per each every averag\\w+ avg typical\\w* apiece ratio")
CONVERSIONS = {
    "second": ((1000, "ms"),),
    "minute": ((60, "seconds"), (60_000, "ms")),
    "hour": ((60, "minutes"), (3600, "seconds"), (3_600_000, "ms")),
    "day": ((24, "hours"), (1440, "minutes")),
    "week": ((7, "days"),),
    "month": ((30.44, "days"),),
    "year": ((365.25, "days"), (12, "months")),
}
PER = {
    100: any_of("per~(?:100|hundred)(?![,\\d])"),
    1000: any_of("per~(?:1,?000|thousand|mille) e?[cr]pm"),
    10_000: any_of("per~10,?000"),
    100_000: any_of("per~100(?:,?000|k)"),
}
CHANGE = "({0} − {1}) ÷ {1}"
YEARLY = any_of("annual\\w* yearly arr (?:a|per)~year run~rate")
PERIODS_IN_A_YEAR = {"month": 12, "quarter": 4, "week": 52, "day": 365}


@dataclass(frozen=True)
class Calculation:
    value: float
    unit: str
    template: str
    operands: tuple[Operand, ...]
    is_difference: bool = False
    """Its size is said without its sign."""
    is_roundabout: bool = False
    """It is shown only where no plainer working fits."""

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
    fitting = [found for found in _calculations(item, operands, constants) if _states(item, found)]
    fitting = [found for found in fitting if not _is_of_another_row(item, found, others)]
    right = [found for found in fitting if not _has_wrong_base(item, found)]
    best = min(right, key=lambda found: _remoteness(item, found), default=None)
    # The two figures that the text itself compares outweigh a match with cells that it does not state.
    for found in [found for found in fitting if found not in right]:
        (base, new), are_stated = found.operands, all(operand.is_stated for operand in found.operands)
        is_likeliest = are_stated and not any(operand.is_stated for operand in best.operands) if best else are_stated
        if base.value and (is_likeliest or (not best and base.series is new.series)):
            change = format_number(abs(100 * (new.value / base.value - 1)), "%")
            item.fault = f"{item.numeral.text} is the change over the wrong base. From {base.shown}, it is {change}."
            return False
    if best:
        item.data = list(dict.fromkeys(datum for operand in best.operands for datum in operand.data))
        item.fact_of = next((operand.fact_of for operand in best.operands if operand.fact_of), None)
        item.working, item.change, item.is_difference, item.fault = best.working, best.change, best.is_difference, ""
        item.value = abs(best.value) if best.is_difference and item.numeral.value > 0 else best.value
    return best is not None


def _remoteness(item: Traced, found: Calculation) -> tuple[int, ...]:
    """Of several workings, the one to show is exact, uses what the text states, has the right sign, and is short."""
    is_signed = item.numeral.states(found.value)
    is_exact = is_signed or item.numeral.states(-found.value)
    unstated = sum(not operand.is_stated for operand in found.operands)
    is_roundabout = found.is_roundabout or any("×" in operand.shown for operand in found.operands)
    asides = sum(operand.is_aside for operand in found.operands)
    return not is_exact, is_roundabout, unstated, asides, not is_signed, len(found.working)


def _is_of_another_row(item: Traced, found: Calculation, others: list[Traced]) -> bool:
    """Neither East's cells nor the totals back the one figure of a sentence that names West alone."""
    data, passage = [datum for operand in found.operands for datum in operand.data], item.passage
    cited = [operand.data for operand in found.operands if operand.data]
    is_of_all = len(passage.named) == 1 and all(len(own) > 1 and {*own} == {*own[0].series.data} for own in cited)
    is_of_one = len({datum.labels for datum in data}) == 1
    if not (is_of_one or (is_of_all and not OF_ALL.search(passage.text))):
        return False
    if not any(datum.goes_against(passage.labels) for datum in data):
        return False
    if passage.header:
        return is_of_one
    is_alone = not any(other.passage is passage and other is not item for other in others)
    return is_alone and not UNNAMED_ROW.search(passage.text)


def _states(item: Traced, found: Calculation) -> bool:
    numeral, unit = item.numeral, found.unit
    if numeral.unit in ("%", "times"):
        # Points are often called percent, but only where two things are compared.
        is_compared = COMPARING.search(item.passage.wording) or numeral.text[0] in "+-−" or "Δ" in item.passage.wording
        fits = unit == numeral.unit or (numeral.unit == "%" and unit == "points" and bool(is_compared))
    elif numeral.unit == "points":
        fits = unit in ("points", "")
    else:
        is_counting = unit == "points" and numeral.is_bare and NOUN.match(item.after)
        fits = unit not in ("%", "times") and not is_counting and (not numeral.unit or unit in (numeral.unit, ""))
        fits = fits or (unit == "times" and not numeral.is_bare and not numeral.unit)
        fits = fits or (unit == "%" and not numeral.unit and bool(item.passage.header) and "%" in item.passage.wording)
    if numeral.unit in ("$", "€", "£") and all(operand.counts_rows for operand in found.operands):
        return False
    # Arithmetic on figures that were rounded first may be off by one in the last place.
    leeway = 0.5 if numeral.digits > 2 or numeral.value % 1 else 0
    is_stated = numeral.states(found.value, leeway) or (found.is_difference and numeral.states(-found.value, leeway))
    return fits and is_stated


def _has_wrong_base(item: Traced, found: Calculation) -> bool:
    if found.template != CHANGE:
        return False
    (new, base), direction = found.operands, item.direction
    if new.when and base.when and new.when != base.when and not direction.against_other:
        return base.when > new.when
    sign = -1 if item.numeral.value < 0 else direction.sign
    return sign * found.value < 0


def _calculations(item: Traced, operands: list[Operand], constants: list[float]) -> Iterator[Calculation]:
    wording, is_part = item.passage.wording, bool(re.match(r"\)? of\b", item.after))
    any_words = not is_english(item.passage.whole) or bool(item.passage.header)
    # Any header may stand over changes, but for one that names a row of a result.
    is_open = any_words and not (item.passage.header and item.passage.header.named)
    may_change = (is_open or COMPARING.search(wording) or item.numeral.text[0] in "+-−") and not is_part
    is_change = bool(item.direction.sign) and not is_part
    may_be_each = any_words or item.numeral.digits > 2 or not item.numeral.is_bare or bool(EACH.search(wording))
    # "31% of sales" says what it is a part of.
    whole = re.match(r"\)? of (?:(?:the|all|our|total|overall) )*(\w+)", item.after)
    wholes = [o.series for o in operands if whole and o.series and o.series.words & words_in(whole[1])]
    is_margin = bool(
        re.search(r"(?i)\bmargin(?: of| is| was|,? at)? $", item.before) or item.after.startswith(" margin")
    )
    per = next((size for size, words in PER.items() if words.search(wording)), 0)
    pairs = [(a, b) for a, b in permutations(operands, 2) if a.is_along(b) or a.is_across(b)]
    # "Of spend" may be a column that goes by another name.
    pairs += [(a, b) for a, b in permutations(operands, 2) if whole and not wholes and b.is_whole_of(a)]
    for operand in operands:
        if operand.is_worked_out and not is_change:
            yield Calculation(operand.value, operand.unit, "{}", (operand,))
            if operand.value < 0 and LOSS.search(wording):
                yield Calculation(-operand.value, operand.unit, "{}", (operand,))
            if operand.is_fraction:
                yield Calculation(100 * operand.value, "%", "{}", (operand,))
    # The cells that the text states come first, so that the working shown is the likeliest.
    for a, b in sorted(pairs, key=lambda pair: -sum(operand.is_stated for operand in pair)):
        are_amounts = a.data and b.data and not (a.counts_rows or b.counts_rows)
        alike = a.unit == b.unit and (a.is_count == b.is_count or are_amounts)
        if alike and not (b.is_whole_of(a) or a.is_whole_of(b)):
            yield from _differences(a, b, bool(may_change))
        elif alike and b.is_whole_of(a) and not is_change and len(b.data) - len(a.data) > 1:
            yield Calculation(b.value - a.value, a.unit, "{1} − {0}", (a, b))
        if alike and not is_change and a.is_stated and b.is_stated and (any_words or ADDING.search(wording)):
            yield Calculation(a.value + b.value, a.unit, "{} + {}", (a, b))
        if b.value:
            may_be_part = not is_change and (not wholes or b.series in wholes or b.is_stated)
            if b.is_whole_of(a):
                may_be_part = may_be_part and not is_margin
            elif a.series and a.series is b.series and not b.is_worked_out:
                # One row is a part of another only where the sentence says so of both.
                may_be_part = may_be_part and (is_part or not is_english(item.passage.whole))
                may_be_part = may_be_part and all(o.is_stated or _is_named(o, item) for o in (a, b))
            yield from _quotients(a, b, may_be_part, may_be_each and not is_change)
            if is_change and alike and a.is_stated and a.is_change and not b.is_change and not a.is_along(b):
                yield Calculation(100 * a.value / abs(b.value), "%", "{} ÷ {}", (a, b), is_difference=True)
            if per and not a.is_along(b):
                yield Calculation(per * a.value / b.value, "", f"{{}} ÷ {{}} × {per:,}", (a, b))
        if a.is_across(b) and item.numeral.digits > 2 and not alike:
            scale = 100 if "%" in (a.unit, b.unit) else 1
            yield Calculation(a.value * b.value / scale, "", "{} × {}", (a, b), is_roundabout=True)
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
            if may_change or a.unit == "%":
                yield Calculation(a.value - factor, a.unit, f"{{}} − {factor:g}", (a,), is_difference=True)
            if a.unit == "%":
                yield Calculation(factor * (1 + a.value / 100), "", f"{factor:,g} × (1 + {{}})", (a,))
            for sign, mark in ((1, "+"), (-1, "−")):
                if factor < 1:
                    yield Calculation(a.value * (1 + sign * factor), a.unit, f"{{}} × (1 {mark} {factor:g})", (a,))
                for b in stated if item.numeral.digits > 1 else []:
                    yield Calculation(
                        a.value + sign * factor * b.value, a.unit, f"{{}} {mark} {factor:g} × {{}}", (a, b)
                    )


def _is_named(operand: Operand, item: Traced) -> bool:
    return operand.is_worked_out or any(datum.labels & item.passage.carried for datum in operand.data)


def _differences(a: Operand, b: Operand, may_change: bool) -> Iterator[Calculation]:
    yield Calculation(a.value - b.value, "points" if a.unit == "%" else a.unit, "{} − {}", (a, b), True)
    if a.is_fraction and b.is_fraction:
        yield Calculation(100 * (a.value - b.value), "points", "{} − {}", (a, b), True)
    if b.value and may_change:
        yield Calculation(100 * (a.value - b.value) / abs(b.value), "%", CHANGE, (a, b), True)


def _quotients(a: Operand, b: Operand, may_be_part: bool, may_be_each: bool) -> Iterator[Calculation]:
    quotient = a.value / b.value
    if a.fact_of and not a.is_stated and not b.counts_rows:
        return
    if not (a.fact_of and not a.is_stated) and (a.unit == "%") == (b.unit == "%"):
        yield Calculation(quotient, "times", "{} ÷ {}", (a, b))
    is_alike = (a.unit == b.unit or (not a.unit and b.unit != "%")) and (
        a.is_count == b.is_count or not (a.counts_rows or b.counts_rows)
    )
    if may_be_part and is_alike and not (a.is_aside or b.is_aside):
        yield Calculation(100 * quotient, "%", "{} ÷ {}", (a, b), is_roundabout=b.unit == "%")
    if quotient < 0 and (b.is_whole_of(a) or (a.is_change and b.is_change)):
        yield Calculation(-100 * quotient, "%", "{} ÷ {}", (a, b))
    if may_be_each and not a.is_along(b):
        yield Calculation(quotient, a.unit if a.unit != b.unit else "", "{} ÷ {}", (a, b))


def _of_one(item: Traced, a: Operand) -> Iterator[Calculation]:
    if a.is_stated and (a.unit == "%" or a.is_fraction):
        yield Calculation(
            100 - (100 * a.value if a.is_fraction else a.value), "%", "100% − {}", (a,), is_roundabout=True
        )
    if a.data and a.data[0].series.words & {"correlation", "corr", "r", "pearson"}:
        yield Calculation(a.value**2, "", "{}²", (a,))
        yield Calculation(100 * a.value**2, "%", "{}²", (a,))
    unit = re.match(rf"[ -]({'|'.join(CONVERSIONS)})", item.after)
    for factor, smaller in CONVERSIONS[unit[1]] if unit and not a.is_aside else ():
        if not (a.data and a.data[0].column.function in COUNTS):
            yield Calculation(a.value / factor, "", f"{{}} {smaller} ÷ {factor:,}", (a,))
    for periods in (12, 4, 52) if a.is_stated and item.numeral.digits > 1 and YEARLY.search(item.passage.text) else ():
        yield Calculation(a.value * periods, a.unit, f"{{}} × {periods}", (a,))
    each = re.match(r"(?: \w+)? (?:a|per|each) (month|quarter|week|day)\b", item.after)
    if each and a.is_stated:
        yield Calculation(a.value / PERIODS_IN_A_YEAR[each[1]], a.unit, f"{{}} ÷ {PERIODS_IN_A_YEAR[each[1]]}", (a,))
