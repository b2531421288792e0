"""The one door to Slack's Web API. Every fault leaves it as `Refused`, `TryLater` or `OutcomeUnknown`."""

import asyncio
import logging
import time
import warnings
from collections.abc import AsyncGenerator
from contextlib import AbstractAsyncContextManager
from io import BytesIO
from typing import Any, Literal

import aiohttp
from slack_sdk.errors import SlackApiError, SlackClientError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from brain.core.config import SlackConfig
from brain.core.egress import admit, check, refusal_in
from brain.core.endpoints import Endpoint
from brain.core.errors import OutcomeUnknown, Refused, TryLater
from brain.core.home import APP_TOKEN, BOT_TOKEN, SlackTokens
from brain.core.network import is_exempt, slack_proxy
from brain.core.trust import tls_context

Method = Literal[
    "apps.connections.open",
    "assistant.threads.setStatus",
    "auth.test",
    "chat.delete",
    "chat.postEphemeral",
    "chat.postMessage",
    "chat.update",
    "conversations.history",
    "conversations.info",
    "conversations.join",
    "conversations.list",
    "conversations.members",
    "conversations.open",
    "conversations.replies",
    "emoji.list",
    "files.completeUploadExternal",
    "files.getUploadURLExternal",
    "files.info",
    "reactions.add",
    "reactions.remove",
    "users.info",
    "users.list",
]

BAD_TOKEN = {
    "invalid_auth",
    "not_authed",
    "token_revoked",
    "token_expired",
    "account_inactive",
    "not_allowed_token_type",
}
_SERVER_FAULTS = {"internal_error", "fatal_error", "service_unavailable", "request_timeout"}
_RATE_LIMITS = {"ratelimited", "rate_limited"}
_READ_TRIES = 3
_SLACKS_OWN = (Endpoint("*.slack.com", 443), Endpoint("*.slack-gov.com", 443))

# At DEBUG the SDK logs whole messages, and its errors carry socket URLs; Brain reports faults itself.
sdk_log = logging.getLogger("slack_sdk")
sdk_log.setLevel(logging.CRITICAL)
# Where Slack has retired it, the call is refused and a reaction stands in.
warnings.filterwarnings("ignore", "assistant.threads.setStatus is deprecated")


class SlackApi:
    def __init__(self, config: SlackConfig, tokens: SlackTokens) -> None:
        self._url = config.api_url
        self._patience = config.timeout_seconds
        self._paused_until: dict[str, float] = {}
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=tls_context()),
            timeout=aiohttp.ClientTimeout(total=config.timeout_seconds),
        )
        # No retry handlers: the default one resends after a dropped connection, which can double a post.
        self.client = AsyncWebClient(
            tokens.bot, config.api_url.rstrip("/") + "/", session=self._session, retry_handlers=[], logger=sdk_log
        )
        self.client.proxy, self.client.ssl = slack_proxy(config.api_url), tls_context()

    @staticmethod
    def proxy_for(url: str, proxy: str | None) -> str | None:
        """The SDK takes its proxy from the environment, and overlooks NO_PROXY."""
        return None if is_exempt(url) else slack_proxy(url) or proxy

    def admit_socket(self, url: str) -> None:
        """Offline, the API may name a socket on its own host or on one of Slack's. Any other must be listed."""
        socket = Endpoint.written(url)
        usual = (Endpoint(Endpoint.written(self._url).host), *_SLACKS_OWN)
        if any(each.covers(socket.host, socket.port) for each in usual):
            admit(socket)
        check(socket.host, socket.port)

    async def call(self, method: Method, **arguments: Any) -> AsyncSlackResponse:
        """One try. A rate limit pauses the whole method, as it does on Slack's side."""
        if (pause := self._paused_until.get(method, 0) - time.monotonic()) > 0:
            raise TryLater(f"Slack is limiting {method}; wait a moment and try again.", pause)
        try:
            response: AsyncSlackResponse = await getattr(self.client, method.replace(".", "_"))(**arguments)
        except SlackApiError as error:
            raise self._explained(method, error.response) from None
        except (aiohttp.ClientConnectorError, aiohttp.ClientHttpProxyError) as error:
            unreached = f"Could not reach Slack at {self._url}; check the network and slack.api_url."
            raise TryLater(obstacle(error) or unreached, 2) from None
        except (TimeoutError, aiohttp.ClientError, SlackClientError, ValueError):
            raise OutcomeUnknown(f"Slack gave no answer to {method}; check the network and slack.api_url.") from None
        return response

    async def read(self, method: Method, *, patience: float = 600, **arguments: Any) -> AsyncSlackResponse:
        """For a call that is safe to repeat: sits out rate limits and passing faults, for `patience` seconds."""
        deadline, faults = time.monotonic() + patience, 0
        while True:
            try:
                return await self.call(method, **arguments)
            except (TryLater, OutcomeUnknown) as error:
                limited = self._paused_until.get(method, 0) > time.monotonic()
                faults += not limited
                pause = error.seconds if limited and isinstance(error, TryLater) else faults / 4
                if faults >= _READ_TRIES or time.monotonic() + pause > deadline:
                    raise
                await asyncio.sleep(pause)

    async def pages(
        self, method: Method, key: str, *, limit: int = 200, patience: float = 600, **arguments: Any
    ) -> AsyncGenerator[list[Any], None]:
        cursor = None
        while True:
            response = await self.read(method, patience=patience, cursor=cursor, limit=limit, **arguments)
            yield response.get(key) or []
            cursor = (response.get("response_metadata") or {}).get("next_cursor")
            if not cursor:
                return

    async def everything(self, method: Method, key: str, **arguments: Any) -> list[Any]:
        return [item async for page in self.pages(method, key, **arguments) for item in page]

    def get(self, url: str, seconds: float) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
        """With the bot token, and so with no redirect followed."""
        return self._session.get(
            url,
            headers={"Authorization": f"Bearer {self.client.token}"},
            allow_redirects=False,
            proxy=slack_proxy(url),
            timeout=aiohttp.ClientTimeout(total=seconds, sock_connect=self._patience, sock_read=self._patience),
        )

    def send(self, url: str, content: bytes, seconds: float) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
        """An upload's address is its own authority, so the token stays here."""
        return self._session.post(
            url,
            data=BytesIO(content),
            allow_redirects=False,
            proxy=slack_proxy(url),
            timeout=aiohttp.ClientTimeout(total=seconds, sock_connect=self._patience),
        )

    async def close(self) -> None:
        await self._session.close()

    def _explained(self, method: Method, response: Any) -> Exception:
        data = getattr(response, "data", None)
        data = data if isinstance(data, dict) else {}
        code, status = str(data.get("error") or ""), getattr(response, "status_code", None) or response.status
        if status == 429 or code in _RATE_LIMITS:
            wait = header(response, "retry-after") or ""
            seconds = max(float(wait), 0.1) if wait.replace(".", "", 1).isdigit() else 5.0
            self._paused_until[method] = time.monotonic() + seconds
            return TryLater(f"Slack is limiting {method}; wait a moment and try again.", seconds)
        if status >= 500 or not code or code in _SERVER_FAULTS:
            return OutcomeUnknown(f"Slack failed on {method} (HTTP {status}); check its status and slack.api_url.")
        for_socket = method == "apps.connections.open"
        if code in BAD_TOKEN:
            token, page = (APP_TOKEN, "Basic Information") if for_socket else (BOT_TOKEN, "OAuth & Permissions")
            return Refused(
                f"Slack refused the token in {token} ({code}); copy it again from the app's {page} page, "
                "or run `brain init`.",
                code,
            )
        if code == "missing_scope" and for_socket:
            return Refused(f"{APP_TOKEN} lacks the scope connections:write; make an app-level token with it.", code)
        if code == "missing_scope":
            return missing_scope(str(data.get("needed") or f"for {method}"))
        return Refused(f"Slack refused {method} ({code}).", code)


def obstacle(error: BaseException) -> str | None:
    """What stood between Brain and Slack, if it is the operator's to mend. aiohttp's words hold a proxy's password."""
    if refusal := refusal_in(error):
        return str(refusal)
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        why = str(getattr(error.certificate_error, "verify_message", "it is not valid")).rstrip(".")
        return f"The certificate of {error.host} is not trusted ({why}); set network.ca_file to the CA that signed it."
    if isinstance(error, aiohttp.ClientProxyConnectionError):
        return f"Could not reach the proxy at {error.host}:{error.port}; check network.proxy or HTTPS_PROXY."
    if isinstance(error, aiohttp.ClientHttpProxyError) and error.status == 407:
        return "The proxy wants a login (HTTP 407); write it in network.proxy, as in http://user:password@host:port."
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return (
            f"The proxy would not connect to {error.request_info.url.host} (HTTP {error.status}); "
            "have it let Slack's hosts through."
        )
    return None


def missing_scope(scope: str, consequence: str = "") -> Refused:
    return Refused(
        f"The Slack app lacks the scope {scope}{consequence}; add it under OAuth & Permissions, and reinstall the app.",
        "missing_scope",
    )


def header(response: Any, name: str) -> str | None:
    return next((str(value) for key, value in (response.headers or {}).items() if key.lower() == name), None)
