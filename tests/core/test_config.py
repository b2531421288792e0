import stat

import pytest

from brain.core.config import DEFAULT_MODEL, ModelConfig
from brain.core.config_file import agent_settings, load_config, model_settings, start_in_shadow
from brain.core.errors import BrainError, ConfigError
from brain.core.home import SlackTokens

WHOLE = """
[slack]
api_url = "https://slack.com/api/"

[triage]
grace_seconds = 45

[models.main]
provider = "openai"
model = "Qwen3-32b"
url = "http://gpu-box:8000/v1"

[mcp.Tickets]
command = "ticket-server"

[[agents]]
name = "Birch"
"""
OLLAMA = "[models.main]\nprovider = 'ollama'\nmodel = 'm'\n"


@pytest.fixture
def load(tmp_path):
    def from_content(content):
        (tmp_path / "config.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_config(tmp_path / "config.toml")

    return from_content


def test_a_missing_config_is_all_defaults(tmp_path):
    main = load_config(tmp_path / "none.toml").models.main
    assert (main.provider, main.model) == ("llama-cpp", DEFAULT_MODEL)


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + WHOLE.replace("\n", "\r\n\r\n").encode(),
        WHOLE.replace("\n", "\r").encode(),
        WHOLE.encode("utf-16"),
        WHOLE.replace(" = ", "\xa0= "),
        ("# café\n" + WHOLE).encode("cp1252"),
        WHOLE.replace("[models.main]", "[Models.Main]").replace("api_url", "API-URL").replace("openai", " OpenAI"),
    ],
    ids=range(6),
)
def test_a_config_reads_the_same_however_it_was_saved(load, saved):
    assert load(saved) == load(WHOLE)


def test_every_setting_has_an_effect(load):
    assert load(WHOLE).without_effect() == []


@pytest.mark.parametrize(
    ("content", "sentence"),
    [
        (
            "[models.main]\nprovidr = 'ollama'",
            "models.main.providr is not a setting; did you mean models.main.provider?",
        ),
        ("[slak]\napi_url = 'http://x'", "slak is not a setting; did you mean slack?"),
        ("[slack]\noffline = true", "slack.offline is not a setting; did you mean offline?"),
        ("[triage]\nmode = 'loud'", "triage.mode should be off, mentions, shadow, reserved or eager"),
        ("[triage]\nmode = false", "triage.mode should be off, mentions"),
        ("[triage]\nposts_an_hour = -1", "triage.posts_an_hour should be greater than or equal to 0"),
        ("[triage]\nposts_an_hour = true", "triage.posts_an_hour should be a number"),
        ("[triage]\nquiet_hours = '25:00-07:00'", "triage.quiet_hours should be two different times of day"),
        ("[triage]\ntimezone = '../etc/passwd'", "triage.timezone should name a time zone"),
        ("[triage]\nemoji = ['tada, clap']", "triage.emoji should list each emoji by itself"),
        ("[triage.channels.ops]\nmod = 'off'", "triage.channels.ops.mod is not a setting; did you mean mode?"),
        ("[triage.channels]\nops = 'off'", "triage.channels.ops should be a table"),
        ("zebra = 1", "zebra is not a setting; remove it."),
        ("[models.main]\nprovider = 'gpt'", "should be 'llama-cpp', 'ollama', 'openai' or 'anthropic'"),
        ("[models.main]\nprovider = 'ollama'", "models.main needs model ="),
        ("[models.main]\nurl = 'http://x'", "has a url, so it needs provider ="),
        ("[slack]\napi_url = 'slack.com'", "slack.api_url should be an address that starts with http"),
        (OLLAMA + "url = []", "models.main should have from 1 to 32 addresses in its url"),
        (OLLAMA + f"url = {[f'http://box{n}' for n in range(33)]}", "from 1 to 32 addresses"),
        (OLLAMA + "url = ['http://a', 'b:11434']", "models.main.url should be an address that starts with http"),
        (OLLAMA + "url = ['http://a', 7]", "models.main.url should be a valid string"),
        (OLLAMA + "url = 'http://a'\nurls = ['http://b']", "has both url and urls"),
        (OLLAMA + "fallback = 'gpt'", "models.main.fallback should be a table"),
        ("[models.main.fallback]\nprovidr = 'openai'", "fallback.providr is not a setting; did you mean provider?"),
        ("[models.main.fallback.fallback]", "there can be only one"),
        ("[models.main]\nlocal = false", "cannot have local = false"),
        ("[models]\nlocal_only = ['#']", "models.local_only should name each room"),
        ("[models]\nlocal_only = true", "models.local_only should be a list"),
        ("[models.main]\nlocal_only = ['#legal']", "did you mean models."),
        ("slack = 3", "slack should be a table"),
        ("offline = true\nOffline = false", "offline is set twice"),
        ("\n[slack\n", "line 2"),
        pytest.param("#" * 300_000, "over 256,000 bytes", id="huge"),
        pytest.param("a = " + "[" * 5000, "not valid TOML", id="deep"),
    ],
)
def test_a_bad_config_gets_one_sentence_with_the_cause(load, content, sentence):
    with pytest.raises(ConfigError) as raised:
        load(content)
    assert sentence in str(raised.value) and "config.toml" in str(raised.value) and "\n" not in str(raised.value)


def test_tokens_are_stored_for_the_owner_alone_and_the_environment_beats_them(home, monkeypatch):
    assert home.slack_tokens() is None
    home.store_slack_tokens(SlackTokens("xoxb-1", "xapp-1"))
    assert (stat.S_IMODE(home.secrets.stat().st_mode), stat.S_IMODE(home.path.stat().st_mode)) == (0o600, 0o700)
    monkeypatch.setenv("SLACK_BOT_TOKEN", " xoxb-2\n")
    assert home.slack_tokens() == SlackTokens("xoxb-2", "xapp-1")
    assert "xoxb" not in repr(home.slack_tokens())


def test_a_secrets_file_edited_by_hand_is_read(home):
    home.create()
    home.secrets.write_bytes(
        b'\xef\xbb\xbf# ours\r\nexport slack_bot_token = "xoxb-1"\r\n\r\nSLACK_APP_TOKEN=xapp-1 \r\n'
    )
    assert home.slack_tokens() == SlackTokens("xoxb-1", "xapp-1")


@pytest.mark.parametrize(
    ("bot", "app", "cause"),
    [
        ("xapp-1", "xoxb-1", "swapped"),
        ("xoxb-1", "", "SLACK_APP_TOKEN is missing"),
        ("xoxp-1", "xapp-1", "starts with xoxb-"),
    ],
)
def test_tokens_of_the_wrong_shape_are_named(bot, app, cause):
    with pytest.raises(ConfigError, match=cause):
        SlackTokens(bot, app)


def test_a_home_has_one_service_at_a_time(home):
    with home.service_lock(), pytest.raises(BrainError, match="already running"), home.service_lock():
        pass
    with home.service_lock():
        assert (home.path / "service.lock").read_text().isdigit()


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('[[documents.folders]]\nscope = "operator"', "documents.folders.path is missing"),
        ('[[documents.folders]]\npath = "a"\nscope = "everyone"', 'should be "organisation", "#channel"'),
        ('[[documents.folders]]\npath = "a"\nscop = "operator"', "did you mean documents.folders.scope"),
        ('[documents.folders]\npath = "a"', r"write it as \[\[documents.folders\]\]"),
        ('[[documents.folders]]\npath = "a"\n[[documents.folders]]\npath = "a/"', "lists a folder twice"),
        ("[memory.retention]\nrandom = true", "memory.retention.random should be a number of days"),
    ],
)
def test_a_bad_folder_or_retention_is_named(tmp_path, text, complaint):
    (tmp_path / "config.toml").write_text(text)
    with pytest.raises(ConfigError, match=complaint):
        load_config(tmp_path / "config.toml")


def test_a_folder_is_the_operators_alone_until_it_is_given_a_scope(tmp_path):
    (tmp_path / "config.toml").write_text(
        '[[Documents.Folders]]\nPath = "a"\n[[Documents.Folders]]\npath = "b"\nScope = "Organization"'
    )
    assert [folder.scope for folder in load_config(tmp_path / "config.toml").documents.folders] == [
        "operator",
        "organisation",
    ]


def test_triage_settings_read_the_same_in_any_letter_case(load):
    written = (
        '[Triage]\nMode = " Mentions-Only"\nemoji = [":Tada:"]\n[Triage.Channels."#Ops"]\nTimeZone = "europe/berlin"'
    )
    triage = load(written).triage
    assert (triage.mode, triage.emoji, triage.channels["#Ops"].timezone) == ("mentions", ("tada",), "Europe/Berlin")


@pytest.mark.parametrize(
    "saved",
    [
        "",
        WHOLE,
        "\ufeff# mine\r\n[Triage]\r\nposts_an_hour = 3",
        "[triage.channels.ops]\nmode = 'eager'\n[slack]\nhistory_days = 3",
        "triage = { grace_seconds = 5 }",
        "triage.grace_seconds = 5\n[slack]\nhistory_days = 3",
        "[triage.channels.a]\nmode = 'off'\n[slack]\nhistory_days = 3\n[triage.channels.b]\nmode = 'off'",
    ],
)
def test_starting_in_shadow_changes_that_and_nothing_else(load, tmp_path, saved):
    before, path = load(saved), tmp_path / "config.toml"
    assert start_in_shadow(path)
    expected = before.model_dump()
    expected["triage"]["mode"] = "shadow"
    assert load_config(path).model_dump() == expected
    assert ("# mine" in path.read_text()) is ("# mine" in saved)


def test_a_mode_that_the_operator_chose_is_left_alone(load, tmp_path):
    load("[triage]\nmode = 'reserved'")
    assert not start_in_shadow(tmp_path / "config.toml")
    assert load_config(tmp_path / "config.toml").triage.mode == "reserved"


@pytest.mark.parametrize(
    "url", ["['http://a:1', ' http://b:1', 'http://A:1/']", "'http://a:1,http://b:1'", "'http://a:1, http://b:1'"]
)
def test_url_may_list_servers_and_stays_one_address_for_programs(load, url):
    main = load(f"{OLLAMA}URL = {url}\nparallel = 2").models.main
    assert (main.url, main.urls, main.slots) == ("http://a:1", ("http://a:1", "http://b:1"), 4)
    assert ModelConfig.model_validate(main.model_dump()) == main
    assert main.model_copy(update={"url": "http://c"}).urls == ("http://c",)


def test_an_agents_model_by_name_has_the_main_ones_servers_but_not_its_fallback(load):
    main = load(OLLAMA + "url = ['http://a', 'http://b']\n[models.main.Fallback]\nModel = 'x.gguf'").models.main
    its = agent_settings({"name": "Ada", "model": "other"}, main).model
    assert (its.urls, its.fallback, main.fallback.model) == (main.urls, None, "x.gguf")


@pytest.mark.parametrize(
    ("settings", "is_local"),
    [
        ({"provider": "llama-cpp"}, True),
        ({"provider": "ollama"}, True),
        ({"provider": "ollama", "model": "gpt-oss:120b-cloud", "local": True}, False),
        ({}, False),
        ({"provider": "anthropic", "url": "http://10.0.0.2"}, False),
        ({"url": ["http://10.1.2.3", "http://[fd00::1]:8", "http://gpu-box:8000", "https://GPU.corp.internal"]}, True),
        ({"url": ["http://10.1.2.3", "https://llm.example.com"]}, False),
        ({"url": "http://172.32.0.1"}, False),
        ({"url": "http://134744072"}, False),
        ({"url": "http://localhost@example.com"}, False),
        ({"url": "http://10.0.0.1.example.com"}, False),
        ({"url": "https://llm.example.com", "local": True}, True),
        ({"url": "http://localhost:4000", "local": False}, False),
    ],
)
def test_a_model_is_local_only_where_that_is_plain_or_the_operator_says_so(settings, is_local):
    assert ModelConfig(**{"provider": "openai", "model": "m"} | settings).is_local is is_local


@pytest.mark.parametrize("provider", ["openai", "ollama"])
def test_a_server_that_the_file_calls_remote_stays_so_under_another_model(provider):
    in_file = ModelConfig(provider="openai", model="m", url=["http://relay/v1", "http://b/v1"], local=False)
    assert not model_settings({"provider": provider, "model": "n", "url": "http://relay/v1"}, in_file).is_local
