import pytest
from hypothesis import settings

from brain.core.config import EncoderConfig, ModelConfig
from brain.core.home import Home
from brain.core.ports import no_progress
from brain.models.library import Library
from brain.store.store import open_store
from tests.support.fakes import ManualClock
from tests.support.mail import mail_servers as mail_servers
from tests.support.mail import post_office as post_office
from tests.support.model_server import ModelServer
from tests.support.rig import Rig
from tests.support.slack import BRAIN, Slack
from tests.support.tools import Tickets

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_real_credentials(monkeypatch):
    for name in ("SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "OPENAI_API_KEY", "ANTHROPIC_API_KEY", "OLLAMA_API_KEY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home", tmp_path / "models")


@pytest.fixture
async def store(tmp_path):
    async with open_store(tmp_path / "brain.db", ManualClock()) as opened:
        yield opened


@pytest.fixture
async def slack():
    async with Slack() as server:
        server.add_user("UNOOR", "Noor")
        server.add_user("UTHEO", "Theo")
        server.add_user("USAM", "Sam", is_restricted=True)
        server.add_user("UOLA", "Ola", team_id="TOTHER")
        server.add_channel("CENG", "eng", ["UNOOR", "UTHEO", BRAIN])
        server.add_channel("COPS", "ops", ["UNOOR", "UTHEO", BRAIN])
        server.add_channel("CHIRE", "hiring", ["UNOOR", BRAIN], is_private=True)
        server.add_dm("DNOOR", "UNOOR")
        server.add_dm("DTHEO", "UTHEO")
        yield server


@pytest.fixture
async def rig(home, slack):
    """On the Slack stand-in, and not yet started."""
    made = Rig(home, slack)
    yield made
    await made.stop()


@pytest.fixture
async def brain(rig):
    return await rig.start()


@pytest.fixture
async def alone(home):
    """With no Slack, and not yet started."""
    made = Rig(home)
    yield made
    await made.stop()


@pytest.fixture
async def model_server():
    async with ModelServer() as server:
        yield server


@pytest.fixture(scope="session")
def real_library():
    folder = Home.from_environment().models
    return Library(folder, offline=False, base=folder)


@pytest.fixture(scope="session")
def tiny_gguf(real_library):
    return real_library.model(ModelConfig(model="HuggingFaceTB/SmolLM2-135M-Instruct"), no_progress).path


@pytest.fixture(scope="session")
def real_encoder_folder(real_library):
    return real_library.encoder(EncoderConfig(), no_progress).path


@pytest.fixture
def tickets(monkeypatch):
    """Ask for it before a Brain is started."""
    app = Tickets()
    monkeypatch.setattr("brain.engine.engine.Apps", lambda tables, home: app)
    return app
