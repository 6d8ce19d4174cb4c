"""Read a model's Markdown as plain text, with the places of its bold, lists and tables."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from ..events import Markup

# Links, images and HTML are not among these, so they stay the text that they were written as.
PARSER = MarkdownIt("zero", {"maxNesting": 20}).enable(
    ["list", "table", "heading", "fence", "blockquote", "hr", "emphasis", "backticks", "escape", "newline"]
)
MARKS = "\\`*_|#>"
# Noncharacters, which stand in for the marks of a data value while the text is parsed.
STAND_INS = "".join(chr(0xFDD0 + at) for at in range(len(MARKS)))
HIDE, RESTORE = str.maketrans(MARKS, STAND_INS), str.maketrans(STAND_INS, MARKS)
TIMES_SIGN = re.compile(r"(?<=[^\W_])\*(?=[^\W_]|\()|(?<=\()\*(?=\))")


@dataclass
class Marked:
    text: str = ""
    markup: list[Markup] = field(default_factory=list)

    def add(self, part: "Marked | str") -> None:
        if isinstance(part, Marked):
            self.markup += [inner.shifted(len(self.text)) for inner in part.markup]
        self.text += part if isinstance(part, str) else part.text

    def within(self, tag: str, align: str = "", number: int = 1) -> "Marked":
        whole = Markup(tag=tag, start=0, end=len(self.text), inside=self.markup, align=align, number=number)
        return Marked(self.text, [whole])


def read_markdown(source: str, values: Iterable[str] = ()) -> Marked:
    """`values` are texts from the data, whose stars and bars are never markup."""
    # A value of marks alone, such as **, cannot be told from the model's own.
    quoted = {value for value in values if value in source and any(map(str.isalnum, value))}
    for value in sorted(quoted, key=len, reverse=True):
        source = source.replace(value, value.translate(HIDE))
    blocks = SyntaxTreeNode(PARSER.parse(TIMES_SIGN.sub("*".translate(HIDE), source))).children
    is_one_paragraph = [block.type for block in blocks] == ["paragraph"]
    marked = _inline(blocks[0]) if is_one_paragraph else _blocks(blocks, "\n\n", "")
    return Marked(marked.text.translate(RESTORE), marked.markup)


def _joined(parts: Iterable[Marked], gap: str) -> Marked:
    whole = Marked()
    for at, part in enumerate(parts):
        whole.add(gap if at else "")
        whole.add(part)
    return whole


def _blocks(nodes: list[SyntaxTreeNode], gap: str, indent: str) -> Marked:
    return _joined([_block(node, indent) for node in nodes if node.type != "hr"], gap + indent)


def _block(node: SyntaxTreeNode, indent: str) -> Marked:
    match node.type:
        case "bullet_list" | "ordered_list":
            first = int(node.attrs.get("start", 1))
            items = []
            for number, item in enumerate(node.children, first):
                marker = "- " if node.tag == "ul" else f"{number}. "
                body = _blocks(item.children, "\n", indent + " " * len(marker))
                items.append(_joined([Marked(marker), body.within("li")], ""))
            return _joined(items, f"\n{indent}").within(node.tag, number=first)
        case "table":
            return _table([row.children for part in node.children for row in part.children], indent)
        case "blockquote":
            return _blocks(node.children, "\n", indent).within("blockquote")
        case "fence":
            return Marked(node.content.rstrip("\n")).within("pre")
    return _inline(node).within("h4" if node.type == "heading" else "p")


def _table(rows: list[list[SyntaxTreeNode]], indent: str) -> Marked:
    """Padded, so that the plain text lines up too."""
    aligns = [str(cell.attrs.get("style", "")).removeprefix("text-align:") for cell in rows[0]]
    cells = [[_inline(cell).within(cell.tag, align) for cell, align in zip(row, aligns, strict=True)] for row in rows]
    widths = [max(len(cell.text) for cell in column) for column in zip(*cells, strict=True)]
    lines = []
    for row in cells:
        padded = []
        for cell, width, align in zip(row, widths, aligns, strict=True):
            gap = Marked(" " * (width - len(cell.text)))
            padded.append(_joined([gap, cell] if align == "right" else [cell] if cell is row[-1] else [cell, gap], ""))
        lines.append(_joined(padded, " | ").within("tr"))
    return _joined(lines, f"\n{indent}").within("table")


def _inline(node: SyntaxTreeNode) -> Marked:
    if node.type in ("softbreak", "hardbreak"):
        return Marked("\n")
    if node.type == "code_inline":
        return Marked(node.content).within("code")
    if node.type == "text":
        return Marked(node.content)
    inside = _joined(map(_inline, node.children), "")
    return inside.within(node.tag) if node.type in ("strong", "em") else inside
