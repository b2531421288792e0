import json
import unicodedata

import pytest

from brain.control.importing import import_export
from brain.core.errors import ExportError
from brain.core.ports import no_progress
from brain.surfaces.slack import archive
from tests.support.exports import as_bytes, message, small_export, user, write_folder, write_zip
from tests.support.slack import BRAIN

EVERYTHING = [
    "Priya owns billing, says @Theo.",
    "Releases go out on Thursdays.",
    "The espresso machine is descaled.",
    "The offer for Kim is 94000.",
]


@pytest.fixture
async def idle(alone):
    async with alone.assembled():
        yield alone


async def load(rig, path):
    return await import_export(rig.parts, path, no_progress, lambda _: None)


async def texts(rig, **standpoint):
    return sorted(await rig.found("anything", **standpoint))


def renamed(change):
    return lambda files: {change(name): content for name, content in files.items()}


def resaved(change):
    return lambda files: {name: change(as_bytes(content)) for name, content in files.items()}


@pytest.mark.parametrize("write", [write_zip, write_folder])
@pytest.mark.parametrize(
    "variant",
    [
        dict,
        renamed(lambda name: f"Acme export/{name}"),
        renamed(str.upper),
        renamed(lambda name: unicodedata.normalize("NFD", name)),
        resaved(lambda data: b"\xef\xbb\xbf\r\n" + data.replace(b"\n", b"\r\n\r\n")),
        resaved(lambda data: data.decode().encode("utf-16")),
        lambda files: files | {"__MACOSX/channels.json": b"\0", "eng/._2024-06-02.json": b"\0", "canvases.json": [{}]},
    ],
)
@pytest.mark.parametrize("streamed", [False, True])
async def test_an_export_reads_the_same_however_it_was_saved(idle, tmp_path, monkeypatch, write, variant, streamed):
    if streamed:
        monkeypatch.setattr(archive, "_WHOLE_FILE_BYTES", 0)
    done = await load(idle, write(tmp_path / "export", variant(small_export())))
    assert (done["messages"], done["rooms"], done["warnings"]) == (4, 3, [])
    assert await texts(idle) == EVERYTHING


async def test_zip_names_with_backslashes_and_unflagged_utf8(idle, tmp_path):
    path = write_zip(
        tmp_path / "e.zip", {n.replace("/", "\\").replace("é", "%%"): c for n, c in small_export().items()}
    )
    path.write_bytes(path.read_bytes().replace(b"caf%%", "café".encode()))
    assert (await load(idle, path))["warnings"] == []
    assert await texts(idle, channel="café") == ["The espresso machine is descaled."]


async def test_twice_is_the_same_as_once(idle, tmp_path):
    path = write_zip(tmp_path / "e.zip", small_export())
    first, hits = await load(idle, path), await idle.control.search(query="billing")
    encoded = idle.encoder.encoded
    second = await load(idle, path)
    assert (first["new"], second["new"], idle.encoder.encoded) == (4, 0, encoded)
    assert await idle.control.search(query="billing") == hits


async def test_the_listings_set_each_audience(idle, tmp_path):
    await load(idle, write_zip(tmp_path / "e.zip", small_export()))
    assert await texts(idle, channel="#ENG") == await texts(idle, user="theo") == EVERYTHING[:3]
    assert await texts(idle, user="UNOOR") == EVERYTHING
    assert await texts(idle, user="USAM") == await texts(idle, channel="CCAFE") == [EVERYTHING[2]]
    assert await texts(idle, channel="eng", user="USAM") == EVERYTHING[:2]


async def test_a_member_from_another_team_narrows_the_room(idle, tmp_path):
    files = small_export()
    files["users.json"].append(user("UOLA", "Ola", team_id="T2"))
    files["channels.json"][0]["members"].append("UOLA")
    await load(idle, write_zip(tmp_path / "e.zip", files))
    assert await texts(idle, channel="eng") == EVERYTHING[:2]


async def test_an_unlisted_folder_is_never_public_and_is_not_doubled_once_listed(idle, tmp_path):
    files = small_export()
    done = await load(idle, write_zip(tmp_path / "a.zip", files | {"groups.json": b"[{"}))
    assert any("No listing names the folder hiring" in warning for warning in done["warnings"])
    assert await texts(idle, user="UNOOR") == EVERYTHING[:3]
    await load(idle, write_zip(tmp_path / "b.zip", files))
    assert await texts(idle) == await texts(idle, user="UNOOR") == EVERYTHING


@pytest.mark.parametrize(
    ("damage", "why"),
    [
        (b'[{"ts": "1.0", "te', "not valid JSON"),
        (b"", "not valid JSON"),
        (b'{"ok": false}', "does not hold a list"),
        (b"[" * 100_000, "nested too deeply"),
        (json.dumps([5, {"text": "no ts"}]).encode(), "2 malformed messages"),
    ],
    ids=range(5),
)
async def test_one_damaged_day_is_a_warning_and_the_rest_is_imported(idle, tmp_path, damage, why):
    done = await load(idle, write_zip(tmp_path / "e.zip", small_export() | {"eng/2024-06-01.json": damage}))
    (warning,) = done["warnings"]
    assert "eng/2024-06-01.json" in warning and why in warning
    assert await texts(idle) == EVERYTHING


async def test_a_file_over_the_limit_is_not_opened(idle, tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_FILE_BYTES", 2000)
    done = await load(idle, write_zip(tmp_path / "e.zip", small_export() | {"eng/2024-06-01.json": b" " * 3000}))
    assert "over the limit" in done["warnings"][0] and done["messages"] == 4


async def test_what_is_no_export_is_refused_with_the_cause(idle, tmp_path):
    (tmp_path / "notes.txt").write_text("hello")
    for path, cause in [
        (tmp_path / "missing.zip", "no file or folder"),
        (tmp_path / "notes.txt", "not a Slack export"),
        (write_zip(tmp_path / "other.zip", {"data.json": []}), "no channels.json"),
        (write_zip(tmp_path / "bad.zip", small_export() | {"channels.json": b"<html>"}), "Cannot use channels.json"),
    ]:
        with pytest.raises(ExportError, match=cause):
            await load(idle, path)
    assert await idle.store.messages.count() == 0


async def test_records_of_edits_and_deletions_are_applied(idle, tmp_path):
    original = message("1717430000.000100", "UTHEO", "Releases go out on Thursdays.")
    records = [
        {
            "subtype": "message_changed",
            "ts": "1717500000.000000",
            "text": "Releases go out on Mondays.",
            "original": original,
        },
        {"subtype": "message_deleted", "ts": "1717500001.000000", "original": {"ts": "1717340000.000100"}},
    ]
    await load(idle, write_zip(tmp_path / "e.zip", small_export() | {"eng/2024-06-04.json": records}))
    assert await texts(idle, channel="eng", user="USAM") == ["Releases go out on Mondays."]


async def test_an_export_never_overrules_slack_nor_restores_a_deletion_nor_causes_a_reply(rig, slack, tmp_path):
    slack.rooms["CENG"]["is_private"] = True
    await rig.start()
    await slack.emit(
        {"type": "message", "subtype": "message_deleted", "channel": "CENG", "deleted_ts": "1717430000.000100"}
    )
    await rig.settled()
    files = small_export() | {"eng/2024-06-05.json": [slack.write("CELSE", "UNOOR", f"<@{BRAIN}> hello?")]}
    await load(rig, write_zip(tmp_path / "e.zip", files))
    await rig.settled()
    assert EVERYTHING[0] in await texts(rig) and EVERYTHING[1] not in await texts(rig)
    assert EVERYTHING[0] not in await texts(rig, channel="ops")
    assert not slack.posts


async def test_the_operators_reads_of_private_text_are_audited(idle, tmp_path):
    await load(idle, write_zip(tmp_path / "e.zip", small_export()))
    await idle.control.search(query="billing", limit=1)
    await idle.control.search(query="offer for Kim", limit=1)
    await idle.control.ask(text="What is the offer for Kim?")
    audits = [entry.data for entry in await idle.store.journal.recent(10) if entry.kind == "audit"]
    assert audits == [{"read": [["GHIRE", "1717340900.000100"]]}] * 2
