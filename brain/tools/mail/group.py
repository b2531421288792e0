"""The actions of mail."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from brain.core.audience import OPERATOR, Audience
from brain.core.citations import day
from brain.core.config import OPERATOR_SCOPE
from brain.core.mail import SEND_MAIL, Letter, mail_room
from brain.core.mailboxes import Mailbox, Mailboxes
from brain.core.text import clean, literal, one_line, shorten
from brain.core.values import Message
from brain.memory.scopes import Scopes
from brain.store.journal import Kind
from brain.store.mail import Draft, Mail, rooms_of
from brain.tools.action import Action, Arguments, Caller, Preview, Result, Risk, ToolError, Workbench, object_of, words
from brain.tools.mail.composing import checked_body, new_letter, preview_of, reply_to
from brain.tools.workplace import SharedGroup, Workplace

_LISTED, _IN_A_THREAD = 15, 20
_I = re.IGNORECASE
_ADDRESSES = r"[^\s@,]+@[^\s@,]+(?:(?:, ?| and )[^\s@,]+@[^\s@,]+)*"
_SEND = re.compile(
    rf"(?:please )?(?:send (?:an? )?e?-?mail to|e?-?mail) (?P<to>{_ADDRESSES}),?(?: cc:? (?P<cc>{_ADDRESSES}),?)?\s+"
    r"(?:with (?:the )?)?subject:? (?:[\"“](?P<quoted>[^\"”\n]+)[\"”]|(?P<subject>[^\n]+?))[,.]?\s+"
    r"(?:and (?:the )?)?body: ?(?P<body>.+)",
    _I | re.DOTALL,
)
_LIST = re.compile(r"(?:please )?(?:list|show)(?: me)?(?! the e?-?mail\b)(?: the)?(?: sent)? e?-?mails?[.!?]?", _I)
_READ = re.compile(r"(?:please )?(?:read|show)(?: me)? e?-?mail #?(\d{1,9})[.!?]?", _I)


@dataclass(frozen=True)
class _Composed:
    box: Mailbox
    letter: Letter
    body: str
    answers: Mail | None = None

    @property
    def destination(self) -> str:
        return self.answers.held_by.channel if self.answers else mail_room(self.box.name).id


class MailGroup(SharedGroup):
    name, summary = "mail", "send mail, and see what was sent"
    cue = re.compile(
        r"\b(?:send|write|draft|compose|sent)\b[^.?!\n]{0,40}\be?-?mails?\b"
        r"|\b(?:e?-?mail|write to|send\b[^.?!\n]{0,60}\bto) [^\s@]{1,64}@\w",
        _I,
    )

    def __init__(self, place: Workplace) -> None:
        super().__init__(place)
        self._boxes, self._store = Mailboxes(place.config), place.store

    def is_offered(self, caller: Caller) -> bool:
        return caller.by_hand or self._boxes.sending_for(caller.agent) is not None

    async def actions(self, caller: Caller) -> Sequence[Action]:
        fields = {"to": words("Addresses, with commas between"), "subject": words(), "body": words("Plain text")}
        from_which = {"mailbox": words()} if caller.at_terminal else {}
        sending, number = object_of(fields, {"cc": words()} | from_which), {"number": {"type": "integer"}}
        actions = [
            Action(SEND_MAIL, "Send an email.", sending, self._send, atomic=True, preview=self._preview),
            Action("list_mail", "List the latest emails.", object_of({}), self._list, Risk.READS),
            Action("read_mail", "Read an email by its number.", object_of(number), self._read, Risk.READS),
        ]
        if caller.at_terminal:
            replying, about = object_of(number | {"body": words()}), "Answer an email that came in."
            actions.append(Action("reply_mail", about, replying, self._send, atomic=True, preview=self._preview))
        return actions

    async def dictated(self, request: str, message: Message) -> tuple[str, Arguments] | None:
        if not self._boxes.all:
            return None
        if "@" in request[:100] and (found := _SEND.fullmatch(request[:2000])):
            arguments = {"to": found["to"], "subject": found["quoted"] or found["subject"]}
            return SEND_MAIL, arguments | ({"cc": found["cc"]} if found["cc"] else {}) | {
                "body": request[found.start("body") :].strip()
            }
        if found := _READ.fullmatch(request):
            return "read_mail", {"number": int(found[1])}
        return ("list_mail", {}) if _LIST.fullmatch(request) else None

    async def _preview(self, bench: Workbench, arguments: Arguments) -> Preview:
        composed = await self._composed(bench.caller, arguments)
        return preview_of(composed.letter, composed.box, composed.destination)

    async def _send(self, bench: Workbench, arguments: Arguments) -> Result:
        store, caller = self._store, bench.caller
        composed = await self._composed(caller, arguments)
        scope = caller.room.id if caller.room else await Scopes(store).room_for(OPERATOR_SCOPE)
        drawn_from = await store.provenance.rooms_of_turn(caller.turn_id or 0)
        cleared = list(filter((await store.directory.audience(composed.destination)).may_read, drawn_from))
        author = caller.agent or composed.box.settings.agent or self.place.config.name
        draft = Draft(composed.letter, composed.body, caller.person.id, author, caller.turn_id, drawn_from, cleared)

        async def queue() -> Result:
            to = composed.answers
            mail = await (store.mail.add_reply(draft, to) if to else store.mail.add_new(draft, scope))
            await store.outbox.add_mail(mail)
            await self.place.audit(caller, f"put mail {mail.id} in the outbox", mail.held_by.channel)
            told = f"Mail {mail.id} to {literal(', '.join(mail.letter.recipients))} is on its way."
            return Result(told, data={"id": mail.id, "thread": mail.thread, "state": mail.state})

        return Result("", effect=queue)

    async def _composed(self, caller: Caller, arguments: Arguments) -> _Composed:
        automatic = not caller.by_hand
        if "number" not in arguments:
            box = self._mailbox(caller, arguments.get("mailbox", ""))
            to, cc, subject = arguments["to"], arguments.get("cc", ""), arguments["subject"]
            return _Composed(
                box, new_letter(box, to, cc, subject, automatic=automatic), checked_body(arguments["body"])
            )
        mail = await self._store.mail.get(OPERATOR, arguments["number"])  # only the operator has that action
        if mail is None or not mail.incoming or not mail.letter.sender:
            raise ToolError(f"No mail {arguments['number']} has come from an address; see `brain mail list`.")
        box = self._mailbox(caller, mail.letter.box)
        return _Composed(box, reply_to(mail.letter, box, automatic=automatic), checked_body(arguments["body"]), mail)

    def _mailbox(self, caller: Caller, named: str) -> Mailbox:
        boxes = self._boxes
        box = boxes.by_name.get(named.strip().lower()) if named else boxes.sending_for(caller.agent)
        if box:
            return box
        if not caller.at_terminal:
            raise ToolError("There is no mailbox to send from; the operator can share one.")
        if not boxes.all:
            raise ToolError(" ".join(boxes.faults) or "There is no mailbox; add [mail.boxes.NAME] to config.toml.")
        if not named and len(boxes.all) == 1:
            return boxes.all[0]
        problem = f"There is no mailbox {shorten(one_line(clean(named)), 40)}" if named else "Brain has no mailbox"
        raise ToolError(f"{problem}; name one of {', '.join(boxes.by_name)}.")

    async def _list(self, bench: Workbench, arguments: Arguments) -> Result:
        async def read(audience: Audience) -> tuple[list[Mail], set[str]]:
            return (found := await self._store.mail.latest(audience, _LISTED)), rooms_of(found)

        mails = await bench.read(read)
        text = "\n".join(f"- {_heading(mail)}" for mail in mails) or "There is no mail that can be read from here."
        return await self._shown(bench.caller, text, mails)

    async def _read(self, bench: Workbench, arguments: Arguments) -> Result:
        async def read(audience: Audience) -> tuple[list[Mail], set[str]]:
            mail = await self._store.mail.get(audience, arguments["number"])
            found = await self._store.mail.thread(audience, mail.thread, _IN_A_THREAD) if mail else []
            return found, rooms_of(found)

        if not (mails := await bench.read(read)):
            raise ToolError(f"There is no mail {arguments['number']} that can be read from here.")
        text = "\n\n".join(f"{_heading(mail)}\n\n{literal(mail.text)}" for mail in mails)
        return await self._shown(bench.caller, text, mails)

    async def _shown(self, caller: Caller, text: str, mails: Sequence[Mail]) -> Result:
        async def audit() -> None:
            read = [mail.held_by.key for mail in mails]
            await self._store.journal.record(Kind.AUDIT, "The operator read mail.", read=read)

        return Result(text, read=await self._resting_on(mails), effect=audit if caller.at_terminal and mails else None)

    async def _resting_on(self, mails: Sequence[Mail]) -> tuple[Message, ...]:
        """Whoever reads a mail rests on all that its author's turn did."""
        sources = [await self._store.provenance.messages_of_turn(mail.turn_id) for mail in mails if mail.turn_id]
        return (*(mail.held_by for mail in mails), *(message for each in sources for message in each))


def _heading(mail: Mail) -> str:
    letter = mail.letter
    who = f"from {letter.sender}" if mail.incoming else f"to {', '.join(letter.recipients)}"
    return literal(f"Mail {mail.id} {who}, {day(mail.at)} ({mail.state}): {letter.subject or '(no subject)'}")
