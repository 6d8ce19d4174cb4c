"""Lines of terminal text that stay text."""

from rich.console import Console
from rich.text import Text

from ..control_codes import printable


def plain(text: str, style: str = "") -> Text:
    """Neither rich's markup nor the terminal's escape codes may come from a file or a model."""
    return Text(printable(text), style)


def print_line(console: Console, heading: str, text: str, style: str) -> None:
    console.print(Text.assemble(plain(f"{heading}: ", style), plain(text)), soft_wrap=True)
