"""PDF, page by page. PDFium knows CJK fonts, and opens files that are locked only against editing."""

import re
import unicodedata
from contextlib import closing

import pypdfium2
from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY

from brain.memory.reading.limits import DAMAGED, LOCKED, MAX_PAGES, PERHAPS_A_SCAN, Unreadable
from brain.memory.reading.outline import Outline, Passage
from brain.memory.reading.plain import unwrapped

_BREAKING_HYPHENS = re.compile("[\x02\ufffe\u00ad](?:\r\n)?")  # PDFium's marks for a word broken over two lines
_LOOKALIKES = re.compile("[\u2f00-\u2fd5\ufb00-\ufb06]")  # fonts give radicals for Han characters, and ligatures


def read(data: bytes) -> list[Passage]:
    if b"%PDF-" not in data[:1024]:
        raise Unreadable("it is not a PDF")
    try:
        with closing(pypdfium2.PdfDocument(data)) as document:
            passages = _pages(document)
    except pypdfium2.PdfiumError as error:
        raise Unreadable(LOCKED if error.err_code in (FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY) else DAMAGED) from error
    if not passages:
        raise Unreadable(PERHAPS_A_SCAN)
    return passages


def _pages(document: pypdfium2.PdfDocument) -> list[Passage]:
    if len(document) > MAX_PAGES:
        raise Unreadable(f"it has more than {MAX_PAGES:,} pages")
    outline = Outline()
    for index in range(len(document)):
        with closing(document[index]) as page, closing(page.get_textpage()) as text_page:
            text = _BREAKING_HYPHENS.sub("", text_page.get_text_bounded())
        text = _LOOKALIKES.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
        outline.page(index + 1)
        for paragraph in unwrapped(text.splitlines()):
            outline.line(paragraph)
    return outline.passages()
