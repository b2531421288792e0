"""What is wrong with the mailboxes, as far as is known without asking their servers."""

from brain.control.parts import Parts
from brain.core.clock import DAY
from brain.core.errors import ConfigError
from brain.core.mailboxes import Mailbox, Mailboxes
from brain.core.text import plural


def boxes_of(parts: Parts) -> Mailboxes:
    return parts.mail.boxes if parts.mail else Mailboxes(parts.config)


def mail_faults(parts: Parts) -> list[str]:
    boxes = boxes_of(parts)
    return [*boxes.faults, *(fault for box in boxes.all for fault in faults_of(parts, box))]


async def mail_notes(parts: Parts) -> list[str]:
    """Nobody else is told of a reply that did not go."""
    numbers = await parts.store.mail.gone_wrong_since(parts.clock.now() - 2 * DAY)
    told = f"{plural(len(numbers), 'mail')} of the last two days may not have reached everyone"
    return [f"{told}; see `brain mail show {numbers[-1]}`."] if numbers else []


def faults_of(parts: Parts, box: Mailbox) -> list[str]:
    faults = parts.mail.faults_of(box) if parts.mail else []
    if box.owner and parts.engine.roster.get(box.owner) is None:
        faults.append(box.fault(f"There is no agent {box.settings.agent}, so Brain answers; correct its agent."))
    try:
        box.password(parts.home)
    except ConfigError as error:
        faults.append(box.fault(error))
    return list(dict.fromkeys(faults))
