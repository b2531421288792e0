from brain.core.config import Config
from brain.core.home import Home


def apply_network(config: Config, home: Home) -> None:
    pass
