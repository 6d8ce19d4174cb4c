"""Lines of terminal text that stay text."""

import re

from rich.console import Console
from rich.text import Text

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def plain(text: str, style: str = "") -> Text:
    """Neither rich's markup nor the terminal's escape codes may come from a file or a model."""
    return Text(CONTROL.sub("\ufffd", text), style)


def print_line(console: Console, heading: str, text: str, style: str) -> None:
    console.print(Text.assemble(plain(f"{heading}: ", style), plain(text)), soft_wrap=True)
