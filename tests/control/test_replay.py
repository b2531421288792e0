import tempfile

import pytest

from brain.control.builder import ReplayOptions
from brain.control.replay.staging import replay
from brain.core.config import Config
from brain.core.ports import no_progress
from brain.core.restraint import Mode
from brain.models.catalogue import Models
from tests.support.exports import message, user, write_zip
from tests.support.speaking import ANSWER, FACT, QUESTION

START = 1_717_340_000


def at(seconds):
    return f"{START + seconds}.000100"


def said(seconds, author, text, **fields):
    return message(at(seconds), author, text, **fields)


@pytest.fixture
def play(alone, tmp_path):
    alone.settings["team"] = {"nudges": False}

    async def played(rooms, *, answers=False, mode=None):
        everyone = ["UNOOR", "UTHEO", "UKIM", "UBOT"]
        files = {
            "users.json": [
                user("UNOOR", "Noor"),
                user("UTHEO", "Theo"),
                user("UKIM", "Kim"),
                user("UBOT", "brain", is_bot=True),
            ],
            "channels.json": [
                {"id": f"C{name.upper()}", "name": name, "members": everyone, "is_archived": True}
                for name in ("eng", "ops")
            ],
            "groups.json": [{"id": "GHIRE", "name": "hiring", "members": ["UNOOR"]}],
            "dms.json": [
                {"id": "DPAIR", "members": ["UNOOR", "UTHEO"]},
                {"id": "DBRAIN", "members": ["UNOOR", "UBOT"]},
            ],
            **{f"{room}/2024-06-02.json": messages for room, messages in rooms.items()},
        }
        alone.model.default, rows = ANSWER, []
        config = Config.model_validate(alone.settings)
        models = Models(config, alone.home, alone.model, alone.encoder, alone.triage_model)
        options = ReplayOptions(write_zip(tmp_path / "export.zip", files), answers, mode)
        summary = await replay(alone.home, config, models, options, rows.append, no_progress)
        return rows, summary

    return played


KNOWN = {"ops": [said(0, "UNOOR", FACT)]}


async def test_every_message_has_a_row_in_order_and_no_generative_model_runs(play, alone):
    alone.settings["models"]["triage"] = {"provider": "openai", "model": "scorer"}
    eng = [
        said(9000, "UKIM", "<@UBOT> write a haiku"),
        said(5000, "UTHEO", QUESTION),
        said(5100, "UKIM", "Does anyone know who owns billing?"),
        said(7000, "UTHEO", "joined", subtype="channel_join"),
        said(8000, "UNOOR", "build 88 passed", bot_id="BCI"),
        said(9100, "UKIM", "thanks <@UBOT>"),
        {"text": "no ts"},
    ]
    rows, summary = await play(KNOWN | {"eng": [*eng, eng[1]], "DPAIR": [said(9500, "UNOOR", QUESTION)]})
    assert [(row["ts"], row["action"], row["emoji"], row["invited"] is not None) for row in rows] == [
        (at(0), "PASS", None, True),
        (at(5000), "ANSWER", None, True),
        (at(5100), "PASS", None, True),
        (at(7000), "PASS", None, False),
        (at(8000), "PASS", None, False),
        (at(9000), "ANSWER", None, True),
        (at(9100), "ACK", "+1", True),
        (at(9500), "PASS", None, True),
    ]
    assert rows[2]["reason"].startswith("cooldown")
    assert rows[2]["invited"] > 0.5
    assert all(row["reason"] and row["reply"] is None for row in rows)
    assert alone.model.requests == alone.triage_model.requests == []
    posts = {mode: count["posts"] for mode, count in summary["modes"].items()}
    assert posts == {"as played": 1, "off": 0, "mentions": 0, "shadow": 0, "reserved": 1, "eager": 1}
    assert (summary["asked"], len(summary["warnings"])) == (2, 1)


async def test_with_answers_the_turns_run_too_and_people_still_get_the_first_chance(play):
    eng = [
        said(5000, "UTHEO", QUESTION),
        said(5030, "UKIM", "Priya", thread_ts=at(5000)),
        said(90_000, "UKIM", QUESTION),
    ]
    rows, summary = await play(KNOWN | {"eng": eng, "DBRAIN": [said(100, "UNOOR", QUESTION)]}, answers=True)
    replies = {row["ts"]: row["reply"] for row in rows if row["reply"]}
    assert list(replies) == [at(100), at(90_000)]
    assert all("Priya" in reply and "Sources: " in reply for reply in replies.values())
    assert (summary["days"], summary["modes"]["reserved"]["posts_a_day"]) == (2, 0.5)


@pytest.mark.parametrize("known", [{"ops": [said(5010, "UNOOR", FACT)]}, {"hiring": [said(0, "UNOOR", FACT)]}])
async def test_it_uses_neither_what_was_said_later_nor_what_the_room_may_not_know(play, alone, known):
    rows, _ = await play(known | {"eng": [said(5000, "UTHEO", QUESTION)]}, answers=True)
    assert not any(row["spoke"] or row["reply"] for row in rows)
    assert not alone.model.requests


async def test_a_row_does_not_depend_on_what_comes_after_it(play):
    eng = [
        said(1000 + 20 * n, f"U{name}", text)
        for n, (name, text) in enumerate(
            [("THEO", QUESTION), ("KIM", "Theo: Priya"), ("THEO", "ta"), ("NOOR", "is the vpn up?")]
        )
    ]
    whole, _ = await play(KNOWN | {"eng": eng})
    part, _ = await play(KNOWN | {"eng": eng[:1]})
    judged = ("ts", "action", "reason", "invited", "scores")
    assert [[row[key] for key in judged] for row in part] == [[row[key] for key in judged] for row in whole[:2]]


async def test_quotas_run_on_the_virtual_clock_and_each_mode_is_counted_whatever_is_played(play, alone):
    alone.settings["triage"] = {"posts_an_hour": 3}
    eng = [said(5000 + 400 * n, ("UTHEO", "UKIM")[n % 2], QUESTION) for n in range(12)]
    rows, summary = await play(KNOWN | {"eng": eng})
    assert [n for n, row in enumerate(rows[1:]) if row["spoke"]] == [0, 1, 2, 10, 11]
    assert summary["modes"]["as played"] == summary["modes"]["reserved"]
    rows, muted = await play(KNOWN | {"eng": eng}, mode=Mode.MENTIONS)
    assert not any(row["spoke"] for row in rows)
    assert muted["modes"]["reserved"] == summary["modes"]["reserved"]


async def test_it_plays_shadow_as_reserved_honours_an_opt_out_and_leaves_no_trace(play, alone, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    alone.settings["triage"] = {"mode": "shadow"}
    history = KNOWN | {"eng": [said(5000, "UTHEO", QUESTION)]}
    assert (await play(history, answers=True))[0][1]["reply"]
    assert not alone.home.path.exists()

    async with alone.assembled():
        await alone.store.keeping.opt_out("UNOOR")
    before = {path.name: path.read_bytes() for path in alone.home.path.iterdir()}
    rows, _ = await play(history, answers=True)
    assert FACT not in str(rows)
    assert not rows[1]["reply"]
    assert {path.name: path.read_bytes() for path in alone.home.path.iterdir()} == before
    assert not list(scratch.iterdir())


async def test_invited_is_the_same_in_every_mode_and_an_edit_is_not_seen_before_it_was_made(play):
    eng = [said(5000, "UTHEO", QUESTION), said(5100, "UKIM", "it needs new keys"), said(5110, "UTHEO", "which keys?")]
    history = {"ops": [said(0, "UNOOR", FACT, edited={"ts": at(90_000)})], "eng": eng}
    played = [(await play(history, mode=mode))[0] for mode in Mode]
    assert len({tuple(row["invited"] for row in rows) for rows in played}) == 1
    assert not any(row["spoke"] for rows in played for row in rows)


@pytest.mark.parametrize("answers", [False, True])
async def test_a_nudge_is_a_row_of_its_own_with_no_ts(play, alone, answers):
    alone.settings["team"] = {}
    eng = [said(5000, "UTHEO", f"<@UKIM> {QUESTION}"), said(9000, "UKIM", "Lunch is here")]
    rows, summary = await play(KNOWN | {"eng": eng}, answers=answers)
    assert [(row["ts"], row["action"], row["spoke"]) for row in rows[1:]] == [
        (at(5000), "PASS", False),
        (None, "NUDGE", True),
        (at(9000), "PASS", False),
    ]
    assert (rows[2]["thread_ts"], (rows[2]["reply"] or "").startswith(ANSWER)) == (at(5000), answers)
    assert (rows[1]["reply"], summary["messages"], summary["nudges"]) == (None, 3, 1)


async def test_a_nudge_does_not_see_an_edit_before_it_was_made(play, alone):
    alone.settings["team"] = {}
    history = {"ops": [said(0, "UNOOR", FACT, edited={"ts": at(90_000)})], "eng": [said(5000, "UTHEO", QUESTION)]}
    assert not any(row["spoke"] for row in (await play(history, answers=True))[0])


async def test_agents_answer_in_a_replay_too(play, alone):
    alone.settings["agents"] = [{"name": "Ada"}, {"name": "Bo"}]
    alone.model.script.extend(["Apples.", "Boats.", "PASS"])
    rows, _ = await play({"eng": [said(5000, "UTHEO", "Ada and Bo, write a line")]}, answers=True)
    assert rows[0]["reply"] == "Apples.\nBoats."
