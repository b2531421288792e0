"""Slack behind TLS with a private CA, through a proxy."""

import re
from contextlib import asynccontextmanager

import pytest

from brain.core.config import Config, SlackConfig
from brain.core.errors import TryLater
from brain.core.home import SlackTokens
from brain.core.network import apply_network
from brain.core.values import Attachment, SharedFile
from brain.surfaces.slack.api import SlackApi
from brain.surfaces.slack.files import Files
from brain.surfaces.slack.socket import Connection
from tests.models.test_library import ModelHub
from tests.support.checkpoints import tiny_bert
from tests.support.loopback import closed_port_url, until
from tests.support.network import NO_PROXIES, Authority, Proxy, Witness, behind_tls, port_of
from tests.support.process import Command
from tests.support.slack import APP_TOKEN, BOT_TOKEN, BRAIN

TOKENS = {"SLACK_BOT_TOKEN": BOT_TOKEN, "SLACK_APP_TOKEN": APP_TOKEN}
LOGIN = "brain:hunter2"


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path / "ca")


@pytest.fixture
async def proxy(slack, authority):
    slack.url = await behind_tls(slack, authority)
    async with Proxy(port_of(slack.url), login=LOGIN) as made:
        made.with_login = made.url.replace("//", f"//{LOGIN}@")
        yield made


@pytest.fixture
def api_with(home, slack, monkeypatch):
    for name in NO_PROXIES:
        monkeypatch.delenv(name, raising=False)

    @asynccontextmanager
    async def opened(**network):
        apply_network(Config.model_validate({"network": network}), home)
        api = SlackApi(SlackConfig(api_url=slack.api_url), SlackTokens(BOT_TOKEN, APP_TOKEN))
        try:
            yield api
        finally:
            await api.close()

    yield opened
    apply_network(Config(), home)


@pytest.mark.parametrize("given_by", ["config", "environment"])
async def test_a_question_is_answered_and_a_file_read(home, slack, proxy, authority, model_server, given_by):
    network = f'[network]\nproxy = "{proxy.with_login}"\nca_file = "{authority.file}"\n'
    model_url = await behind_tls(model_server, authority)
    variables = {"https_proxy": proxy.with_login, "SSL_CERT_FILE": str(authority.file)}
    variables["no_proxy"] = model_url.removeprefix("https://")
    brain = Command(home, **TOKENS | NO_PROXIES | (variables if given_by == "environment" else {}))
    brain.configure(
        f'offline = true\n{network * (given_by == "config")}[slack]\napi_url = "{slack.api_url}"\n'
        f'[models.encoder]\nmodel = "mine"\n[models.main]\nprovider = "openai"\nmodel = "m"\nurl = "{model_url}/v1"'
    )
    for name, content in tiny_bert().items():
        (home.path / "mine" / name).parent.mkdir(parents=True, exist_ok=True)
        (home.path / "mine" / name).write_bytes(content)
    async with brain.service():
        await until(lambda: slack.sockets, 60)
        await slack.share("CENG", "UNOOR", "plan.txt", b"The launch is on Friday.")
        ts = await slack.say("CENG", "UNOOR", f"<@{BRAIN}> write a haiku")
        await until(lambda: [each for each in slack.replies("CENG", ts) if "here you are" in each["text"]], 60)

        async def has_read_it():
            return (await brain("status", "--json")).out.count('"documents": 1')

        await until(has_read_it, 60)
        await proxy.__aexit__()
        await until(lambda: not slack.sockets)  # so the socket did go through it
    assert set(proxy.asked) == {port_of(slack.url)} and BOT_TOKEN.encode() not in proxy.carried
    assert not [path for path in (home.log, home.database, home.path / "stderr.txt") if b"hunter2" in path.read_bytes()]


async def test_files_go_up_and_come_down_through_it(slack, proxy, authority, api_with):
    content = bytes(range(256)) * 1000
    async with api_with(proxy=proxy.with_login, ca_file=str(authority.file)) as api:
        files = Files(api, SlackConfig(api_url=slack.api_url))
        await files.share("CENG", "", Attachment("a.bin", content))
        (id_,) = slack.files
        assert await files.fetch(SharedFile(id=id_, name="a.bin"), 10**6) == content
    assert len(proxy.carried) > 2 * len(content)


async def test_no_proxy_exempts_slack(slack, proxy, authority, api_with, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "localhost")
    async with api_with(proxy=proxy.with_login, ca_file=str(authority.file)) as api:
        assert (await api.call("auth.test"))["team"] == "Larkspur" and proxy.asked == []


@pytest.mark.parametrize(
    ("fault", "complaint"),
    [
        ("no CA", "The certificate of localhost is not trusted .* network.ca_file"),
        ("wrong login", "The proxy wants a login"),
        ("forbidden", r"The proxy would not connect to localhost \(HTTP 403\)"),
        ("down", "Could not reach the proxy at 127.0.0.1"),
    ],
)
async def test_what_is_in_the_way_is_named_and_a_post_is_in_no_doubt(
    slack, proxy, authority, api_with, fault, complaint
):
    address = {"wrong login": proxy.with_login.replace("brain:", "x:"), "down": closed_port_url()}
    if fault == "forbidden":
        proxy.ports.clear()
    ca_file = "" if fault == "no CA" else str(authority.file)
    async with api_with(proxy=address.get(fault, proxy.with_login), ca_file=ca_file) as api:
        files = Files(api, SlackConfig(api_url=slack.api_url))
        for attempt in (
            api.call("chat.postMessage", channel="CENG", text="hello"),
            files.fetch(SharedFile(id="F1", name="a", url=f"{slack.url}/files/F1"), 100),
            Connection(api, APP_TOKEN, slack.url.replace("http", "ws") + "/link", 1, None, None).run(),
        ):
            with pytest.raises(TryLater, match=complaint) as raised:
                await attempt
            assert "hunter2" not in str(raised.value)
    assert slack.calls == []


async def test_offline_the_socket_may_be_on_the_apis_own_host_and_on_no_stranger(home, slack):
    brain = Command(home, **TOKENS | NO_PROXIES)
    brain.configure(f'offline = true\n[slack]\napi_url = "{slack.api_url}"')
    async with Witness() as elsewhere:
        slack.url = elsewhere.url
        assert (await brain("init")).code == 0
        slack.url = elsewhere.url.replace("127.0.0.1", "127.0.0.2")  # `init` only asks for the address
        refused = await brain("init")
    assert refused.code == 1 and re.search(r'add "127\.0\.0\.2:\d+" to network\.allow', refused.err)


async def test_the_hub_takes_the_same_proxy_and_ca(home, proxy, authority):
    async with ModelHub() as hub:
        proxy.ports.add(port_of(url := await behind_tls(hub, authority)))
        hub.repos["acme/bert"] = tiny_bert()
        brain = Command(home, HF_ENDPOINT=url, **NO_PROXIES)
        settings = (
            '[models]\nmain.model = "acme/model"\nencoder.model = "acme/bert"\nreader.enabled = false\n'
            f'[network]\nproxy = "{proxy.with_login}"\n'
        )
        brain.configure(settings)
        assert "set network.ca_file" in (await brain("models", "pull")).err
        brain.configure(f'{settings}ca_file = "{authority.file}"')
        assert [each["state"] for each in (await brain("models", "pull", "--json")).objects] == ["on disk"] * 2
    assert len(proxy.carried) > 2_000_000
