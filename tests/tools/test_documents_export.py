import pytest

from brain.core.errors import BrainError
from brain.core.values import Room, RoomKind
from tests.support.pages import act, write


@pytest.fixture
async def rig(alone, tmp_path):
    alone.settings["documents"] = {"folders": [{"path": str(tmp_path / "handbook"), "scope": "organisation"}]}
    async with alone.assembled():
        await alone.store.directory.save_rooms([Room("C1", "eng", RoomKind.PUBLIC), Room("C2", "hr", RoomKind.PRIVATE)])
        yield alone


def files(folder):
    return {str(path.relative_to(folder)): path.read_text().strip() for path in folder.rglob("*.md")}


async def test_every_title_becomes_a_file_of_its_own_inside_the_folder_and_private_ones_are_kept_apart(rig, tmp_path):
    titles = ["../../etc/passwd", "a/b", "A:B", "CON", "...", "語" * 120, "Plan"]
    for title in titles:
        await write(rig, title, title)
    await write(rig, "Ours", "Plan", scope="#eng")
    await write(rig, "Theirs", "Plan", scope="#hr")
    await act(rig, "export_documents", folder=str(out := tmp_path / "out"))
    names = ["etc-passwd", "a-b", "A-B (2)", "_CON", "untitled", "語" * 60, "Plan"]
    assert files(out) == {f"organisation/{name}.md": title for name, title in zip(names, titles, strict=True)} | {
        "public/eng/Plan.md": "Ours",
        "private/hr/Plan.md": "Theirs",
    }
    private = ["private", "private/hr", "private/hr/Plan.md", ".brain-export.json"]
    assert [(out / name).stat().st_mode & 0o777 for name in private] == [0o700, 0o700, 0o600, 0o600]
    assert "The operator exported 7 documents." in await rig.reasons()


async def test_a_second_export_follows_the_documents_and_leaves_what_someone_changed(rig, tmp_path):
    async def export(**options):
        done = await act(rig, "export_documents", folder=str(out), **options)
        return {
            how: [name.rpartition("/")[2][:-3] for name in done[how]] for how in done if how != "folder" and done[how]
        }

    out = tmp_path / "out"
    for title in ("Edited", "Revised", "Removed", "Closed"):
        await write(rig, "One", title, scope="#eng" if title == "Closed" else "")
    await export()
    (out / "organisation/Edited.md").write_text("By hand")
    await write(rig, "Two", "Revised", version=1)
    await act(rig, "remove_document", title="Removed")
    await rig.store.directory.save_rooms([Room("C1", "eng", RoomKind.PRIVATE)])
    assert await export() == {"written": ["Revised", "Closed"], "removed": ["Removed", "Closed"], "kept": ["Edited"]}
    assert files(out) == {
        "organisation/Edited.md": "By hand",
        "organisation/Revised.md": "Two",
        "private/eng/Closed.md": "One",
    }
    assert await export(scope="#eng") == {"unchanged": ["Closed"]}
    (out / ".brain-export.json").write_text("[1, ")
    assert await export() == {"unchanged": ["Revised", "Closed"], "kept": ["Edited"]}
    assert (await export(overwrite=True))["written"] == ["Edited"]


async def test_nothing_is_exported_into_a_watched_folder_or_through_a_link(rig, tmp_path):
    await write(rig, "Kim gets 94,000.", "Offers", scope="#hr")
    (watched := tmp_path / "handbook").mkdir()
    (tmp_path / "link").symlink_to(watched)
    for folder in (watched, watched / "sub", tmp_path / "link"):
        with pytest.raises(BrainError, match="Brain watches"):
            await act(rig, "export_documents", folder=str(folder))
    for name in ("out", "elsewhere"):
        (tmp_path / name).mkdir()
    (tmp_path / "out/private").symlink_to(tmp_path / "elsewhere")
    assert (await act(rig, "export_documents", folder=str(tmp_path / "out"), overwrite=True))["kept"]
    assert not [*watched.iterdir(), *(tmp_path / "elsewhere").iterdir()]
    with pytest.raises(BrainError, match="Could not write in"):
        await act(rig, "export_documents", folder=str(tmp_path / "out/.brain-export.json"))
