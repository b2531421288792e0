"""A `Control` that always gives the same answers, for snapshots. Its texts try to break the screen."""

# ruff: noqa: C408

import asyncio

NOW = 1_780_000_000.0
WIDE_TEXT = (
    "发布在周三 🚲🎉 リリースは水曜日です。릴리스는 수요일입니다, and then a long tail that will not fit on a line"
)
HOSTILE = "[bold red]not markup[/] \x1b[31mnot red\x1b]0;title\x07 \u202eand\ttab"
SCORES = dict(
    usefulness=92, confidence=81, urgency=20, noise_risk=12, interruption_cost=70, investigation_value=64, emoji_fit=0
)


def message(text, author="Noor", room="#eng", ago=60):
    ts = f"{NOW - ago:.6f}"
    return dict(channel="C1", ts=ts, room=room, author=author, text=text, file=None, place=None)


def event(said, reason, **more):
    return dict(at=float(said["ts"]), kind="message", reason=reason, verdict="passive", act="PASS") | said | more


def step(at, kind, title, text="", **more):
    figures = dict(messages=[], prompt_tokens=0, completion_tokens=0, seconds=0, cost=0)
    return dict(at=NOW - 60 + at, kind=kind, title=title, text=text) | figures | more


SOURCE = message("Database backups are kept for 35 days.", "Theo", "#ops", 900_000)
QUESTION = message("Does anyone know how long backups are kept?", "Mateo", "#general", 40)
TURN = dict(id=7, channel="C1", ts="1.0", room="#eng", asker="王芳", request=WIDE_TEXT, cause="asked", state="open")
TURN |= dict(phase="writing", tool="", text="Releases go out on Wednesdays, 周三", evidence=[SOURCE], hidden=False)
TURN |= dict(started_at=NOW - 60, steps=1, most_steps=12, seconds=14, most_seconds=900, model_calls=1)
TURN |= dict(agent="", woken_by="asked", prompt_tokens=412, completion_tokens=20, cost=0.0015)
REQUEST = dict(id="a1b2c3d", tool="close_ticket", arguments={"id": "88", "note": HOSTILE}, arguments_text="{}", turn=7)
REQUEST |= dict(about="", asker="Noor", room="#eng", carries=["#hiring"], expires_at=NOW + 43_200, state="waiting")
REQUEST |= dict(outcome="", why="it may change something", asked_at=NOW - 30)
MODEL = dict(role="main", model="org/Small-1B", state="ready", fallback=False, progress=None, provider="llama-cpp")
MODEL |= dict(url=None, bytes=10**9, note=None)
CHANNEL = dict(channel="C1", name="#eng", kind="public", mode="shadow", posts_an_hour=12, spacing_seconds=180.0)
CHANNEL |= dict(reactions_an_hour=4, quiet_hours="22:00-07:00", set_by={"mode": "the TUI"}, threshold=54)
CHANNEL |= dict(moved_by_thumbs=4, posts_this_hour=1)
FACT = dict(id=3, text=SOURCE["text"], kind="decision", told=False, at=NOW - 900_000, scope="organisation")
FACT |= dict(sources=[SOURCE], current=True)
AGENT = dict(name="Birch", role="releases", icon="", persona="", model="", tools=None, rooms=[], budget="", turns=0)
AGENT |= dict(set_by="config.toml", in_file=True, status="idle", turn=None, cause="", room="", request="", tokens=1840)
AGENT |= dict(cost=0, budget_share=None)
HOLD = dict(at=NOW - 50, kind="hold", agent="Birch", room="#eng", turn=7, what="held by a teammate")
SAID = dict(thread_ts=None, own=False, working=False, reactions=[], sources=[])
CARD = dict(id=1, title=WIDE_TEXT, column="To do", owner=None, state=None, claimed_until=None, due="2026-05-20")
CARD |= dict(overdue=True, channel="C1", room="#eng", thread_ts="1.0", link=None, comment_count=1, made_at=NOW - 9000)
MEETING = dict(id=1, uid="a", title=HOSTILE, start="2026-05-29T09:00+00:00", end="2026-05-29T09:30+00:00", rule="")
MEETING |= dict(all_day=False, when="Fri 29 May 2026, 09:00–09:30 (UTC)", zone="UTC", repeat="every weekday", place="")
MEETING |= dict(
    notes=WIDE_TEXT, agent="Birch", brief="Sum up #eng.", wakes=True, author="Noor", channel="C1", room="#eng"
)
VERSION = dict(version=2, at=NOW - 600, author="Birch", note="")
PAGE = VERSION | dict(id=1, title=WIDE_TEXT, scope="#eng", channel="C1")
MAIL = dict(id=1, thread=1, mailbox="desk", incoming=True, at=NOW - 300, state="received", why="", approval=None)
MAIL |= dict(sender="ada@example.org", to=["desk@example.com"], cc=[], subject=HOSTILE, text=WIDE_TEXT, hidden=False)

EVENTS = [
    event(message(WIDE_TEXT, "王芳", "#发布-计划-讨论", 90), "nobody asked Brain, and it is no open question"),
    event(message(HOSTILE, "[b]Eve[/b]", ago=80), "addressed to someone else"),
    event(message("(private)", "Ines", "#hiring", 70), "mentions Brain", act="ANSWER"),
    event(QUESTION, "an open question, and memory holds a close match", act="ANSWER"),
    event(QUESTION, "the evidence answers it", kind="turn", phase="answered"),
]
ANSWERS = {
    "is_running": True,
    "withdrawn": [],
    "pulse": dict(
        paused_at=None,
        slack="connected",
        models=[MODEL],
        running=1,
        requests=[REQUEST],
        faults=[],
        demo=None,
    ),
    "welcome": dict(first_run=True, missing_models=False, manifest="{}"),
    "running_turns": [TURN],
    "decision": dict(
        message=QUESTION,
        own=False,
        kept=True,
        hidden=False,
        action="ANSWER",
        reason="an open question, and memory holds a close match",
        mode="reserved",
        emoji=None,
        scores=SCORES,
        scored_afterwards=False,
        bars=dict(zip(SCORES, (50, 75, 60, 70, 65, 35, 75), strict=True)),
        outcome="the evidence answers it",
        turn=6,
        running=False,
        posts=[message("35 days.", "Brain", ago=30)],
        sources=[SOURCE],
    ),
    "turns": [TURN, TURN | dict(id=6, state="answered", phase="", asker="Eve", request=HOSTILE)],
    "turn": TURN
    | dict(
        post=None,
        wiped=False,
        timeline=[
            step(0, "request", "王芳", WIDE_TEXT),
            step(0.1, "evidence", "1 message", messages=[SOURCE]),
            step(0.1, "prompt", "with the tools get_ticket", "system: Be brief.\n" * 9 + "user: When?"),
            step(
                8, "model", "Small-1B calls get_ticket", prompt_tokens=412, completion_tokens=20, seconds=8, cost=0.0015
            ),
            step(8, "call", "get_ticket; it only reads", '{"id": "88"}'),
            step(8.3, "result", "get_ticket: done", HOSTILE, seconds=0.3),
        ],
    ),
    "approvals": [REQUEST, REQUEST | dict(id="a9f8e7d", state="denied", asker="王芳", outcome="Denied by Noor.")],
    "chat": dict(
        you="Sam", brain="Brain", suggestions=[], rooms=[dict(channel="C1", name="#eng", kind="public", joined=True)]
    ),
    "chat_messages": [
        SAID | message(WIDE_TEXT, "王芳", ago=90) | dict(reactions=["🎉"]),
        SAID | message(HOSTILE, "[b]Eve[/b]", ago=80),
        SAID | message("**35** days.", "Brain", ago=70) | dict(own=True, thread_ts="1", sources=[SOURCE]),
    ],
    "channel_rules": [CHANNEL, CHANNEL | dict(channel="C2", name="#发布-计划", mode="eager")],
    "drafts": [dict(id=5, mark="good", question=QUESTION, draft=f"35 days. {HOSTILE}", sources=[SOURCE])],
    "forecast": dict(
        days=7,
        messages=1204,
        asked=31,
        modes={
            mode: dict(posts=posts, drafts=4 * (mode == "shadow"), reactions=posts // 2)
            for mode, posts in dict(off=0, mentions=0, shadow=0, reserved=4, eager=11).items()
        },
    ),
    "facts": [FACT, FACT | dict(id=2, text=WIDE_TEXT, current=False)],
    "fact": FACT | dict(earlier=[message("Backups are kept for a week.", ago=9e6)], later=[], differing=[]),
    "jobs": [
        dict(id=1, kind="job", text=HOSTILE, when="every weekday at 09:15 (UTC)", next_at=NOW + 20, owner="Noor")
        | dict(room="#eng", paused=False, runs=[dict(at=NOW - 86_400, outcome="posted")])
    ],
    "wakeups": [dict(id=8, text=WIDE_TEXT, author="王芳", room="#eng", next_at=NOW + 30, paused=True)],
    "agents": [
        AGENT | dict(status="working", turn=7, turns=2, cause="asked", room="#eng", request=WIDE_TEXT),
        AGENT | dict(name="白桦", role=HOSTILE, status="paused", cost=0.42),
        AGENT | dict(name="Cedar", role="billing", status="over budget", budget_share=1.02),
    ],
    "team_activity": [
        HOLD | dict(kind="claim", what="has the request"),
        HOLD,
        HOLD | dict(kind="nudge", what="nudged"),
    ],
    "spend": [dict(name="asked", calls=9, tokens=5200, cost=0.4), dict(name="nudge", calls=1, tokens=320, cost=0)],
    "agent_papers": [dict(id=1, sender="", text=HOSTILE), dict(id=2, sender="Cedar", text="(private)")],
    "board_columns": [
        dict(column=name, pick_up=name == "To do", set_by="default") for name in ("To do", "Doing", "Done")
    ],
    "board_cards": [
        CARD,
        CARD | dict(id=2, title=HOSTILE, column="Doing", owner="Birch", state="working", due=None, overdue=False),
    ],
    "board_card": CARD
    | dict(details=HOSTILE, comments=[dict(kind="comment", author="Noor", text=HOSTILE, at=NOW - 60)]),
    "agenda": dict(first="2026-05-28", days=28, today="2026-05-28", zone="UTC", occurrences=[MEETING], more=False),
    "pages": [PAGE],
    "page": PAGE | dict(latest=2, text=f"# Plan\n\n{HOSTILE}\n", versions=[VERSION]),
    "mailboxes": [dict(name="desk", address="desk@example.com", faults=[])],
    "mails": [MAIL],
    "mail_thread": [MAIL],
    "vitals": dict(
        link=[1] * 30 + [0, 0] + [1] * 8,
        queue=[n * n % 5 for n in range(40)],
        sample_seconds=10,
        tokens_a_second=[8 + n % 4 for n in range(20)],
        latency=[2 + n * 7 % 9 for n in range(20)],
        tokens=[n * 300 for n in range(24)],
        spend=[n / 100 for n in range(24)],
        tools=[
            dict(name="memory", state="ready", fault=None, calls=12, failures=1),
            dict(name="tickets", state="off", fault=HOSTILE, calls=0, failures=0),
        ],
        main_set_by="config.toml",
    ),
    "logs": ["2026-05-28 20:20:01,000 INFO The encoder is ready.", f"2026-05-28 20:21:00,000 WARNING {HOSTILE}"],
    "status": dict(models=[MODEL], faults=[], notes=[], messages=1_204_000, facts=310, documents=2)
    | dict(slack=dict(state="connected", team="Larkspur", channels=14)),
}


class Canned:
    def __getattr__(self, call):
        async def answer(**_):
            return ANSWERS[call]

        return answer

    async def events(self, recent):
        for each in EVENTS:
            yield each
        await asyncio.Event().wait()
