"""Which agents a message calls on, and whether it only thanks or agrees. Pure."""

import re
from collections.abc import Sequence

from brain.core.text import tamed
from brain.engine.classify import calls_by_name
from brain.engine.ladder.courtesy import is_emoji_only, is_plain_thanks
from brain.engine.wording import without_address

_I = re.IGNORECASE
_QUOTED = re.compile(r"```.*?```|`[^`]*`|^>[^\n]*", re.DOTALL | re.MULTILINE)
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|(?<=[。！？])|\n")
_GREETING = r"(?:(?:hi|hey|hello|ok|okay|morning|and|also|so|now)\b[\s,!]+)?"
_SPOKEN_OF = re.compile(r"\b(?:about|with|for|from|of|by|is|was|does|did|has|whether|if|that|than|when) @(?=\w)", _I)
_GROUP = r"(?:every(?:one|body)|all|team|folks|(?:all |dear )?agents)"
_TO_ALL = re.compile(
    rf"^\W*{_GREETING}{_GROUP}\s*(?:[,:!—–]|- |$)|, {_GROUP}\W*$|^\W*(?:大家|各位|[请請]?[轮輪]流)"
    r"|你[们們].{0,8}(?:[轮輪]流|各自|每[个個人]|分[别別])"
    r"|\b(?:all|each|every one|both|the rest|two|three|four|five|six|seven|eight|\d+) of you\b|\byou (?:both|each)\b"
    r"|\b(?:can|could|would|will|want|like) (?:you all|y'all)\b|\b(?:each|every) agent (?:should|must|to|please)\b"
    r"|(?:^|[.!,] |\b(?:please|you) )take turns\b|(?:^|, )taking turns\b",
    _I,
)
_EVERYONE_DO = re.compile(
    r"\W*(?:every(?:one|body)|all agents|agents) (?!\w+(?:s|ed|ing)\b|will\b|can\b|who\b|in\b)", _I
)
_TO_THE_AGENTS = re.compile(rf"(?<![\w.])@agents\b|^\W*{_GREETING}(?:all )?agents\s*[,:]", _I)
_GROUP_CALL = re.compile(
    rf"^\W*{_GREETING}(?:{_GROUP}|(?:all|each|both) of you)\s*[,:!—–]\s*|^\W*(?:everyone|everybody|@?agents)\s+"
    r"|(?<=\byou) (?:all|both|each)\b",
    _I,
)
_IN_TURNS = re.compile(
    r"\b(?:turns?|rounds?|one (?:at a time|by one|after)|until|up to|in order|back and forth|discuss"
    r"|debate)\b|轮流|輪流",
    _I,
)
_AGREEING = (
    r"(?:(?:i|we) )?(?:(?:fully|totally|completely) )?(?:agreed?|concur)(?: with (?:you|that|this))?"
    r"|(?:that |it )?(?:sounds|looks) (?:good|great|right)(?: to me)?|(?:that )?makes sense|(?:good|great"
    r"|fair) (?:point|call|idea)"
    r"|fair enough|exactly|indeed|lgtm|sgtm|\+1|same here|well said|you(?:'re| are) right|noted|got it|同意|好的"
)
_ONLY_AGREES = re.compile(rf"(?:(?:{_AGREEING}|thanks|thank you)[\s,.!。]*){{1,4}}", _I)
_OPENS_WITH_A_NOD = re.compile(
    rf"\W*(?:(?:and|oh|no|yes|ok(?:ay)?|great|perfect|sure)\b\W*)*(?:$|(?:{_AGREEING}|(?:many )?thanks|thank you|cheers"
    r"|(?:i |much )?appreciated?|you(?:'re| are) (?:\w+ )?welcome|no (?:problem|worries)|my pleasure|any ?time|likewise"
    r"|(?:happy|glad) to help|(?:good|great|nice) (?:work|job)|谢谢|不客气)(?![a-z]))",
    _I,
)
_GOES_ON = re.compile(r"[?？\d:]|\b(?:but|however|though|please|next|now|also|can you|could you)\b", _I)
_NOD_WORDS = 10


def called(text: str, names: Sequence[str]) -> list[str]:
    """Those that are spoken to, and not of, in the order that they are named."""
    text = _QUOTED.sub("", text[:2000])
    if not (present := [name for name in names if name.casefold() in text.casefold()]):
        return []
    found = [name for sentence in _SENTENCE_END.split(text) for name in _leading(sentence.strip(), present)]
    spoken_to = _SPOKEN_OF.sub("", text)
    found = found or [name for name in present if calls_by_name(spoken_to, name)]
    return list(dict.fromkeys(found))


def called_through_brain(request: str, names: Sequence[str]) -> list[str]:
    """For what is said to Brain anyway, where a bare name at the start will do, and so will "ask Ada"."""
    if found := called(request, names):
        return found
    asking = r"\W*(?:please |can you |could you )?(?:ask|have|get|tell) "
    return [
        name for name in names if re.match(rf"(?:{asking}|\W*){re.escape(name)}(?: (?!is|was|has)|$)", request, _I)
    ][:1]


def asks_all(request: str) -> bool:
    """For what is said to Brain."""
    request = tamed(_QUOTED.sub("", request[:2000]))
    return bool(_TO_ALL.search(request) or _EVERYONE_DO.match(request)) or calls_the_agents(request)


def calls_the_agents(text: str) -> bool:
    """In a room, "everyone" means the people."""
    return bool(_TO_THE_AGENTS.search(tamed(_QUOTED.sub("", text[:2000]))))


def asks_for_turns(request: str) -> bool:
    return bool(_IN_TURNS.search(request[:2000]))


def bare_request(text: str, brain: str, names: Sequence[str], *, together: bool) -> str:
    """Without whom it is put to, unless its parts are put to different agents."""
    request = without_address(text, brain)
    if not together:
        return without_address(request, brain, names)
    rest = without_address(request, brain, names)
    return request if called(rest, names) else _GROUP_CALL.sub("", rest, count=1) or request


def only_agrees(text: str, names: Sequence[str]) -> bool:
    """Strict, as it is asked of what people write."""
    bare = _without_names(text, names)
    return len(bare) < 120 and (is_plain_thanks(bare) or is_emoji_only(bare) or bool(_ONLY_AGREES.fullmatch(bare)))


def is_nod(text: str, names: Sequence[str]) -> bool:
    """For what agents write, who thank and agree at some length."""
    sentences = [each for each in _SENTENCE_END.split(_without_names(text, names)) if re.search(r"\w", each)]
    return bool(sentences) and all(map(_nods, sentences))


def _nods(sentence: str) -> bool:
    brief = len(sentence.split()) <= _NOD_WORDS and not _GOES_ON.search(sentence)
    return bool(_ONLY_AGREES.fullmatch(sentence.strip()) or (brief and _OPENS_WITH_A_NOD.match(sentence)))


def _without_names(text: str, names: Sequence[str]) -> str:
    named = "|".join([r"@\w+", *(rf"\b{re.escape(name)}\b" for name in names)])
    return re.sub(named, " ", tamed(text, 1000), flags=_I).strip(" ,:")


def _leading(sentence: str, names: Sequence[str]) -> list[str]:
    """In "Ada, Bo is wrong about this", only Ada is spoken to."""
    one = re.compile(rf"(@?)({'|'.join(map(re.escape, sorted(names, key=len, reverse=True)))})(?![\w'’]|-\w)", _I)
    greeting = re.match(rf"[*_\s]*{_GREETING}", sentence, _I)
    position, listed = greeting.end() if greeting else 0, []
    while found := one.match(sentence, position):
        listed.append(found)
        gap = re.match(r"[\s,&/、，]*(?:and\s+)?", sentence[found.end() :], _I)
        position = found.end() + (gap.end() if gap else 0)
    by_key = {name.casefold(): name for name in names}
    for count in range(len(listed), 0, -1):
        last, rest = listed[count - 1], sentence[listed[count - 1].end() :]
        if (
            last[1]
            or rest[:1] in ("，", "：")
            or calls_by_name(sentence[: listed[0].start()] + last[2] + rest, last[2])
        ):
            return [by_key.get(each[2].casefold(), each[2]) for each in listed[:count]]
    return []
