"""The words around a figure that say what kind of figure it is."""

import re
from dataclasses import dataclass

from tabletrace.workspace import name_words, singular


def any_of(words: str) -> re.Pattern[str]:
    """Spaces part the patterns, and ~ is a space inside one."""
    return re.compile(rf"(?i)\b(?:{'|'.join(word.replace('~', ' ') for word in words.split())})\b")


RISE = (
    "rose rises? risen rising grew grow[ns]? growing increas\\w+ climb\\w* jump\\w* gain\\w* surg\\w+"
    " (?<!make~)(?<!makes~)(?<!made~)up(?!~to)"
)
FALL = "fell falls? fallen falling decreas\\w+ down dropp?\\w* declin\\w+ shr[aiu]nk\\w* dipp?\\w* slipp\\w+ reduc\\w+"
MORE = "more higher greater larger bigger above ahead longer premium"
LESS = "less lower fewer smaller below behind shorter cheaper short"
ROSE, FELL, ABOVE, BELOW = map(any_of, (RISE, FALL, MORE, LESS))
LOSS = any_of("los[et]s? losing loss\\w* negative\\w* unprofitabl\\w+ deficits? minus red overdra\\w+ outflows?")
COMPARING = any_of(
    f"{RISE} {FALL} {MORE} {LESS} growth chang\\w+ than vs versus compared gap differ\\w+ yoy mom qoq delta lead\\w*"
    " trail\\w* beat\\w* out\\w+ exceed\\w* over under improv\\w+ worse better faster slower lift uplift from apart"
)
BENCHMARK = r"(?:its |their |the )?(?:budget|target|plan|forecast|quota|goal|average|median)"
SHORTFALL = any_of("under underspen\\w+ shortfall sav(?:ed|ings?) miss(?:ed|es) off")
HOW_MANY = re.compile(r"(?i)\b(?:how many|number of|count of|count the|wie viele|combien d\w*|cu[aá]nt[oa]s)\b")
HEDGES = r"(?:(?:by|of|about|around|roughly|approximately|nearly|almost|only|just|over|under|some|an?|another) |[~≈])*"
ENGLISH = any_of("the of and is are was were with for has have had by from at what which how to it that")
OTHER_LANGUAGE = any_of(
    "der die das und ist mit den von hatte? betr[uä]gt? für im bei wie welche\\w? le la les des est avec pour dans du"
    " et el los las con por para es una del que il di che è het een van é em com não och är"
)
CHANGE_WORDS = set(
    "change variance delta diff difference gap growth increase decrease rise fall drop decline gain overrun".split()
)
FILLERS = set("total sum avg average mean of the by per in no num number n count value pct row id is a".split())


def is_english(text: str) -> bool:
    letters = [char for char in text if char.isalpha()]
    is_latin = sum(char < "ɐ" for char in letters) >= 0.7 * len(letters)
    return is_latin and len(OTHER_LANGUAGE.findall(text)) <= len(ENGLISH.findall(text))


def words_in(text: str) -> set[str]:
    return set(map(singular, name_words(text)))


@dataclass(frozen=True)
class Direction:
    sign: int = 0
    """1 for a rise or "more", -1 for a fall or "less"."""
    against_other: bool = False
    """As in "12% lower than 2024", which says nothing of the order in time."""


def direction_of(before: str, figure: str, after: str) -> Direction:
    """Only from words that are tied to the figure, as in "fell by 12%" or "a 12% rise"."""
    following = re.match(r"\)? (?:(?:year|month)[- ]o\w+[- ]\w+ )?(\w+)", after)
    word = following[1] if following else ""
    if side := re.match(rf"\)? (over|under) {BENCHMARK}\b", after):
        return Direction(1 if side[1] == "over" else -1, against_other=True)
    for pattern, sign in ((ABOVE, 1), (BELOW, -1)):
        if pattern.fullmatch(word):
            return Direction(sign, against_other=True)
    if figure.startswith("+"):
        return Direction(1)
    # In "grew by $124K (17%)", the verb holds for both.
    leading = re.search(rf"(?i)(\w+ )?(\w+) {HEDGES}(?:\S*\d\S*(?: \(|, or ){HEDGES})?$", before)
    phrase = re.sub(rf"(?i) {HEDGES}$", "", re.sub(r"\S*\d\S*(?: \(|, or ).*", "", leading[0])) if leading else ""
    for pattern, sign in ((ROSE, 1), (FELL, -1)):
        is_noun_after = pattern.fullmatch(word) and word not in ("up", "down")
        if is_noun_after or any(found.end() == len(phrase) for found in pattern.finditer(phrase)):
            return Direction(sign)
    return Direction()
