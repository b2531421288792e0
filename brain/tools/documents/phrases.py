"""The plain words that ask for one action on documents, and for nothing else. Pure."""

import re

from brain.tools.action import Arguments
from brain.tools.schedules.phrases import COURTESY

_CHANGING = "edit|update|change|replace|fix|revise|rewrite|append|add"
_NO_FILE = r"\b(?<!this )(?<!that )(?<!attached )(?<!google )(?<!word )(?:documents?|doc)\b"
CUE = re.compile(
    rf"\b(?:{_CHANGING}|write|draft|start|create|make|save|put|read|open|list)\b[^.?!\n]{{0,80}}{_NO_FILE}"
    rf"|{_NO_FILE}[^.?!,:\n]{{0,60}}[,:] (?:please )?(?:{_CHANGING})\b"
    r"|\b(?:write|read|edit|list|diff|add_to)_documents?\b",
    re.IGNORECASE,
)

_HEAD_CHARS = 400
_DOC = r"(?:shared )?(?:document|doc)"
_TITLE = r"""(?:["“](?P<quoted>[^"“”\n]{1,130})["”]|(?P<bare>[^\s:"“”][^:\n"“”]{0,129}?))"""
_SCOPE = r"(?: (?:in|of|for) (?:the )?(?:whole )?(?P<scope>#[\w-]+|organi[sz]ation))?"
_NAMED = rf"(?:the )?{_DOC} (?:(?:called|titled|named) )?{_TITLE}{_SCOPE}"
_NAMED_BEFORE = rf"(?:the )?{_TITLE} {_DOC}{_SCOPE}"
_END = r"(?:,? please)?[.?!]*\Z"
_THEN_TEXT = r" ?(?::(?=\s)|:?\n)"
_VERSION = r"(?:version |v)"
_SHOW = r"(?:show|read|open|display)(?: me)?"
_CHANGES = (
    rf"(?:what(?:'s| has)? changed in|diff|{_SHOW} (?:the )?(?:diff|(?:last |latest )?changes?) (?:of|in|to|for))"
)
_RANGE = (
    rf"(?: (?:since|from|between) {_VERSION}(?P<since>\d{{1,9}})"
    rf"(?: (?:to|and) {_VERSION}?(?P<version>\d{{1,9}}))?)?"
)
# In a title without quotes, these more likely begin an instruction.
_GOES_ON = re.compile(
    r"[,;?]|\. |\b(?:about|that|which|where|with|from|and|then|so|saying|containing|listing|covering|based|using"
    r"|describing|explaining|summari[sz]ing|outlining|for|to|on|of|in)\b",
    re.IGNORECASE,
)
_MOST_BARE_WORDS = 6

_ABOUT_ONE = (
    ("read_document", rf"{_SHOW} (?:{_VERSION}(?P<version>\d{{1,9}}) of )?{{}}(?:,? part (?P<part>\d{{1,3}}))?{_END}"),
    ("read_document", rf"{_SHOW} {{}},? (?:at )?{_VERSION}(?P<version>\d{{1,9}}){_END}"),
    ("diff_document", rf"{_CHANGES} {{}}{_RANGE}{_END}"),
    ("document_history", rf"(?:(?:{_SHOW}|list) )?(?:the )?(?:history|versions) (?:of|for) {{}}{_END}"),
    ("add_to_document", rf"(?:add|append)(?: this| the following)? to {{}}{_THEN_TEXT}"),
    ("add_to_document", rf"""(?:add|append) ["“](?P<text>[^"“”]+)["”] to {{}}{_END}"""),
)
_FORMS = [
    (tool, re.compile(COURTESY + form, re.IGNORECASE))
    for tool, form in (
        (
            "list_documents",
            rf"(?:(?:list|show)(?: me)?(?: all)?(?: the| our)? {_DOC}s|(?:what|which) {_DOC}s (?:are there|do we have))"
            rf"(?: here)?{_END}",
        ),
        (
            "write_document",
            rf"(?:(?:create|start|make) (?:an? )?(?:new |empty )?|new ){_DOC} (?:(?:called|titled|named) |(?=[\"“]))"
            rf"{_TITLE}{_SCOPE}(?:{_END}|{_THEN_TEXT})",
        ),
        *((tool, form.replace("{}", named)) for tool, form in _ABOUT_ONE for named in (_NAMED, _NAMED_BEFORE)),
    )
]


def calls_in(request: str) -> list[tuple[str, Arguments]]:
    """Each way to read it. One that names an existing document counts only if there is such a one."""
    request, calls = request.strip(), []
    head = request[:_HEAD_CHARS].replace("’", "'")
    for tool, form in _FORMS:
        if not (found := form.match(head)):
            continue
        given = {name: request[slice(*found.span(name))] for name, value in found.groupdict().items() if value}
        bare, rest = given.pop("bare", ""), request[found.end() :].strip("\n").removeprefix(" ")
        arguments: Arguments = {n: int(v) if n in ("version", "since", "part") else v for n, v in given.items()}
        if title := arguments.pop("quoted", bare):
            arguments["title"] = title
        if tool in ("write_document", "add_to_document"):
            arguments.setdefault("text", rest)
        is_doubtful = tool == "write_document" and (_GOES_ON.search(bare) or len(bare.split()) > _MOST_BARE_WORDS)
        if not is_doubtful and not (rest and found.end() == _HEAD_CHARS):
            calls.append((tool, arguments))
    return calls
