"""Split text into words, the same way for questions and for the data's own labels."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from tabletrace.workspace import fold, singular

WORD = re.compile(
    r"\d{4}-\d\d(?:-\d\d)?(?![\w-])|\d\d?/\d\d?/\d{2,4}"
    r"|(?:(?<![\w)])-)?[$€£]?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?:k|mm?|bn?|%)?(?![\w])"
    r"|\d+(?:\.\d+)?(?=(?:x|kg|km|lbs?|hrs?|h|mins?|secs?|mi|cm|sqft|kwh|[mgt]b|days?|yrs?)\b)"
    r"|w/o?(?!\w)|v/s|n['’]t\b|[^\W_]+?(?=n['’]t\b)|['’](?:s|re|ve|d|ll|m)\b|[^\W_]+|[<>!=]=|[^\w\s]",
    re.IGNORECASE,
)
PLAIN_MARKS = str.maketrans("’‘“”–—−", "''\"\"---")
NUMBER = re.compile(r"(-?)([$€£]?)([\d,]+(?:\.\d+)?)(k|mm?|bn?|%)?")
SCALES = {"k": 3, "thousand": 3, "grand": 3, "m": 6, "mm": 6, "million": 6, "b": 9, "bn": 9, "billion": 9}
NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split()
PAST_FORMS = dict(
    pair.split(":")
    for pair in "sold:sell bought:buy spent:spend paid:pay made:make took:take taken:take got:get gotten:get "
    "brought:bring came:come went:go gone:go gave:give given:give ran:run sent:send held:hold saw:see seen:see "
    "grew:grow grown:grow built:build drove:drive driven:drive flew:fly flown:fly written:write wrote:write "
    "taught:teach won:win lost:lose led:lead shown:show lent:lend fell:fall".split()
)
IRREGULAR = PAST_FORMS | {"people": "person", "children": "child", "men": "man", "women": "woman"}
IRREGULAR |= {"aged": "age", "goes": "go", "has": "have", "rated": "rating"}
NOUN_ENDING = re.compile(r"(?:a?t?ion|al|or)s?$")


@dataclass(frozen=True)
class Word:
    text: str
    start: int
    end: int

    @property
    def is_mark(self) -> bool:
        return not any(map(str.isalnum, self.text))


def _plain(word: str) -> str:
    return fold(word).translate(PLAIN_MARKS)


def split_words(text: str) -> list[Word]:
    return [Word(_plain(match[0]), match.start(), match.end()) for match in WORD.finditer(text)]


def key_of(text: str) -> tuple[str, ...]:
    """What is left of a label once case and punctuation are ignored."""
    words = WORD.findall(text.replace("&", " and "))
    # A plus tells apart labels such as A and A+.
    return tuple(_plain(word) for word in words if word == "+" or any(map(str.isalnum, word)))


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """One form for hire, hires, hired and hiring. Crude, but both sides are cut alike."""
    word = singular(IRREGULAR.get(word, word))
    word = IRREGULAR.get(word, word)
    for suffix in ("ation", "ment", "ing", "ied", "ed"):
        if word.endswith(suffix) and len(word) - len(suffix) >= 3 and word not in ("department", "rating"):
            word = word.removesuffix(suffix) + {"ied": "y", "ation": "at"}.get(suffix, "")
            break
    word = re.sub(r"(?<=..)([b-df-hj-np-tv-z])\1$", r"\1", word)
    return word.removesuffix("e") if len(word) > 3 else word


def is_past(word: str) -> bool:
    """Whether the word has the form of "shipped" or "sold", and not that of "speed" or "bed"."""
    word = word.lower()
    return word in PAST_FORMS or (len(word) > 3 and word.endswith("ed") and not word.endswith("eed"))


def is_noun_for(noun: str, done: str) -> bool:
    """A conversion is what converted, and an approval what was approved."""
    if noun[:4] != done[:4]:
        return False
    root = NOUN_ENDING.sub("", noun)
    return (
        root != noun and len(root) > 4 and is_past(done) and done.startswith(root[:-1]) and len(done) <= len(root) + 3
    )


def read_number(word: str) -> tuple[Decimal, str] | None:
    """The value, and "$" for money or "%"."""
    if word in NUMBER_WORDS:
        return Decimal(NUMBER_WORDS.index(word)), ""
    match = NUMBER.fullmatch(word)
    if not match or not match[3].strip(","):
        return None
    value = Decimal(match[1] + match[3].replace(",", "")) * 10 ** SCALES.get(match[4] or "", 0)
    return value, "$" if match[2] else "%" if match[4] == "%" else ""
