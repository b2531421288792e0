"""A quick, seeded run of each fuzzing target, and what longer runs have found."""

import random
import zipfile

import pytest

from brain.surfaces.slack.archive import Damaged, json_files
from tests.support import fuzzing


def seeded(count):
    chance = random.Random(1)
    return [chance.randbytes(200) for _ in range(count)]


@pytest.fixture
async def parts(rig):
    async with rig.assembled() as assembled:
        await assembled.slack.link.identify()
        yield assembled


def test_any_markdown_becomes_messages_that_fit_and_ping_nobody():
    for data in seeded(80):
        fuzzing.markdown(data)


def test_any_model_output_is_a_reply_or_a_call_or_a_fault_to_tell_the_model():
    for data in seeded(500):
        fuzzing.model_output(data)


def test_any_export_is_read_or_refused_plainly(tmp_path):
    for data in seeded(200):
        fuzzing.export(data, tmp_path)


async def test_no_event_makes_intake_fail(parts):
    for data in seeded(300):
        await fuzzing.event(data, parts)


@pytest.mark.parametrize(
    "event",
    [
        {"type": "pin_added", "channel": "C\ud83d"},
        {"type": "reaction_added", "user": "UNOOR", "reaction": "x", "item": {"channel": "\ud83d", "ts": "1.2"}},
        {"type": "file_unshared", "file_id": "F1", "channel_id": "\ud83d"},
        {"type": "channel_id_changed", "old_channel_id": "COLD", "new_channel_id": "C\ud83d"},
        {"type": "member_joined_channel", "channel": "CENG", "user": "U\ud83d"},
    ],
)
async def test_half_a_character_in_an_id_does_not_make_intake_fail(parts, event):
    await fuzzing.check_event({"type": "event_callback", "event": event}, parts)


@pytest.mark.parametrize("compression", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_damaged_file_in_a_zip_is_named_as_such_however_it_was_compressed(tmp_path, compression):
    with zipfile.ZipFile(path := tmp_path / "export.zip", "w", compression) as archive:
        archive.writestr("channels.json", str(list(range(500))))
    packed = path.read_bytes()
    path.write_bytes(packed[:60] + b"\xff" * 40 + packed[100:])
    with json_files(path) as (entry,), pytest.raises(Damaged, match="cannot be read"):
        list(entry.items())
