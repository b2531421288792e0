"""Turns with tools: their checkpoints, the record of calls, approvals and grants; and scheduled jobs."""

from brain.store.schema import v5_jobs

SQL = """
ALTER TABLE turns ADD COLUMN waiting INTEGER NOT NULL DEFAULT 0;  -- for an approval
ALTER TABLE turns ADD COLUMN for_members INTEGER NOT NULL DEFAULT 0;  -- it used an app where no guest was reading
ALTER TABLE turn_updates ADD COLUMN steer TEXT NOT NULL DEFAULT 'append';
-- The request of a turn that no message asked for.
CREATE TABLE orders (
    turn INTEGER PRIMARY KEY REFERENCES turns (id) ON DELETE CASCADE,
    job TEXT NOT NULL,
    author TEXT NOT NULL,
    text TEXT NOT NULL,
    lead TEXT NOT NULL
);
CREATE INDEX orders_by_job ON orders (job);
CREATE INDEX turns_at_terminal ON turns (id) WHERE state = 'at_terminal';
CREATE TABLE checkpoints (turn INTEGER PRIMARY KEY REFERENCES turns (id) ON DELETE CASCADE, state TEXT NOT NULL);
CREATE TABLE calls (
    turn INTEGER NOT NULL REFERENCES turns (id) ON DELETE CASCADE,
    place TEXT NOT NULL,  -- its step, its position there, and its position within a program
    tool TEXT NOT NULL,
    arguments TEXT NOT NULL,
    fingerprint TEXT NOT NULL,  -- of the tool and its arguments
    writes INTEGER NOT NULL,
    state TEXT NOT NULL,
    result TEXT NOT NULL DEFAULT '',
    reads TEXT NOT NULL DEFAULT '[]',
    secret_of TEXT NOT NULL DEFAULT '',  -- the app, if not everyone may use it
    from_app INTEGER NOT NULL DEFAULT 0,
    contained INTEGER NOT NULL DEFAULT 0,
    UNIQUE (turn, place)
);
CREATE TABLE call_files (
    turn INTEGER NOT NULL REFERENCES turns (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    content BLOB NOT NULL,
    UNIQUE (turn, name)
);
CREATE TABLE approvals (
    id TEXT NOT NULL UNIQUE,
    turn INTEGER NOT NULL REFERENCES turns (id) ON DELETE CASCADE,
    place TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    tool TEXT NOT NULL,
    arguments TEXT NOT NULL,
    about TEXT NOT NULL,
    carries TEXT NOT NULL,
    approvers TEXT NOT NULL,
    card TEXT NOT NULL DEFAULT '',  -- the id of its row in the outbox
    state TEXT NOT NULL DEFAULT 'waiting',
    created_at REAL NOT NULL,
    expires_at REAL NOT NULL,
    decided_by TEXT NOT NULL DEFAULT '',
    decided_at REAL,
    shown TEXT NOT NULL DEFAULT 'waiting'  -- the state that its card has
);
CREATE INDEX approvals_by_turn ON approvals (turn);
CREATE INDEX approvals_waiting ON approvals (expires_at) WHERE state = 'waiting';
CREATE INDEX approvals_unshown ON approvals (turn) WHERE shown != state;
CREATE TABLE grants (
    channel TEXT NOT NULL,
    tool TEXT NOT NULL,
    until REAL NOT NULL,
    PRIMARY KEY (channel, tool)
) WITHOUT ROWID;
-- A model's steps may repeat anything that it has read. What stays is which writes were made.
CREATE TRIGGER work_went_stale AFTER UPDATE OF stale ON turns WHEN new.stale BEGIN
    UPDATE checkpoints SET state = '{}' WHERE turn = new.id;
    UPDATE calls SET arguments = '', result = '' WHERE turn = new.id;
    DELETE FROM call_files WHERE turn = new.id;
    UPDATE approvals SET arguments = '', about = '' WHERE turn = new.id;
    UPDATE turns SET waiting = 0 WHERE id = new.id;
    UPDATE messages SET text = '', edited_at = 9e99 WHERE own AND (channel, ts) IN (
        SELECT channel, posted_ts FROM outbox WHERE turn = new.id AND purpose IN ('card', 'elsewhere', 'notice'));
END;
"""
SQL += v5_jobs.SQL
