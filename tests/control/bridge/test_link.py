import asyncio
from contextlib import asynccontextmanager, nullcontext

import pytest

from brain.control.bridge import link as linking
from brain.control.bridge.link import Link
from brain.control.bridge.terms import WAIT_TOOL, credential_in, socket_of
from brain.control.door_api import BadCredential
from brain.core.errors import BrainError, OutcomeUnknown
from tests.support.bridge import GOOD, OTHER, StandInDoor
from tests.support.loopback import until


@asynccontextmanager
async def cut_off(home, link, name, arguments):
    """A call that the service has received when it stops, and the service that follows."""
    first, second = StandInDoor(), StandInDoor()
    first.open.clear()
    async with first.at(home):
        await link.tools(credential=GOOD)
        call = asyncio.create_task(link.call(credential=GOOD, name=name, arguments=arguments))
        await until(lambda: first.calls)
    async with second.at(home):
        yield call, second


async def test_a_write_in_doubt_says_so_and_is_not_sent_again(home):
    link = Link(socket_of(home))
    async with cut_off(home, link, "reply", {"text": "Hi"}) as (call, second):
        with pytest.raises(OutcomeUnknown, match="not sent again"):
            await call
        assert second.calls == []
        assert not (await link.call(credential=GOOD, name="reply", arguments={}))["failed"]


@pytest.mark.parametrize("name", [WAIT_TOOL, "read"])
async def test_a_wait_or_a_read_goes_on_across_a_restart(home, name):
    async with cut_off(home, Link(socket_of(home)), name, {"seconds": 50}) as (call, second):
        assert await call == {"text": f"{name} as 1", "failed": False}
        assert len(second.calls) == 1 and second.was_put_back == (name == WAIT_TOOL)


async def test_a_wait_that_began_with_no_service_moves_to_it_when_it_starts(home):
    own, service = StandInDoor(), StandInDoor()
    own.open.clear()
    link = Link(socket_of(home), lambda: nullcontext(own))
    wait = asyncio.create_task(link.call(credential=GOOD, name=WAIT_TOOL, arguments={"seconds": 50}))
    await until(lambda: own.calls)
    async with service.at(home):
        assert not (await wait)["failed"]
    assert own.tidied == [WAIT_TOOL] and len(service.calls) == 1


async def test_with_no_service_and_no_home_a_call_says_that_nothing_was_done(home, monkeypatch):
    monkeypatch.setattr(linking, "RESTART_SECONDS", 0)
    with pytest.raises(BrainError, match="nothing was done"):
        await Link(socket_of(home)).call(credential=GOOD, name="reply", arguments={})


@pytest.mark.parametrize(
    "saved",
    [
        f"\n {GOOD} \r\n\r\n".encode("utf-8-sig"),
        f"{GOOD}\r\n".encode("utf-16"),
        f'export BRAIN_CREDENTIAL="{GOOD}"\n'.encode(),
        f'{{"id": 1, "secret": "{GOOD}"}}'.encode(),
    ],
)
def test_a_credential_is_read_as_people_save_it(tmp_path, saved):
    (file := tmp_path / "credential").write_bytes(saved)
    assert credential_in(file) == GOOD


@pytest.mark.parametrize(("text", "cause"), [("", "holds no credential"), (f"{GOOD}\n{OTHER}", "several")])
def test_a_file_without_exactly_one_credential_is_named(tmp_path, text, cause):
    (file := tmp_path / "credential").write_text(text)
    with pytest.raises(BadCredential, match=cause):
        credential_in(file)


def test_a_credential_given_as_a_files_name_is_not_repeated(tmp_path):
    with pytest.raises(BadCredential, match="not a file's name") as refusal:
        credential_in(tmp_path / GOOD)
    assert GOOD not in str(refusal.value)
