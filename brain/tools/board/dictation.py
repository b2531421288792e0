"""Plain words that ask for one thing of the board. Anything less plain is left to a model. Pure."""

import re
from collections.abc import Callable, Collection

from brain.core.text import one_line
from brain.core.work_settings.board import column_key
from brain.store.board_cards import headline
from brain.tools.action import Arguments
from brain.tools.board.asking import MOST_DETAILS_CHARS, MOST_TITLE_CHARS
from brain.tools.board.due import reads_as_due
from brain.tools.schedules.phrases import COURTESY

Dictated = tuple[str, Arguments]

_FLAGS = re.IGNORECASE | re.DOTALL
_MOST_CHARS = 2 * MOST_DETAILS_CHARS
_END = r"(?:,? (?:please|pls|thanks|thank you))?[\s.!?]{0,9}"
_THIS = r"(?:this|that|it|the above)(?: (?:thread|message|one))?"
_A_CARD = r"(?:an? )?(?:new )?(?:board )?card"
_BOARD = r"(?:the|our) (?:kanban |task )?board"
_OF_THIS = (
    rf"(?:(?:make|create|add|open|file) (?:me |us )?{_A_CARD} (?:out of|of|from|for|about) {_THIS}"
    rf"|(?:make|turn) {_THIS} (?:into |in to )?{_A_CARD}|(?:add|put) {_THIS} (?:to|on|onto) {_BOARD})"
    rf"(?: (?:on|to) {_BOARD})?"
)
_OPENING = re.compile(
    rf"{COURTESY}(?:(?P<this>{_OF_THIS})|(?:make|create|add|open|file|new) {_A_CARD}(?: (?:on|to) {_BOARD})?"
    rf"|add to {_BOARD})(?![\w'’-])",
    _FLAGS,
)
_CLOSING = re.compile(rf"(?:(?<=[.!?\n])|(?<= [—–-]))\s{{0,3}}(?={COURTESY}{_OF_THIS})", _FLAGS)
_TITLED = re.compile(
    r""",? (?:called|titled|named|with the title) (?:["“](?P<quoted>[^"”\n]+)["”]|(?P<bare>[^\n]+))""", _FLAGS
)
_WORDS_FOLLOW = re.compile(r":(?=\s)|\s[—–-]\s|\n")
_NAME = r"@?[^\W\d_][\w.'’-]{0,40}(?: (?-i:[^\W\d_a-z])[\w.'’-]{0,40}){0,2}(?<!\.)"
_JOIN = r"(?:,? and |,? |, ?)"
_OWNER = rf"{_JOIN}(?:(?:assign(?:ed)?(?: it)?|give it) to|owner:?|owned by) (?P<owner>{_NAME})"
_FOR = rf"{_JOIN}for (?P<owner>{_NAME})"
_DUE = rf"{_JOIN}(?P<word>due(?: date)?:?|deadline:?|by) (?=(?P<due>[^\n]{{1,60}})$)"

_CARD = r"card #?(?P<card>\d{1,18})"
_SHOW = r"(?:show|list|display|open|read)(?: me| us)?"
_WHATS = r"what(?:['’]?s| is)"
_CALLS = {
    re.compile(rf"{COURTESY}(?:{pattern}){'' if '<text>' in pattern else _END}", _FLAGS): call
    for pattern, call in {
        rf"(?:{_SHOW}|{_WHATS} on) {_BOARD}|board|{_SHOW} (?:all )?(?:the |our )?cards": ("list_cards", {}),
        rf"(?:{_SHOW}|what are) my cards|my cards": ("list_cards", {"owner": "me"}),
        rf"{_SHOW} (?P<owner>@?[\w-]{{1,40}})['’]s cards": ("list_cards", {}),
        rf"(?:{_SHOW} (?:the )?cards|(?:which|what) cards are) in (?P<column>[^\n]{{1,24}}?)": ("list_cards", {}),
        rf"(?:(?:{_SHOW}|{_WHATS}(?: on| in| the status of)?|who (?:has|owns)) )?{_CARD}": ("read_card", {}),
        rf"(?:move|put) {_CARD} (?:back )?(?:to|in|into) (?:the )?(?P<column>[^\n,]{{1,24}}?)(?: column)?": (
            "move_card",
            {},
        ),
        rf"mark {_CARD} (?:as )?(?P<column>[^\n,]{{1,24}}?)": ("move_card", {}),
        rf"(?:close|finish) {_CARD}|{_CARD.replace('<card>', '<card_>')} is (?:done|finished)": (
            "move_card",
            {"column": "finished"},
        ),
        rf"(?:(?:re)?assign|give|hand) {_CARD} to (?P<owner>{_NAME}|no one)": ("assign_card", {}),
        rf"(?:unassign|release) {_CARD}": ("assign_card", {"owner": "nobody"}),
        rf"i(?:['’]ll| will| can)? (?:take|claim) {_CARD}": ("claim_card", {}),
        rf"(?:comment on|(?:add a )?(?:comment|note) (?:to|on)) {_CARD}\s?(?:[:,—–-]|\n)\s*(?P<text>\S.*)": (
            "comment_on_card",
            {},
        ),
        rf"(?:make )?{_CARD} (?:is )?due (?P<due>[^\n?]{{1,60}}?)(?!\?)": ("edit_card", {}),
        rf"(?:set|change|move) the due date (?:of|on|for) {_CARD} to (?P<due>[^\n]{{1,60}}?)": ("edit_card", {}),
        rf"(?:remove|delete) {_CARD}(?: from {_BOARD})?": ("remove_card", {}),
    }.items()
}
# "Take card 3" is said to whoever is addressed.
_TAKE = re.compile(rf"{COURTESY}(?:take|claim|pick up|work on) {_CARD}{_END}", _FLAGS)


def call_in(request: str, columns: Collection[str], is_name: Callable[[str], bool]) -> Dictated | None:
    """`is_name` tells an owner from the rest of a title, in "a card for Ada" and "a card for Christmas"."""
    request = request.strip()
    if len(request) > _MOST_CHARS or not re.search("card|board", request, re.IGNORECASE):
        return None
    if found := _TAKE.fullmatch(request):
        return "assign_card", {"card": int(found["card"]), "owner": "you"}
    for pattern, (tool, given) in _CALLS.items():
        if found := pattern.fullmatch(request):
            named = {name.rstrip("_"): value for name, value in found.groupdict().items() if value}
            arguments: Arguments = given | named | ({"card": int(named["card"])} if "card" in named else {})
            return (tool, arguments) if _settle(arguments, columns, request) else None
    added = _addition(request, is_name)
    return None if added is None else ("add_card", added)


def is_dictated(request: str, columns: Collection[str]) -> bool:
    """By its form alone, whoever it names."""
    return call_in(request, columns, lambda name: True) is not None


def names_in(request: str) -> list[str]:
    """What `call_in` may ask `is_name` about."""
    return [found["owner"] for found in re.finditer(_FOR, request[:_MOST_CHARS], _FLAGS)][:10]


def _settle(arguments: Arguments, columns: Collection[str], request: str) -> bool:
    """False where the words turn out to ask for more, or to be a question."""
    *_, done = known = list(columns)
    if (key := column_key(arguments.get("column", ""))) and key not in map(column_key, known):
        if key in ("done", "finished", "closed", "complete", "completed"):
            arguments["column"] = done
        elif len(arguments["column"].split()) > 2 or re.search(r"\band\b", arguments["column"]):
            return False
    is_question = request.endswith("?") and bool(re.match(r"card\b.*\bis\b|card\b.*\bdue\b", request, _FLAGS))
    return not is_question


def _addition(request: str, is_name: Callable[[str], bool]) -> Arguments | None:
    before = ""
    if not _OPENING.match(request) and (cut := _CLOSING.search(request)):
        before, request = request[: cut.start()].rstrip(" —–-\n"), request[cut.end() :]
    if not (opening := _OPENING.match(request)):
        return None
    rest = request[opening.end() :]
    follow = _WORDS_FOLLOW.search(rest)
    if follow and re.search(
        r"\b(?:due|due date|deadline|owner)$|^[^\"“]*[\"“][^\"”]*$", rest[: follow.start()], _FLAGS
    ):
        follow = re.search(r"\n", rest)
    head, words = (rest[: follow.start()], rest[follow.end() :].strip()) if follow else (rest, "")
    arguments: Arguments = {}
    head = _without_terms(re.sub(rf"(?:^,? please)|{_END}$", "", head, flags=_FLAGS), arguments, is_name, sure=True)
    if titled := _TITLED.fullmatch(head):
        arguments["title"] = titled["quoted"] or titled["bare"]
    elif head.strip(" ,") or not (opening["this"] or words):
        return None
    if words := words or before:
        first, _, more = words.partition("\n")
        first = first if before or "title" in arguments else _without_terms(first, arguments, is_name, sure=False)
        if "title" in arguments:
            arguments["details"] = words
        elif len(first) <= MOST_TITLE_CHARS // 2 and not before:
            arguments |= {"title": first.strip().strip('"“”').removesuffix(".")}
            arguments |= {"details": more.strip()} if more.strip() else {}
        else:
            arguments["title"] = headline(first)
            arguments |= {"details": words} if one_line(words).removesuffix(".") != arguments["title"] else {}
    return arguments | ({"this": True} if opening["this"] else {})


def _without_terms(text: str, arguments: Arguments, is_name: Callable[[str], bool], *, sure: bool) -> str:
    """Moves an owner and a due date from its end to `arguments`. Unless it is `sure`, they may be a part of a title."""
    for _ in range(2):
        bare = text.rstrip(" .")
        if "owner" not in arguments and len(bare) < 1000:
            found = re.search(rf"{_OWNER}$", bare, _FLAGS)
            if not found and (found := re.search(rf"{_FOR}$", bare, _FLAGS)):
                is_set_off = sure or found[0].startswith(",") or found["owner"].startswith("@")
                found = found if is_set_off and is_name(found["owner"]) else None
            if found:
                arguments["owner"], text = found["owner"], bare[: found.start()]
                continue
        for found in re.finditer(_DUE, bare[:1000], _FLAGS) if "due" not in arguments else ():
            is_named = found["word"].lower() != "by" and (sure or found[0].startswith(","))
            if reads_as_due(found["due"]) or (is_named and not re.match(r"to\b", found["due"])):
                arguments["due"], text = found["due"], bare[: found.start()]
                break
    return text
