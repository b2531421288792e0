import asyncio
import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pytest

from brain.control.guarded import Terms, remote_at, serving_guarded
from brain.core.errors import BrainError, StoreError


class Revoked(BrainError):
    pass


class Counter:
    def __init__(self):
        self.waiting, self.cancelled = asyncio.Event(), asyncio.Event()

    async def echo(self, *, call: Mapping[str, Any], seconds: float = 0) -> Any:
        return [call, seconds]

    async def fail(self, *, how: str) -> None:
        raise {"revoked": Revoked("It is revoked."), "store": StoreError("/srv/brain.db is full.")}[how]

    async def wait(self) -> None:
        self.waiting.set()
        try:
            await asyncio.Event().wait()
        finally:
            self.cancelled.set()

    async def unlisted(self) -> None:
        raise AssertionError


TERMS = Terms(frozenset({"echo", "fail", "wait"}), request_bytes=4096, errors=(Revoked,))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "s"


async def test_a_call_comes_back_with_its_result_or_with_an_error_of_an_agreed_class(path):
    async with serving_guarded(Counter(), path, TERMS):
        remote = remote_at(path, TERMS)
        assert await remote.echo(call={"a": [1, None]}, seconds=2) == [{"a": [1, None]}, 2]
        with pytest.raises(Revoked, match="It is revoked"):
            await remote.fail(how="revoked")
        for how in ("store", "a bug"):
            with pytest.raises(BrainError, match=r"^Brain hit a fault"):
                await remote.fail(how=how)
        with pytest.raises(BrainError, match="at most 4 KiB"):
            await remote.echo(call={"a": "x" * 1_000_000})


@pytest.mark.parametrize(
    ("line", "said"),
    [
        (b'{"call": "unlisted"}\n', "only these calls: echo, fail, wait"),
        (b'{"call": "echo", "with": {"call": 1}}\n', "not the arguments of echo"),
        (b'{"call": "wait", "with": {"self": 1}}\n', "not the arguments of wait"),
        (b"[" * 3000 + b"\n", "one line of JSON"),
        (b"x" * 5000 + b"\n", "at most 4 KiB"),
        (b"{", "No whole request"),
    ],
    ids=range(6),
)
async def test_a_bad_request_is_told_what_is_wrong(path, line, said):
    async with serving_guarded(Counter(), path, replace(TERMS, patience_seconds=0.5)):
        reader, writer = await asyncio.open_unix_connection(path)
        writer.write(line)
        assert said in json.loads(await reader.readline())["error"]
        writer.close()


async def test_hanging_up_cancels_the_call_and_until_then_it_counts_against_the_connections(path):
    counter = Counter()
    async with serving_guarded(counter, path, replace(TERMS, connections=1)):
        remote = remote_at(path, TERMS)
        waiting = asyncio.create_task(remote.wait())
        await counter.waiting.wait()
        with pytest.raises(BrainError, match="as many connections"):
            await remote.echo(call={})
        waiting.cancel()
        await counter.cancelled.wait()
