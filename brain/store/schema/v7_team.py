"""Several agents: who has which turn, holds, claims, notes and mail; quiet threads; and who spent what."""

SQL = """
ALTER TABLE turns ADD COLUMN agent TEXT NOT NULL DEFAULT '';
-- A request's further turns have a made-up `ts`, since that is unique, and the request's own here.
ALTER TABLE turns ADD COLUMN asked TEXT;
CREATE INDEX turns_further ON turns (channel, asked) WHERE asked NOT NULL;

ALTER TABLE model_calls ADD COLUMN agent TEXT NOT NULL DEFAULT '';
ALTER TABLE model_calls ADD COLUMN channel TEXT NOT NULL DEFAULT '';
ALTER TABLE model_calls ADD COLUMN turn INTEGER;
ALTER TABLE model_calls ADD COLUMN cause TEXT NOT NULL DEFAULT '';

-- What has been set at run time, which beats the file.
CREATE TABLE agents (
    key TEXT NOT NULL UNIQUE,
    settings TEXT NOT NULL,
    paused INTEGER NOT NULL,
    set_by TEXT NOT NULL
);

CREATE TABLE wakes (
    turn INTEGER PRIMARY KEY REFERENCES turns (id) ON DELETE CASCADE,
    cause TEXT NOT NULL,
    due_at REAL NOT NULL,
    company TEXT NOT NULL,  -- the agents that were asked together
    tried TEXT NOT NULL,  -- those that have had this turn
    reports_to TEXT NOT NULL,  -- those that wait for its answer by mail, the nearest last
    called_by INTEGER,  -- the turn whose post called this agent
    letter INTEGER,
    seen INTEGER  -- the last of `talk` that its reply was written on
);

-- The order of each conversation. An agent's reply is here from when it is in the outbox.
CREATE TABLE talk (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    channel TEXT NOT NULL,
    thread_ts TEXT NOT NULL,
    at REAL NOT NULL,
    kind TEXT NOT NULL,
    ts TEXT,
    agent TEXT NOT NULL,
    turn INTEGER
);
CREATE INDEX talk_by_thread ON talk (channel, thread_ts, seq);
CREATE INDEX talk_by_turn ON talk (turn) WHERE turn NOT NULL;
CREATE INDEX talk_by_time ON talk (at);
CREATE TRIGGER reply_withheld AFTER UPDATE OF state ON turns
WHEN old.state = 'answered' AND new.state != 'answered' BEGIN
    DELETE FROM talk WHERE turn = new.id AND kind = 'reply';
END;

CREATE TABLE holds (
    token TEXT NOT NULL UNIQUE,
    turn INTEGER NOT NULL REFERENCES turns (id) ON DELETE CASCADE,
    agent TEXT NOT NULL,
    at REAL NOT NULL,
    seq INTEGER NOT NULL,
    by_peer INTEGER NOT NULL,
    spent INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX holds_by_turn ON holds (turn);

CREATE TABLE claims (
    kind TEXT NOT NULL CHECK (kind IN ('request', 'card', 'stall')),
    channel TEXT NOT NULL,
    subject TEXT NOT NULL,
    thread_ts TEXT NOT NULL,
    holder TEXT NOT NULL,
    run TEXT NOT NULL,  -- new each time that it is taken, so that an earlier run's write is refused
    at REAL NOT NULL,
    until REAL NOT NULL,
    UNIQUE (kind, channel, subject)
);
CREATE INDEX claims_by_thread ON claims (channel, thread_ts);
CREATE TRIGGER request_ended AFTER UPDATE OF state ON turns
WHEN new.agent != '' AND new.state != 'open' BEGIN
    DELETE FROM claims WHERE kind = 'request' AND channel = new.channel AND subject = coalesce(new.asked, new.ts)
    AND NOT EXISTS (
        SELECT 1 FROM turns INDEXED BY turns_open
        WHERE state = 'open' AND channel = new.channel AND coalesce(asked, ts) = claims.subject);
END;

-- An agent's notes, and the letters in its mailbox.
CREATE TABLE papers (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    agent TEXT NOT NULL COLLATE NOCASE,
    sender TEXT NOT NULL,  -- empty for a note
    text TEXT NOT NULL,
    channel TEXT NOT NULL,
    thread_ts TEXT NOT NULL,
    at REAL NOT NULL,
    for_members INTEGER NOT NULL
);
CREATE INDEX papers_by_agent ON papers (agent);
CREATE TABLE paper_sources (
    message INTEGER NOT NULL,
    paper INTEGER NOT NULL REFERENCES papers (id) ON DELETE CASCADE,
    PRIMARY KEY (message, paper)
) WITHOUT ROWID;
CREATE INDEX paper_sources_by_paper ON paper_sources (paper);
CREATE TRIGGER paper_source_edited AFTER UPDATE OF text ON messages WHEN old.text != new.text BEGIN
    DELETE FROM papers WHERE id IN (SELECT paper FROM paper_sources WHERE message = old.id);
END;
CREATE TRIGGER paper_source_removed AFTER DELETE ON messages BEGIN
    DELETE FROM papers WHERE id IN (SELECT paper FROM paper_sources WHERE message = old.id);
END;

-- Threads to look at once they are quiet.
CREATE TABLE stalls (
    channel TEXT NOT NULL,
    thread_ts TEXT NOT NULL,
    surface TEXT NOT NULL,
    last_at REAL NOT NULL,  -- of its last message that is not Brain's, which stands for its state
    next_at REAL NOT NULL,
    declines INTEGER NOT NULL DEFAULT 0,
    weighed TEXT NOT NULL DEFAULT '',  -- a fingerprint of the evidence that a model has turned down
    PRIMARY KEY (channel, thread_ts)
) WITHOUT ROWID;
CREATE INDEX stalls_by_time ON stalls (next_at);
CREATE TABLE nudges (
    turn INTEGER PRIMARY KEY REFERENCES turns (id) ON DELETE CASCADE,
    matter TEXT NOT NULL,
    last_at REAL NOT NULL
);
CREATE TRIGGER nudge_ended AFTER UPDATE OF state ON turns WHEN new.unprompted AND new.asked NOT NULL BEGIN
    DELETE FROM claims WHERE kind = 'stall' AND channel = new.channel AND thread_ts = new.thread_ts;
END;
"""
