"""The tickets server over streamable HTTP, behind a guard that takes a bearer token and can issue one by OAuth."""

import asyncio
import base64
import hashlib
import socket
from contextlib import asynccontextmanager
from itertools import count
from urllib.parse import urlencode

import uvicorn
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse

from tests.support.loopback import until
from tests.support.mcp_tickets import build


class Guard:
    def __init__(self, app, url):
        self._app, self.url = app, url
        self.accepted = set()
        self.grants = []
        self._challenge = self._refresh = None
        self._numbers = count(1)

    async def __call__(self, scope, receive, send):
        response = await self._instead(Request(scope, receive)) if scope["type"] == "http" else None
        await (response or self._app)(scope, receive, send)

    async def _instead(self, request):
        path, query = request.url.path, request.query_params
        if "oauth-protected-resource" in path:
            return JSONResponse({"resource": f"{self.url}/mcp", "authorization_servers": [self.url]})
        if "oauth-authorization-server" in path:
            ends = {"authorization": "authorize", "token": "token", "registration": "register"}
            found = {f"{name}_endpoint": f"{self.url}/{end}" for name, end in ends.items()}
            return JSONResponse(found | {"issuer": self.url, "code_challenge_methods_supported": ["S256"]})
        if path == "/register":
            return JSONResponse(
                await request.json() | {"client_id": "brain", "token_endpoint_auth_method": "none"}, 201
            )
        if path == "/authorize":
            self._challenge = query["code_challenge"]
            return RedirectResponse(f"{query['redirect_uri']}?{urlencode({'code': 'c', 'state': query['state']})}")
        if path == "/token":
            return self._token(await request.form())
        if request.headers.get("authorization", "").removeprefix("Bearer ") not in self.accepted:
            where = f'Bearer resource_metadata="{self.url}/.well-known/oauth-protected-resource/mcp"'
            return JSONResponse({"error": "invalid_token"}, 401, {"WWW-Authenticate": where})
        return None

    def _token(self, form):
        proof = base64.urlsafe_b64encode(hashlib.sha256(form.get("code_verifier", "").encode()).digest()).rstrip(b"=")
        if proof.decode() != self._challenge and form.get("refresh_token", "") != self._refresh:
            return JSONResponse({"error": "invalid_grant"}, 400)
        self.grants.append(form["grant_type"])
        access, self._refresh = f"access-token-{next(self._numbers)}", f"refresh-token-{next(self._numbers)}"
        self.accepted = {access}
        return JSONResponse(
            {"access_token": access, "refresh_token": self._refresh, "token_type": "Bearer", "expires_in": 3600}
        )


@asynccontextmanager
async def guarded_tickets(calls):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        guard = Guard(build(calls).streamable_http_app(), f"http://127.0.0.1:{listener.getsockname()[1]}")
        server = uvicorn.Server(uvicorn.Config(guard, log_config=None, timeout_graceful_shutdown=1, interface="asgi3"))
        serving = asyncio.create_task(server.serve([listener]))
        try:
            await until(lambda: server.started)
            yield guard
        finally:
            server.should_exit = True
            await serving
