"""`offline = true`. The guard stays in a process for good, so each test has a process of its own."""

import json
import sys

import pytest
from cryptography.hazmat.primitives.serialization import Encoding

from brain.core.config import Config
from brain.core.config_file import load_config
from brain.core.endpoints import Endpoint, named_in
from brain.core.errors import ConfigError
from brain.core.network import listed_endpoints
from tests.support.mcp_http import guarded_tickets
from tests.support.network import NO_PROXIES, Authority, Proxy, Witness, behind_tls, port_of
from tests.support.process import Command

# Names end in .test, and a resolver of the script's own answers for them, so nothing leaves loopback.
SCRIPT = """
import _socket, asyncio, json, socket, sys, urllib.parse, urllib.request
looked_up, real = [], _socket.getaddrinfo
def resolver(host, *rest):
    name = host.decode() if isinstance(host, bytes) else host
    looked_up.append(name)
    return real("127.0.0.1" if name.endswith(".test") else host, *rest)
_socket.getaddrinfo = resolver

import httpx  # one library before the guard, and the others after it
from brain.core.config_file import load_config
from brain.core.egress import refusal_in
from brain.core.home import Home
from brain.core.network import apply_network
from brain.core.trust import tls_context
home = Home.from_environment()
for _ in range(2):
    apply_network(load_config(home.config), home)
import aiohttp, httpx2

async def by_aiohttp(url):
    async with aiohttp.ClientSession(trust_env=True) as session, session.get(url, ssl=tls_context()):
        pass
async def by_async_httpx(url):
    async with httpx2.AsyncClient(follow_redirects=True) as client:
        await client.get(url)
def where(url):
    return urllib.parse.urlsplit(url).hostname, urllib.parse.urlsplit(url).port
clients = {
    "httpx": lambda url: httpx.get(url, follow_redirects=True),
    "httpx2": lambda url: asyncio.run(by_async_httpx(url)),
    "aiohttp": lambda url: asyncio.run(by_aiohttp(url)),
    "urllib": urllib.request.urlopen,
    "tcp": lambda url: socket.create_connection(where(url)).close(),
    "udp": lambda url: socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", socket.getaddrinfo(*where(url), 2)[0][4]),
}
for url in sys.argv[2:]:
    outcomes = {}
    for name in sys.argv[1].split():
        try:
            clients[name](url)
            outcomes[name] = "reached"
        except Exception as error:
            outcomes[name] = str(refusal_in(error) or error)
    print(json.dumps(outcomes))
print(json.dumps(looked_up))
"""
HTTP = "httpx httpx2 aiohttp urllib"


@pytest.fixture
def python(home):
    return Command(home, (sys.executable, "-c", SCRIPT), **NO_PROXIES)


def outcomes(result):
    return [set(each.values()) for each in result.objects[:-1]]


def refusal(endpoint):
    return {
        f"offline = true forbids connecting to {endpoint}; "
        f'if that is meant, add "{endpoint}" to network.allow in config.toml, and restart Brain.'
    }


def lets_through(settings, host, port):
    return any(each.covers(host, port) for each in listed_endpoints(Config.model_validate(settings)))


async def test_every_library_reaches_what_is_listed_and_nothing_else(python):
    async with Witness() as listed, Witness() as other:
        python.configure(f'offline = true\n[network]\nallow = ["{listed.url}"]')
        result = await python(f"{HTTP} tcp udp", listed.url, other.url)
        assert outcomes(result) == [{"reached"}, refusal(other.url.removeprefix("http://"))]
        assert len(listed.heard) == 4 and other.heard == []

        python.configure("")
        assert outcomes(await python(HTTP, other.url)) == [{"reached"}]


async def test_a_listed_name_is_reached_on_its_port_and_no_other_name_is_even_looked_up(python):
    async with Witness() as listed, Witness() as other:
        here, there = port_of(listed.url), port_of(other.url)
        python.configure(f'offline = true\n[mcp.a]\nURL = "http://GPU.test:{here}/mcp"')
        urls = (f"http://gpu.test:{here}", f"http://else.test:{here}", f"http://gpu.test:{there}", other.url)
        result = await python(f"{HTTP} tcp udp", *urls)
    assert outcomes(result) == [{"reached"}, *(refusal(url.removeprefix("http://")) for url in urls[1:])]
    assert "gpu.test" in result.objects[-1] and "else.test" not in result.objects[-1] and other.heard == []


@pytest.mark.parametrize("proxied", [False, True])
async def test_a_redirect_or_a_proxy_is_no_way_round(python, tmp_path, proxied):
    authority = Authority(tmp_path / "ca")
    async with Witness() as other, Witness(redirect=other.url) as leading, Witness() as listed:
        secure = await behind_tls(listed, authority)
        other_secure = (await behind_tls(other, authority)).replace("localhost", "127.0.0.1")
        python.configure(
            f'offline = true\n[network]\nallow = ["{leading.url}", "{secure}"]\nca_file = "{authority.file}"'
        )
        async with Proxy(*map(port_of, (leading.url, secure, other.url, other_secure))) as proxy:
            through = {"http_proxy": proxy.url, "https_proxy": proxy.url} if proxied else {}
            result = await python(HTTP, secure, f"{leading.url}/on", other_secure, **through)
    assert outcomes(result) == [{"reached"}, *(refusal(url.partition("//")[2]) for url in (other.url, other_secure))]
    assert len(leading.heard) == 4 and other.heard == []
    assert set(proxy.asked) == ({port_of(secure), port_of(leading.url)} if proxied else set())


@pytest.mark.parametrize(
    ("settings", "host", "port", "expected"),
    [
        ({}, "slack.com", 443, True),
        ({}, "wss-primary.slack.com", 443, True),
        ({}, "notslack.com", 443, False),
        ({}, "huggingface.co", 443, False),
        ({}, "127.0.0.1", 11434, False),
        ({"slack": {"api_url": "https://gate.test/api/"}}, "slack.com", 443, False),
        ({"slack": {"file_hosts": ["Files.test"]}}, "files.test", 443, True),
        ({"models": {"main": {"provider": "openai", "model": "m"}}}, "api.openai.com", 443, False),
        ({"models": {"main": {"provider": "anthropic", "model": "m"}}}, "api.anthropic.com", 443, False),
        ({"models": {"main": {"provider": "ollama", "model": "m"}}}, "127.0.0.1", 11434, True),
        ({"models": {"triage": {"provider": "openai", "model": "m", "url": "http://g/v1"}}}, "g", 80, True),
        ({"agents": [{"name": "A", "model": {"Url": "http://localhost:81"}}]}, "::1", 81, True),
        ({"agents": [{"name": "A", "model": {"url": "http://a:1, http://b:2"}}]}, "b", 2, True),
        (
            {"models": {"main": {"fallback": {"provider": "openai", "model": "m", "url": ["http://a", "http://b"]}}}},
            "b",
            80,
            True,
        ),
        ({"agents": [{"name": "A", "icon": "https://pictures.test/a.png"}]}, "pictures.test", 443, False),
        ({"mcp": {"a": {"preset": "github"}}}, "api.githubcopilot.com", 443, False),
        ({"mcp": {"a": {"command": "x", "env": {"DATA_URL": "http://data.test"}}}}, "data.test", 80, False),
        ({"mcp": {"env": {"url": "http://app.test"}, "b": {"url": "http://["}}}, "app.test", 80, True),
        ({"network": {"proxy": "me:secret@gate.test:3128"}}, "gate.test", 3128, True),
        ({"network": {"allow": " Wiki.Test. "}}, "wiki.test", 8443, True),
        ({"network": {"allow": [".corp.test"]}}, "a.b.corp.test", 1, True),
        ({"network": {"allow": ["*.corp.test:443"]}}, "a.corp.test", 80, False),
        ({"network": {"allow": ["192.0.2.0/24"]}}, "::ffff:192.0.2.7", 1, True),
        ({"network": {"allow": ["192.0.2.0/24"]}}, "198.51.100.7", 1, False),
        ({"network": {"allow": ["[2001:DB8::1]:80"]}}, "2001:db8:0::1", 80, True),
        ({"network": {"allow": ["bücher.test"]}}, "xn--bcher-kva.test", 80, True),
    ],
)
def test_what_counts_as_listed(settings, host, port, expected):
    assert lets_through(settings, host, port) is expected


def test_lists_of_servers_and_fallbacks_count():
    model = {"url": ["http://a:1", "http://b:2"], "urls": ("http://c:3",), "fallback": {"url": "https://d"}}
    assert set(map(str, named_in({"main": model}))) == {"a:1", "b:2", "c:3", "d:443"}
    assert str(Endpoint.written("wss://[::1]/link?ticket=1")) == "[::1]:443"


@pytest.mark.parametrize(
    "line",
    [
        *(f"allow = [{json.dumps(each)}]" for each in ("", "*", "a, b", "a:port", "a:0", "10.0.0.0/99", "http://")),
        'proxy = "socks5://me:hunter2@gate:1080"',
        'proxy = "http://me:hunter2@gate:port"',
    ],
)
def test_a_mistyped_setting_is_named_without_its_password(home, line):
    Command(home).configure(f"[network]\n{line}")
    with pytest.raises(ConfigError, match=f"network.{line.split()[0]} should") as raised:
        load_config(home.config)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("saved_as", ["bom and crlf", "utf-16", "der", "REQUESTS_CA_BUNDLE"])
async def test_a_private_ca_is_trusted_beside_the_systems_however_it_was_saved(python, tmp_path, saved_as):
    private, system, unknown = (Authority(tmp_path / name) for name in ("private", "system", "unknown"))
    text = f"Our CA, für alle\n\n{private.file.read_text()}".replace("\n", "\r\n")
    saved = {"bom and crlf": text.encode("utf-8-sig"), "utf-16": text.encode("utf-16")}
    python.configure("" if saved_as.isupper() else '[network]\nca_file = "ours.crt"')
    (python.home.path / "ours.crt").write_bytes(saved.get(saved_as) or private.certificate.public_bytes(Encoding.DER))
    variables = {"SSL_CERT_FILE": str(system.file)} | ({saved_as: str(private.file)} if saved_as.isupper() else {})
    async with Witness() as server:
        urls = [await behind_tls(server, each) for each in (private, system, unknown)]
        ours, theirs, strangers = outcomes(await python(HTTP, *urls, **variables))
    assert ours == theirs == {"reached"} and all("CERTIFICATE_VERIFY_FAILED" in each for each in strangers)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (None, "Could not read"),
        (b"", "holds no whole certificate"),
        (b"-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----", "holds no whole certificate"),
        pytest.param(bytes(2_000_001), "is over 2,000,000 bytes", id="huge"),
    ],
)
async def test_a_ca_file_that_is_none_is_an_error_that_names_it(home, content, complaint):
    brain = Command(home)
    brain.configure('[network]\nca_file = "ours.crt"')
    if content is not None:
        (home.path / "ours.crt").write_bytes(content)
    result = await brain("models", "list")
    assert result.code == 1 and complaint in result.err and "ours.crt" in result.err and "network.ca_file" in result.err


async def test_an_app_that_the_file_names_still_works(home):
    brain = Command(home, **NO_PROXIES)
    async with guarded_tickets([]) as server:
        server.accepted.add("letmein")
        brain.configure(f'offline = true\n[mcp.tickets]\nurl = "{server.url}/mcp"\ntoken = "letmein"')
        tools = (await brain("tools", "list", "--json")).objects
    assert [tool for tool in tools if "tickets" in tool["name"]]


@pytest.mark.parametrize("provider", ["openai", "anthropic", "ollama"])
async def test_a_model_chosen_at_run_time_must_be_on_a_listed_server(home, model_server, provider):
    brain, url = Command(home, **NO_PROXIES), model_server.url + "/v1" * (provider == "openai")
    brain.configure("offline = true")
    refused = await brain("models", "use", "m", "--provider", provider, "--url", url)
    (sentence,) = refusal(model_server.url.removeprefix("http://"))
    assert refused.code == 1 and sentence in refused.err and not model_server.requests

    brain.configure(f'offline = true\n[network]\nallow = ["localhost:{port_of(url)}"]')
    assert (await brain("models", "use", "m", "--provider", provider, "--url", url)).code == 0 and model_server.requests
