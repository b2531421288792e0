import re
import shlex
from pathlib import Path

from tests.support.process import Command


async def test_a_write_from_the_editor_is_held_when_another_process_wrote_first_and_the_text_is_kept(home, tmp_path):
    brain = Command(home, TMPDIR=str(tmp_path), VISUAL="")
    (made,) = (await brain("docs", "write", "Café plan", "--json", stdin="One\r\n".encode("utf-16"))).objects
    assert made == {"id": 1, "title": "Café plan", "scope": "organisation", "version": 1, "changed": True}
    editor = f"{shlex.join(brain.executable)} docs add 1 --text Theirs; echo Mine >>"
    held = await brain("docs", "edit", "CAFÉ PLAN", "--json", EDITOR=editor)
    assert (held.code, held.out, "+Theirs" in held.err, "--version 2" in held.err) == (1, "", True, True)
    draft = Path(re.search(r"Your text is in (\S+)\.$", held.err)[1])
    assert (draft.read_text(), draft.stat().st_mode & 0o777) == ("One\nMine\n", 0o600)
    assert (await brain("docs", "show", "1")).out == "One\n\nTheirs\n"
