"""Stopping or steering a turn, and retracting a post. Each names what it will touch, and acts on that alone."""

from brain.control.api import Control
from brain.core.errors import BrainError
from brain.tui.dialogs import Field, Form
from brain.tui.text import by, lines, said


def stopping(control: Control, turn: int, who: str, request: str) -> Form:
    about = lines([by(who, request, 300), "", ("What it has done stays done.", "dim")])
    return Form(f"Stop turn {turn}?", about, "Stop it", lambda _: control.stop_turn(id=turn))


def steering(control: Control, turn: int, who: str, request: str) -> Form:
    about = by(who, request, 300)
    fields = [Field("text", hint="What it should take in before its next step")]
    return Form(
        f"Steer turn {turn}", about, "Steer", lambda typed: control.steer_turn(id=turn, text=typed["text"]), fields
    )


def retracting(control: Control, target: str, room: str, post: str) -> Form:
    async def retract(_: object) -> None:
        for each in await control.retract(target=target):
            if not each["deleted"]:
                raise BrainError(f"It could not be deleted: {each['outcome']}")

    about = lines([said(post, 400), "", ("It is deleted for everyone, with its other parts.", "dim")])
    return Form(f"Retract this post in {room}?", about, "Retract", retract)
