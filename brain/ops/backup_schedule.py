from brain.core.clock import Clock
from brain.core.config import Config
from brain.core.home import Home
from brain.store.store import Store


async def keep_backing_up(home: Home, config: Config, store: Store, clock: Clock) -> None:
    pass


async def backup_faults(store: Store) -> list[str]:
    return []
