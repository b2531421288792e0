import os

import pytest
from aiohttp import web

from brain.core.values import Person, Room, RoomKind
from tests.support.documents import docx, pdf
from tests.support.loopback import closed_port_url, until

LEAVE = "Staff get 28 days of leave."
ASK = "how many days of leave do staff get?"


@pytest.fixture
def shelf(tmp_path):
    (tmp_path / "shelf").mkdir()
    return tmp_path / "shelf"


def watch(rig, *folders, **settings):
    rig.settings["documents"] = {
        "folders": [{"path": str(path), "scope": scope} for path, scope in folders],
        "scan_seconds": 0.1,
        **settings,
    }


async def listed(rig):
    return {d["name"]: d["cause"] or d["state"] for d in await rig.control.documents()}


async def read_all(rig, count):
    async def done():
        found = await listed(rig)
        return len(found) == count and "waiting" not in found.values() and found

    return await until(done)


@pytest.mark.parametrize(
    ("name", "content", "place"),
    [
        ("hr/Handbook.MD", f"\ufeff# Leave\r\n\r\n{LEAVE}\r\n".encode(), "Leave"),
        ("handbook.txt", LEAVE.encode("utf-16"), None),
        ("handbook.html", f"<h1>Leave</h1><p>{LEAVE}</p>".encode(), "Leave"),
        ("handbook.pdf", pdf(["Welcome.", LEAVE]), "page 2"),
        ("handbook.docx", docx([("Pay", "Monthly."), ("Leave", LEAVE)]), "Leave"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_each_kind_of_file_is_cited_by_its_name_and_place(alone, shelf, name, content, place):
    (shelf / name).parent.mkdir(exist_ok=True)
    (shelf / name).write_bytes(content)
    watch(alone, (shelf, "organisation"))
    alone.model.default = "28 days."
    async with alone.assembled():
        (source,) = (await alone.control.ask(text=ASK))["sources"]
    assert (source["file"], source["place"], source["url"]) == (name, place, None)


async def test_changed_and_removed_files_are_followed(rig, shelf):
    watch(rig, (shelf, "organisation"))
    (shelf / "hr.md").write_text(f"# Leave\n{LEAVE}")
    await rig.start()
    await read_all(rig, 1)
    rig.model.script.append("28 days.")
    thread, reply = await rig.ask_in_slack("CENG", "UNOOR", ASK)
    assert "Sources: hr.md, Leave" in reply
    before = (shelf / "hr.md").stat()
    (shelf / "hr.md").write_text(f"# Leave\n{LEAVE.replace('28', '30')}")
    os.utime(shelf / "hr.md", ns=(before.st_atime_ns, before.st_mtime_ns))
    await until(lambda: not rig.on_disk("28 days"))
    await rig.ask_in_slack("CENG", "UNOOR", ASK, thread)
    assert "30 days" in rig.model.prompts[-1]
    assert len(await rig.control.retract(target="HR.md", citing=True)) >= 1
    (shelf / "hr.md").unlink()
    await until(lambda: not rig.on_disk("30 days"))
    assert await listed(rig) == {}


async def test_each_folder_keeps_its_scope_and_a_change_of_scope_holds_at_once(alone, shelf):
    folders = {"all": "organisation", "all/hr": "#hiring", "mine": "@Theo", "ops": "operator", "lost": "#nowhere"}
    for name in folders:
        (shelf / name).mkdir()
        (shelf / name / "note.txt").write_text(f"gizmo {name}")
    watch(alone, *((shelf / name, scope) for name, scope in folders.items()))
    async with alone.assembled():
        directory = alone.store.directory
        await directory.save_people([Person("UNOOR", "Noor"), Person("UTHEO", "Theo")])
        await directory.save_rooms([Room("CENG", "eng", RoomKind.PUBLIC), Room("CHIRE", "hiring", RoomKind.PRIVATE)])
        for channel in ("CENG", "CHIRE"):
            await directory.set_members(channel, {"UNOOR"})
        assert len(await alone.found("gizmo")) == 5
        assert await alone.found("gizmo", channel="eng") == ["gizmo all"]
        assert sorted(await alone.found("gizmo", user="Noor")) == ["gizmo all", "gizmo all/hr"]
        assert sorted(await alone.found("gizmo", user="Theo")) == ["gizmo all", "gizmo mine"]
        assert "no channel is called #nowhere" in (await alone.control.status())["faults"][0]
        assert [room["name"] for room in await alone.control.channels()] == ["#eng", "#hiring"]
        await directory.save_rooms([Room("CHIRE", "people", RoomKind.PRIVATE), Room("CENG", "hiring", RoomKind.PUBLIC)])
    watch(alone, (shelf / "all", "operator"), (shelf / "all/hr", "#hiring"))
    async with alone.assembled():
        assert await alone.found("gizmo", channel="CENG") == []
        assert sorted(await alone.found("gizmo")) == ["gizmo all", "gizmo all/hr"]


async def test_what_cannot_be_read_is_listed_with_its_cause(alone, shelf, tmp_path):
    (tmp_path / "secret.txt").write_text("gizmo secret")
    (shelf / "link.txt").symlink_to(tmp_path / "secret.txt")
    os.mkfifo(shelf / "pipe.txt")
    for name, content in {
        "big.txt": b"x " * 6000,
        "cut.pdf": b"%PDF-1.4 cut",
        "sheet.xlsx": b"x",
        ".hidden.md": b"x",
        "ok.md": b"gizmo",
    }.items():
        (shelf / name).write_bytes(content)
    watch(alone, (shelf, "organisation"), (tmp_path / "gone", "organisation"), max_megabytes=0.01)
    async with alone.assembled():
        other_kind = "it is not Markdown, text, HTML, PDF or docx"
        assert await listed(alone) == {
            str(tmp_path / "gone"): "it cannot be opened (No such file or directory)",
            "big.txt": "it is over the limit of 0.01 MB (documents.max_megabytes)",
            "cut.pdf": "it is damaged",
            "link.txt": "it is a link, and could lead out of the folder's scope",
            "ok.md": "read",
            "pipe.txt": other_kind,
            "sheet.xlsx": other_kind,
        }
        assert await alone.found("gizmo") == ["gizmo"]


async def test_a_shared_file_has_its_rooms_scope_and_links_to_its_message(brain, slack):
    _, ts = await slack.share("CHIRE", "UNOOR", "hr.pdf", pdf([LEAVE]))
    await read_all(brain, 1)
    await brain.restart()  # history shows no such message, and that is no deletion
    brain.model.default = "28 days."
    assert f"p{ts.replace('.', '')}|hr.pdf, page 1" in (await brain.ask_in_slack("DNOOR", "UNOOR", ASK))[1]
    await brain.ask_in_slack("CENG", "UNOOR", ASK)
    assert "28 days" not in brain.model.prompts[-1]


@pytest.mark.parametrize("request_", ["summarise this", "what is in here?", ASK])
async def test_a_question_waits_for_the_file_that_came_with_it(brain, slack, request_):
    await slack.share("DNOOR", "UNOOR", "hr.docx", docx([("Leave", LEAVE)]), request_)
    await brain.settled()
    assert LEAVE in brain.model.prompts[-1]


@pytest.mark.parametrize("how", ["file_deleted", "file_unshared", "file_change", "its message", "opting out"])
async def test_a_shared_file_is_followed(brain, slack, how):
    id_, ts = await slack.share("CENG", "UNOOR", "hr.txt", LEAVE.encode())
    await read_all(brain, 1)
    slack.files[id_] = ("hr.txt", b"Nobody gets leave.")
    if how.startswith("file"):
        await slack.emit({"type": how, "file_id": id_, "channel_id": "CENG"})
    else:
        await (slack.delete("CENG", ts) if how == "its message" else slack.command("UNOOR", "optout"))
    await until(lambda: not brain.on_disk("28 days"))
    await brain.restart()
    found = await brain.found("leave hr")
    assert ("Nobody gets leave." in found, "[file: hr.txt]" in found) == (how == "file_change",) * 2


async def test_a_download_that_fails_is_listed_and_the_token_goes_only_to_slack(rig, slack):
    watch(rig, max_megabytes=0.01)
    await rig.start()
    elsewhere, tries = closed_port_url(), iter([web.Response(status=503), web.Response(body=b"at last")])
    await slack.share("CENG", "UNOOR", "big.txt", b"x " * 6000)
    await slack.share("CENG", "UNOOR", "away.txt", b"", url_private_download=elsewhere)
    await slack.share("CENG", "UNOOR", "sent.txt", lambda: web.Response(status=302, headers={"Location": elsewhere}))
    await slack.share("CENG", "UNOOR", "login.txt", lambda: web.Response(text="<p>Sign in", content_type="text/html"))
    await slack.share("CENG", "UNOOR", "late.txt", lambda: next(tries))
    await slack.share("CENG", "UNOOR", "cat.png", b"", mimetype="image/png")

    async def retried():
        return (found := await listed(rig)).get("late.txt") == "read" and found

    assert await until(retried) == {
        "big.txt": "it is over the limit of 0.01 MB (documents.max_megabytes)",
        "away.txt": "it is held at 127.0.0.1, which is not in slack.file_hosts",
        "sent.txt": "it is held at 127.0.0.1, which is not in slack.file_hosts",
        "login.txt": "Slack would not give it out; check that the app has the scope files:read",
        "late.txt": "read",
    }
