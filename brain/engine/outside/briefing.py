"""What an outside agent is told of its work, and of what has come in since."""

from brain.core.audience import Audience
from brain.core.metering import Cause
from brain.core.values import Message, MessageKey
from brain.engine.outside.desk import OutsideDesk, Premises
from brain.engine.outside.rooms import heard_to, indented, transcript
from brain.engine.work.rooms import repeatable
from brain.store.calls import CallState
from brain.store.handouts import Outcome

_THREAD_MESSAGES = 50
_WHY = {
    Cause.TOGETHER: "Other agents were asked too. Give only your own part, or pass.",
    Cause.ROUND: "A teammate who was asked with you has posted. Reply only if you have something new; else pass.",
    Cause.CALLED: "A teammate has called on you. Reply only if you have something new; else pass.",
}


async def brief(place: Premises, desk: OutsideDesk) -> str:
    """Raises `NothingToGoOn` if the post or the letter that woke the agent has gone."""
    store, turn, part = place.store, desk.turn, desk.agent_part
    assert part is not None
    await desk.take_updates()
    caller, wake = await desk.verify(), part.wake
    question, voice = await place.team.crew.looking.look(part.agent, turn, wake, desk.asked, caller, small=False)
    await desk.rest_on([*voice.read, *desk.updates.values()])
    room = await store.directory.room(turn.question.channel)
    order = await store.turns.order_of(turn)
    kind = "Request" if order is None else "Card" if order.is_owed else "Brief"
    where = room.label + (f", thread {turn.thread_ts}" if turn.thread_ts else "")
    standing = "" if caller.is_member else ", a guest or outsider, for whom nothing can be changed,"
    done = [call.tool for call in await store.calls.of(turn.id) if call.writes and call.state is CallState.DONE]
    added = [m for m in desk.updates.values() if m.root_ts != turn.thread_ts]
    sections = [
        f"{kind} from {question.asker}{standing} in {where}:\n    {indented(question.text)}",
        f"Said with it:\n{transcript(added)}" if added else "",
        *(f"The operator directs: {indented(text)}" for text in desk.point.directions),
        voice.closing,
        f"The thread so far:\n{said}" if turn.thread_ts and (said := await thread_of(place, desk, turn.root)) else "",
        f"Done for this already, and not to be repeated: {', '.join(done)}." if done else "",
        _WHY.get(wake.cause, ""),
        "It is in your hands now: end it with `reply`, or with `pass_on`.",
    ]
    await desk.save()
    return "\n\n".join(filter(None, sections))


async def thread_of(place: Premises, desk: OutsideDesk, root: MessageKey, *, missed: bool = False) -> str:
    """As it is now; or only what the client has `missed`, where that can be told."""
    store, credential = place.store, desk.credential
    before, seq = await store.credentials.seen(credential, root), await heard_to(store, root)

    async def read(audience: Audience) -> tuple[list[Message], set[str]]:
        return await repeatable(store, audience, await store.messages.thread(audience, root, limit=_THREAD_MESSAGES))

    messages = await desk.read(read)
    await desk.rest_on(messages)
    await store.credentials.saw(credential, root, seq)
    if missed and before is not None:
        known = [float(said.ts) for said in await store.talk.of(root) if said.seq <= before and said.ts]
        messages = [message for message in messages if message.at > max(known, default=0)]
    return transcript(messages)


async def news(desk: OutsideDesk) -> str:
    """What has been added to the request since the client last heard."""
    heard, directed = set(desk.updates), len(desk.point.directions)
    await desk.take_updates()
    added = [message for ts, message in desk.updates.items() if ts not in heard]
    lines = [f"The operator directs: {indented(text)}" for text in desk.point.directions[directed:]]
    if added or lines:
        await desk.rest_on(added)
        await desk.save()
    return "\n".join([*([f"New in the thread:\n{transcript(added)}"] if added else []), *lines])


def told(outcome: Outcome) -> str:
    return f"Your call of {outcome.tool} (approval {outcome.approval}): {outcome.state}. {outcome.result}".strip()
