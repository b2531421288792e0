"""What a channel's shadow mode drafted, and what each mode would have said there last week."""

from textual.content import Content

from brain.control.api import DraftView, ForecastView
from brain.core.text import plural
from brain.tui.listing import Listing
from brain.tui.text import BAD, GOOD, NOTE, OWN, bar, by, cited, lines, said, text

_MARKS = {"good": ("✓ good  ", GOOD), "bad": ("✕ bad  ", BAD)}
_EMPTY = (
    "In shadow mode, what Brain would have said unprompted appears here, and is not sent. Press s to try that in "
    "this channel; Tab comes here, and g or b marks a draft."
)


class Drafts(Listing[DraftView]):
    row_height = 4

    def __init__(self) -> None:
        super().__init__("Shadow drafts", lambda draft: draft["id"], empty=_EMPTY, id="drafts")

    def lines_of(self, item: DraftView, width: int) -> list[Content]:
        question = item["question"]
        asked = text(
            _MARKS.get(item["mark"] or "", ""), (f"{question['author']}: ", "bold"), said(question["text"], 300)
        )
        first, *rest = text(("» ", OWN), said(item["draft"], 600)).wrap(width)
        more = Content(" ").join(rest)
        return [asked, first, *([more] if rest else []), *map(cited, item["sources"][:1])]


def whole(draft: DraftView) -> Content:
    question = draft["question"]
    asked = by(question["author"], question["text"][:4000])
    return lines([asked, said(draft["draft"]), lines(cited(source, 600) for source in draft["sources"])], "\n\n")


def week(view: ForecastView, mode: str, width: int) -> Content:
    most = max(1, *(count["posts"] + count["drafts"] for count in view["modes"].values()))
    roomy, shown = width >= 50, []
    for name, count in view["modes"].items():
        spoken = count["posts"] + count["drafts"]
        said_ = plural(spoken, "draft" if name == "shadow" else "post")
        reactions = (f", {plural(count['reactions'], 'reaction')}", "dim") if roomy and count["reactions"] else ""
        label = (f"{'›' if name == mode else ' '}{name:<9}", "bold" if name == mode else "")
        shown.append(
            text(label, bar(spoken / most, max(width - (36 if roomy else 22), 3), NOTE), f" {said_}", reactions)
        )
    basis = f"Of {plural(view['messages'], 'message')}, {view['asked']:,} to Brain"
    return lines([*shown, (basis + (f" ({view['days']:.1f} d)" if view["days"] < 7 else ""), "dim")])
