"""Carries out "remember", "forget" and "what do you know about me?". Who may do which is settled here, in code."""

from functools import partial

from brain.core.audience import Audience, only
from brain.core.clock import Clock
from brain.core.config import Config
from brain.core.rights import is_operator
from brain.core.text import plural
from brain.core.values import CHAT, Message, MessageKey, Person, Reply, Room, RoomKind
from brain.engine.about_person import AboutPerson, listed
from brain.engine.admission import Admission
from brain.engine.answering import Answer
from brain.engine.commands import AboutMe, Forget, Opt, Remember, command_in, says_no, says_yes
from brain.engine.context import Question
from brain.engine.distilling import MAX_TOLD_CHARS
from brain.engine.surfaces import Surfaces
from brain.engine.verdicts import literal
from brain.engine.wording import without_address
from brain.memory.cues import is_passing
from brain.memory.forgetting import Doomed, Forgetting
from brain.memory.promise import kind_of
from brain.memory.scopes import scope_of
from brain.store.forgetting import ForgetRequest
from brain.store.journal import Kind
from brain.store.store import Store
from brain.store.turns import Turn

NOT_FOR_GUESTS = "Only full members of the workspace can ask me to remember things."
PASSING = (
    "That sounds like how things stand for the moment, so I won't keep it as a lasting fact. "
    "If someone asks, I'll give your message with its age."
)

_NOT_THEIRS = "Other people's words on this stay: only they or an operator can have those forgotten."
_AGENTS_WORDS = "What I or others have written in shared documents stays."
_NOT_KEPT = "You have opted out, so I keep nothing that you say. `/brain optin` changes that."
_NO_OPTING = "This chat is its own record, so it has no opting out. Say “forget…” instead."
_DOCUMENTS_NAMED = 5
_WHERE = {
    "organisation": "Any member can ask me about it.",
    "room": "I'll use it only here and in the DMs of this room's members.",
    "person": "I'll use it only in this DM.",
}


class MemoryRequests:
    def __init__(
        self, config: Config, store: Store, surfaces: Surfaces, about: AboutPerson, forgetting: Forgetting, clock: Clock
    ) -> None:
        self._config = config
        self._store = store
        self._surfaces = surfaces
        self._about = about
        self._forgetting = forgetting
        self._admission = Admission(store, config.name)
        self._clock = clock

    async def takes(self, message: Message) -> bool:
        return bool(
            command_in(without_address(message.text, self._config.name, self._store.agents.names))
            or await self._decides(message)
        )

    async def answer(self, turn: Turn, question: Question) -> Answer | None:
        """None if it is not one of these requests."""
        assert question.message
        message, request = question.message, without_address(question.text, self._config.name, self._store.agents.names)
        room = await self._store.directory.room(message.channel)
        if waiting := await self._decides(message):
            return self._decided(waiting, message, yes=says_yes(request))
        match command_in(request):
            case Remember(statement):
                return await self._remember(statement, message, room)
            case Forget() as forget:
                return await self._offer_to_forget(turn, question, message, forget)
            case AboutMe():
                return await self._about.answer(Person(message.user, message.author), question)
            case Opt(out):
                return self._opt(message, room, out=out)
        return None

    async def _remember(self, statement: str, message: Message, room: Room) -> Answer:
        if not await self._admission.may_tell(message.user):
            return Answer(Reply(NOT_FOR_GUESTS), "refused: a guest or outsider asked Brain to remember")
        if not await self._store.keeping.may_keep(message):
            return Answer(Reply(_NOT_KEPT), "refused: its author has opted out")
        if len(statement) > MAX_TOLD_CHARS:
            reply = f"A fact is at most {MAX_TOLD_CHARS:,} characters, so I have kept that only as a message."
            return Answer(Reply(reply), "too long for a fact")
        if is_passing(statement):
            return Answer(Reply(PASSING), "passing state is not stored as a fact")

        async def keep() -> None:
            await self._store.facts.add(kind_of(statement, message), statement, [message], told=True)
            self._store.db.on_commit(self._store.keeping.changed.ring)

        return Answer(Reply(f"I'll remember that, as your words. {_WHERE[scope_of(room)]}"), "remembered", effect=keep)

    async def _offer_to_forget(self, turn: Turn, question: Question, message: Message, forget: Forget) -> Answer:
        requests = self._store.forget_requests
        if forget.everything:
            reply = "I would forget every message and file of yours, in every room, and all that I drew from them. "
            effect = partial(requests.open, turn.id, [], everything=True)
            return Answer(
                Reply(f"{reply}Slack keeps its copies. {_AGENTS_WORDS}\n\nShall I? Reply **yes** or **no**."),
                "asked before forgetting",
                effect=effect,
            )
        anyones = is_operator(self._config, message.user, turn.surface)

        async def read(audience: Audience) -> tuple[Doomed, set[str]]:
            if forget.subject:
                doomed = await self._forgetting.about(
                    audience, forget.subject, by=None if anyones else message.user, skip=[message.key]
                )
            else:
                doomed = await self._forgetting.of(audience, await self._last_said(message))
            return doomed, {m.channel for m in _resting_on(doomed)}

        doomed, _ = await self._surfaces.read_checked(question.audience, question.channel, read)
        not_theirs = f" {_NOT_THEIRS}" if doomed.others else ""
        staying = _staying(doomed)
        if not doomed.messages:
            found = ("no message" if staying else "nothing") + ("" if anyones else " of yours")
            reply = f"I found {found} on that in what I can read from here.{not_theirs} {staying}".strip()
            blank = partial(self._store.messages.blank, message.key)
            return Answer(Reply(reply), "nothing to forget", _resting_on(doomed), blank)
        lines = [await listed(self._store, m, self._admission.line(m, forget.subject).text) for m in doomed.messages]
        lines += [f"- The fact drawn from that: {literal(fact.text)}" for fact in doomed.facts if not fact.told]
        lines += [f"- The lines that this put in the document “{literal(page.title)}”" for page in doomed.losing]
        lines += ["", staying] if staying else []
        more = " There is more; ask again afterwards." if doomed.more else ""
        reply = "\n".join(["I would forget:", "", *lines, "", f"Shall I? Reply **yes** or **no**.{not_theirs}{more}"])
        effect = partial(requests.open, turn.id, [m.key for m in doomed.messages])
        return Answer(Reply(reply), "asked before forgetting", _resting_on(doomed), effect)

    async def _decides(self, message: Message) -> ForgetRequest | None:
        request = without_address(message.text, self._config.name, self._store.agents.names)
        if not (says_yes(request) or says_no(request)):
            return None
        room = await self._store.directory.room(message.channel)
        return await self._store.forget_requests.answered_by(message, in_dm=room.kind is RoomKind.DM)

    def _decided(self, request: ForgetRequest, message: Message, *, yes: bool) -> Answer:
        async def carry_out() -> None:
            await self._store.forget_requests.close(request)
            if not yes:
                return
            await self._store.messages.blank(request.asked_in)  # it names the very thing
            await self._forgetting.forget(request.messages)
            if request.everything:
                await self._store.keeping.drop_words(message.user, before=float(request.asked_in.ts))
            reason = (
                "Forgot all of a person's words."
                if request.everything
                else f"Forgot {plural(len(request.messages), 'message')}."
            )
            await self._store.journal.record(
                Kind.AUDIT, reason, message.key, user=message.user, forgot=request.messages
            )

        return Answer(
            Reply("Forgotten." if yes else "I'll keep it."), "forgotten" if yes else "not forgotten", effect=carry_out
        )

    def _opt(self, message: Message, room: Room, *, out: bool) -> Answer:
        keeping = self._store.keeping
        if room.surface == CHAT:
            return Answer(Reply(_NO_OPTING), "no opting out here")
        if out:
            reply = "I am deleting what I kept of your words, and will keep none from now on. “Opt in” starts it again."
            return Answer(Reply(reply), "opted out", effect=partial(keeping.opt_out, message.user))
        effect = partial(keeping.opt_in, message.user, self._clock.now())
        return Answer(Reply("I will keep your messages from now on."), "opted in", effect=effect)

    async def _last_said(self, message: Message) -> list[Message]:
        messages, here = self._store.messages, only(message.channel)
        if message.thread_ts:
            earlier = await messages.thread(here, MessageKey(message.channel, message.thread_ts), before=message.at)
        else:
            earlier = await messages.latest(here, message.channel, before=message.at)
        return [m for m in earlier if m.user == message.user and m.text][-1:]


def _resting_on(doomed: Doomed) -> list[Message]:
    sources = [source for fact in doomed.facts for source in fact.sources]
    anchors = [page.anchor.message for page in (*doomed.losing, *doomed.keeping[:_DOCUMENTS_NAMED])]
    return list(dict.fromkeys([*doomed.messages, *sources, *anchors]))


def _staying(doomed: Doomed) -> str:
    if not doomed.keeping:
        return ""
    titles = ", ".join(f"“{literal(page.title)}”" for page in doomed.keeping[:_DOCUMENTS_NAMED])
    where = f"documents {titles}" if doomed.keeping[1:] else f"document {titles}"
    where += " and others" if doomed.keeping[_DOCUMENTS_NAMED:] else ""
    return f"Such words stay in the {where}, in the text or an earlier version; an operator can remove those."
