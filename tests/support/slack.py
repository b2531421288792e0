"""A stand-in for Slack: Socket Mode and the Web API on loopback, with switches for its faults."""

import asyncio
import itertools
import json
import re
import time
from collections import defaultdict, deque

from aiohttp import WSMsgType, web

from tests.support.blocks import are_valid
from tests.support.loopback import Server
from tests.support.slack_office import BRAIN, BRAIN_BOT, TEAM, Office

BOT_TOKEN, APP_TOKEN = "xoxb-stand-in-bot-token", "xapp-stand-in-app-token"
SCOPES = (
    "app_mentions:read,channels:history,groups:history,im:history,mpim:history,channels:read,groups:read,im:read,"
    "mpim:read,chat:write,reactions:write,users:read,channels:join,files:read,files:write"
)


class SlackError(Exception):
    pass


def _check_content(arguments):
    if not arguments["text"].strip() or len(arguments["text"].encode()) > 4000:
        raise SlackError("msg_too_long" if arguments["text"].strip() else "no_text")
    if not are_valid(arguments.get("blocks", [])):
        raise SlackError("invalid_blocks")


class Slack(Office, Server):
    def __init__(self):
        self.users, self.rooms, self.members, self.history = {}, {}, {}, defaultdict(dict)
        self.calls, self.posts, self.reactions, self.statuses = [], [], set(), []
        self.sockets, self.unacked, self.acks, self.ack_seconds = [], {}, {}, []
        self.connections = 0
        self.emoji = {}
        self.files = {}  # by id: a name, and bytes or a response
        self.ephemerals = []  # the arguments of each
        self.uploads = []  # those that were shared: name, content, channel, thread_ts
        self.call_times = defaultdict(list)

        # The switches.
        self.scopes = SCOPES  # None hides the header
        self.faults = defaultdict(
            deque
        )  # by method: 429, 500, 502, "hang", "hang after", "drop after", or an error code
        self.broken = {}  # the same, for every call
        self.page_size = 1000
        self.upload_url = None  # in place of its own
        self.refuse_sockets = False
        self.drop_sockets = 0  # how many more to close straight after their hello
        self.other_connections = 0
        self.mute = set()  # sockets that stay open and carry nothing, not even pongs

        self._ids = itertools.count(1)
        self._tickets = set()
        self._slots = {}
        self._last_ts = 0
        self.add_user(BRAIN, "Brain", is_bot=True)

    @property
    def api_url(self):
        return f"{self.url}/api/"

    def routes(self):
        return [
            web.route("*", "/api/{method}", self._api),
            web.get("/link", self._socket),
            web.get("/files/{id}", self._download),
            web.post("/upload/{id}", self._receive),
        ]

    # Socket Mode

    async def envelope(self, kind, payload, **fields):
        id_ = f"envelope-{next(self._ids)}"
        if live := [socket for socket in self.sockets if socket not in self.mute and not socket.closed]:
            self.unacked[id_] = time.perf_counter()
            await live[-1].send_json({"envelope_id": id_, "type": kind, "payload": payload, **fields})
        return id_

    async def disconnect(self, reason=None):
        for socket in list(self.sockets):
            await (socket.send_json({"type": "disconnect", "reason": reason}) if reason else socket.close())

    async def _socket(self, request):
        ticket = request.query.get("ticket")
        if self.refuse_sockets or ticket not in self._tickets:
            return web.Response(status=503)
        self._tickets.remove(ticket)
        socket = web.WebSocketResponse(autoping=False, timeout=0.2)
        await socket.prepare(request)
        self.connections += 1
        self.sockets.append(socket)
        try:
            await socket.send_json({"type": "hello", "num_connections": len(self.sockets) + self.other_connections})
            if self.drop_sockets:
                self.drop_sockets -= 1
                await socket.close()
            async for frame in socket:
                if frame.type is WSMsgType.PING and socket not in self.mute:
                    await socket.pong(frame.data)
                elif frame.type is WSMsgType.TEXT:
                    self._acknowledged(frame.json())
        finally:
            self.sockets.remove(socket)
        return socket

    def _acknowledged(self, ack):
        self.acks[ack["envelope_id"]] = ack.get("payload")
        self.ack_seconds.append(time.perf_counter() - self.unacked.pop(ack["envelope_id"]))

    # The Web API

    async def _api(self, request):
        method = request.match_info["method"]
        body = (
            await request.json()
            if request.content_type == "application/json" and request.can_read_body
            else await request.post()
        )
        arguments = {**request.query, **body}
        fault = self._note_call(method, arguments)
        if fault == 429:
            return web.json_response({"ok": False, "error": "ratelimited"}, status=429, headers={"Retry-After": "1"})
        if fault in (500, 502):
            return web.Response(status=fault, text="<html>Bad Gateway</html>", content_type="text/html")
        if fault == "hang":
            await asyncio.Event().wait()
        try:
            if (
                request.headers.get("Authorization")
                != f"Bearer {APP_TOKEN if method.startswith('apps.') else BOT_TOKEN}"
            ):
                raise SlackError("invalid_auth")
            if fault not in (None, "hang after", "drop after"):
                raise SlackError(fault)
            result = {"ok": True, **await getattr(self, "_" + method.replace(".", "_").lower())(arguments)}
        except SlackError as error:
            code, _, needed = str(error).partition(" ")
            result = {"ok": False, "error": code, **({"needed": needed} if needed else {})}
        if fault == "hang after":
            await asyncio.Event().wait()
        if fault == "drop after":
            request.transport.abort()
        return web.json_response(result, headers={"X-OAuth-Scopes": self.scopes} if self.scopes else None)

    def _note_call(self, method, arguments):
        """Returns the fault that it meets, if any."""
        self.calls.append((method, arguments))
        self.call_times[method].append(time.monotonic())
        return self.faults[method].popleft() if self.faults[method] else self.broken.get(method)

    async def _auth_test(self, _):
        return {
            "team": "Larkspur",
            "team_id": TEAM,
            "user_id": BRAIN,
            "bot_id": BRAIN_BOT,
            "url": "https://larkspur.slack.com/",
        }

    async def _apps_connections_open(self, _):
        self._tickets.add(ticket := str(next(self._ids)))
        return {"url": f"{self.url.replace('http', 'ws')}/link?ticket={ticket}"}

    async def _users_list(self, arguments):
        return self._page("members", [user for user in self.users.values() if user["team_id"] == TEAM], arguments)

    async def _users_info(self, arguments):
        if arguments["user"] not in self.users:
            raise SlackError("user_not_found")
        return {"user": self.users[arguments["user"]]}

    async def _conversations_list(self, arguments):
        def kind(room):
            flags = {"is_im": "im", "is_mpim": "mpim", "is_private": "private_channel"}
            return next((name for flag, name in flags.items() if room.get(flag)), "public_channel")

        types = arguments.get("types", "public_channel").split(",")
        visible = (
            room for room in self.rooms.values() if kind(room) == "public_channel" or BRAIN in self.members[room["id"]]
        )
        return self._page("channels", [self._room(room["id"]) for room in visible if kind(room) in types], arguments)

    async def _conversations_info(self, arguments):
        return {"channel": self._room(arguments["channel"])}

    async def _conversations_members(self, arguments):
        return self._page("members", sorted(self.members[self._room(arguments["channel"])["id"]]), arguments)

    async def _conversations_join(self, arguments):
        await self.join(arguments["channel"], BRAIN)
        return {"channel": self._room(arguments["channel"])}

    async def _conversations_open(self, arguments):
        if (user := arguments["users"]) not in self.users:
            raise SlackError("user_not_found")
        self.add_dm(f"D{user[1:]}", user)
        return {"channel": {"id": f"D{user[1:]}"}}

    async def _conversations_history(self, arguments):
        channel = self._joined(arguments["channel"])
        messages = sorted(self.history[channel].values(), key=lambda message: -float(message["ts"]))
        top = [m for m in messages if m.get("thread_ts", m["ts"]) == m["ts"] or m.get("subtype") == "thread_broadcast"]
        page = self._page("messages", top, arguments)
        return page | {"messages": [self._as_read(channel, m, arguments) for m in page["messages"]]}

    async def _conversations_replies(self, arguments):
        channel = self._joined(arguments["channel"])
        if not (thread := self._thread(channel, arguments["ts"])):
            raise SlackError("thread_not_found")
        return self._page("messages", [self._as_read(channel, m, arguments) for m in thread], arguments)

    async def _chat_postmessage(self, arguments):
        channel = self._joined(arguments["channel"])
        if self.rooms[channel].get("is_archived"):
            raise SlackError("is_archived")
        _check_content(arguments)
        kept = {key: arguments[key] for key in ("thread_ts", "metadata", "blocks", "username") if key in arguments}
        if not re.fullmatch(r"[\w-]+", kept.get("metadata", {}).get("event_type", "")):
            kept.pop("metadata", None)
        message = self.write(channel, BRAIN, arguments["text"], bot_id=BRAIN_BOT, **kept)
        self.posts.append({**arguments, "ts": message["ts"]})
        await self.deliver(channel, message)
        return {"channel": channel, "ts": message["ts"], "message": message}

    async def _chat_update(self, arguments):
        channel = self._joined(arguments["channel"])
        if (message := self.history[channel].get(arguments["ts"])) is None:
            raise SlackError("message_not_found")
        if message["user"] != BRAIN:
            raise SlackError("cant_update_message")
        _check_content(arguments)
        message.update({key: arguments[key] for key in ("blocks", "metadata") if key in arguments})
        if not message.get("blocks"):
            message.pop("blocks", None)
        await self.edit(channel, arguments["ts"], arguments["text"])
        return {"channel": channel, "ts": arguments["ts"], "text": arguments["text"]}

    async def _chat_postephemeral(self, arguments):
        if arguments["user"] not in self.members[self._joined(arguments["channel"])]:
            raise SlackError("user_not_in_channel")
        _check_content(arguments)
        self.ephemerals.append(arguments)
        return {"message_ts": f"{time.time():.6f}"}

    async def _files_getuploadurlexternal(self, arguments):
        if not arguments.get("filename") or not int(arguments["length"]):
            raise SlackError("invalid_arguments")
        self._slots[id_ := f"F{next(self._ids)}"] = {"name": arguments["filename"], "length": int(arguments["length"])}
        return {"file_id": id_, "upload_url": self.upload_url or f"{self.url}/upload/{id_}"}

    async def _receive(self, request):
        """Its faults are statuses, under the name "upload"."""
        content, slot = await request.content.read(), self._slots[request.match_info["id"]]
        if self.faults["upload"] or len(content) != slot["length"]:
            return web.Response(status=self.faults["upload"].popleft() if self.faults["upload"] else 400)
        slot["content"] = content
        return web.Response(text=f"OK - {len(content)}")

    async def _files_completeuploadexternal(self, arguments):
        channel, listed = self._joined(arguments["channel_id"]), json.loads(arguments["files"])
        where = {"thread_ts": arguments["thread_ts"]} if "thread_ts" in arguments else {}
        for id_ in (file["id"] for file in listed):
            if "content" not in (slot := self._slots.pop(id_, {})):
                raise SlackError("file_not_found")
            self.files[id_] = (slot["name"], slot["content"])
            self.uploads.append({"name": slot["name"], "content": slot["content"], "channel": channel} | where)
            await self.say(channel, BRAIN, "", subtype="file_share", files=[self._file(id_)], **where)
        return {"files": listed}

    async def _chat_delete(self, arguments):
        if arguments["ts"] not in self.history[arguments["channel"]]:
            raise SlackError("message_not_found")
        await self.delete(arguments["channel"], arguments["ts"])
        return {}

    async def _emoji_list(self, _):
        return {"emoji": self.emoji}

    async def _reactions_add(self, arguments):
        if (reaction := (arguments["channel"], arguments["timestamp"], arguments["name"])) in self.reactions:
            raise SlackError("already_reacted")
        self.reactions.add(reaction)
        return {}

    async def _reactions_remove(self, arguments):
        if (reaction := (arguments["channel"], arguments["timestamp"], arguments["name"])) not in self.reactions:
            raise SlackError("no_reaction")
        self.reactions.remove(reaction)
        return {}

    async def _assistant_threads_setstatus(self, arguments):
        self.statuses.append(arguments["status"])
        return {}

    async def _files_info(self, arguments):
        return {"file": self._file(arguments["file"])}

    def _file(self, id_):
        if id_ not in self.files:
            return {"id": id_, "name": f"{id_.lower()}.pdf"}
        return {"id": id_, "name": self.files[id_][0], "url_private_download": f"{self.url}/files/{id_}"}

    async def _download(self, request):
        if request.headers.get("Authorization") != f"Bearer {BOT_TOKEN}":
            return web.Response(status=403)
        content = self.files[request.match_info["id"]][1]
        return web.Response(body=content) if isinstance(content, bytes) else content()

    def _room(self, channel):
        room, inside = self.rooms.get(channel), BRAIN in self.members.get(channel, ())
        if room is None or (room.get("is_private", True) and not inside):
            raise SlackError("channel_not_found")
        return room if room.get("is_im") else {**room, "is_member": inside}

    def _joined(self, channel):
        if not self._room(channel).get("is_member", True):
            raise SlackError("not_in_channel")
        return channel

    def _thread(self, channel, ts):
        found = (m for m in self.history[channel].values() if ts in (m["ts"], m.get("thread_ts")))
        return sorted(found, key=lambda message: float(message["ts"]))

    def _as_read(self, channel, message, arguments):
        message = json.loads(json.dumps(message))
        if "thread_ts" not in message and (replies := self._thread(channel, message["ts"])[1:]):
            message.update(thread_ts=message["ts"], reply_count=len(replies), latest_reply=replies[-1]["ts"])
        if "metadata" in message and arguments.get("include_all_metadata") not in ("1", "true", True):
            del message["metadata"]["event_payload"]
        return message

    def _page(self, key, items, arguments):
        start = int(arguments.get("cursor") or 0)
        end = start + min(int(arguments.get("limit", 100)), self.page_size)
        return {key: items[start:end], "response_metadata": {"next_cursor": str(end) if end < len(items) else ""}}
