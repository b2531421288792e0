"""Slack's objects, checked and turned into Brain's values. Events, history and exports all come through here."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from brain.core.events import Address, Arrival, Event, Ignored, MessageDeleted, MessageSeen
from brain.core.links import ANY_WORKSPACE, link_in
from brain.core.links import IDENTITY_KEY as IDENTITY_KEY
from brain.core.text import clean, one_line
from brain.core.values import SLACK, Message, MessageKey, Person, Reaction, Room, RoomKind, SharedFile, Source, Standing
from brain.store.store import Store
from brain.surfaces.slack.markup import Markup, markup_of, plain_text

SLACKBOT = "USLACKBOT"
MALFORMED = "not a well-formed message"
_CONVERSATION = ("", "file_share", "me_message", "thread_broadcast", "reply_broadcast", "bot_message")
_SNIPPET_SUFFIXES = {"text": ".txt", "markdown": ".md", "html": ".html", "pdf": ".pdf", "docx": ".docx"}

_TS = r"^[0-9]{1,11}(\.[0-9]{1,9})?$"

Ts = Annotated[str, Field(pattern=_TS)]
Id = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
Flag = Annotated[bool, BeforeValidator(lambda value: value or False)]
Text = Annotated[str, BeforeValidator(lambda value: clean(value) if isinstance(value, str) else "")]
Object = Annotated[dict[str, Any], BeforeValidator(lambda value: value if isinstance(value, dict) else {})]


class Wire(BaseModel):
    model_config = ConfigDict(frozen=True)


@dataclass(frozen=True)
class Identity:
    """Who Brain is in a workspace. Without Slack, the most that is known is the team."""

    team_id: str = ""
    enterprise_id: str = ""
    user_id: str = ""
    bot_id: str = ""
    team: str = ""
    url: str = ANY_WORKSPACE


class WireUser(Wire):
    id: Id
    name: Text = ""
    real_name: Text = ""
    team_id: Text = ""
    profile: Object = Field(default_factory=dict)
    enterprise_user: Object = Field(default_factory=dict)
    deleted: Flag = False
    is_bot: Flag = False
    is_restricted: Flag = False
    is_ultra_restricted: Flag = False
    is_stranger: Flag = False

    def person(self, us: Identity) -> Person:
        same_team = self.id == SLACKBOT or not self.team_id or not us.team_id or self.team_id == us.team_id
        same_organisation = bool(us.enterprise_id) and self.enterprise_user.get("enterprise_id") == us.enterprise_id
        if self.is_stranger or not (same_team or same_organisation):
            standing = Standing.OUTSIDER
        else:
            standing = Standing.GUEST if self.is_restricted or self.is_ultra_restricted else Standing.MEMBER
        name = _profile_name(self.profile) or one_line(self.real_name or self.name) or self.id
        aliases = (self.name, self.real_name, _profile_name({"real_name": self.profile.get("real_name")}))
        return Person(self.id, name, standing, self.is_bot or self.id == SLACKBOT, self.deleted, aliases)


class WireRoom(Wire):
    id: Id
    name: Text = ""
    user: Text = ""  # the other party of a DM
    members: list[Id] | None = None
    is_im: Flag = False
    is_mpim: Flag = False
    is_private: bool | None = None
    is_channel: Flag = False
    is_group: Flag = False
    is_ext_shared: Flag = False
    is_pending_ext_shared: Flag = False
    is_archived: Flag = False
    is_member: bool | None = None

    def room(self, listed_as: RoomKind | None = None) -> Room:
        if self.is_im or self.is_mpim:
            kind = RoomKind.DM if self.is_im else RoomKind.GROUP_DM
        elif self.is_private or self.is_group:
            kind = listed_as if listed_as in (RoomKind.DM, RoomKind.GROUP_DM) else RoomKind.PRIVATE
        else:
            kind = listed_as or (RoomKind.PUBLIC if self.is_private is False or self.is_channel else RoomKind.UNKNOWN)
        # Slack shows an app no private room that it is not in, and leaves the flag out for DMs.
        joined = listed_as is None and (kind is not RoomKind.PUBLIC if self.is_member is None else self.is_member)
        shared = self.is_ext_shared or self.is_pending_ext_shared
        return Room(self.id, one_line(self.name), kind, shared=shared, archived=self.is_archived, joined=joined)


class WireMessage(Wire):
    ts: Ts
    thread_ts: Ts | None = None
    subtype: Text = ""
    user: Text = ""
    bot_id: Text = ""
    username: Text = ""
    user_profile: Object = Field(default_factory=dict)
    bot_profile: Object = Field(default_factory=dict)
    edited: Object = Field(default_factory=dict)


@dataclass(frozen=True)
class Draft:
    """A message that has been checked, and still needs names for its author and its mentions."""

    channel: str
    wire: WireMessage
    markup: Markup
    edited_at: float
    files: tuple[SharedFile, ...] = ()
    reactions: tuple[Reaction, ...] = ()

    @property
    def people(self) -> set[str]:
        return self.markup.mentioned("@") | ({self.wire.user} if self.wire.user else set())

    def event(
        self,
        us: Identity,
        people: Mapping[str, Person],
        rooms: Mapping[str, Room],
        arrival: Arrival,
        answered: bool = False,
    ) -> MessageSeen | Ignored:
        wire, author = self.wire, people.get(self.wire.user)
        names = {id_: people[id_].name for id_ in self.people if id_ in people}
        # Slack hides a private room's name from those outside it, so only public ones are named.
        mentioned_rooms = (rooms[id_] for id_ in self.markup.mentioned("#") if id_ in rooms)
        names |= {room.id: room.name for room in mentioned_rooms if room.kind is RoomKind.PUBLIC}
        own_words = plain_text(self.markup.own_words, names)
        text = "\n".join(filter(None, (own_words, plain_text(self.markup.attached, names))))
        if not text and not self.edited_at:
            return Ignored("nothing to read in it", self.channel, wire.ts)

        mentions = self.markup.mentioned("@", by_author=True)
        ours = {us.user_id, us.bot_id} - {""}
        name = wire.username or (author and author.name) or _profile_name(wire.user_profile | wire.bot_profile)
        message = Message(
            channel=self.channel,
            ts=wire.ts,
            user=wire.user or wire.bot_id,
            author=name or wire.user or "an app",
            text=text,
            thread_ts=None if wire.thread_ts == wire.ts else wire.thread_ts,
            edited_at=self.edited_at,
            from_bot=bool(wire.bot_id or not wire.user or wire.subtype == "bot_message" or wire.user == SLACKBOT)
            or bool(author and author.is_bot),
            own=bool(ours & {wire.user, wire.bot_id}),
            to_brain=bool(mentions & ours),
        )
        others = bool(mentions - ours) or "<!subteam^" in self.markup.own_words
        reactions = tuple(reaction for reaction in self.reactions if reaction.user not in ours)
        return MessageSeen(
            message, Address(own_words, message.to_brain, others), arrival, answered, self.files, reactions
        )


def read_message(channel: str, raw: Any) -> Draft | Event:
    """Sorts anything of type `message` into a draft, a deletion or something to ignore."""
    try:
        subtype, changed_at = raw.get("subtype") or "", 0.0
        if subtype == "message_deleted":
            target = raw.get("deleted_ts") or raw["original"]["ts"]
            return MessageDeleted(MessageKey(channel, WireMessage(ts=target).ts))
        if subtype == "message_changed":
            changed_at = float(WireMessage(ts=raw.get("ts") or raw["event_ts"]).ts)
            # An export's record of an edit holds the new text itself, beside the original.
            raw = raw.get("message") or raw["original"] | {key: raw.get(key) for key in ("text", "blocks")}
        wire = WireMessage.model_validate(raw)
        edited_at = max(changed_at, float(WireMessage(ts=wire.edited.get("ts") or "0").ts))
    except (ValidationError, AttributeError, KeyError, TypeError):
        return Ignored(MALFORMED, channel)
    if wire.subtype == "tombstone":
        return MessageDeleted(MessageKey(channel, wire.ts))
    if wire.subtype not in _CONVERSATION:
        return Ignored(f"not conversation ({wire.subtype[:40]})", channel, wire.ts)
    files, reactions = _shared_files(raw.get("files")), _reactions(MessageKey(channel, wire.ts), raw.get("reactions"))
    return Draft(channel, wire, markup_of(raw), edited_at, tuple(files), tuple(reactions))


def reaction_of(key: MessageKey, name: object, user: object) -> Reaction | None:
    if isinstance(name, str) and isinstance(user, str) and user and re.fullmatch(r"[^\s:]{1,100}(::[\w-]+)?", name):
        return Reaction(key, clean(name).partition("::")[0].lower(), user)
    return None


def _reactions(key: MessageKey, listed: Any) -> Iterator[Reaction]:
    for each in listed if isinstance(listed, list) else ():
        if isinstance(each, dict) and isinstance(each.get("users"), list):
            yield from filter(None, (reaction_of(key, each.get("name"), user) for user in each["users"]))


def file_url(file: Mapping[str, Any]) -> str:
    """Empty for a file that is held elsewhere, such as in Google Drive."""
    url = file.get("url_private_download") or file.get("url_private")
    return url.partition("?t=")[0] if isinstance(url, str) and not file.get("is_external") else ""


def _shared_files(files: Any) -> Iterator[SharedFile]:
    for file in files if isinstance(files, list) else ():
        if not isinstance(file, dict) or not isinstance(file.get("id"), str) or file.get("mode") == "tombstone":
            continue
        if str(file.get("mimetype")).startswith(("image/", "video/", "audio/")):
            continue
        name = str(file.get("name") or file.get("title") or file["id"])[:255]
        suffix = "" if "." in name else _SNIPPET_SUFFIXES.get(str(file.get("filetype")), "")
        yield SharedFile(file["id"], name + suffix, file_url(file))


async def stored_identity(store: Store) -> Identity:
    return Identity(**await store.state.get(IDENTITY_KEY) or {})


def channel_of(event: Mapping[str, Any]) -> str:
    channel = event.get("channel")
    channel = channel.get("id") if isinstance(channel, dict) else channel
    return channel if isinstance(channel, str) else ""


def is_ts(value: object) -> bool:
    return isinstance(value, str) and re.fullmatch(_TS, value) is not None


def permalink(us: Identity, message: Message) -> str:
    link = link_in(us.url, MessageKey(message.channel, message.cited_ts))
    return f"{link}?thread_ts={message.thread_ts}&cid={message.channel}" if message.thread_ts else link


def link_to(us: Identity, source: Source) -> str | None:
    """None for what was never in Slack: the built-in chat, a watched folder, the operator's note."""
    in_slack = source.room.surface == SLACK and (source.message.user or not source.message.in_file)
    return permalink(us, source.message) if in_slack else None


def _profile_name(profile: Mapping[str, Any]) -> str:
    names = (profile.get(key) for key in ("display_name", "real_name", "name"))
    return next((one_line(clean(name)) for name in names if isinstance(name, str) and name.strip()), "")
