"""Mailboxes, and the mail that came and went."""

import sys
from typing import Annotated

import typer

from brain.cli.calling import call
from brain.cli.output import AsJson, print_each, print_json
from brain.control.api import Control
from brain.control.mail_api import MailboxView, MailView
from brain.control.work_api import moment
from brain.core.errors import BrainError
from brain.core.text import MAX_MESSAGE_CHARS, decode, shorten

app = typer.Typer(help="Mailboxes on your own IMAP and SMTP server, and their mail.", no_args_is_help=True)

Number = Annotated[int, typer.Argument(help="As `brain mail list` shows it.")]
Mailbox = Annotated[str | None, typer.Option("--mailbox", help="By its name in config.toml.")]
Body = Annotated[str | None, typer.Option("--body", help="Plain text. Without it, read from stdin.")]

_NO_MAILBOX = "There is no mailbox. Add [mail.boxes.NAME] to config.toml, with address, imap_url and smtp_url."


@app.command()
def boxes(context: typer.Context, as_json: AsJson = False) -> None:
    """List the mailboxes, and what each is allowed."""
    empty = f"{_NO_MAILBOX} If you have, `brain mail check` says what is wrong with it."
    print_each(call(context, lambda control: control.mailboxes()), _mailbox, as_json, empty=empty)


@app.command("list")
def list_(
    context: typer.Context,
    mailbox: Mailbox = None,
    limit: Annotated[int, typer.Option("--limit", help="How many.")] = 50,
    as_json: AsJson = False,
) -> None:
    """List the latest mail, newest first. Reading it is audited."""
    found = call(context, lambda control: control.mails(mailbox=mailbox, limit=limit, reveal=True))
    print_each(found, _line, as_json, empty="No mail has come or gone.")


@app.command()
def show(context: typer.Context, number: Number, as_json: AsJson = False) -> None:
    """Show a mail's whole thread. Reading it is audited."""
    print_each(call(context, lambda control: control.mail_thread(id=number, reveal=True)), _whole, as_json, empty="")


@app.command()
def send(
    context: typer.Context,
    to: Annotated[list[str], typer.Argument(help="One address or more.")],
    subject: Annotated[str, typer.Option("--subject", help="One line.")],
    body: Body = None,
    cc: Annotated[list[str] | None, typer.Option("--cc", help="Who gets a copy; may be repeated.")] = None,
    mailbox: Mailbox = None,
    as_json: AsJson = False,
) -> None:
    """Send a mail, with no further approval. It exits 0 only if the server took it for everyone."""
    arguments = {"to": ",".join(to), "cc": ",".join(cc or ()), "subject": subject, "mailbox": mailbox or ""}
    _send(context, "send_mail", {**arguments, "body": _body(body)}, as_json)


@app.command()
def reply(context: typer.Context, number: Number, body: Body = None, as_json: AsJson = False) -> None:
    """Answer the sender of a mail, in its thread."""
    _send(context, "reply_mail", {"number": number, "body": _body(body)}, as_json)


@app.command()
def check(context: typer.Context, mailbox: Mailbox = None, as_json: AsJson = False) -> None:
    """Log in to each mailbox's servers. It sends nothing, and exits 0 only if all is well."""
    found = call(context, lambda control: control.check_mail(mailbox=mailbox), waiting_for="Asking the mail servers")
    if not found:
        raise BrainError(_NO_MAILBOX)
    print_each(found, lambda view: f"{'ok   ' if view['ok'] else 'FAULT'}  {view['detail']}", as_json, empty="")
    if not all(view["ok"] for view in found):
        raise BrainError("Not every mailbox works; mend what is listed, and check again.")


def _body(given: str | None) -> str:
    if given is None and sys.stdin.isatty():
        raise BrainError("A mail needs a body; give --body, or pipe it in.")
    return decode(sys.stdin.buffer.read(4 * MAX_MESSAGE_CHARS)) if given is None else given


def _send(context: typer.Context, tool: str, arguments: dict[str, object], as_json: bool) -> None:
    async def sent(control: Control) -> MailView:
        return await control.mail_outcome(id=(await control.act(tool=tool, arguments=arguments))["data"]["id"])

    view = call(context, sent, waiting_for="Sending")
    if as_json:
        print_json({"id": view["id"], "thread": view["thread"], "state": view["state"], "why": view["why"]})
    if view["state"] == "queued":
        later = "While it runs, Brain keeps trying for a day, so do not send it again."
        raise BrainError(" ".join(filter(None, [f"Mail {view['id']} waits in the outbox.", view["why"], later])))
    if view["state"] != "sent":
        raise BrainError(f"Mail {view['id']}: {view['state']}. {view['why']}")
    if not as_json:
        print(f"Sent mail {view['id']} to {', '.join([*view['to'], *view['cc']])}.")


def _mailbox(view: MailboxView) -> str:
    kinds = [f"{view['agent'] or 'Brain'}'s", "shared" * view["shared"], "only sends" * (not view["receives"])]
    used = ["public channels"] * view["memory"] + view["tools"]
    lines = [
        f"{view['name']}  {view['address']}  ({', '.join(filter(None, kinds))})",
        f"writes without approval to: {', '.join(view['allow']) or 'nobody'}",
        f"its answers may use: {', '.join(used) or 'the conversation only'}",
        f"mail: {', '.join(f'{count:,} {state}' for state, count in view['counts'].items()) or 'none'}",
    ]
    return "\n  ".join([*lines, *view["faults"]])


def _line(view: MailView) -> str:
    who = f"from {view['sender'] or 'nobody'}" if view["incoming"] else f"to {', '.join(view['to'])}"
    subject = shorten(view["subject"], 70) or "(no subject)"
    return f"{view['id']:>4}  {moment(view['at'])}  {view['mailbox']}  {view['state']:<10}  {who}: {subject}"


def _whole(view: MailView) -> str:
    waits = f"`brain approvals approve {view['approval']}` sends it" if view["state"] == "waiting" else view["why"]
    headers = {"From": view["sender"], "To": ", ".join(view["to"]), "Cc": ", ".join(view["cc"])}
    lines = [f"{name}: {value}" for name, value in (headers | {"Subject": view["subject"]}).items() if value]
    heading = f"Mail {view['id']}, {moment(view['at'])}, {view['state']}" + (f" ({waits})" if waits else "")
    return "\n".join([heading, *lines, "", *(f"  {line}" for line in view["text"].splitlines()), ""])
