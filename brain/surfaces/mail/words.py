"""Which of a mail's words are its author's own, and which of those are the point. Pure."""

import re

_I = re.IGNORECASE
_HISTORY = re.compile(
    r"^(?:(?:On|Am|Le|El) [^\n]{5,200}(?:\n[^\n]{0,200})?(?:wrote|schrieb[^\n]{0,100}|a écrit|escribió) ?: *$"
    r"|-{2,20} ?(?:Original Message|Ursprüngliche Nachricht) ?-{2,20}"
    r"|(?:_{10,80}\n+)?(?:From|Von|De): [^\n]{1,300}\n(?:Sent|Date|Gesendet|Envoyé|Enviado) ?: )",
    re.MULTILINE,
)
_GREETING = re.compile(
    r"(?:hi|hello|hey|dear|hallo|good (?:morning|afternoon|evening))\b(?: [\w.'’-]{1,30}){0,3}[,!:]? *\n+", _I
)
_SIGNATURE = re.compile(r"\n(?:-- ?\n|Sent from my \w|Get Outlook for \w)")
_FAREWELL = re.compile(
    r"\n+(?:(?:(?:best|kind|warm|many|with) )?(?:regards|wishes|thanks)|thank you|best|cheers|sincerely|yours(?: \w+)?)"
    r"[,.!]? *(?:\n++(?!P\.?S\b|please\b)[^\n?]{0,60}+){0,5}\Z",
    _I,
)


def without_history(text: str) -> str:
    """Less the mails that it quotes at its end. Where it answers between or under their lines, it stays whole."""
    if (found := _HISTORY.search(text)) and (above := text[: found.start()].strip()):
        quoted = [line for line in text[found.end() :].splitlines() if line.strip()]
        marked = [line.startswith(">") for line in quoted]
        if all(marked) or not any(marked[:1]):
            return above
    return text


def own_words(text: str) -> str:
    """With no quotation, greeting or signature."""
    text = "\n".join(line for line in without_history(text).splitlines() if not line.startswith(">"))
    text = _SIGNATURE.split(without_greeting(text), maxsplit=1)[0].strip()
    head, tail = text[:-500], _FAREWELL.sub("", text[-500:])
    return re.sub(r"(?<=[,!.])\n+[A-Z][\w.'’-]{0,30}(?: [A-Z][\w.'’-]{0,30})?\Z", "", head + tail)


def without_greeting(text: str) -> str:
    """So that a request opens as it would in a chat."""
    found = _GREETING.match(text)
    return text[found.end() :] if found else text
