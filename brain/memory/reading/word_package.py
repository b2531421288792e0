"""The XML parts inside a docx, and what its styles mean."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import iterparse

from brain.memory.reading.limits import LOCKED, MAX_NESTING, MAX_UNPACKED_BYTES, TOO_DEEP, Unreadable, megabytes

NOT_WORD = "it is not a Word document"

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # the container of .doc files, and of encrypted .docx ones
_BODY_LEVEL = 9
_LONGEST_ANCESTRY = 20


class Package:
    """Its elements and attributes have no namespaces, which differ between strict and transitional files."""

    def __init__(self, data: bytes) -> None:
        if data.startswith(_COMPOUND_FILE):
            is_locked = "EncryptedPackage".encode("utf-16-le") in data
            raise Unreadable(LOCKED if is_locked else "it is in the old .doc format")
        if not data.startswith(b"PK"):
            raise Unreadable(NOT_WORD)
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        self._unpacked = 0
        main = self._related("", "officeDocument") or "word/document.xml"
        self.document = self._part(main)
        self.styles = Styles(self._part(self._related(main, "styles")))
        self.notes = {
            (f"{kind}Reference", note.get("id")): note
            for kind in ("footnote", "endnote")
            for note in self._part(self._related(main, f"{kind}s"))
        }

    def _related(self, part: str, kind: str) -> str:
        folder, name = posixpath.split(part)
        for relation in self._part(posixpath.join(folder, "_rels", f"{name}.rels")):
            if relation.get("Type", "").endswith(f"/{kind}"):
                return posixpath.normpath(posixpath.join(folder, relation.get("Target", ""))).lstrip("/")
        return ""

    def _part(self, name: str) -> Element:
        element, depth = Element("absent"), 0
        if name not in self._archive.namelist():
            return element
        entry = self._archive.getinfo(name)
        if entry.flag_bits & 1:
            raise Unreadable(LOCKED)
        self._unpacked += entry.file_size  # zipfile gives no more than the size that is declared
        if self._unpacked > MAX_UNPACKED_BYTES:
            raise Unreadable(f"it unpacks to more than {megabytes(MAX_UNPACKED_BYTES)}")
        with self._archive.open(entry) as file:
            for event, element in iterparse(file, ("start", "end"), forbid_dtd=True):
                depth += 1 if event == "start" else -1
                if depth > MAX_NESTING:
                    raise Unreadable(TOO_DEEP)
                if event == "end":
                    element.tag = element.tag.rpartition("}")[2]
                    element.attrib = {key.rpartition("}")[2]: value for key, value in element.items()}
        return element


class Styles:
    def __init__(self, part: Element) -> None:
        self._styles = {style.get("styleId"): style for style in part.iter("style")}

    def heading_level(self, paragraph: Element) -> int | None:
        """0 for the title. A style's id is in the author's language, but the name of a built-in one is not."""
        if named := re.fullmatch(r"title|heading ?([1-9])", self.name(paragraph)):
            return int(named[1] or 0)
        for holder in self._with_styles(paragraph, "pPr/pStyle"):
            if (level := value(holder, "pPr/outlineLvl") or "").isdecimal():
                return int(level) + 1 if int(level) < _BODY_LEVEL else None
        return None

    def name(self, paragraph: Element) -> str:
        style_id = value(paragraph, "pPr/pStyle") or ""
        return (value(self._styles.get(style_id, paragraph), "name") or style_id).lower()

    def is_list_item(self, paragraph: Element) -> bool:
        lists = (value(holder, "pPr/numPr/numId") for holder in self._with_styles(paragraph, "pPr/pStyle"))
        return next(filter(None, lists), "0") != "0"

    def has(self, effect: str, run: Element, paragraph: Element) -> bool:
        for holder in (*self._with_styles(run, "rPr/rStyle"), *self._with_styles(paragraph, "pPr/pStyle")):
            if holder.find(f"rPr/{effect}") is not None:
                return is_on(holder, f"rPr/{effect}")
        return False

    def _with_styles(self, element: Element, path: str) -> Iterator[Element]:
        yield element
        style_id = value(element, path)
        for _ in range(_LONGEST_ANCESTRY):
            if style_id is None or (style := self._styles.get(style_id)) is None:
                return
            yield style
            style_id = value(style, "basedOn")


def value(element: Element, path: str) -> str | None:
    found = element.find(path)
    return None if found is None else found.get("val", "")


def is_on(element: Element, path: str) -> bool:
    return value(element, path) not in (None, "0", "false", "off")
