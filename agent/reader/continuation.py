"""The signs that a question leans on the one before it."""

from .frame import Frame
from .matches.lexicon import kinds_of

QUESTION_WORDS = {"what", "whats", "which", "who", "how", "when", "where"}
POINTING = {"it", "its", "them", "their", "they", "those", "these", "her", "his", "him", "she", "he"}
NAMING_A_FIGURE = ("figure", "number", "count", "much", "per_each", "inquiry")


def _said(frame: Frame) -> list[str]:
    return [word for word in frame.words if word and word not in "?.!"]


def carries_on(frame: Frame, second: bool = False) -> bool:
    """ "And for the south", "median instead", "split that by month"."""
    said = _said(frame)
    opens = not second and any("follows" in kinds_of(*said[:size]) for size in (1, 2))
    # Not the "that" of "companies that raise tickets".
    nouns = {noun.end for noun in frame.peek("rows", "label", "record")}
    about_that = any(word == "that" and at not in nouns for at, word in enumerate(frame.words) if word in said[:3])
    is_same = "same" in said[:3] or said[-1:] == ["same"]
    return opens or is_same or about_that or "instead" in said or said[-1:] == ["only"] or said[:1] == ["add"]


def points_back(frame: Frame) -> bool:
    """ "Its top vendor", "how many of those", "the revenue there"."""
    said = _said(frame)
    is_there = said[-1:] == ["there"] and said[-2:-1] not in (["are"], ["is"], ["were"], ["was"])
    return is_there or (not POINTING.isdisjoint(said) and not _has_own_referent(frame))


def _has_own_referent(frame: Frame) -> bool:
    """In "customers and their cities", the pointer is to something in the same question."""
    first = next(at for at, word in enumerate(frame.words) if word in POINTING)
    nouns = [
        part
        for phrase in frame.phrases
        for part in (phrase, *phrase.parts)
        if part.kind in ("rows", "label") and part.end <= first
    ]
    return bool(nouns) and frame.words[first] in ("their", "its", "they", "his", "her") and not frame.peek("share")


def is_complete(frame: Frame) -> bool:
    """It names a figure of its own, and so inherits nothing."""
    names_one = frame.peek(*NAMING_A_FIGURE) or any(ranking.parts for ranking in frame.peek("ranking"))
    is_sure = not any(phrase.guesses for phrase in frame.phrases)
    return bool(names_one) and is_sure and not carries_on(frame) and not points_back(frame)


def needs_an_earlier(frame: Frame) -> bool:
    """With nothing before it, "same for the south" or "that item" asks for too little."""
    said = _said(frame)
    is_fragment = said[:1] in (["by"], ["only"], ["just"], ["and"], ["add"], ["split"]) or said[-1:] == ["only"]
    has_figure = frame.peek(*NAMING_A_FIGURE, "ranking", "share", "chart")
    before = {frame.words[noun.start - 1] for noun in frame.peek("label") if noun.start}
    means_one = before & {"that", "those", "other"} and not frame.peek("test", "when", "ranking", "rows")
    return bool((is_fragment and not has_figure) or means_one or "same" in said[:2] or "instead" in said)
