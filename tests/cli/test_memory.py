"""`brain memory` and `brain retract`, as a process, with the real encoder."""

import pytest

from tests.support.exports import small_export, write_zip
from tests.support.process import Command

pytestmark = pytest.mark.real_model


@pytest.fixture
async def brain(home, real_encoder_folder, tmp_path):
    command = Command(home)
    command.configure(f'offline = true\n[models.encoder]\nmodel = "{real_encoder_folder}"')
    assert (await command("import", write_zip(tmp_path / "export.zip", small_export()))).code == 0
    return command


async def test_remember_look_up_and_forget(brain):
    (fact,) = (
        await brain("memory", "remember", "Tobias has taken over billing.", "--scope", "#hiring", "--json")
    ).objects
    assert (await brain("memory", "facts", "--channel", "eng", "--json")).objects == []
    (history,) = (await brain("memory", "show", fact["id"], "--json")).objects
    assert (history["current"], history["scope"]) == (True, "room")
    assert "Priya owns billing" in (await brain("memory", "about", "billing", "--channel", "eng")).out
    shown = (await brain("memory", "about", "billing")).out
    assert ("Tobias owns billing" in shown, "Priya owns billing (" in shown) == (True, False)

    declined = await brain("memory", "forget", "--fact", fact["id"], stdin=b"\n")
    assert (declined.code, "Tobias has taken over" in declined.err, declined.out) == (1, True, "")
    (done,) = (await brain("memory", "forget", "Tobias", "--json", stdin=b"Y\r\n")).objects
    assert done["forgotten"] == 1
    assert (await brain("memory", "facts", "--json")).objects == []


async def test_an_import_does_not_bring_back_an_erased_person_or_what_has_expired(brain, tmp_path):
    assert (await brain("memory", "erase", "theo", "--yes", "--json")).objects[0]["messages"] == 1
    assert (await brain("memory", "retention", "hiring", "30")).code == 1
    assert (await brain("memory", "retention", "hiring", "30", "--yes", "--json")).objects[0]["expired"] == 1
    assert (await brain("import", tmp_path / "export.zip", "--json")).objects[0]["new"] == 0
    assert (await brain("memory", "retention", "hiring")).out == "#hiring: 30 days (from brain memory retention)\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("memory", "remember", "x is y", "--scope", "everyone"), "is not a scope"),
        (("memory", "show", 10**30), "There is no fact"),
        (("memory", "retention", "eng", "nan"), "Retention is from 0"),
        (("retract", "eng", "1717340000.000100"), "only its own"),
    ],
)
async def test_bad_input_gets_one_sentence(brain, arguments, cause):
    result = await brain(*arguments)
    assert (result.code, result.out, len(result.err.splitlines()), cause in result.err) == (1, "", 1, True)
