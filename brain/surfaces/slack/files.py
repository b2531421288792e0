"""Fetches files from Slack, and shares them there. Neither the bot token nor a file goes to a host but Slack's."""

import aiohttp
from yarl import URL

from brain.core.config import SlackConfig
from brain.core.errors import OutcomeUnknown, Refused, TryLater
from brain.core.text import too_large
from brain.core.values import Attachment, SharedFile
from brain.surfaces.slack.api import SlackApi, obstacle
from brain.surfaces.slack.payloads import file_url

_REDIRECTS = 3
_DOWNLOAD_SECONDS = 300
_UPLOAD_SECONDS = 300
_RETRY_SECONDS = 1
_UPLOAD_RETRY_SECONDS = 3
_NO_ACCESS = "Slack would not give it out; check that the app has the scope files:read"


class Files:
    def __init__(self, api: SlackApi, config: SlackConfig) -> None:
        self._api = api
        self._home = URL(config.api_url)
        self._other_hosts = {host.lower() for host in config.file_hosts}

    async def fetch(self, file: SharedFile, max_bytes: int) -> bytes:
        try:
            url = URL(file.url or await self._look_up(file))
            for _ in range(1 + _REDIRECTS):
                if not self._is_slacks(url):
                    raise Refused(f"it is held at {url.host or 'no address'}, which is not in slack.file_hosts")
                async with self._api.get(str(url), _DOWNLOAD_SECONDS) as response:
                    if response.status not in (301, 302, 303, 307, 308):
                        return await _body(response, file, max_bytes)
                    url = url.join(URL(response.headers.get("Location", "")))
        except (TimeoutError, ValueError, aiohttp.ClientError) as error:
            if why := obstacle(error):  # first, as a certificate's fault is a ValueError too
                raise TryLater(f"it could not be downloaded. {why.rstrip('.')}", _RETRY_SECONDS) from None
            if isinstance(error, ValueError):
                raise Refused("its address is not valid") from None
            raise TryLater("it could not be downloaded", _RETRY_SECONDS) from None
        raise Refused(_NO_ACCESS)

    async def share(self, channel: str, thread_ts: str, file: Attachment) -> None:
        """Nobody sees the file until the last call, so all before it may be done again."""
        if not file.content:
            raise Refused(f"Slack takes no empty file, and {file.name} is empty.")
        try:
            slot = await self._api.call("files.getUploadURLExternal", filename=file.name, length=len(file.content))
        except OutcomeUnknown as error:
            raise TryLater(str(error), _UPLOAD_RETRY_SECONDS) from error
        await self._send(str(slot.get("upload_url") or ""), file.content)
        await self._api.call(
            "files.completeUploadExternal",
            files=[{"id": slot.get("file_id"), "title": file.name}],
            channel_id=channel,
            thread_ts=thread_ts or None,
        )

    async def _send(self, address: str, content: bytes) -> None:
        try:
            if not self._is_slacks(url := URL(address)):
                raise Refused(f"Slack wants the file at {url.host or 'no address'}, which is not in slack.file_hosts.")
            async with self._api.send(address, content, _UPLOAD_SECONDS) as response:
                status = response.status
        except (TimeoutError, ValueError, aiohttp.ClientError) as error:
            if not (why := obstacle(error)) and isinstance(error, ValueError):
                raise Refused("Slack gave no valid address to send the file to.") from None
            raise TryLater(why or "The file could not be sent to Slack.", _UPLOAD_RETRY_SECONDS) from None
        if status == 429 or status >= 500:
            raise TryLater(f"Slack did not take the file (HTTP {status}).", _UPLOAD_RETRY_SECONDS)
        if not 200 <= status < 300:
            raise Refused(f"Slack refused the file (HTTP {status}).")

    async def _look_up(self, file: SharedFile) -> str:
        try:
            found = (await self._api.call("files.info", file=file.id)).get("file")
        except Refused as refusal:
            raise Refused(_NO_ACCESS if refusal.code == "missing_scope" else f"Slack says {refusal.code}") from None
        if not (url := file_url(found) if isinstance(found, dict) else ""):
            raise Refused("Slack does not hold its contents")
        return url

    def _is_slacks(self, url: URL) -> bool:
        home, host = self._home, url.host or ""
        if (url.scheme, host, url.port) == (home.scheme, home.host, home.port):
            return True
        return url.scheme in ("https", home.scheme) and (host.endswith(f".{home.host}") or host in self._other_hosts)


async def _body(response: aiohttp.ClientResponse, file: SharedFile, max_bytes: int) -> bytes:
    if response.status == 429 or response.status >= 500:
        raise TryLater(f"its download failed (HTTP {response.status})", _RETRY_SECONDS)
    if response.status != 200:
        raise Refused(_NO_ACCESS if response.status in (401, 403) else f"its download failed (HTTP {response.status})")
    # Without the right to a file, Slack answers with its sign-in page.
    is_page = response.content_type == "text/html" and "Content-Disposition" not in response.headers
    if is_page and not file.name.lower().endswith((".html", ".htm")):
        raise Refused(_NO_ACCESS)
    data = bytearray()
    async for chunk in response.content.iter_any():
        data += chunk
        if max(len(data), response.content_length or 0) > max_bytes:
            raise Refused(too_large(max_bytes))
    return bytes(data)
