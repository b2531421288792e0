"""The actions on documents, and who is offered which."""

from collections.abc import Sequence
from functools import partial

from brain.core.values import Message
from brain.models.chat import Schema
from brain.tools.action import Action, Arguments, Caller, Risk, object_of, words
from brain.tools.documents.exporting import export
from brain.tools.documents.managing import Managing
from brain.tools.documents.phrases import CUE, calls_in
from brain.tools.documents.reading import Reading
from brain.tools.documents.writing import ADD, EDIT, REVERT, WHOLE, Change, Write
from brain.tools.workplace import SCOPE, SharedGroup

_NUMBER: Schema = {"type": "integer", "minimum": 1}
_FLAG: Schema = {"type": "boolean"}
_WRITTEN_ON: Schema = {"type": "integer", "description": "The version that you read. Leave out for a new document"}


class DocumentsGroup(SharedGroup):
    name, summary = "documents", "write and read shared documents"
    cue = CUE

    async def actions(self, caller: Caller) -> Sequence[Action]:
        reading, managing = Reading(self.place), Managing(self.place)

        def on_one(required: dict[str, Schema], **optional: Schema) -> Schema:
            optional.setdefault("scope", words())
            if caller.at_terminal:
                return object_of(required, {"id": _NUMBER, "title": words(), **optional})
            return object_of({"title": words(), **required}, optional)

        def writing(name: str, about: str, parameters: Schema, change: Change) -> Action:
            write = Write(self.place, change)
            return Action(name, about, parameters, write.run, atomic=True, preview=write.preview)

        reads = partial(Action, risk=Risk.READS)
        in_parts = {"part": _NUMBER} if caller.by_hand else {}
        actions = [
            writing(
                "write_document",
                "Create a shared Markdown document, or replace all the text of one.",
                on_one({"text": words()}, version=_WRITTEN_ON, scope=SCOPE),
                WHOLE,
            ),
            reads(
                "read_document",
                "Read a shared document, and get its version.",
                on_one({}, version=_NUMBER, **in_parts),
                reading.read,
            ),
            writing("add_to_document", "Add text at the end of a shared document.", on_one({"text": words()}), ADD),
            writing(
                "edit_document",
                "Replace one piece of text in a document that you have read.",
                on_one({"version": _NUMBER, "old": words("Exactly as it stands"), "new": words()}),
                EDIT,
            ),
            reads(
                "list_documents",
                "List the shared documents.",
                object_of({}, {"title": words("A part of it")}),
                reading.list_,
            ),
            reads(
                "diff_document",
                "Show what a version of a document changed, and who wrote the last ones.",
                on_one({}, version=_NUMBER, since=_NUMBER),
                reading.diff,
            ),
        ]
        if caller.by_hand:
            actions.append(reads("document_history", "List a document's versions.", on_one({}), reading.history))
        if caller.at_terminal:
            actions += [
                writing("revert_document", "Go back to a version.", on_one({"to": _NUMBER}, version=_NUMBER), REVERT),
                Action("rename_document", "Change a title.", on_one({"to": words()}), managing.rename, atomic=True),
                Action(
                    "remove_document",
                    "Remove a document, or only its earlier versions.",
                    on_one({}, version=_NUMBER, history=_FLAG),
                    managing.remove,
                    atomic=True,
                ),
                Action(
                    "export_documents",
                    "Write the documents into a folder.",
                    object_of({"folder": words()}, {"scope": words(), "overwrite": _FLAG}),
                    partial(export, self.place),
                ),
            ]
        return actions

    async def dictated(self, request: str, message: Message) -> tuple[str, Arguments] | None:
        """A title that no readable document has may be a file's, so that request is left to the model."""
        store = self.place.store
        for tool, arguments in calls_in(request):
            if tool == "write_document":
                return tool, arguments
            audience = await store.directory.audience(message.channel, message.user)
            if tool == "list_documents":  # "There are none" would be untrue where there are only files
                has_only_files = not await store.pages.listed(audience) and await store.documents.listed(audience)
                return None if has_only_files else (tool, arguments)
            if await store.pages.titled(audience, arguments["title"]):
                return tool, arguments
        return None
