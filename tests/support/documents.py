"""Sample PDF and Word files, built in memory."""

import hashlib
import io
import textwrap
import zipfile
import zlib
from xml.sax.saxutils import escape

_WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
_RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_PACKAGE = "http://schemas.openxmlformats.org/package/2006"
_MAIN_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
_HEADING_STYLE = '<w:style w:type="paragraph" w:styleId="Heading1"><w:name w:val="heading 1"/></w:style>'
_LATIN_FONT = b"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>"
_CJK_FONT = (
    b"<< /Type /Font /Subtype /Type0 /BaseFont /STSong-Light /Encoding /UniGB-UCS2-H /DescendantFonts"
    b" [<< /Type /Font /Subtype /CIDFontType0 /BaseFont /STSong-Light"
    b" /CIDSystemInfo << /Registry (Adobe) /Ordering (GB1) /Supplement 4 >> >>] >>"
)


def pdf(pages: list[str], *, locked: bool = False) -> bytes:
    """Western or Chinese text, wrapped as a page would wrap it. A page of "" has none, like a scan."""
    return pdf_of_streams([zlib.compress(_drawn(page)) for page in pages], locked=locked)


def pdf_of_streams(streams: list[bytes], *, locked: bool = False) -> bytes:
    kids = b" ".join(b"%d 0 R" % (3 + 2 * index) for index in range(len(streams)))
    fonts = b"/Resources << /Font << /Latin %s /CJK %s >> >>" % (_LATIN_FONT, _CJK_FONT)
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Kids [%s] /Count %d /MediaBox [0 0 595 842] %s >>" % (kids, len(streams), fonts),
    ]
    for stream in streams:
        objects.append(b"<< /Type /Page /Parent 2 0 R /Contents %d 0 R >>" % (len(objects) + 2))
        objects.append(b"<< /Length %d /Filter /FlateDecode >>\nstream\n%s\nendstream" % (len(stream), stream))
    body, table = bytearray(b"%PDF-1.4\n"), b"0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%s\nendobj\n" % (number, content)
    key = hashlib.sha256(b"no password opens it").hexdigest().encode()
    lock = b"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <%s> /U <%s> >>" % (key, key) if locked else b""
    size = len(objects) + 1
    trailer = b"trailer\n<< /Size %d /Root 1 0 R %s >>\nstartxref\n%d\n%%%%EOF\n" % (size, lock, len(body))
    return bytes(body) + b"xref\n0 %d\n" % size + table + trailer


def _drawn(page: str) -> bytes:
    is_western = page.encode("cp1252", "ignore").decode("cp1252") == page
    font, encoding, width = (b"Latin", "cp1252", 90) if is_western else (b"CJK", "utf-16-be", 40)
    lines = [line for text in page.split("\n") for line in textwrap.wrap(text, width, break_on_hyphens=False)]
    shown = b" ".join(b"<%s> Tj T*" % line.encode(encoding).hex().encode() for line in lines)
    return b"BT /%s 9 Tf 11 TL 40 810 Td %s ET" % (font, shown)


def docx(sections: list[tuple[str, str]]) -> bytes:
    """Of (heading, text). Each line of the text is a paragraph, and a heading of "" is left out."""
    return docx_of_xml(
        "".join(
            (paragraph(heading, "Heading1") if heading else "") + "".join(map(paragraph, text.split("\n")))
            for heading, text in sections
        )
    )


def paragraph(text: str, style: str = "") -> str:
    properties = f'<w:pPr><w:pStyle w:val="{style}"/></w:pPr>' if style else ""
    return f"<w:p>{properties}{run(text)}</w:p>"


def run(text: str, properties: str = "") -> str:
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{escape(text)}</w:t></w:r>'


def docx_of_xml(body: str, *, styles: str = _HEADING_STYLE, footnotes: str = "", prologue: str = "") -> bytes:
    parts = {
        "[Content_Types].xml": f'<Types xmlns="{_PACKAGE}/content-types">'
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Override PartName="/word/document.xml" ContentType="{_MAIN_TYPE}"/></Types>',
        "_rels/.rels": _relations(officeDocument="word/document.xml"),
        "word/_rels/document.xml.rels": _relations(styles="styles.xml", footnotes="footnotes.xml"),
        "word/document.xml": f'{prologue}<w:document xmlns:w="{_WORD}"><w:body>{body}</w:body></w:document>',
        "word/styles.xml": f'<w:styles xmlns:w="{_WORD}">{styles}</w:styles>',
        "word/footnotes.xml": f'<w:footnotes xmlns:w="{_WORD}">{footnotes}</w:footnotes>',
    }
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in parts.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)  # undated, so always the same bytes
    return packed.getvalue()


def _relations(**targets: str) -> str:
    listed = "".join(f'<Relationship Id="{k}" Type="{_RELATION}/{k}" Target="{to}"/>' for k, to in targets.items())
    return f'<Relationships xmlns="{_PACKAGE}/relationships">{listed}</Relationships>'
