"""What a message in a running turn's thread means for that turn, where its words make that clear. Pure."""

import re

from brain.core.text import tamed
from brain.engine.classify import amends
from brain.engine.ladder.courtesy import is_emoji_only, is_plain_thanks
from brain.engine.wording import is_question, is_social, opens_like_a_request
from brain.store.updates import Steer

_I = re.IGNORECASE
_LEAD = (
    r"(?:(?:ok(?:ay)?|no+|nope|oh|oops|wait|hey|sorry|actually|please|pls|just|and|so|thanks|you can|can you|could you"
    r"|would you|i (?:want|need|said|told) you to|i said|let's)[\s,.!]+){0,5}"
)
_THE_WORK = r"(?:it|that|this|everything|(?:the|this|that|my) (?:request|task|question)|what you(?:'re| are) doing)"
_HALT = (
    rf"(?:(?:sto+p+|cancel|abort|halt|quit)(?: (?:{_THE_WORK}|here|there|(?:working|looking)(?: on {_THE_WORK})?))?"
    rf"|never ?mind(?: {_THE_WORK})?|nvm|forget (?:about )?it|(?:scrap|scratch|drop|disregard|ignore) {_THE_WORK}"
    r"|don'?t bother|(?:that'?s )?enough|no longer needed|not needed any ?more|call it off"
    r"|:(?:octagonal_sign|stop_sign):|🛑|arrête[sz]?|annule[rz]?|abbrechen|detente|cancelar?|стоп|停止?|取消|やめて|ストップ|중지|그만)"
)
_TAIL = r"(?:[\s,.!]+(?:now|right now|please|pls|thanks|thank you|then|for now|already|immediately)\b){0,4}"
_STOP = re.compile(rf"[\s*_]*{_LEAD}{_HALT}{_TAIL}(?:[\s,.!]+{_LEAD}{_HALT}{_TAIL}){{0,4}}[\s*_.!?。！]*", _I)
_STOP_AND = re.compile(rf"{_LEAD}(?:{_HALT}|forget that){_TAIL}(?:\s*[,.;:!—–]+\s+| - | and )(?P<rest>\S.*)", _I | re.S)
_A_REASON = re.compile(
    r"(?:i|we)(?:'ve| have|'ll| will)? (?:just |already )?(?:found|got|did|done|figured|sorted|fixed|solved|do it"
    r"|handle|don'?t need|no longer|changed my)|(?:found|got|figured|sorted|solved) it|no need"
    r"|wrong (?:channel|thread|ticket|one)"
    r"|(?:it|that)(?:'s| is| was) (?:fine|done|sorted|solved|fixed|wrong|not needed|no longer|a mistake|enough)",
    _I,
)
_STARTS_OVER = re.compile(
    rf"{_LEAD}(?:change of plans?|new (?:plan|request)|start (?:over|again)|instead)\b[\s,.:]+\S", _I
)
_INSTEAD = re.compile(rf"{_LEAD}(?!use|make (?:it|that)|in |with |keep|put|try)\S.*\binstead[\s.!?]*", _I | re.S)
_ADDING = re.compile(
    r"(?:can|could|would|will) you (?:please )?(?:also|use|make it|include|add|leave out|skip|keep)\b", _I
)
_CHANGING = re.compile(r"(?:please |pls )?(?:include|add|leave out|skip|exclude|mention|remember to|plus|btw|ps)\b", _I)
_THE_WORD = re.compile(r"\b(?:stop|cancel|abort|halt)", _I)
_GOES_ON = re.compile(rf"{_LEAD}(?:don'?t stop|keep going|carry on|go on|continue|take your time|no rush)[\s.!]*", _I)


def steer_of(words: str, *, addressed: bool) -> Steer | None:
    """None for a further request to Brain, which gets a turn of its own."""
    words = tamed(words, 600).strip()
    if _STOP.fullmatch(words):
        return Steer.STOP
    if opening := _STOP_AND.match(words):
        rest = opening["rest"]
        if _A_REASON.match(rest):
            return Steer.STOP
        asks_anew = opens_like_a_request(rest) or is_question(rest) or re.search(r"\binstead\b", rest, _I)
        return Steer.REPLACE if asks_anew else Steer.UNCLEAR
    if _STARTS_OVER.match(words) or _INSTEAD.fullmatch(words):
        return Steer.REPLACE
    if _GOES_ON.fullmatch(words) or is_social(words) or is_emoji_only(words) or is_plain_thanks(words):
        return Steer.IGNORE
    if is_amendment(words):
        return Steer.APPEND
    if addressed and (is_question(words) or opens_like_a_request(words)):
        return None
    return Steer.APPEND if _THE_WORD.search(words) else Steer.UNCLEAR


def is_amendment(words: str) -> bool:
    return bool(_ADDING.match(words)) or (not is_question(words) and (amends(words) or bool(_CHANGING.match(words))))
