"""Documents of each kind, as people really save them, and those that cannot be read."""

import asyncio
import time
import zlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brain.memory.reading import limits
from brain.memory.reading.packing import pack
from brain.memory.reading.passages import Passage, Unreadable, check_size, is_readable_kind, read_passages
from tests.support.documents import docx, docx_of_xml, paragraph, pdf, pdf_of_streams, run
from tests.support.loopback import until

WESTERN = "Zoë’s café opens at 8 – a crème brûlée is €5.\n\nAsk José."
JAPANESE = "請求サービスの担当者は田中さんです。毎週木曜日に本番環境へリリースします。"
CHINESE = "计费服务的负责人是王芳。我们每周四发布到生产环境，数据库备份保留四十五天。"
RUSSIAN = "Резервные копии базы данных хранятся сорок пять дней, после чего удаляются."
SLOW_MARKDOWN = b"![" * 900_000


async def texts(name, content):
    data = content.encode() if isinstance(content, str) else content
    return [passage.text for passage in await read_passages(name, data)]


def word_row(*cells, properties=""):
    return f"<w:tr><w:trPr>{properties}</w:trPr>{''.join(f'<w:tc>{paragraph(cell)}</w:tc>' for cell in cells)}</w:tr>"


@pytest.fixture
def children(monkeypatch):
    """The processes that reading starts, each with the environment that it was given."""
    started, start = [], asyncio.create_subprocess_exec

    async def recorded(*command, **options):
        started.append((await start(*command, **options), options["env"]))
        return started[-1][0]

    monkeypatch.setattr(asyncio, "create_subprocess_exec", recorded)
    return started


def test_kinds_go_by_suffix_in_any_case():
    assert all(map(is_readable_kind, ["a.md", "a.Markdown", "a.TXT", "a.text", "a.html", "a.htm", "b.c.PDF", "a.docx"]))
    assert not any(map(is_readable_kind, ["a.doc", "a.pdf.exe", "md", "a.md/b", ""]))


async def test_markdown_is_cited_by_its_nearest_heading():
    note = (
        "---\ntitle: Handbook\ndraft: true\n---\nRead me *first*.\n\n# Billing\n## Owner\nMarisol\nQuintero.\n\n"
        "Deploys\n-------\n```sh\n# not a heading\nmake ship\n```\n3. Tag\n4. Push\n\n## Closed on Friday\n"
    )
    passages = await read_passages("a.md", note.encode())
    assert passages == [
        Passage("", "Read me first."),
        Passage("Owner", "Marisol Quintero."),
        Passage("Deploys", "# not a heading\nmake ship\n3. Tag\n4. Push"),
        Passage("Closed on Friday", "Closed on Friday"),
    ]
    assert passages[1].outer == ("Handbook", "Billing")


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        ("| App | Port |\n|-|-|\n| web | 80 |\n| db | |", "App: web; Port: 80\nApp: db"),
        ("See [the runbook](https://example.com/run).", "See the runbook (https://example.com/run)."),
        ("Run deploy <env> with no <script> tag.\n\nThen wait.", "Run deploy <env> with no <script> tag.\nThen wait."),
        ("Port ~~80~~ 443<!-- was 21 --><script>x()</script>.", "Port 443."),
        ("---\n\nNot front matter.\n\n---\nMore.", "Not front matter.\nMore."),
        ('+++\ntitle = "T"\n+++\nBody', "Body"),
    ],
)
async def test_markdown_keeps_what_it_says_and_drops_its_markup(note, expected):
    assert await texts("a.md", note) == [expected]


async def test_plain_text_is_unwrapped_and_its_underlined_headings_count():
    note = "Backups\n=======\nWe keep the database backups for forty-five\ndays in all.\n- daily\n- weekly\n"
    assert await read_passages("a.txt", note.encode()) == [
        Passage("Backups", "We keep the database backups for forty-five days in all.\n- daily\n- weekly")
    ]


async def test_html_gives_only_what_a_reader_would_see():
    page = """<!doctype html><head><title>Wiki</title>
        <style>.gone{display:none} @media print{.web{display:none}}</style>
        <script>if (a < b) write("<p>script</p>")</script><body><nav><a href=/>Home</a></nav>
        <h1>On&nbsp;call<a href=#x>¶</a></h1><p class=web>Page <b>No</b>or <del>Theo</del>first.<!-- comment -->
        <p hidden>hidden<p style="DISPLAY: none">styled<p class="a gone">classed<![odd]><p>R&amp;D<br>next
        <ul><li>one<li><p>two</ul><h2>Rota</h3>
        <table><tr><th>Team<th>Day<th>Who<tr><td rowspan=2>Ops<td>Mon<td>Ola<tr><td>Tue<td>Sam</table>"""
    assert await read_passages("a.html", page.encode()) == [
        Passage("On call", "Page Noor first.\nR&D\nnext\n- one\n- two"),
        Passage("Rota", "Team: Ops; Day: Mon; Who: Ola\nTeam: Ops; Day: Tue; Who: Sam"),
    ]


async def test_a_page_laid_out_in_a_table_keeps_its_headings():
    page = b"<table><tr><td><h2>Hours</h2><table><tr><td>Mon<td>9 to 5</table>" + b"<p><font>Open." * 300
    first, *_ = await read_passages("a.htm", page)
    assert first.place == "Hours" and first.text.startswith("Mon | 9 to 5\nOpen.")


async def test_a_pdf_is_cited_by_page_with_its_lines_mended():
    long = "The café keeps its backups for forty-five days, " * 4 + "and no longer."
    assert await read_passages("a.pdf", pdf([f"Policy\n{long}", "", CHINESE * 2])) == [
        Passage("page 1", f"Policy\n{long}"),
        Passage("page 3", CHINESE * 2),
    ]


async def test_a_docx_is_cited_by_heading_and_sections_never_share_a_passage():
    data = docx([("", "Intro & more"), ("Notes", "One.\nTwo."), ("Notes", JAPANESE)])
    assert await read_passages("a.docx", data) == [
        Passage("", "Intro & more"),
        Passage("Notes", "One.\nTwo."),
        Passage("Notes", JAPANESE),
    ]


async def test_a_docx_reads_as_if_its_changes_were_accepted():
    styles = (
        '<w:style w:styleId="berschrift1"><w:name w:val="heading 1"/><w:pPr><w:outlineLvl w:val="0"/></w:pPr></w:style>'
        '<w:style w:styleId="Own"><w:basedOn w:val="berschrift1"/></w:style>'
        '<w:style w:styleId="Secret"><w:rPr><w:vanish/></w:rPr></w:style>'
    )
    box = f"<w:txbxContent>{paragraph('Boxed')}</w:txbxContent>"
    hidden = run("hidden", "<w:vanish/>") + run("styled", '<w:rStyle w:val="Secret"/>')
    body = (
        f"{paragraph('Ports 1', 'TOC1')}{paragraph('Ports', 'Own')}<w:p>{run('Use ')}<w:del>{run('80')}</w:del>"
        f"<w:moveFrom>{run('21')}</w:moveFrom><w:ins>{run('443')}</w:ins>{hidden}"
        '<w:r><w:instrText>PAGE</w:instrText><w:footnoteReference w:id="2"/></w:r>'
        f"<w:r><w:Choice>{box}</w:Choice><w:Fallback>{box}</w:Fallback></w:r></w:p><w:sdt><w:tbl>"
        f"{word_row('App', 'Port', properties='<w:tblHeader/>')}{word_row('ftp', '21', properties='<w:del/>')}"
        f"{word_row('web', '443')}</w:tbl></w:sdt><w:tbl>{word_row('Owner', 'Noor')}{word_row('Cover', 'Theo')}</w:tbl>"
    )
    data = docx_of_xml(body, styles=styles, footnotes=f'<w:footnote w:id="2">{paragraph("TLS only")}</w:footnote>')
    assert await read_passages("a.docx", data) == [
        Passage("Ports", "Use 443 (TLS only)\nBoxed\nApp: web; Port: 443\nOwner | Noor\nCover | Theo")
    ]


@pytest.mark.parametrize("name", ["a.txt", "a.md"])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((WESTERN, name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")),
        ("Größe, Maße und Füße: größtmögliche Übergänge.", "cp1252"),
        (JAPANESE, "shift_jis"),
        (JAPANESE, "euc_jp"),
        (CHINESE, "gbk"),
        (RUSSIAN, "cp1251"),
    ],
)
async def test_any_usual_encoding_reads_like_utf8(name, text, encoding):
    assert await texts(name, text.replace("\n", "\r\n").encode(encoding)) == [text.replace("\n\n", "\n")]


@pytest.mark.parametrize(
    ("text", "declared", "saved"),
    [
        ("Łódź", "iso-8859-2", "iso-8859-2"),
        ("€5", "iso-8859-1", "cp1252"),
        ("Zoë", "latin1", "utf-8"),
        ("é", "hex", "cp1252"),
    ],
)
async def test_a_page_is_read_in_its_declared_charset_unless_that_is_wrong(text, declared, saved):
    assert await texts("a.html", f'<meta charset="{declared}"><p>{text}'.encode(saved)) == [text]


async def test_secrets_and_terminal_controls_are_taken_out():
    key = "-----BEGIN PRIVATE KEY-----\n" + "QUJD\n" * 300 + "-----END PRIVATE KEY-----"
    assert await read_passages("a.docx", docx([("Use xoxb-1234567890", key)])) == [Passage("Use [secret]", "[secret]")]
    assert await texts("a.txt", "\x1b[31mred\x1b[0m\x07") == ["red"]


@pytest.mark.parametrize("sentence", ["Dr. Lee moved it, e.g. to port 5.1 or so. ", "他说：「备份保留四十五天。」"])
async def test_a_long_paragraph_is_broken_between_sentences(sentence):
    found = await texts("a.md", sentence * 200)
    assert all(600 < len(text) <= 700 for text in found[:-1])
    assert all(text.startswith(sentence.strip()) and text.endswith(sentence.strip()) for text in found)


async def test_a_paragraph_that_fits_is_kept_whole():
    paragraphs = [("First one. " * 40).strip(), ("Second one. " * 70).strip()]
    assert await texts("a.md", "\n\n".join(paragraphs)) == paragraphs


@settings(max_examples=40)
@given(st.lists(st.tuples(st.text("aB .。\n,字", max_size=6), st.integers(1, 500)), max_size=8))
def test_packing_loses_nothing_and_keeps_its_limit(runs):
    text = "".join(piece * times for piece, times in runs)
    packed = list(pack(text))
    assert all(0 < len(passage) <= 900 for passage in packed)
    assert "".join("".join(packed).split()) == "".join(text.split())


ENTITY = '<!DOCTYPE d [<!ENTITY e SYSTEM "outside.txt">]>'
REFUSED = [
    ("a.xlsx", lambda: b"PK", "it is not Markdown, text, HTML, PDF or docx"),
    ("a.md", lambda: b"", "it is empty"),
    ("a.md", lambda: b" \n<!-- nothing -->", "it has no text"),
    ("a.txt", lambda: bytes(range(256)) * 9, "it is not a text file"),
    ("a.txt", lambda: b"a" * (limits.MAX_TEXT_FILE_BYTES + 1), "it is larger than 10 MB"),
    ("a.txt", lambda: b"word " * 500_000, "it has more than 2,000,000 characters of text"),
    ("a.html", lambda: b"<h1>a</h1>" * 11_000, "it has more than 10,000 passages"),
    ("a.html", lambda: b"<div>" * 100_000, "it is nested too deeply"),
    ("a.md", lambda: b">" * 5000 + b" deep", "it is nested too deeply"),
    ("a.pdf", lambda: b"<html>Sign in</html>", "it is not a PDF"),
    ("a.pdf", lambda: pdf(["text"])[:90], "it is damaged"),
    ("a.pdf", lambda: pdf(["text"], locked=True), "it is protected by a password"),
    ("a.pdf", lambda: pdf(["", ""]), "it has no text, and may be a scan"),
    ("a.pdf", lambda: pdf(["a"] * 1001), "it has more than 1,000 pages"),
    ("a.docx", lambda: b"plain words", "it is not a Word document"),
    ("a.docx", lambda: docx([("a", "b")])[:300], "it is damaged"),
    ("a.docx", lambda: b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "it is protected by a password"),
    ("a.docx", lambda: docx_of_xml(" " * limits.MAX_UNPACKED_BYTES), "it unpacks to more than 40 MB"),
    ("a.docx", lambda: docx_of_xml("<w:sdt>" * 999 + "</w:sdt>" * 999), "it is nested too deeply"),
    ("a.docx", lambda: docx_of_xml("<w:p><w:r><w:t>&e;</w:t></w:r></w:p>", prologue=ENTITY), "it is damaged"),
]


@pytest.mark.parametrize(("name", "make", "cause"), REFUSED, ids=[f"{name} {cause}" for name, _, cause in REFUSED])
async def test_what_cannot_be_read_is_refused_with_the_cause(name, make, cause):
    with pytest.raises(Unreadable) as refusal:
        await read_passages(name, make())
    assert str(refusal.value) == cause


def test_a_size_can_be_refused_before_the_file_is_fetched():
    check_size("a.pdf", limits.MAX_FILE_BYTES)
    with pytest.raises(Unreadable, match="larger than 50 MB"):
        check_size("a.pdf", limits.MAX_FILE_BYTES + 1)


async def test_a_slow_file_is_given_up_and_never_holds_the_loop(monkeypatch, children):
    monkeypatch.setattr(limits, "MAX_SECONDS", 1)
    reading, longest = asyncio.create_task(read_passages("a.md", SLOW_MARKDOWN)), 0.0
    while not reading.done():
        before = time.thread_time()
        await asyncio.wait([reading], timeout=0.01)
        longest = max(longest, time.thread_time() - before)
    with pytest.raises(Unreadable, match="it takes more than 1 second to read"):
        await reading
    assert longest < 0.1 and children[0][0].returncode < 0


async def test_a_file_that_swells_in_memory_takes_none_of_ours(monkeypatch):
    monkeypatch.setattr(limits, "MAX_MEMORY_BYTES", 200_000_000)
    swelling = pdf_of_streams([zlib.compress(b"BT /Latin 9 Tf " + b"(a) Tj " * 3_000_000, 1)])
    with pytest.raises(Unreadable, match="too much memory"):
        await read_passages("a.pdf", swelling)
    assert await texts("a.pdf", pdf(["Still fine."])) == ["Still fine."]


async def test_cancelling_kills_the_child_which_saw_no_token(monkeypatch, children):
    monkeypatch.setenv("SLACK_BOT_TOKEN", "xoxb-made-up")
    reading = asyncio.create_task(read_passages("a.md", SLOW_MARKDOWN))
    await until(lambda: children)
    reading.cancel()
    with pytest.raises(asyncio.CancelledError):
        await reading
    ((child, environment),) = children
    assert child.returncode < 0 and "xoxb-made-up" not in environment.values()


async def test_small_notes_need_no_process(children):
    notes = await asyncio.gather(*(texts(f"{n}.md", f"# Note\nNumber {n}.") for n in range(50)))
    assert notes == [[f"Number {n}."] for n in range(50)] and not children
