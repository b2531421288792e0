"""What kind of request a text is, by its form. Most cues are English; a question mark works in any language."""

import re
from collections.abc import Sequence
from enum import StrEnum

from brain.core.language import ENGLISH, language_of
from brain.core.text import UNSPACED

_I = re.IGNORECASE
_GREETING = r"(?:hi|hey|hello|hiya|yo|ok|okay|so|well|good (?:morning|afternoon|evening)|morning|thanks|thank you)"
_PREAMBLE = re.compile(
    rf"^(?:(?:{_GREETING}|please|pls|now|also|and|then"
    r"|(?:can|could|would|will) you|help me|i (?:need|want) you to)\b[\s,.!:]*)+",
    _I,
)
_WH = r"(?:who|whom|whose|what|whats|when|where|which|why|how)"
_ASKING = re.compile(
    rf"(?:{_WH}|is|are|was|were|do|does|did|can|could|should|will|would|has|have|any idea|tell me|remind me)\b", _I
)
_ASKING_WITHIN = re.compile(
    rf"(?:[:,;—–-]|\b(?:say|know|wonder|wondering|out|check|me|remember))\s+(?:{_WH}|whether|if)\b"
    r"|\bi(?:'ve| have)? (?:forgot|forgotten|forget|can't remember|don't remember|can't find)\b",
    _I,
)
_FETCHING = re.compile(r"(?:find|look up|show|list|name|explain|describe|give|get|send|i need|i'?m looking for)\b", _I)
_WRITING = re.compile(
    r"(?:write|draft|compose|rewrite|rephrase|reword|translate|shorten|expand|proofread|polish|brainstorm"
    r"|(?:tell|give|show) me (?:an?|some|another|\w+) (?:\w+ )?"
    r"(?:jokes?|stor(?:y|ies)|poems?|haikus?|ideas?|examples?|tips))\b",
    _I,
)
_DOING = re.compile(
    r"(?:fix|correct|improve|make|create|generate|produce|prepare|suggest|come up with|think of|convert|turn|format"
    r"|calculate|say|repeat|reply|respond|print|count|continue|add|use|try|change|put|export)\b",
    _I,
)
_SUMMING = re.compile(r"\b(?:summari[sz]e|summary|sum (?:\w+ ){0,2}up|recap|tl;?dr|catch me up|what did i miss)\b", _I)
_ASKS_ABOUT_A_THING = re.compile(r"(?:who|whose|when|where|which|why|is|was|did|has)\b", _I)
_SOCIAL = re.compile(
    r"(?:there|all|again|a lot|so much|very much|how are you\b.{0,20}|how'?s it going|what'?s up|who are you"
    r"|what are you|what can you do\b.{0,20}|what'?s your name|what is your name|are you (?:there|awake|alive|a bot|ok)"
    r"|help|ping|test|great|cool|nice|perfect|cheers|thx|ty|got it|bye|good ?night|yes|no|lol|:\w+:)?[\W_]*",
    _I,
)
_STATEMENT = re.compile(r"\b(?:i|we|my|our|you|is|are|was|were|has|have|will|fyi|remember|note)\b", _I)
_LEANING = re.compile(
    r"^(?:and|or|but|what about|how about)\b|\b(?:he|she|they|him|her|them|his|their|these|those|above|which one)\b"
    r"|\b(?:it|that|this|there|then)\b(?:\W*$|,| "
    r"(?:is|was|be|right|true|mean|correct|for|in|to|at|on|again|before|previously|originally|used? to|changed?)\b)",
    _I,
)


class Intent(StrEnum):
    QUESTION = "question"
    LOOKUP = "lookup"  # "show me…", "wifi password": for a fact, or for something to be written
    SUMMARY = "summary"
    TASK = "task"
    CHAT = "chat"


_UNSPACED_CUES = (
    (re.compile("总结|總結|概括|要約|まとめて|요약"), Intent.SUMMARY),
    (
        re.compile("^[请請帮幫我]*(?:写|寫|翻译|翻譯|起草)|(?:書いて|翻訳して|作成して)(?:くだ|。|$)|써 ?줘|번역해"),
        Intent.TASK,
    ),
    (
        re.compile("[?？吗嗎呢谁誰哪]|什[么麼]|怎[么麼]|多少|几点|[すんた]か|教えて|いつ(?!も)|どこ|[까요]$"),
        Intent.QUESTION,
    ),
    (re.compile("^(?:你好|谢谢|謝謝|こんにちは|ありがとう|안녕|감사)|[。！我私]|です|ます|니다"), Intent.CHAT),
)


def without_address(text: str, name: str, agents: Sequence[str] = ()) -> str:
    """The request itself, without the name that it was put to."""
    name = re.escape(name)
    text = re.sub(rf"^\W*(?:{_GREETING}[\s,!]+)?@?(?:{name})(?![a-z\d_'’])[\s,:;!，、：—–-]*", "", text, flags=_I)
    text = re.sub(rf"\s?@(?:{name})\b|,\s(?:{name})(?=[?!.\s]*$)", "", text, flags=_I).strip()
    return _without_agents(text, agents) if agents else text


def _without_agents(text: str, agents: Sequence[str]) -> str:
    """A name stays where it is the subject, as in "Ada owns what?"."""
    one = rf"@?(?:{'|'.join(map(re.escape, sorted(agents, key=len, reverse=True)))})(?![a-z\d_'’])"
    listed = rf"{one}(?:[\s,&、]{{1,3}}(?:and\s)?{one}){{0,20}}"
    marks = r"[,:;!，、：—–-]"
    opening = rf"[^\w@]{{0,5}}(?:{_GREETING}[\s,!]+)?"
    if found := re.match(rf"{opening}{listed}\s*{marks}+\s*", text, _I):
        return text[found.end() :]
    if found := re.match(rf"{opening}({listed})\s*", text, _I):
        rest = text[found.end() :]
        if "@" in found[1] or not rest or opens_like_a_request(rest):
            return rest
    return re.sub(rf"(?:,\s|\s(?=@)){one}(?=[?!.\s]*$)", "", text, flags=_I)


def intent_of(request: str) -> Intent:
    core = _core(request)
    if _SOCIAL.fullmatch(core):
        return Intent.CHAT
    if UNSPACED.search(core[:200]) and language_of(core) != ENGLISH:
        return next((intent for cue, intent in _UNSPACED_CUES if cue.search(core[:200])), Intent.LOOKUP)
    if _WRITING.match(core):
        return Intent.TASK
    if (summing := _SUMMING.search(core[:80])) and not _ASKS_ABOUT_A_THING.match(core[: summing.start()]):
        return Intent.SUMMARY
    if _ASKING.match(core) or _ASKING_WITHIN.search(core[:200]):
        return Intent.QUESTION
    if _DOING.match(core):
        return Intent.TASK
    if _FETCHING.match(core):
        return Intent.LOOKUP
    if is_question(request):
        return Intent.QUESTION
    return Intent.LOOKUP if len(core.split()) <= 6 and not _STATEMENT.search(core) else Intent.CHAT


def is_question(text: str) -> bool:
    return bool(re.search(r"[?？؟](?![\w=])|[？؟]", text) or opens_like_a_question(text))


def opens_like_a_question(text: str) -> bool:
    return bool(_ASKING.match(_core(text)))


def opens_like_a_request(text: str) -> bool:
    core = _core(text)
    return any(cue.match(core) for cue in (_ASKING, _FETCHING, _WRITING, _DOING, _SUMMING))


def is_social(text: str) -> bool:
    return bool(_SOCIAL.fullmatch(_core(text)))


def leans_on_context(request: str) -> bool:
    """True if it cannot be understood without what came before."""
    count = len(request.split()) + len(UNSPACED.findall(request[:200])) // 3
    return not is_social(request) and (count == 1 or (count <= 14 and bool(_LEANING.search(request))))


def _core(text: str) -> str:
    return _PREAMBLE.sub("", text[:2000].replace("’", "'").strip())
