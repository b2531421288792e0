import pytest

from brain.tools.action import ToolError
from brain.tools.skills import Shelf
from tests.support.tools import Thread, calling, opening

SKILL = "---\nname: release-notes\ndescription: Write release notes for a version\n---\n\nStart with the codename.\n"


def write(folder, content, name="SKILL.md"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (SKILL, "SKILL.md"),
        ("\ufeff\n" + SKILL.replace("\n", "\r\n"), "skill.md"),
        (SKILL.encode("utf-16"), "Skill.MD"),
        (SKILL.replace("description: ", "Description: >\n  "), "SKILL.md"),
        (SKILL.replace("---\n\n", "note: a: b\n---\n"), "SKILL.md"),
    ],
)
async def test_a_skill_reads_the_same_however_it_was_saved(tmp_path, content, name):
    write(tmp_path / "notes", content, name)
    (skill,) = await Shelf([tmp_path]).current()
    assert (skill.name, skill.description) == ("release-notes", "Write release notes for a version")
    assert skill.body == "Start with the codename."


async def test_a_bad_skill_is_named_and_spoils_no_other(tmp_path):
    for folder, content in {"a": SKILL, "b": SKILL, "empty": "---\nname: x\n---\n", "huge": "x" * 200_000}.items():
        write(tmp_path / folder, content)
    shelf = Shelf([tmp_path, tmp_path / "missing"])
    assert len(await shelf.current()) == 1
    assert [fault.split()[3] for fault in shelf.faults] == ["b", "empty", "huge"]


@pytest.mark.parametrize("name", ["../private.txt", "link", ".env", "missing", "\0"])
async def test_only_a_skills_own_files_can_be_read(tmp_path, name):
    write(tmp_path / "a", SKILL)
    write(tmp_path / "a", "KEY=1", ".env")
    write(tmp_path, "private", "private.txt")
    (tmp_path / "a/link").symlink_to(tmp_path / "private.txt")
    (skill,) = await Shelf([tmp_path]).current()
    with pytest.raises(ToolError):
        skill.file(name)


async def test_a_skill_is_loaded_when_it_fits_and_not_for_guests(rig, slack):
    write(rig.home.path / "skills/notes", SKILL)
    write(rig.home.path / "skills/notes", "Like this one.", "example.md")
    await (await rig.start()).ask_in_slack("CENG", "UNOOR", "write the release notes for version 2")
    await rig.ask_in_slack("CENG", "UNOOR", "write a poem")
    await slack.join("COPS", "USAM")
    await rig.ask_in_slack("COPS", "UNOOR", "write the release notes for version 2")
    assert ["codename" in prompt for prompt in rig.model.prompts] == [True, False, False]
    steps = [opening("skills"), calling("read_skill", name="Release-Notes", file="example.md")]
    await (await Thread.ask(rig, "go", *steps)).answer()
    assert "Like this one." in rig.model.prompts[-1]


async def test_standing_instructions_hold_in_the_workspace_or_in_one_channel(rig):
    rig.settings |= {"instructions": {"workspace": "Sign off as B.", "channels": {"#OPS": "Use UTC."}}}
    await rig.start()
    for channel in ("CENG", "COPS"):
        await rig.ask_in_slack(channel, "UNOOR", "write a poem")
    assert [("Sign off" in r.system, "UTC" in r.system) for r in rig.model.requests] == [(True, False), (True, True)]
