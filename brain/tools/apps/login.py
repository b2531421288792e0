"""An operator's OAuth login: authorization code with PKCE, by the SDK."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress
from urllib.parse import urlencode

import httpx2
from mcp.client.auth import OAuthClientProvider, OAuthFlowError, OAuthRegistrationError
from mcp.shared.auth import OAuthClientInformationFull, OAuthClientMetadata
from pydantic import AnyUrl

from brain.core.egress import refusal_in
from brain.core.text import clean
from brain.core.tool_settings.apps import OAuthConfig
from brain.tools.apps.login_file import LoginFile
from brain.tools.apps.oauth import Held, Login, new_client
from brain.tools.apps.redirect import Redirect, listening
from brain.tools.apps.secrets import Secrets
from brain.tools.apps.wire import AppFault


class _Provider(OAuthClientProvider):
    async def _read_oauth_metadata(self, response: httpx2.Response, expected_issuer: str) -> bool:
        """Google names its issuer with a final slash in one document and without in the other. Both are one origin."""
        with suppress(ValueError, KeyError, TypeError):
            if httpx2.URL(expected_issuer).path == "/" and response.json()["issuer"] == expected_issuer.rstrip("/"):
                expected_issuer = expected_issuer.rstrip("/")
        return await super()._read_oauth_metadata(response, expected_issuer)


async def log_in(
    name: str,
    url: str,
    config: OAuthConfig,
    file: LoginFile,
    show_url: Callable[[str], None],
    ask_pasted: Callable[[], Awaitable[str]] | None,
) -> None:
    secrets = Secrets()
    secrets.notice("url", url)
    try:
        async with listening(config.port, ask_pasted) as redirect:
            held = Held(_own_client(name, config, redirect, secrets))
            provider = _provider(url, config, held, redirect, show_url)
            await _authorize(provider, url)
        if not (held.client and held.tokens):
            raise OAuthFlowError("the server gave no token")
        login = Login(
            url=url,
            client=held.client.model_copy(update={"redirect_uris": [AnyUrl(redirect.address)]}),
            tokens=held.tokens,
            issued_at=time.time(),
            issuer=provider.context.oauth_metadata,
            resource=provider.context.protected_resource_metadata,
        )
        await asyncio.to_thread(file.write, login.model_dump_json())
    except OAuthRegistrationError as error:
        raise AppFault(
            f"The server of {name} would not register Brain ({secrets.line(str(error), 150)}); "
            f"register a client yourself, and set mcp.{name}.oauth.client_id."
        ) from None
    except (OAuthFlowError, httpx2.HTTPError, OSError, ValueError) as error:
        if refusal := refusal_in(error):
            raise AppFault(f"The login to {name} failed, as {refusal}") from None
        cause = secrets.line(str(error)) or type(error).__name__
        raise AppFault(f"The login to {name} failed ({cause}); check mcp.{name}, and try again.") from None


def _own_client(
    name: str, config: OAuthConfig, redirect: Redirect, secrets: Secrets
) -> OAuthClientInformationFull | None:
    if not config.client_id:
        return None
    written = config.client_secret.get_secret_value() if config.client_secret else ""
    secret = secrets.expand(f"mcp.{name}.oauth.client_secret", written)
    return OAuthClientInformationFull(
        client_id=config.client_id,
        client_secret=secret or None,
        redirect_uris=[AnyUrl(redirect.address)],
        token_endpoint_auth_method="client_secret_post" if secret else "none",
    )


def _provider(
    url: str, config: OAuthConfig, held: Held, redirect: Redirect, show_url: Callable[[str], None]
) -> OAuthClientProvider:
    async def choose_scopes(suggested: list[str]) -> list[str]:
        return [*config.scopes, *({"offline_access"} & {*suggested})] if config.scopes else suggested

    async def show(page: str) -> None:
        issuer = provider.context.oauth_metadata
        methods = (issuer and issuer.token_endpoint_auth_methods_supported) or ["client_secret_post"]
        if config.client_secret and held.client and "client_secret_post" not in methods:
            held.client.token_endpoint_auth_method = "client_secret_basic"
        show_url(clean(f"{page}&{urlencode(config.parameters)}" if config.parameters else page))

    async def state() -> str:
        return redirect.state

    metadata = OAuthClientMetadata(client_name="Brain", redirect_uris=[AnyUrl(redirect.address)])
    provider = _Provider(url, metadata, held, show, redirect.wait, select_scopes=choose_scopes, generate_state=state)
    return provider


async def _authorize(provider: OAuthClientProvider, url: str) -> None:
    """The SDK logs in only when it is refused, and some servers, like Google's, refuse nothing but calls."""
    knock = httpx2.Request(
        "POST",
        url,
        json={"jsonrpc": "2.0", "id": 0, "method": "ping"},
        headers={"Accept": "application/json, text/event-stream"},
    )
    async with await new_client() as http, aclosing(provider.async_auth_flow(knock)) as flow:
        response = await http.send(await anext(flow), stream=True)
        await response.aclose()
        request = await flow.asend(response if response.status_code == 401 else httpx2.Response(401, request=knock))
        while request is not knock:
            request = await flow.asend(await http.send(request))
