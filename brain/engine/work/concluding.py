"""What is sent at the end of work with tools. Code has the last word on what was done and what was not."""

from collections.abc import Sequence
from dataclasses import replace

from brain.core.values import Message, Reply, Room
from brain.engine.answering import Answer, Answerer, Brief, Draft
from brain.engine.grounding import CITED_IN_PASSING, admits_ignorance, backed, claims, sources_of, unsupported
from brain.engine.notes import STRONG_FIT, Note, line_of
from brain.engine.prompt import Mode
from brain.engine.work import accounts
from brain.engine.work.recalling import RECALLING
from brain.engine.work.transcript import READ_MORE
from brain.store.calls import Call, CallState

_NOTHING_CHANGED = "_(I used no tool for this, so nothing has been changed.)_"


def concluded(
    answerer: Answerer, brief: Brief, draft: Draft, calls: Sequence[Call], read: Sequence[tuple[Message, Room]]
) -> Answer:
    """`read` is what the calls read of memory."""
    added = claims(draft.text, brief.request)
    notes = [Note((line_of(message, brief.request),), room, STRONG_FIT) for message, room in read]
    notes = sorted((*draft.prompt.notes, *notes), key=lambda note: -len(backed(added, note.lines[-1].text)))
    told = "\n".join(f"{m.text} {[c.arguments for c in m.calls]}" for m in draft.prompt.request.messages if m.answers)
    used = {call.tool for call in calls} - {accounts.OPEN_TOOLS, READ_MORE}
    if used <= RECALLING:
        widened = replace(draft.prompt, notes=tuple(notes), notes_text=f"{draft.prompt.notes_text}\n{told}")
        mode = Mode.SUMMARY if read and brief.mode is Mode.FREE else brief.mode
        return answerer.checked(replace(brief, mode=mode), replace(draft, prompt=widened if used else draft.prompt))

    shown = "\n".join([draft.prompt.request.system, *(message.text for message in draft.prompt.request.messages)])
    shown += "\n".join(call.arguments for call in calls)
    if answerer.model.config.is_small and (unsupported(draft.text, shown) or admits_ignorance(draft.text)):
        return unfinished("", "the draft was not borne out, so the tools' results are shown", calls)
    text = "\n\n".join(filter(None, [draft.text, accounts.caveats(calls)]))
    return Answer(Reply(text, sources_of(added, notes, CITED_IN_PASSING)), "written from the tools' results")


def receipt(calls: Sequence[Call]) -> Answer | None:
    """Where Brain's own tools only did things, they have said so in words for people, which a small model garbles."""
    done = accounts.findings(calls)
    if not done or not all(call.changes_things and not call.from_app for call in done):
        return None
    text = "\n\n".join(filter(None, [*(call.result for call in done), accounts.caveats(calls, failures=True)]))
    return Answer(Reply(text), "the tools' own account of what was done")


def after_team_call(calls: Sequence[Call]) -> Answer | None:
    """A small model goes on calling. After a letter there is nothing to say until its answer comes."""
    if [call.state for call in calls] != [CallState.DONE] or calls[0].tool not in accounts.TEAM_TOOLS:
        return None
    return (
        Answer(Reply("Noted."), "it kept a note")
        if calls[0].tool == "keep_note"
        else Answer(Reply(""), "it waits for mail")
    )


def unfinished(opening: str, reason: str, calls: Sequence[Call]) -> Answer:
    return Answer(Reply(accounts.salvaged(opening, calls) or "I couldn't do that."), reason)


def without_false_claim(answer: Answer, calls: Sequence[Call]) -> Answer:
    """For a model that had tools that change things before it."""
    if any(call.writes for call in calls) or answer.reply.sources or not accounts.claims_a_deed(answer.reply.markdown):
        return answer
    return replace(answer, reply=replace(answer.reply, markdown=f"{answer.reply.markdown}\n\n{_NOTHING_CHANGED}"))
