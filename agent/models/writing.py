"""What a model is writing at this moment. It is for watching only: no event holds it, and nothing stores it."""

import re
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass

_TAG = "(?:think|thinking|thought)"
_THINKING = re.compile(rf"(?is)<{_TAG}>.*?(?:</{_TAG}>|$)")
# Some templates open the block themselves, so the reply only closes it.
_OPENED_BY_TEMPLATE = re.compile(rf"(?is)^.*</{_TAG}>")
_HALF_A_TAG = re.compile(r"</?[a-z]{0,8}$")
REASONING_CHARACTERS = 400
LOOP_CHARACTERS = 500


@dataclass(frozen=True)
class Writing:
    text: str = ""
    is_reasoning: bool = False


current_watcher: ContextVar[Callable[[Writing], None]] = ContextVar("current_watcher", default=lambda _: None)


def without_thinking(text: str) -> str:
    return _OPENED_BY_TEMPLATE.sub("", _THINKING.sub("", text)).strip()


def is_looping(text: str) -> bool:
    """Whether the text ends in one passage, said over and over. A small model goes on so until it is stopped."""
    return len(text) > LOOP_CHARACTERS and text[-LOOP_CHARACTERS:] in text[-2 * LOOP_CHARACTERS : -1]


def written_so_far(text: str, reasoning: str) -> Writing:
    """The reply's words, or until there are any, the end of its reasoning."""
    if words := _HALF_A_TAG.sub("", without_thinking(text)):
        return Writing(words)
    return Writing(reasoning[-REASONING_CHARACTERS:].strip(), is_reasoning=True)
