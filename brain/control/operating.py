"""The doctor and the service's installation, as views."""

from collections.abc import AsyncIterator, Awaitable, Callable

from brain.control.api import StatusView
from brain.control.builder import FindingView, UnitOptions, UnitView
from brain.control.socket import NotRunning, connect
from brain.core.config_file import load_config
from brain.core.home import Home
from brain.core.text import clean
from brain.ops.installing import install


async def doctor(
    home: Home, status: Callable[[], Awaitable[StatusView]], *, measure: bool
) -> AsyncIterator[FindingView]:
    from brain.ops.doctor.examination import Examination  # it imports nearly everything
    from brain.ops.doctor.finding import State

    try:
        running = await connect(home.socket) is not None
    except NotRunning:
        running = False
    async for found in Examination(home, status, running=running, timed=measure).findings():
        yield {
            "check": found.check,
            "state": found.state.value,
            "ok": found.state is not State.FAULT,
            "detail": clean(found.detail),
            "remedy": found.remedy and clean(found.remedy),
            "figures": found.figures,
        }


def install_service(home: Home, options: UnitOptions) -> UnitView:
    done = install(home, load_config(home.config), **vars(options))
    path = str(done.path) if done.path else None
    return {"path": path, "unit": done.unit, "account": done.account, "next": done.next, "warnings": done.warnings}
