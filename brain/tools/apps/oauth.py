"""Keeps a login's tokens fresh. The SDK makes each OAuth request; it is not left in the path of calls, because there
it would make them wait for each other, forget when a token expires, and start a login of its own."""

import asyncio
import time
from contextlib import aclosing
from dataclasses import dataclass

import httpx2
from filelock import AsyncFileLock
from mcp.client.auth import OAuthClientProvider
from mcp.shared.auth import (
    OAuthClientInformationFull,
    OAuthClientMetadata,
    OAuthMetadata,
    OAuthToken,
    ProtectedResourceMetadata,
)
from pydantic import BaseModel, ValidationError

from brain.tools.apps.login_file import LoginFile
from brain.tools.apps.secrets import Secrets
from brain.tools.apps.wire import AppFault, LoginNeeded

REQUEST_SECONDS = 20
_SHARE_OF_LIFE_USED = 0.9


@dataclass
class Held:
    """The SDK's `TokenStorage`, for the length of one exchange."""

    client: OAuthClientInformationFull | None = None
    tokens: OAuthToken | None = None

    async def get_tokens(self) -> OAuthToken | None:
        return self.tokens

    async def set_tokens(self, tokens: OAuthToken) -> None:
        self.tokens = tokens

    async def get_client_info(self) -> OAuthClientInformationFull | None:
        return self.client

    async def set_client_info(self, client_info: OAuthClientInformationFull) -> None:
        self.client = client_info


class Login(BaseModel):
    url: str  # the tokens go to no other
    client: OAuthClientInformationFull
    tokens: OAuthToken
    issued_at: float
    issuer: OAuthMetadata | None
    resource: ProtectedResourceMetadata | None

    @property
    def is_due(self) -> bool:
        life = self.tokens.expires_in
        return bool(self.tokens.refresh_token and life and time.time() > self.issued_at + life * _SHARE_OF_LIFE_USED)


async def new_client() -> httpx2.AsyncClient:
    return await asyncio.to_thread(httpx2.AsyncClient, timeout=REQUEST_SECONDS)  # it reads the certificates


class Tokens:
    def __init__(self, name: str, url: str, file: LoginFile, secrets: Secrets) -> None:
        self._name, self._url, self._file, self._secrets = name, url, file, secrets
        self._renewal: asyncio.Task[Login] | None = None

    async def access_token(self, refused: str | None) -> str:
        """Read anew each time, so that a login or a logout holds at once."""
        login = await self._load()
        if login.is_due or login.tokens.access_token == refused:
            if not self._renewal or self._renewal.done():
                self._renewal = asyncio.create_task(self._renew(login))
                self._renewal.add_done_callback(lambda task: task.cancelled() or task.exception())
            login = await asyncio.shield(self._renewal)  # a refresh token may be good once, so the answer must be kept
        return login.tokens.access_token

    async def _load(self) -> Login:
        try:
            if not (stored := await asyncio.to_thread(self._file.read)):
                raise LoginNeeded(self._name)
            login = Login.model_validate_json(stored)
        except (ValidationError, OSError):
            raise LoginNeeded(self._name, "The stored login cannot be read") from None
        if login.url != self._url:
            raise LoginNeeded(self._name, "The stored login is for another address")
        self._secrets.add(login.tokens.access_token, login.tokens.refresh_token, login.client.client_secret)
        return login

    async def _renew(self, old: Login) -> Login:
        try:
            async with AsyncFileLock(self._file.lock, timeout=2 * REQUEST_SECONDS, mode=0o600):
                if (login := await self._load()) != old:  # another process has renewed it
                    return login
                renewed = old.model_copy(update={"tokens": await self._refresh(old), "issued_at": time.time()})
                if await self._load() == old:  # and nobody has logged out or in meanwhile
                    await asyncio.to_thread(self._file.write, renewed.model_dump_json())
                return await self._load()
        except (httpx2.HTTPError, OSError) as error:
            cause = self._secrets.line(str(error)) or type(error).__name__
            raise AppFault(f"The login could not be renewed ({cause}).") from None

    async def _refresh(self, login: Login) -> OAuthToken:
        held, status = Held(login.client, login.tokens), 0
        provider = OAuthClientProvider(self._url, OAuthClientMetadata(redirect_uris=login.client.redirect_uris), held)
        provider.context.oauth_metadata, provider.context.protected_resource_metadata = login.issuer, login.resource
        provider.context.token_expiry_time = 1  # long past
        unsent = httpx2.Request("POST", self._url)
        async with await new_client() as http, aclosing(provider.async_auth_flow(unsent)) as flow:
            request = await anext(flow)
            while request is not unsent:
                response = await http.send(request)
                status, request = response.status_code, await flow.asend(response)
        if held.tokens and held.tokens is not login.tokens:
            return held.tokens
        if status == 429 or status >= 500:
            raise AppFault(f"The login could not be renewed (HTTP {status}).")
        raise LoginNeeded(self._name, "The login has expired")
