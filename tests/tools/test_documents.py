import asyncio

import pytest

from brain.core.errors import BrainError
from brain.store.anchors import Holding
from tests.support.fakes import FastClock
from tests.support.loopback import until
from tests.support.outside import Client, opened
from tests.support.pages import RUNBOOK, act, text, write
from tests.support.slack import BRAIN
from tests.support.tools import Thread, calling, opening


def last_result(rig):
    return next(message.text for message in reversed(rig.model.requests[-1].messages) if message.answers)


def together(*steps):
    steps[0].calls.extend(call for step in steps[1:] for call in step.calls)
    return steps[0]


@pytest.fixture
async def unasking(rig):
    rig.settings["tools"] = {"rules": [{"tool": "*_document", "decision": "allow"}]}
    return await rig.start()


async def test_only_the_latest_version_is_recalled_by_its_title_and_heading_and_every_version_is_kept(brain):
    await write(brain)
    await write(brain, RUNBOOK.replace("Tuesday", "Thursday"), "RUNBOOK", version=1)
    await brain.settled()
    hit = (await brain.control.search(query="when do deploys happen", channel="eng"))["hits"][0]
    assert (hit["file"], hit["place"], hit["text"]) == ("Runbook", "Deploys", "Deploys happen on Thursday.")
    assert not any("Tuesday" in found for found in await brain.found("deploys Tuesday"))
    assert await text(brain, version=1) == RUNBOOK
    assert (
        "-Deploys happen on Tuesday.\n+Deploys happen on Thursday." in (await act(brain, "diff_document", id=1))["diff"]
    )
    brain.model.script.append("Deploys happen on Thursday.")
    assert "Runbook, Deploys" in (await brain.ask_in_slack("CENG", "UNOOR", "when do deploys happen?"))[1]

    assert (await act(brain, "revert_document", id=1, to=1))["version"] == 3
    await act(brain, "rename_document", id=1, to="Handbook")
    await brain.settled()
    hits = (await brain.control.search(query="deploys happen"))["hits"]
    assert [(h["file"], h["text"]) for h in hits if h["place"] == "Deploys"] == [
        ("Handbook", "Deploys happen on Tuesday.")
    ]
    await brain.store.db.write("INSERT INTO keywords (keywords, rank) VALUES ('integrity-check', 1)")


async def test_a_turn_that_recalled_a_document_writes_it_and_answers_without_starting_over(brain):
    await write(brain)
    await brain.settled()
    edit = calling("edit_document", title="runbook", version=1, old="Tuesday", new="Friday")
    steps = (opening("documents"), calling("read_document", title="Runbook"), edit, "Moved.")
    thread = await Thread.ask(brain, "when do deploys happen? Make it Friday", *steps)
    assert "+1 −1 lines" in (await thread.card())["shown"]
    assert "Deploys happen on Tuesday." in brain.model.prompts[0]
    await thread.click("Approve")
    assert ((await thread.answer()).startswith("Moved."), len(brain.model.requests)) == (True, 4)
    assert await text(brain) == RUNBOOK.replace("Tuesday", "Friday")


async def test_a_write_that_went_stale_while_it_waited_for_approval_is_held_and_shown_the_change(brain):
    await write(brain)
    steps = (
        opening("documents"),
        calling("read_document", title="Runbook"),
        calling("write_document", title="Runbook", text="Mine.", version=1),
        calling("add_to_document", title="Runbook", text="Mine."),
    )
    thread = await Thread.ask(brain, "rewrite it", *steps)
    await thread.card()
    await write(brain, RUNBOOK + "\nCall Kim first.\n", version=1)
    await thread.click("Approve")
    assert "Held" in last_result(brain)
    assert "+Call Kim first." in last_result(brain)
    assert await text(brain) == RUNBOOK + "\nCall Kim first.\n"
    assert "Brain wrote on a stale version of document 1, and was held." in await brain.reasons()


async def test_a_model_cannot_write_on_a_version_whose_number_it_only_guessed(unasking):
    await write(unasking)
    guess = {"title": "Runbook", "text": "Mine.", "version": 1}
    unasking.model.script.extend(
        [
            opening("documents"),
            calling("write_document", **guess),
            together(calling("read_document", title="Runbook"), calling("write_document", **guess)),
            "I could not.",
        ]
    )
    await unasking.ask_in_slack("CENG", "UNOOR", "rewrite it")
    assert unasking.model.prompts[-1].count("have not been shown that version") == 2
    assert await text(unasking) == RUNBOOK

    unasking.model.script.extend(
        [
            opening("documents"),
            calling("write_document", **guess),  # another turn's reading does not count
            calling("write_document", title="Runbook", text="Mine."),
            calling("write_document", **guess),
            "Done.",
        ]
    )
    await unasking.ask_in_slack("CENG", "UNOOR", "try again")
    results = [message.text for message in unasking.model.requests[-1].messages if message.answers][1:]
    assert ["not been shown" in results[0], "unwind script" in results[1], "version 2" in results[2]] == [True] * 3
    assert await text(unasking) == "Mine.\n"


async def test_an_agent_from_outside_writes_on_what_an_earlier_call_showed_it_and_on_no_guess(rig):
    rig.settings["tools"] = {"rules": [{"tool": "*_document", "decision": "allow"}]}
    await write(await opened(rig).start())
    client = await Client.of(rig)
    await rig.slack.say("CENG", "UNOOR", f"<@{BRAIN}> Claude, tidy the runbook")
    await client.work()
    mine = {"title": "Runbook", "text": "Mine."}
    assert "not been shown" in await client.is_refused("write_document", **mine, version=1)
    await client.does("read_document", title="Runbook")
    await act(rig, "add_to_document", id=1, text="Call Kim.")
    assert "+Call Kim." in await client.is_refused("write_document", **mine, version=1)
    await client.does("write_document", **mine, version=2)
    assert (await rig.control.page(id=1, reveal=False))["author"] == "Claude"


async def test_of_writers_on_one_version_through_two_connections_one_wins_and_additions_all_land(alone, home):
    other = type(alone)(home)
    async with alone.assembled(), other.assembled():
        for version in (None, 1, 2):
            given = {"version": version} if version else {}
            tries = [write(rig, f"{version} {n}", **given) for n, rig in enumerate([alone, other] * 3)]
            outcomes = await asyncio.gather(*tries, return_exceptions=True)
            (winner,) = [n for n, outcome in enumerate(outcomes) if isinstance(outcome, dict)]
            assert sum("Held" in str(outcome) for outcome in outcomes) == 5
            assert await text(other) == f"{version} {winner}\n"
        await asyncio.gather(
            *(act(rig, "add_to_document", id=1, text=f"- fruit{n}") for n, rig in enumerate([alone, other] * 3))
        )
        assert sorted((await text(alone)).split("\n")[2:-1]) == [f"- fruit{n}" for n in range(6)]
        assert (await alone.found("fruit3"))[0].count("fruit") == 6


async def test_a_private_document_is_to_other_rooms_as_one_that_does_not_exist(unasking):
    async def seen_from_eng():
        steps = [calling(tool, title="Offers") for tool in ("read_document", "diff_document", "list_documents")]
        steps.append(calling("add_to_document", title="Offers", text="x", scope="#hiring"))
        unasking.model.script.extend([opening("documents"), together(*steps), "No."])
        await unasking.ask_in_slack("CENG", "UNOOR", "what is in the offers?")
        results = [message.text for message in unasking.model.requests[-1].messages if message.answers]
        return results, [(await unasking.ask_in_slack("CENG", "UNOOR", ask))[1] for ask in asks]

    asks = ("list documents", "show the document Offers")
    before = await seen_from_eng()
    await write(unasking, "Offers: Kim gets 94,000.", "Offers", scope="#hiring")
    await unasking.settled()
    assert await seen_from_eng() == before
    assert "94,000" not in "".join(unasking.model.prompts)
    assert "94,000" in (await unasking.ask_in_slack("DNOOR", "UNOOR", "show the document Offers"))[1]
    assert "Saved “Offers” (#eng)" in (await unasking.ask_in_slack("CENG", "UNOOR", "create a doc called Offers"))[1]
    assert "#eng, #hiring" in (await unasking.ask_in_slack("DNOOR", "UNOOR", "show the document Offers"))[1]

    assert [page["title"] for page in await unasking.control.pages(reveal=False)] == ["Offers", "(private)"]
    assert not any("read private" in reason for reason in await unasking.reasons())
    await text(unasking)
    assert "The operator read private text through documents." in await unasking.reasons()


async def test_a_room_with_a_guest_learns_nothing_of_the_organisations_documents_by_starting_one(rig, slack):
    slack.add_channel("CGUEST", "guests", ["UNOOR", "USAM", BRAIN])
    await write(await rig.start())
    asks = [f"create a document called {title} for the organisation: Mine." for title in ("Runbook", "Other")]
    (told,) = {(await rig.ask_in_slack("CGUEST", "UNOOR", ask))[1] for ask in asks}
    assert "cannot be read from here" in told


@pytest.mark.parametrize("local_only", [False, True])
async def test_carrying_a_private_or_local_document_into_a_wider_one_asks_whatever_the_rules_allow(rig, local_only):
    rig.settings["tools"] = {"rules": [{"tool": "*_document", "decision": "allow"}]}
    rig.settings["models"] |= {"local_only": ["#ops"] * local_only}
    scope, channel = ("#ops", "COPS") if local_only else ("#hiring", "CHIRE")
    await write(await rig.start(), "Kim gets 94,000.", "Offers", scope=scope)
    copy = calling("write_document", title="Copy", text="Kim gets 94,000.", scope="organisation")
    thread = await Thread.ask(
        rig, "copy it", opening("documents"), calling("read_document", title="Offers"), copy, channel=channel
    )
    assert scope in (await thread.card())["shown"]
    assert len(await rig.control.pages(reveal=True)) == 1


async def test_people_create_add_to_show_and_diff_in_plain_words_with_no_model_and_a_guest_changes_nothing(
    brain, slack
):
    async def says(request, user="UNOOR", channel="CENG"):
        return (await brain.ask_in_slack(channel, user, request))[1]

    assert "version 1" in await says("create a document called Launch plan:\n- book the hall")
    assert "version 2" in await says("add to the launch plan doc: - order <!channel> cake", "UTHEO")
    assert "Held" in await says('create a document "launch plan": other words')
    shown = await says("please show me the document Launch plan")
    assert ("book the hall" in shown, "cake" in shown, "<!channel>" in shown) == (True, True, False)
    assert "cake" not in await says("show version 1 of the document Launch plan")
    assert "+- order" in await says("what changed in the Launch plan document?")
    assert "Version 2 by Theo" in await says("history of document Launch plan")
    assert "“Launch plan” (#eng): version 2 by Theo" in await says("list the documents", channel="COPS")
    slack.add_dm("DSAM", "USAM")
    assert "Only full members" in await says("create a document called Mine", "USAM", "DSAM")
    assert (brain.model.requests, len(await brain.control.pages(reveal=True))) == ([], 1)


async def test_a_removed_document_or_history_leaves_no_word_on_disk(brain):
    steps = (opening("documents"), calling("write_document", title="Zebrafish", text="The quokka sleeps."), "Done.")
    await (await Thread.ask(brain, "write it down", *steps)).click("Approve")
    brain.model.script.append("The quokka sleeps.")
    await brain.ask_in_slack("CENG", "UNOOR", "who sleeps?")
    await write(brain, "The wombat digs.", "Zebrafish", version=1)
    await brain.ask_in_slack("CENG", "UNOOR", "list documents")
    assert brain.on_disk("quokka")
    await act(brain, "remove_document", id=1, history=True)
    await until(lambda: not brain.on_disk("quokka"))
    assert "The wombat digs." in await brain.found("wombat")
    await brain.ask_in_slack("CENG", "UNOOR", "list documents")
    with pytest.raises(BrainError, match="changed meanwhile"):
        await act(brain, "remove_document", id=1, version=1)
    await act(brain, "remove_document", id=1, version=2)
    await until(lambda: not any(map(brain.on_disk, ("wombat", "Zebrafish", "zebrafish"))))


async def test_lines_from_a_message_leave_every_version_with_it_or_its_author_and_the_rest_stays(brain, slack):
    await write(brain)
    ts, _ = await brain.ask_in_slack(
        "CENG", "UNOOR", "add to document Runbook: The quokka has the key.\nAsk it.\nAsk it."
    )
    await brain.ask_in_slack("CENG", "UTHEO", "add to document Runbook: The wombat has a spare.")
    await brain.ask_in_slack("CENG", "UTHEO", "create a document called Burrows: They are deep.")
    await brain.ask_in_slack("COPS", "UNOOR", "show document Runbook")
    await slack.delete("CENG", ts)
    await until(lambda: not brain.on_disk("quokka"))
    assert (await text(brain)).split() == f"{RUNBOOK} The wombat has a spare.".split()
    with pytest.raises(BrainError, match="Held"):
        await write(brain, "What an open editor still had.", version=3)
    await brain.settled()
    assert any("unwind" in found for found in await brain.found("unwind script"))

    await brain.control.erase(person="UTHEO", confirmed=True)
    await until(lambda: not any(map(brain.on_disk, ("wombat", "Burrows"))))
    page = await brain.control.page(id=1, reveal=True)
    assert (page["text"].split(), {v["author"] for v in page["versions"]}) == (
        RUNBOOK.split(),
        {"", "Noor", "the operator"},
    )


async def test_a_document_outlives_the_retention_of_the_message_that_began_it(rig):
    rig.clock, rig.settings["memory"] = FastClock(), {"retention_days": 30}
    await (await rig.start()).ask_in_slack("CENG", "UNOOR", "create a document called Plan: Ship in May.")
    rig.clock.skipped = 31 * 86400
    assert await rig.parts.engine.upkeep.retention.enforce()
    assert await text(rig) == "Ship in May.\n"


async def test_a_replaced_passage_that_nothing_rests_on_is_deleted_after_a_day(alone):
    alone.clock = FastClock()
    async with alone.assembled():
        await write(alone, "First.")
        await write(alone, "Second.", version=1)
        alone.clock.skipped = 2 * 86400
        await write(alone, "Third.", version=2)
        rows = await alone.store.db.read("SELECT text FROM messages WHERE text != ''")
        assert [row[0] for row in rows] == ["Second.", "Third."]


async def test_bad_input_is_refused_in_a_sentence_and_loses_nothing(alone):
    async with alone.assembled():
        await write(alone, "\ufeff" + RUNBOOK.replace("\n", "\r\n") + "\r\n")
        for tool, arguments, told in (
            ("write_document", {"title": " \n\u200b", "text": "x"}, "needs a title"),
            ("write_document", {"title": "x" * 121, "text": "x"}, "at most 120"),
            ("write_document", {"title": "Big", "text": "x" * 200_001}, "at most 200,000"),
            ("write_document", {"title": "Big", "text": "x\n" * 5001}, "5,000 lines"),
            ("write_document", {"title": "New", "text": "x", "scope": "#nowhere"}, "(?i)no channel is called"),
            ("write_document", {"title": "New", "text": "x", "version": 1}, "leave the version out"),
            ("write_document", {"title": "Runbook", "text": "x"}, "Held"),
            ("write_document", {"id": 1, "text": "x", "version": 10**30}, "Held"),
            ("write_document", {"id": 1, "text": "x", "version": 1, "force": True}, "may have only"),
            ("edit_document", {"id": 1, "version": 1, "old": "Deploys", "new": "x"}, "stands 2 times"),
            ("edit_document", {"id": 1, "version": 1, "old": "", "new": "x"}, "is not in it"),
            ("add_to_document", {"id": 1, "text": " \n"}, "no text to add"),
            ("revert_document", {"id": 1, "to": 10**30}, "not kept"),
            ("read_document", {"id": 10**30}, "no document"),
            ("read_document", {}, "needs a title"),
        ):
            with pytest.raises(BrainError, match=told):
                await act(alone, tool, **arguments)
        assert (await write(alone, version=1))["changed"] is False
        assert [page["version"] for page in await alone.control.pages(reveal=True)] == [1]
        await write(alone, ">" * 100 + " deep heron xoxb-1234567890-abc", "{Deep}")
        assert (await alone.found("heron"))[0].endswith("deep heron [secret]")


async def test_forgetting_never_takes_a_document_and_says_which_one_keeps_the_words(brain):
    await write(brain, "The vault code is 4417.")
    await write(brain, version=1)
    await write(brain, "The vault code is 4417.", "Secret", scope="#hiring")
    thread, told = await brain.ask_in_slack("CENG", "UNOOR", "forget the vault code")
    assert "no message of yours" in told
    assert ("stay in the document “Runbook”" in told, "Secret" in told) == (True, False)

    await brain.say("CENG", "UNOOR", "Deploys happen on Tuesday.")
    await brain.ask_in_slack("CENG", "UNOOR", "add to document Runbook: The heron has the key.")
    thread, told = await brain.ask_in_slack("CENG", "UNOOR", "forget that deploys happen on Tuesday")
    assert "stay in the document “Runbook”" in told
    await brain.ask_in_slack("CENG", "UNOOR", "yes", thread)
    thread, told = await brain.ask_in_slack("CENG", "UNOOR", "forget that the heron has the key")
    assert ("lines that this put in the document “Runbook”" in told, "stay in" in told) == (True, False)
    await brain.ask_in_slack("CENG", "UNOOR", "yes", thread)
    assert (await text(brain)).strip() == RUNBOOK.strip()

    doomed = await brain.control.to_forget(text="vault code")
    assert (doomed["keys"], sorted(doomed["documents_keeping"])) == ([], [1, 2])
    card = await brain.store.anchors.make(Holding.CARD, "CENG")
    passages = await brain.store.db.read("SELECT channel, ts FROM messages WHERE text LIKE '%unwind%'")
    for key in (card.message.key, *passages):
        with pytest.raises(BrainError, match="not forgotten as a message is"):
            await brain.control.to_forget(message=" ".join(key))
        with pytest.raises(BrainError, match="not forgotten as a message is"):
            await brain.control.forget(keys=[list(key)])
    assert await brain.store.anchors.get(card.id)
    assert len(await brain.control.pages(reveal=False)) == 2
