"""What Brain takes from the environment. Imported late, as pydantic-settings costs a tenth of a second."""

from pathlib import Path

from pydantic_settings import BaseSettings, SettingsConfigDict

from brain.core.home import USUAL_HOME, USUAL_MODELS


class Environment(BaseSettings):
    model_config = SettingsConfigDict(env_ignore_empty=True, str_strip_whitespace=True)

    brain_home: Path = USUAL_HOME
    brain_models: Path = USUAL_MODELS
    slack_bot_token: str = ""
    slack_app_token: str = ""
