"""The looks of an .xlsx workbook, from one streaming pass over its XML."""

import posixpath
import re
import zipfile
from functools import cache
from xml.etree import ElementTree
from xml.parsers import expat

from .looks import PERCENT, TIME, Looks, look_of

BUILT_IN = {"9": PERCENT, "10": PERCENT} | dict.fromkeys(("20", "21", "45", "47"), TIME)
BUILT_IN |= dict.fromkeys(("5", "6", "7", "8", "42", "44"), "$")
YES = ("1", "true")


def xlsx_looks(archive: zipfile.ZipFile) -> dict[str, Looks]:
    members = {name.lower().replace("\\", "/"): name for name in archive.namelist()}

    def tree(name: str) -> ElementTree.Element:
        return ElementTree.fromstring(archive.read(members[name]) if name in members else "<none/>")

    styles = tree("xl/styles.xml")
    formats = BUILT_IN | {
        node.get("numFmtId", ""): look_of(node.get("formatCode", "")) for node in styles.iterfind("{*}numFmts/*")
    }
    by_style = {
        str(at): formats.get(node.get("numFmtId", ""), "") for at, node in enumerate(styles.iterfind("{*}cellXfs/*"))
    }
    targets = {node.get("Id"): node.get("Target", "") for node in tree("xl/_rels/workbook.xml.rels")}
    found = {}
    for sheet in tree("xl/workbook.xml").iterfind("{*}sheets/*"):
        target = targets[next(value for key, value in sheet.items() if key.endswith("}id"))]
        if member := members.get(posixpath.normpath(posixpath.join("/xl", target)).lstrip("/").lower()):
            with archive.open(member) as file:
                found[sheet.get("name", "")] = looks = Looks()
                _parser(looks, by_style).ParseFile(file)
    return found


@cache
def _column(letters: str) -> int:
    if not re.fullmatch("[A-Za-z]{1,3}", letters):
        raise ValueError(f"{letters[:20]!r} is no column")
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters.upper()))) - 1


def _parser(looks: Looks, by_style: dict[str, str]) -> expat.XMLParserType:
    """Plain closures, since this runs several times for each cell."""
    parser = expat.ParserCreate()
    line, at, cell = 0, -1, dict[str, str]()
    has_formula, see = False, looks.see

    def saved(_: str) -> None:
        looks.unsaved_formulas -= 1
        parser.CharacterDataHandler = None

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal line, at, cell, has_formula
        if len(tag) > 1:
            tag = tag.rpartition(":")[2]
        if tag == "c":
            if has_formula:
                has_formula, parser.CharacterDataHandler = False, None
            cell = attributes
            at = _column(cell["r"].rstrip("0123456789")) if "r" in cell else at + 1
        elif tag in ("v", "is"):
            kind = cell.get("t", "n")
            if kind == "n":
                see(line, at, by_style.get(cell.get("s", "0"), ""))
                if has_formula:
                    parser.CharacterDataHandler = saved
            else:
                see(line, at, None)
                if has_formula or kind == "e":
                    looks.errors += kind == "e"
                    looks.unsaved_formulas -= has_formula
        elif tag == "f" and cell:
            has_formula = True
            looks.unsaved_formulas += 1
        elif tag == "row":
            line, at = int(attributes.get("r", line + 1)), -1
            looks.hidden_rows += attributes.get("hidden") in YES
        elif tag == "col" and attributes.get("hidden") in YES and int(attributes["max"]) < 16384:
            looks.hidden_columns += int(attributes["max"]) - int(attributes["min"]) + 1
        elif tag == "extLst":
            # Rules for sparklines and validation have formulas too.
            cell, parser.CharacterDataHandler = {}, None

    parser.StartElementHandler = start
    return parser
