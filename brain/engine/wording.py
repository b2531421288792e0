"""What kind of request a text is, by its form. These cues are English; a question mark works in any language."""

import re
from enum import StrEnum

_I = re.IGNORECASE
_GREETING = r"(?:hi|hey|hello|hiya|yo|ok|okay|so|well|good (?:morning|afternoon|evening)|morning|thanks|thank you)"
_PREAMBLE = re.compile(
    rf"^(?:(?:{_GREETING}|please|pls|now|also|and|then"
    r"|(?:can|could|would|will) you|help me|i (?:need|want) you to)\b[\s,.!:]*)+",
    _I,
)
_ASKING = re.compile(
    r"(?:who|whom|whose|what|whats|when|where|which|why|how|is|are|was|were|do|does|did|can|could|should|will|would"
    r"|has|have|any idea|tell me|remind me|find|look up|show me|list|name|explain|give me|i need|i'?m looking for)\b",
    _I,
)
_MAKING = re.compile(
    r"(?:write|draft|compose|rewrite|rephrase|reword|translate|shorten|expand|proofread|fix|correct|improve|polish"
    r"|make|create|generate|produce|prepare|brainstorm|suggest|come up with|think of|convert|turn|format|calculate"
    r"|say|repeat|reply|respond|print|count|continue|add|use|try|change|put|export"
    r"|(?:tell|give|show) me (?:an?|some|another|\w+) (?:\w+ )?"
    r"(?:jokes?|stor(?:y|ies)|poems?|haikus?|ideas?|names|examples?|tips))\b",
    _I,
)
_SUMMING = re.compile(r"\b(?:summari[sz]e|summary|sum (?:\w+ ){0,2}up|recap|tl;?dr|catch me up|what did i miss)\b", _I)
_SOCIAL = re.compile(
    r"(?:there|all|again|a lot|so much|very much|how are you\b.{0,20}|how'?s it going|what'?s up|who are you"
    r"|what are you|what can you do\b.{0,20}|what'?s your name|what is your name|are you (?:there|awake|alive|a bot|ok)"
    r"|help|ping|test|great|cool|nice|perfect|cheers|thx|ty|got it|bye|good ?night|yes|no|lol|:\w+:)?[\W_]*",
    _I,
)
_STATEMENT = re.compile(r"\b(?:i|we|my|our|you|is|are|was|were|has|have|will|fyi|remember|note)\b", _I)
_LEANING = re.compile(
    r"^(?:and|or|but|what about|how about)\b|\b(?:he|she|they|him|her|them|his|their|these|those|above|which one)\b"
    r"|\b(?:it|that|this|there|then)\b(?:\W*$|,| (?:is|was|be|right|true|mean|correct|for|in|to|at|on|again)\b)",
    _I,
)


class Intent(StrEnum):
    QUESTION = "question"
    SUMMARY = "summary"
    TASK = "task"
    CHAT = "chat"


def without_address(text: str, name: str) -> str:
    """The request itself, without the name that it was put to."""
    name = re.escape(name)
    text = re.sub(rf"^\W*(?:{_GREETING}[\s,!]+)?@?(?:{name})\b(?!['’])[\s,:;!—–-]*", "", text, flags=_I)
    return re.sub(rf"\s?@(?:{name})\b|,\s(?:{name})(?=[?!.\s]*$)", "", text, flags=_I).strip()


def intent_of(request: str) -> Intent:
    core = _core(request)
    if _SOCIAL.fullmatch(core):
        return Intent.CHAT
    if _SUMMING.search(core[:80]):
        return Intent.SUMMARY
    if _MAKING.match(core):
        return Intent.TASK
    if is_question(request) or (len(core.split()) <= 6 and not _STATEMENT.search(core)):
        return Intent.QUESTION
    return Intent.CHAT


def is_question(text: str) -> bool:
    return bool(re.search(r"[?？؟](?![\w=])|[？؟]", text) or opens_like_a_question(text))


def opens_like_a_question(text: str) -> bool:
    return bool(_ASKING.match(_core(text)))


def opens_like_a_request(text: str) -> bool:
    core = _core(text)
    return bool(_ASKING.match(core) or _MAKING.match(core) or _SUMMING.match(core))


def is_social(text: str) -> bool:
    return bool(_SOCIAL.fullmatch(_core(text)))


def leans_on_context(request: str) -> bool:
    """True if it cannot be understood without what came before."""
    count = len(request.split())
    return not is_social(request) and (count == 1 or (count <= 14 and bool(_LEANING.search(request))))


def _core(text: str) -> str:
    return _PREAMBLE.sub("", text[:2000].replace("’", "'").strip())
