"""Whether a program sent a mail, by RFC 3834 and by what servers really write. To answer one could start a loop."""

import re
from email.message import Message

from brain.core.mail import Letter

BOUNCE, AUTO_REPLY, LIST, PROGRAM = "a bounce or a report", "an automatic reply", "list mail", "sent by a program"

_I = re.IGNORECASE
_DAEMON = re.compile(r"(?:mailer[-_.]?daemon|postmaster|microsoftexchange\w*|(?:.*[-_.+])?bounces?(?:[-_.+=].*)?)@", _I)
_LIST_OWNER = re.compile(r"(?:owner-.*|.*-(?:request|owner)|listserv|majordomo)@", _I)
_NO_REPLY = re.compile(r"(?:.*[-_.+])?(?:no|do[-_.]?not|dont)[-_.]?reply(?:[-_.+\d].*)?@", _I)
_AWAY = re.compile(
    r"(?:auto(?:matic|mated)?[- ]?(?:reply|response)|out of (?:the )?office(?: auto ?reply)?|automatische antwort"
    r"|abwesenheitsnotiz|réponse automatique|respuesta automática|自动回复)\s*[:：]",
    _I,
)
_OF_AUTO_REPLIES = {"x-autoreply", "x-autorespond", "x-autoresponder", "x-ms-exchange-inbox-rules-loop"}
_OF_REPORTS = {"x-failed-recipients", "x-ms-exchange-message-is-ndr"}


def made_by_machine(message: Message, letter: Letter) -> str:
    """What kind of mail it is, or nothing for a person's."""
    names = {name.lower() for name in message}

    def said(name: str) -> set[str]:
        return {word for value in message.get_all(name, []) for word in re.findall(r"[\w-]+", value.lower())}

    submitted = {re.split(r"[;(]", value)[0].strip().lower() for value in message.get_all("Auto-Submitted", [])}
    precedence = said("Precedence") | said("X-Precedence")
    null_sender = any(re.fullmatch(r"\s*<\s*>\s*", value) for value in message.get_all("Return-Path", []))
    if "auto-replied" in submitted or "auto_reply" in precedence or names & _OF_AUTO_REPLIES:
        return AUTO_REPLY
    if _AWAY.match(letter.subject):
        return AUTO_REPLY
    is_report = message.get_content_type() == "multipart/report" or names & _OF_REPORTS
    if null_sender or is_report or _DAEMON.match(letter.sender):
        return BOUNCE
    from_list = any(name.startswith("list-") for name in names) or names & {"mailing-list", "x-mailing-list"}
    if from_list or precedence & {"list", "bulk", "junk"} or _LIST_OWNER.match(letter.sender):
        return LIST
    suppresses = said("X-Auto-Response-Suppress") & {"all", "autoreply", "oof"}
    generated = submitted - {"no"} or names & {"x-ms-exchange-generated-message-source", "x-loop"}
    return PROGRAM if suppresses or generated or _NO_REPLY.match(letter.sender) else ""
