"""HTML as it is really written, with end tags left out or misplaced, made into a tree."""

from html.parser import HTMLParser
from xml.etree.ElementTree import Element, TreeBuilder

from brain.memory.reading.limits import MAX_NESTING, TOO_DEEP, Unreadable


def tags(names: str) -> frozenset[str]:
    return frozenset(names.split())


HEADINGS = tags("h1 h2 h3 h4 h5 h6")
BLOCKS = HEADINGS | tags(
    "address article aside blockquote body caption center dd details div dl dt fieldset figcaption figure footer form"
    " header hr legend li main menu nav ol p pre section summary table tbody td tfoot th thead tr ul"
)
_EMPTY = tags("area base br col embed frame hr img input link meta param source track wbr")
_TABLE_PARTS = tags("caption colgroup tbody tfoot thead tr td th")
# A start tag ends the outermost open element of the first set that is inside the nearest of the second.
_ENDS = {
    "a": (tags("a"), BLOCKS),
    "li": (tags("li"), tags("ul ol menu table")),
    "option": (tags("option"), tags("select")),
    "tr": (tags("tr td th caption colgroup"), tags("table")),
    **dict.fromkeys(("dd", "dt"), (tags("dd dt"), tags("dl table"))),
    **dict.fromkeys(("td", "th"), (tags("td th"), tags("table"))),
    **dict.fromkeys(("tbody", "tfoot", "thead"), (_TABLE_PARTS, tags("table"))),
}


def parse(markup: str) -> Element:
    parser = _Parser()
    parser.feed(markup)
    return parser.finish()


class _Parser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self._tree = TreeBuilder()
        self._tree.start("document", {})
        self._open: list[str] = []

    def finish(self) -> Element:
        # What is left from a "<" on is a tag or comment that never ends, on which `close` takes quadratic time.
        if not self.rawdata.startswith("<"):
            self.close()
        self._close_to(0)
        return self._tree.end("document")

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in BLOCKS:
            self._end_implied(HEADINGS | {"p"} if tag in HEADINGS else tags("p"), BLOCKS)
        if tag in _ENDS:
            self._end_implied(*_ENDS[tag])
        self._tree.start(tag, {name: value or "" for name, value in attrs})
        self._open.append(tag)
        if len(self._open) > MAX_NESTING:
            raise Unreadable(TOO_DEEP)
        if tag in _EMPTY:
            self._close_to(len(self._open) - 1)

    def handle_endtag(self, tag: str) -> None:
        for depth in reversed(range(len(self._open))):
            if self._open[depth] == tag or {tag, self._open[depth]} <= HEADINGS:
                return self._close_to(depth)
            if self._open[depth] == "table":
                break
        return None

    def handle_data(self, data: str) -> None:
        self._tree.data(data)

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """Skips Word's `<![if …]>` and its like; the standard parser raises on those that it does not know."""
        end = self.rawdata.find(">", i)
        return end + 1 if end >= 0 else -1

    def _end_implied(self, ended: frozenset[str], within: frozenset[str]) -> None:
        for depth in reversed(range(len(self._open))):
            if self._open[depth] in ended:
                self._close_to(depth)
            elif self._open[depth] in within:
                break

    def _close_to(self, depth: int) -> None:
        while len(self._open) > depth:
            self._tree.end(self._open.pop())
